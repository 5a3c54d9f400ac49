// Runs the commands on the pages of the labs and the tutorial, and checks what each teaches.
#include <fmt/format.h>

#include <sstream>

#include "tests/tools/report/report_fixture.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

const fs::path labs = HEDDLE_SOURCE_DIR "/firmware/labs";

// Column `index` of each line, counted from 0.
std::vector<int> column(const std::string& text, int index) {
  std::vector<int> numbers;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string word;
    for (int i = 0; i <= index; ++i) words >> word;
    numbers.push_back(std::stoi(word));
  }
  return numbers;
}

class Lab : public ReportFixture {
 protected:
  Lab() { fs::create_directory_symlink(HEDDLE_SOURCE_DIR "/firmware", folder / "firmware"); }

  // The page's shell blocks, all of which the test must know of.
  void open(const std::string& page, size_t count) {
    const std::string text = read_file(HEDDLE_SOURCE_DIR "/docs/labs/" + page + ".md", SIZE_MAX);
    for (size_t at = 0; (at = text.find("```sh\n", at)) != std::string::npos;) {
      at += 6;
      blocks.push_back(text.substr(at, text.find("```", at) - at));
    }
    if (blocks.size() != count) throw std::runtime_error(page + " has other blocks than expected");
  }

  [[nodiscard]] ProcessResult shell(const std::string& script) const {
    const std::string path =
        fmt::format("PATH={}:{}", fs::path(HEDDLE_PROGRAM).parent_path().string(), getenv("PATH"));
    return run_process({"env", path, "bash", "-eo", "pipefail", "-c", script}, folder);
  }

  std::string perform(const std::string& script) const {
    const ProcessResult result = shell(script);
    EXPECT_EQ(result.status, 0) << script << result.out << result.err;
    return result.out;
  }

  void expect_fail(const std::string& grading, const std::string& reason) const {
    const ProcessResult result = shell(grading);
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, HasSubstr("FAIL: " + reason));
  }

  // The first block copies the slow kernel, the second reports on it, and the last grades.
  void speed_up(const std::string& kernel, const std::string& report, const std::string& found) {
    perform(blocks[0] + blocks[1]);
    EXPECT_EQ(findings(report), found);
    expect_fail(blocks.back(), "it is too slow");

    write("mine.cl", read_file(labs / "solutions" / kernel, SIZE_MAX));
    perform(blocks[1]);
    EXPECT_EQ(findings(report), "");
    EXPECT_THAT(perform(blocks.back()), HasSubstr("PASS"));
  }

  void edit(const std::string& from, const std::string& to) const {
    std::string text = read("mine.cl");
    write("mine.cl", text.replace(text.find(from), from.size(), to));
  }

  Words blocks;
};

TEST_F(Lab, Tutorial) {
  open("../tutorial", 7);
  EXPECT_THAT(perform(blocks[0] + blocks[1]),
              testing::AllOf(HasSubstr("$1 = 3\n"), HasSubstr("$3 = 9\n")));
  blocks.erase(blocks.begin() + 1);
  EXPECT_EQ(perform(blocks[0]), "0\n1\n4\n9\n16\n25\n36\n49\n");
  EXPECT_THAT(perform(blocks[1]), HasSubstr("st_global_u32"));
  EXPECT_TRUE(fs::exists(folder / "verilog/heddle_scheduler.v"));
  const std::vector<int> cycles = column(perform(blocks[2] + blocks[3] + blocks[4]), 1);
  EXPECT_THAT(findings("walk.html"), testing::StartsWith("thrashing"));
  const auto cycles_of = [&](const std::string& file) {
    return std::stoi(perform("jq .cycles " + file));
  };
  EXPECT_LT(3 * cycles_of("few.json"), 2 * cycles_of("usual.json"));
  ASSERT_EQ(cycles.size(), 4U);
  EXPECT_LT(std::min(cycles[1], cycles[2]), std::min(cycles[0], cycles[3]));
  EXPECT_THAT(perform(blocks[5]), HasSubstr("Passed"));
}

TEST_F(Lab, Divergence) {
  open("divergence", 3);
  speed_up("divergence.cl", "divergence.html", "divergence 7");
  EXPECT_EQ(query("divergence.html", ".launches[0].lane_use == 1"), "true");

  edit("out[i] = x", "out[i] = x + (i == 511)");
  expect_fail(blocks.back(), "its result differs");
  edit("out[i] =", "out[i + 1] =");
  expect_fail(blocks.back(), "it does not run");
  edit("kernel void", "colonel void");
  expect_fail(blocks.back(), "it does not run");
  fs::remove(folder / "mine.cl");
  EXPECT_EQ(shell(blocks.back()).status, 2);
}

TEST_F(Lab, Coalescing) {
  open("coalescing", 3);
  speed_up("coalescing.cl", "coalescing.html", "uncoalesced 8 image; uncoalesced 9 out");
  EXPECT_EQ(query("coalescing.html", ".launches[0].counters.bytes_written"), "16384");
}

TEST_F(Lab, BankConflicts) {
  open("bank-conflicts", 3);
  speed_up("bank_conflicts.cl", "banks.html", "bank_conflicts 19 tile");
  // Two lanes to a bank are fast enough, but not the lesson.
  edit("N + 1", "N + 2");
  expect_fail(blocks.back(), "its report still has");
}

TEST_F(Lab, LatencyHiding) {
  open("latency", 4);
  speed_up("latency.cl", "latency.html", "low_occupancy 14 table");
  const std::vector<int> cycles = column(perform(blocks[2]), 1);
  ASSERT_EQ(cycles.size(), 4U);
  EXPECT_GT(cycles[0], 1.8 * cycles[1]);
  EXPECT_GT(cycles[1], cycles[2]);
  EXPECT_LT(cycles[1], 1.3 * cycles[2]);
  EXPECT_NEAR(cycles[2], cycles[3], 0.01 * cycles[3]);
}

class PointerChasing : public Lab, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Lab, PointerChasing, testing::Values("small", "tiny"));

TEST_P(PointerChasing, RecoversTheConfiguredGeometry) {
  open("pointer-chasing", 7);
  ASSERT_EQ(blocks[0], "core=small\n");
  const std::string prelude = fmt::format("core={}\n{}", GetParam(), blocks[1]);
  const std::string sizes = perform(prelude + blocks[2]);
  const std::string strides = perform(prelude + blocks[3]);
  const std::string counts = perform(prelude + blocks[4]);

  const auto as_fast_as_the_first = [](const std::string& table) {
    const std::vector<int> times = column(table, 2);
    return static_cast<size_t>(std::ranges::count(times, times.at(0)));
  };
  const int size = column(sizes, 0).at(as_fast_as_the_first(sizes) - 1);
  const size_t ways = as_fast_as_the_first(counts);
  const std::vector<int> times = column(strides, 2);
  const int line =
      column(strides, 1).at(static_cast<size_t>(std::ranges::max_element(times) - times.begin()));

  const auto answer = [&](int its_size, int its_line, size_t its_ways) {
    write("answer.txt", fmt::format("size={} line={} ways={}\r\n", its_size, its_line, its_ways));
    return prelude + blocks[6];
  };
  EXPECT_THAT(perform(answer(size, line, ways)), HasSubstr("PASS"));
  expect_fail(answer(2 * size, line, ways), "that is not");
  expect_fail(answer(size, 2 * line, ways), "that is not");
  expect_fail(answer(size, line, ways + 1), "that is not");
  write("answer.txt", read("answer.txt") + fmt::format("ways={}", ways));
  expect_fail(prelude + blocks[6], "that is not");

  perform(prelude + blocks[5]);
  EXPECT_EQ(query("cold.html", ".config.l1 | [.size, .line, .ways]"),
            fmt::format("[{},{},{}]", size, line, ways));
  const std::string misses =
      R"(.launches[0].buffers[] | select(.name == "ring") | [.cold, .capacity, .conflict])";
  EXPECT_EQ(query("cold.html", misses), fmt::format("[{},0,0]", 2048 / line));
  EXPECT_EQ(query("capacity.html", misses), "[512,512,0]");
  EXPECT_EQ(query("conflict.html", misses), "[9,0,512]");
  EXPECT_THAT(findings("cold.html"), Not(HasSubstr("thrashing")));
  EXPECT_THAT(findings("capacity.html"), HasSubstr("thrashing 32 ring"));
  EXPECT_THAT(query("conflict.html", ".launches[0].findings[].text"), HasSubstr("the same sets"));
}

TEST_F(Lab, Scheduler) {
  open("scheduler", 5);
  // The policy that students start from is gto.
  expect_fail(blocks[0] + blocks[4], "it is too slow");
  write("mine.cpp", read_file(labs / "solutions/policy.cpp", SIZE_MAX));
  const std::vector<int> cycles = column(perform(blocks[1] + blocks[2] + blocks[3]), 1);
  ASSERT_EQ(cycles.size(), 3U);
  EXPECT_LT(cycles[1], std::min(cycles[0], cycles[2]));
  EXPECT_EQ(findings("gto.html"), "thrashing 11 tables; uncoalesced 11 tables");
  EXPECT_EQ(findings("mine.html"), "uncoalesced 11 tables");
  EXPECT_EQ(query("mine.html", ".launches[0].counters.throttled > 0"), "true");
  EXPECT_EQ(disagreements("mine.html"), "");
  EXPECT_THAT(perform(blocks[4]), HasSubstr("PASS"));

  // A fixed limit passes only the first kernel.
  const ProcessResult fixed = shell("firmware/labs/grade scheduler swl");
  EXPECT_EQ(fixed.status, 1);
  EXPECT_THAT(fixed.out, testing::ContainsRegex("latency.cl: .*\nFAIL: it is too slow"));
}

TEST_F(Lab, Race) {
  open("race", 4);
  EXPECT_THAT(perform(blocks[0] + blocks[1] + blocks[2]),
              testing::AllOf(testing::StartsWith("2016\n"), HasSubstr("Mistake (race)")));
  expect_fail(blocks.back(), "it has a mistake: race");
  write("mine.cl", read_file(labs / "solutions/race.cl", SIZE_MAX));
  EXPECT_THAT(perform(blocks.back()), HasSubstr("PASS"));
  edit("distance < N", "distance < N / 2");
  expect_fail(blocks.back(), "its sums are wrong");
}

TEST_F(Lab, Instruction) {
  open("instruction", 4);
  const ProcessResult start = shell(blocks[0] + blocks[1] + blocks[2]);
  EXPECT_EQ(start.status, 4);
  EXPECT_THAT(start.err, testing::AllOf(HasSubstr("sad4 r"), HasSubstr("motion.cl:13")));
  expect_fail(blocks[3], "its datapath is wrong");
  write("mine.cpp", read_file(labs / "solutions/instruction.cpp", SIZE_MAX));
  EXPECT_THAT(perform(blocks[3]), HasSubstr("PASS"));
}

}  // namespace
}  // namespace heddle
