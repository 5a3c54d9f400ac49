// That the checkers and the campaigns find what is wrong. tests/kernels shows that they pass what
// is right.
#include <regex>

#include "gen/config/load.h"
#include "tb/check/cycles/scheduler.h"
#include "tb/check/cycles/starvation.h"
#include "tb/sim/device/monitors.h"
#include "tb/stimulus/random/configurations.h"
#include "tests/support/expect_error.h"
#include "tests/support/program.h"
#include "tools/verify/campaigns.h"
#include "tools/verify/line_coverage.h"

namespace heddle {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// The hardware is always `tiny`, but the checkers may be told otherwise.
class Misinformed : public testing::Test {
 protected:
  Bench bench(const std::vector<std::string>& believed, bool check_cycles = true) {
    const Config config = load_config("tiny", believed);
    coverage_.set_config(config);
    const auto open = [this](uint64_t seed) {
      return load_model(verilog_, "heddle_gpu", {.initial_state_seed = seed});
    };
    return {config, open, coverage_, nullptr, check_cycles};
  }

  static std::optional<std::pair<uint64_t, Failure>> first_failure(Bench bench, uint64_t programs) {
    for (uint64_t seed = 0; seed < programs; ++seed) {
      const Trial trial(bench.config, seed);
      if (auto failure = trial.run(bench, trial.whole())) return std::pair(seed, *failure);
    }
    return std::nullopt;
  }

 private:
  std::vector<VerilogFile> verilog_ = generate_verilog(preset("tiny"));
  Coverage coverage_;
};

// In this program the host reads the debug registers just after a divergent barrier.
TEST_F(Misinformed, AWarpThatHasJustFaultedMayShowAnyPath) {
  Bench right = bench({});
  const Trial trial(right.config, 13693);
  const auto failure = trial.run(right, Selection::parse("4:1,2,3,4,6,7,8,10,11,12"));
  EXPECT_EQ(failure.value_or(Failure{}).message, "");
}

TEST_F(Misinformed, EachDifferenceInTimingAloneIsCaughtByTheCycleModelsAndOnlyByThem) {
  for (const std::string believed : {"core.ibuffer=4",
                                     "core.fair_fetch=false",
                                     "core.scoreboard=7",
                                     "core.sfu_lanes=2",
                                     "icache.size=4096",
                                     "icache.line=128",
                                     "lsu.queue=2",
                                     "lsu.lanes=2",
                                     "lsu.coalescing=false",
                                     "l1.size=4096",
                                     "l1.ways=4",
                                     "l1.mshrs=3",
                                     "l1.merges=4",
                                     "l1.index=hashed",
                                     "l1.replacement=fifo",
                                     "l1.replacement=random",
                                     "l1.on_write=evict",
                                     "l1.bypass_after=3",
                                     "group_memory.banks=8",
                                     "axi.writes=5"}) {
    SCOPED_TRACE(believed);
    const auto found = first_failure(bench({believed}), 300);
    ASSERT_TRUE(found);
    EXPECT_THAT(found->second.message, ContainsRegex("cycle [0-9]+"));
    EXPECT_THAT(found->second.message, testing::EndsWith(std::string(cycle_model_note)));
    Bench lockstep_alone = bench({believed}, false);
    const Trial trial(lockstep_alone.config, found->first);
    EXPECT_FALSE(trial.run(lockstep_alone, trial.whole()));
  }
}

TEST_F(Misinformed, AFailureIsShrunkAndItsCommandReplaysIt) {
  Bench wrong = bench({"group_memory.banks=8"});
  const uint64_t seed = first_failure(wrong, 100).value().first;
  std::string message;
  try {
    run_or_shrink(wrong, seed);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::hardware_wrong);
    message = error.what();
  }
  std::smatch command;
  ASSERT_TRUE(std::regex_search(
      message, command,
      std::regex("heddle verify -c tiny --set group_memory.banks=8 --seed (\\d+) --programs 1 "
                 "--only (\\S+) --wave \\S+ --wave-cycles (\\d+):(\\d+)$")))
      << message;
  EXPECT_EQ(command[1], std::to_string(seed));
  const Selection least = Selection::parse(command[2]);
  EXPECT_EQ(least.statements.size(), 1U);
  EXPECT_THAT(message, HasSubstr("_group_"));
  const Failure again = Trial(wrong.config, seed).run(wrong, least).value();
  EXPECT_THAT(message, testing::StartsWith(again.message));
  EXPECT_LE(std::stoull(command[3]), again.cycle);
  EXPECT_GE(std::stoull(command[4]), again.cycle);
}

TEST_F(Misinformed, AnySubsetOfAProgramIsAProgram) {
  Bench right = bench({});
  std::mt19937 random(3);
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Trial trial(right.config, seed);
    Selection part = trial.whole();
    std::erase_if(part.statements, [&](uint32_t) { return random() % 2 == 0; });
    const std::optional<Failure> failure = trial.run(right, Selection::parse(part.text()));
    EXPECT_FALSE(failure) << failure->message;
  }
}

TEST(Mutants, NearlyAllThatChangeBehaviourAreCaught) {
  const MutationResult result = run_mutants(preset("tiny"), {.programs = 25}, 60);
  EXPECT_EQ(result.caught + result.escaped + result.silent, 60U);
  EXPECT_GE(result.caught, 42U) << result.report;
  EXPECT_LE(20 * result.escaped, result.caught) << result.report;
}

// It shares its model with the test above.
TEST(Mutants, SomeEscapeWithoutTheCycleModels) {
  EXPECT_GT(run_mutants(preset("tiny"), {.programs = 1, .check_cycles = false}, 60).escaped, 0U);
}

TEST(PolicyWithoutModel, MayGrantAnyOneReadyWarpThatItAllows) {
  const Config config = preset("tiny");
  const timing::NextInstructions next;
  const timing::L1News l1;
  const auto believed = [&](WarpSet allowed, WarpSet granted, bool collector_ready = true) {
    timing::Scheduler scheduler(config, nullptr, 0);
    WarpSets sets;
    scheduler.choose({config.scheduler, scheduler.ages(), next, l1, {}, 0, 0b1111, 0, 0b0111},
                     collector_ready, 0, {.allowed = allowed, .granted = granted}, sets);
    return sets.granted == granted;
  };
  EXPECT_TRUE(believed(0b1110, 0b0010));
  EXPECT_TRUE(believed(0b1110, 0b0100));
  EXPECT_TRUE(believed(0b1000, 0));
  EXPECT_FALSE(believed(0b1110, 0b1000)) << "not ready";
  EXPECT_FALSE(believed(0b1110, 0b0001)) << "not allowed";
  EXPECT_FALSE(believed(0b1110, 0b0110)) << "two at once";
  EXPECT_FALSE(believed(0b1110, 0)) << "a slot wasted";
  EXPECT_FALSE(believed(0b1110, 0b0010, false)) << "the collector is held";
}

TEST(PolicyWithoutModel, MayNotStarveAWarp) {
  timing::Starvation starvation(3, 2000);
  const auto cycles_until_starved = [&](const WarpSets& warps, int most, WarpSet held = 0) {
    int cycles = 0;
    while (cycles < most && starvation.step(warps, held) == 0) ++cycles;
    return cycles;
  };
  EXPECT_EQ(cycles_until_starved({.resident = 7, .ready = 3, .granted = 1}, 7000), 7000);
  EXPECT_EQ(cycles_until_starved({.resident = 3, .ready = 3, .granted = 1}, 9000), 8000)
      << "a warp's end starts the count again";
  EXPECT_EQ(cycles_until_starved({.resident = 3, .ready = 3, .granted = 1}, 9000, 2), 9000)
      << "held for another kernel";
}

TEST(RandomConfigurations, ReachBothEndsOfEveryKeyOfTheHardware) {
  std::vector<Config> drawn;
  drawn.reserve(150);
  for (uint64_t seed = 0; seed < 150; ++seed) drawn.push_back(random_config(seed));
  const std::array ends{smallest_config(), largest_config()};
  for (const Key& key : config_keys({})) {
    const bool is_drawn_later = key.section() == "memory" || key.section() == "scheduler";
    for (const Config& end : ends) {
      const auto matches = [&](const Config& config) {
        return key.value(config) == key.value(end);
      };
      EXPECT_TRUE(is_drawn_later || key.name == "l1.size" || std::ranges::any_of(drawn, matches))
          << key.name;
    }
  }
}

TEST(LineCoverage, SumsRunsAndInstancesAndWantsEveryPointOfALine) {
  const auto point = [](int line, const char* what, const char* instance, int count) {
    return fmt::format("C '\001f\002a.v\001l\002{}\001n\0020\001o\002{}\001h\002{}' {}\n", line,
                       what, instance, count);
  };
  LineCoverage coverage;
  coverage.add("# SystemC::Coverage-3\n" + point(1, "if", "x", 0) + point(1, "if", "y", 2) +
               point(2, "if", "x", 5) + point(2, "else", "x", 0) + point(3, "block", "x", 0));
  coverage.add(point(3, "block", "x", 1) + point(2, "if", "x", 1));
  EXPECT_THAT(coverage.report(), ContainsRegex("66.7%, 2 of 3 lines\n  a.v +missed: 2\n"));
  EXPECT_THAT(coverage.file_text(), HasSubstr(point(2, "if", "x", 6)));
}

using VerifyCommand = ProgramTest;

TEST_F(VerifyCommand, ReportsCoverageAndRepeatsExactly) {
  const Words command{"verify", "-c", "tiny", "--seed", "7", "--programs", "5"};
  const std::string report = succeed(command);
  EXPECT_THAT(report, ContainsRegex("Passed: 5 random programs on 1 configuration, [0-9]+ cycles\n"
                                    "Functional coverage: [0-9]+ of [0-9]+ points\n.*missed: "));
  EXPECT_EQ(succeed(command), report);
  EXPECT_NE(succeed({"verify", "-c", "tiny", "--seed", "8", "--programs", "5"}), report);
}

TEST_F(VerifyCommand, ReplaysPartOfAProgramWithAWaveAndComparesKernels) {
  EXPECT_THAT(succeed({"verify", "-c", "tiny", "--programs", "1", "--only", "1:1,2", "--wave",
                       "w.fst", "--wave-cycles", "100:300", "--kernels", "1"}),
              ContainsRegex("Passed: 1 random programs.*Passed: 1 random OpenCL C kernels"));
  EXPECT_GT(read("w.fst").size(), 10000U);
  EXPECT_THAT(read("w.gtkw"), HasSubstr("w.fst"));
}

TEST_F(VerifyCommand, FailsIfAPlantedFaultEscapes) {
  const ProcessResult result =
      heddle({"verify", "-c", "tiny", "--programs", "1", "--mutants", "60", "--no-cycle-check"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("escaped the checkers"));
}

TEST_F(VerifyCommand, RefusesWhatMakesNoSense) {
  const Words one{"verify", "-c", "tiny", "--programs", "1"};
  expect_failure({"verify", "--programs", "-3"}, 2, "--programs");
  expect_failure({"verify", "--programs", "0"}, 2, "--programs 0");
  expect_failure(one + Words{"--configs", "4"}, 2, "fewer than the 5 configurations");
  expect_failure({"verify", "--wave", "w.fst"}, 2, "--programs 1");
  expect_failure({"verify", "--mutants", "5", "--configs", "2"}, 2, "excludes");
  expect_failure(one + Words{"--mutants", "10000"}, 2, "has room for");
  expect_failure(one + Words{"--mutants", "200", "--mutants-in", "kernel_slot"}, 2,
                 "kernel_slot has room for");
  expect_failure(one + Words{"--mutants", "1", "--mutants-in", "nothing"}, 2,
                 "no generated module has `nothing`");
  expect_failure(one + Words{"--line-coverage", "none/lines.dat"}, 2, "--line-coverage");
  for (const char* only : {"3", "0:1", "1:a", "1:2;3", "-1:2", "1:-2"}) {
    expect_failure(one + Words{"--only", only}, 2, "GROUPS:STATEMENTS");
  }
}

}  // namespace
}  // namespace heddle
