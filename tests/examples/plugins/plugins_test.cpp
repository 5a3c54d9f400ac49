// Plugins, as a user meets them. Nearly all run on one model of `tiny` that holds the three
// examples.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Plugins : public ProgramTest {
 protected:
  Plugins() {
    // Their paths are in no Verilog, so every test finds the same model.
    fs::copy(HEDDLE_SOURCE_DIR "/examples/plugins", folder / "my plugins");
    write("my plugins/all.toml", R"(preset = "tiny"
        plugins = ["few_missers.cpp", "dot4.cpp", "not_recently_used.cpp"]
        scheduler.policy = "few_missers"
        l1.replacement = "nru")");
  }

  [[nodiscard]] nlohmann::json launch() const {
    return nlohmann::json::parse(read("s.json")).at("launches").at(0);
  }

  void edit(const std::string& file, const std::string& before, const std::string& after) const {
    std::string text = read("my plugins/" + file);
    write("my plugins/" + file, text.replace(text.find(before), before.size(), after));
  }

  // The line of the file on which the text stands, as messages give it.
  [[nodiscard]] std::string place_of(const std::string& file, const std::string& text) const {
    const std::string all = read("my plugins/" + file);
    return fmt::format("{}:{}:", file, 1 + std::ranges::count(all.substr(0, all.find(text)), '\n'));
  }

  static Words products(const std::string& file = "my plugins/dot4.cl") {
    return {"run",     file,
            "--grid",  "512",
            "--arg",   "a=random:u32:512",
            "--arg",   "b=random:u32:512",
            "--arg",   "sums=iota:i32:512",
            "--print", "sums",
            "--stats", "s.json"};
  }

  const Words all{"-c", "my plugins/all.toml"};
  const Words emulator{"--device", "emulator"};
};

TEST_F(Plugins, TheExamplesAreShort) {
  EXPECT_LT(std::ranges::count(read("my plugins/few_missers.cpp"), '\n'), 60);
  EXPECT_LT(std::ranges::count(read("my plugins/dot4.cpp"), '\n'), 80);
}

TEST_F(Plugins, AnInstructionGivesWhatTheKernelDoesWithoutItOnEveryDevice) {
  const std::string expected = succeed(products() + emulator + Words{"-c", "tiny"});
  const int without = launch().at("warp_instructions");
  for (const char* device : {"emulator", "rtl", "systemc"}) {
    EXPECT_EQ(succeed(products() + all + Words{"--device", device}), expected) << device;
    EXPECT_LT(launch().at("warp_instructions"), 0.7 * without);
  }
}

TEST_F(Plugins, AParameterIsAKeyAndARegisterAndACounterReachesTheReport) {
  const auto crowded = [&](int limit) {
    succeed(
        products() + all +
        Words{"--report", "r.html", "--set", fmt::format("scheduler.few_missers_limit={}", limit)});
    return launch().at("plugin_counters").at("crowded_cycles").get<int>();
  };
  EXPECT_EQ(crowded(64), 0);
  EXPECT_EQ(launch().at("issue_slots").at("throttled"), 0);
  const int cycles = crowded(1);
  EXPECT_GT(cycles, 0);
  EXPECT_GT(launch().at("issue_slots").at("throttled"), 0);
  EXPECT_GT(launch().at("plugin_counters").at("nru_rounds"), 0);
  EXPECT_THAT(read("r.html"), HasSubstr(fmt::format("\"crowded_cycles\":{}", cycles)));

  const std::string toml = succeed(Words{"config"} + all);
  EXPECT_THAT(toml, ContainsRegex("\nfew_missers_limit = 4 +# an integer from 1 to 64"));
  write("again.toml", toml);
  EXPECT_EQ(succeed({"config", "-c", "again.toml"}), toml);
  expect_failure(Words{"config", "--set", "scheduler.few_missers_limit=0"} + all, 2,
                 "nearest is 1");
  expect_failure({"config", "--set", "scheduler.policy=few_missers"}, 2, "must be one of");
}

TEST_F(Plugins, RandomProgramsCoverThemUnderTheirModels) {
  EXPECT_THAT(
      succeed(Words{"verify", "--programs", "40"} + all),
      AllOf(HasSubstr("Passed: 40"), Not(HasSubstr("dot4")), Not(HasSubstr("few_missers"))));
  // Only the models change, so the Verilog stays the same.
  edit("few_missers.cpp", ") >= view", ") > view");
  EXPECT_THAT(heddle(Words{"verify", "--programs", "40"} + all).err, HasSubstr("scheduler"));
  edit("few_missers.cpp", ") > view", ") >= view");
  edit("not_recently_used.cpp", "    touch(set, way);\n", "");
  EXPECT_EQ(heddle(Words{"verify", "--programs", "40"} + all).status, 4);
}

TEST_F(Plugins, LockstepHoldsADatapathToItsMeaning) {
  edit("dot4.cpp", "shift < 32", "shift < 24");
  const ProcessResult result = heddle(products() + all);
  EXPECT_EQ(result.status, 4);
  EXPECT_THAT(result.err, AllOf(HasSubstr("dot4 r"), HasSubstr("dot4.cl:11")));
}

TEST_F(Plugins, TheOddOnesWorkOnOneCoreAndOnSeveral) {
  const std::string plugin = HEDDLE_SOURCE_DIR "/tests/examples/plugins/odd_ones.cpp.in";
  const Words odd{"-c",       "tiny",
                  "--plugin", plugin,
                  "--set",    "l1.replacement=undecided",
                  "--set",    "core.floating_point=false"};
  EXPECT_THAT(succeed(Words{"verify", "--programs", "30"} + odd), Not(HasSubstr("slow_mix")));
  write("k.cl", R"(kernel void k(global uint* p) {
      const uint i = get_global_id(0);
      p[i] = slow_mix(p[i], 6, 100) + as_uint(negated(-0.0f));
    })");
  const Words shared{"--set",    "gpu.cores=2",
                     "--plugin", "my plugins/few_missers.cpp",
                     "--set",    "scheduler.policy=few_missers",
                     "--set",    "scheduler.few_missers_limit=1"};
  EXPECT_THAT(succeed(Words{"run", "k.cl", "--grid", "64", "--arg", "p=iota:u32:64", "--print", "p",
                            "--stats", "s.json"} +
                      odd + shared),
              testing::StartsWith("106\n107\n104\n"));
  EXPECT_EQ(launch().at("plugin_counters").at("skipped_misses"), 8);
  EXPECT_GT(launch().at("plugin_counters").at("crowded_cycles"), 0);
}

TEST_F(Plugins, AnOpenclProgramCallsAnInstruction) {
  write("k.cl", R"(kernel void k(global int* p) {
      if (get_global_id(0) == 0) printf("got %d\n", dot4(0x01FF0203 + p[0], 0x02020202, 1000));
    })");
  EXPECT_THAT(succeed(Words{"exec"} + all + Words{"--", CARELESS_HOST, "k.cl", "", "1", "0"}),
              HasSubstr("got 1010\n"));
}

TEST_F(Plugins, ASweepVariesAParameterAndNoticesAnEdit) {
  write("s.toml", R"(version = 1
      config = "my plugins/all.toml"
      workloads.w.run = ["my plugins/dot4.cl", "--grid", 512, "--arg", "a=iota:u32:512", "--arg", "b=iota:u32:512", "--arg", "sums=iota:i32:512"]
      [[grid]]
      scheduler.few_missers_limit = [1, 8])");
  EXPECT_THAT(succeed({"sweep", "s.toml"}), HasSubstr("few_missers_limit=8"));
  EXPECT_THAT(read("s-results/results.csv"), HasSubstr("plugin.crowded_cycles"));
  EXPECT_THAT(heddle({"sweep", "s.toml"}).err, HasSubstr("3 stored, 0 to do"));
  edit("dot4.cpp", "shift < 32", "shift < 33 - 1");
  EXPECT_THAT(heddle({"sweep", "s.toml"}).err, HasSubstr("0 stored, 3 to do"));
}

TEST_F(Plugins, GenerateWritesCleanVerilogAndTheirRegisters) {
  succeed(Words{"generate", "-o", "out"} + all);
  const ProcessResult lint = run_process(
      {"verilator", "--lint-only", "-Wall", "--top-module", "heddle_gpu", "-f", "heddle.f"},
      folder / "out");
  EXPECT_EQ(lint.status, 0) << lint.err;
  EXPECT_THAT(read("out/heddle_regs.h"), AllOf(ContainsRegex("REG_FEW_MISSERS_LIMIT +0x280u"),
                                               ContainsRegex("POLICY_FEW_MISSERS +16u")));
  EXPECT_THAT(read("out/heddle_datasheet.html"), HasSubstr("int dot4("));
}

TEST_F(Plugins, StoredCodeNeverRunsAsAnotherInstruction) {
  const Words dot4{"--plugin", "my plugins/dot4.cpp"};
  succeed(Words{"compile", "my plugins/dot4.cl", "-o", "k.o"} + dot4);
  expect_failure(products("k.o") + emulator, 2, "heddle_dot4_b32 needs the plugin");
  const Words other{"--plugin", HEDDLE_SOURCE_DIR "/firmware/labs/instruction.cpp"};
  EXPECT_EQ(succeed(products("k.o") + emulator + other + dot4), succeed(products() + emulator));
}

TEST_F(Plugins, AMistakeNamesThePluginsOwnLine) {
  struct Case {
    std::string file, before, after, line, message;
  };
  const std::vector<Case> cases{
      {"dot4.cpp", "lane.c}", "lane.d}", "lane.d}", "has no member"},
      {"dot4.cpp", "16), 32)", "16), 31)", "16), 31)", "31"},
      {"dot4.cpp", "int sum)\"", "long sum)\"", "plugin.instruction", "write the signature"},
      {"few_missers.cpp", "tuning[\"few_missers_limit", "tuning[\"few", "tuning[",
       "no member `few`"},
      {"few_missers.cpp", "count(in.m,", "// ", "plugin.policy", "nothing calls count"},
      {"few_missers.cpp", ".name = \"few_missers", ".name = \"gto", "plugin.policy",
       "declared already"},
      {"not_recently_used.cpp", "~used)", "~in.way)", "", "loop"}};
  for (const Case& wrong : cases) {
    const std::string good = read("my plugins/" + wrong.file);
    edit(wrong.file, wrong.before, wrong.after);
    const ProcessResult result = heddle(Words{"generate", "-o", "out"} + all);
    EXPECT_EQ(result.status, 2) << wrong.after;
    EXPECT_THAT(result.err, HasSubstr(wrong.message));
    EXPECT_THAT(result.err,
                HasSubstr(wrong.line.empty() ? wrong.file : place_of(wrong.file, wrong.line)));
    write("my plugins/" + wrong.file, good);
  }
  write("empty.cpp", "");
  expect_failure({"config", "--plugin", "empty.cpp"}, 2, "declares nothing");
  expect_failure({"config", "--plugin", "missing.cpp"}, 2, "missing.cpp");
}

}  // namespace
}  // namespace heddle
