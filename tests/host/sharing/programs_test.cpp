// OpenCL programs on a shared GPU: alone with several queues, beside each other, and in sweeps.
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/host/sharing/shared_gpu.h"
#include "tests/support/program.h"

namespace heddle {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class SharedPrograms : public ProgramTest {
 protected:
  SharedPrograms() {
    write("add.cl", R"(kernel void k(global int* p) {
      for (int i = 0; i < STEPS; ++i) atomic_inc(p + get_global_id(0));
    })");
  }

  static Words adder(int steps, int launches = 1, const std::string& status = "0") {
    return {CARELESS_HOST, "add.cl", "-DSTEPS=" + std::to_string(steps), std::to_string(launches),
            status};
  }
  [[nodiscard]] nlohmann::json json(const std::string& name) const {
    return nlohmann::json::parse(read(name));
  }

  const Words exec{"exec", "-c", shared_gpu_file, "--stats", "s.json"};
  const Words and_word{"--and"};
};

TEST_F(SharedPrograms, SeparateQueuesOverlapUnlessAnEventOrdersThem) {
  EXPECT_EQ(succeed(exec + Words{"--", TWO_QUEUES, "apart"}), "right, right, together\n");
  const nlohmann::json all = json("s.json");
  EXPECT_NE(all["launches"][0]["hardware_queue"], all["launches"][1]["hardware_queue"]);
  uint64_t sum = 0;
  for (const nlohmann::json& launch : all["launches"]) {
    uint64_t slots = 0;
    for (const uint64_t count : launch["issue_slots"]) slots += count;
    EXPECT_EQ(slots, 2 * launch["cycles"].get<uint64_t>());
    EXPECT_GT(launch["issue_slots"]["other_kernel"], 0);
    sum += launch["cycles"].get<uint64_t>();
  }
  EXPECT_LT(all["cycles"], sum * 2 / 3);

  EXPECT_EQ(succeed(exec + Words{"--", TWO_QUEUES, "chained"}), "right, right, in turn\n");
  EXPECT_EQ(succeed({"exec", "-c", "tiny", "--", TWO_QUEUES, "apart"}), "right, right, in turn\n");
}

TEST_F(SharedPrograms, AFaultFailsOneQueue) {
  const ProcessResult result = heddle(exec + Words{"--", TWO_QUEUES, "faulting"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.out, testing::StartsWith("failed, right, "));
  EXPECT_THAT(result.err, HasSubstr("null"));
}

TEST_F(SharedPrograms, TakeTheSameCyclesUncheckedAndInSystemc) {
  const auto cycles = [&](const Words& options) {
    succeed(exec + options + Words{"--set", "gpu.sharing=smk", "--", TWO_QUEUES, "apart"});
    const nlohmann::json launches = json("s.json")["launches"];
    return nlohmann::json{launches[0]["issue_slots"], launches[1]["issue_slots"]};
  };
  const nlohmann::json checked = cycles({});
  EXPECT_EQ(cycles({"--no-check"}), checked);
  EXPECT_EQ(cycles({"--device", "systemc"}), checked);
}

TEST_F(SharedPrograms, RunTogetherAndRepeatExactly) {
  const Words command =
      exec + Words{"--together", "--repeat", "--"} + adder(60, 2) + and_word + adder(5);
  const std::string printed = succeed(command);
  EXPECT_THAT(printed, HasSubstr("after 120 121 122 123\n"));
  EXPECT_THAT(printed, ContainsRegex("after 5 6 7 8\n.*after 5 6 7 8\n"));
  const nlohmann::json turnarounds = json("s.json")["turnaround_cycles"];
  EXPECT_GT(turnarounds[0], 3 * turnarounds[1].get<int>());
  const nlohmann::json all = json("s.json");
  std::vector<double> issued;  // By each run of the second.
  double spent = 0;
  for (const nlohmann::json& launch : all["launches"]) {
    if (launch["program"] != 1) continue;
    issued.push_back(launch["warp_instructions"]);
    spent += launch["waited_cycles"].get<double>() + launch["cycles"].get<double>();
  }
  const double runs = std::reduce(issued.begin(), issued.end()) / issued[0];
  EXPECT_NEAR(turnarounds[1].get<double>(), spent / runs, 1);
  succeed(command);
  EXPECT_EQ(json("s.json")["turnaround_cycles"], turnarounds);

  EXPECT_EQ(
      heddle(exec + Words{"--together", "--"} + adder(9) + and_word + adder(1, 1, "7")).status, 7);
  EXPECT_EQ(json("s.json")["launches"].size(), 2U);
}

TEST_F(SharedPrograms, TogetherRefusesWhatCannotWork) {
  expect_failure({"exec", "-c", "tiny", "--together", "--", "true", "--and", "true"}, 2,
                 "set gpu.queues=2");
  expect_failure(exec + Words{"--together", "--", "true", "--and"}, 2, "two programs or more");
  expect_failure(exec + Words{"--repeat", "--", "true"}, 2, "needs --together");
  expect_failure(exec + Words{"--together", "--"} + adder(1) + Words{"--and", "./none"}, 2, "none");
}

class PairSweep : public SharedPrograms {
 protected:
  void write_sweep(const std::string& pairs, const std::string& config = shared_gpu_file) const {
    write("s.toml", "version = 1\nconfig = '" + config + "'\npairs = " + pairs +
                        "\n[workloads]\nlong.exec = " + nlohmann::json(adder(40)).dump() +
                        "\nshort.exec = " + nlohmann::json(adder(10)).dump() +
                        "\nbare.run = ['add.cl', '-DSTEPS=1', '--grid', 4, '--arg', "
                        "'p=zeros:u32:4']\n[[grid]]\ngpu.sharing = ['leftover', 'spatial']\n");
  }
};

TEST_F(PairSweep, ComparesEachProgramWithItsRunAlone) {
  write_sweep("[['long', 'short']]");
  const std::string tables = succeed({"sweep", "s.toml"});
  EXPECT_THAT(tables, ContainsRegex("STP.*long\\+short.*ANTT.*long\\+short.*armonic"));
  EXPECT_EQ(succeed({"sweep", "s-results/results.json"}), tables);
  EXPECT_TRUE(exists("s-results/stp.svg"));

  const auto turnarounds = [&](const Words& words) {
    succeed(exec + Words{"--set", "gpu.sharing=spatial"} + words);
    return json("s.json")["turnaround_cycles"].get<std::vector<double>>();
  };
  const std::vector<double> together =
      turnarounds(Words{"--together", "--repeat", "--"} + adder(40) + and_word + adder(10));
  const double first = turnarounds(Words{"--"} + adder(40)).at(0) / together.at(0);
  const double second = turnarounds(Words{"--"} + adder(10)).at(0) / together.at(1);
  const nlohmann::json points = json("s-results/results.json")["points"];
  const auto point = std::ranges::find_if(points, [](const nlohmann::json& one) {
    return one["workload"] == "long+short" && one["variant"] == "gpu.sharing=spatial";
  });
  ASSERT_NE(point, points.end());
  EXPECT_LT(first + second, 1.9) << "their atomics take turns";
  EXPECT_NEAR((*point)["stp"].get<double>(), first + second, 1e-5);
  EXPECT_NEAR((*point)["antt"].get<double>(), (1 / first + 1 / second) / 2, 1e-5);
  EXPECT_NEAR((*point)["harmonic_speedup"].get<double>(), 2 / (1 / first + 1 / second), 1e-5);
}

TEST_F(PairSweep, RefusesPairsThatCannotRun) {
  for (const auto& [pairs, message] : {std::pair{"[['long', 'shot']]", "short"},
                                       {"[['long']]", "two or more workloads"},
                                       {"['long', 'short']", "a list of lists"},
                                       {"[['long', 'bare']]", "bare cannot be paired"},
                                       {"{all = [['long', 'short']]}", "every pair"}}) {
    write_sweep(pairs);
    expect_failure({"sweep", "s.toml"}, 2, message);
  }
  write_sweep("[['long', 'short']]", "tiny");
  expect_failure({"sweep", "s.toml"}, 2, "needs gpu.queues = 2");
}

}  // namespace
}  // namespace heddle
