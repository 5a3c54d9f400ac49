#include <fmt/ranges.h>

#include <map>
#include <set>
#include <sstream>

#include "gen/config/load.h"
#include "gen/generate.h"
#include "tests/host/sharing/shared_gpu.h"
#include "tests/support/program.h"
#include "tools/waves/save_file.h"
#include "tools/waves/stages.h"

namespace heddle {
namespace {

using testing::HasSubstr;

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

// The signals of each row of a save file, without the numbers of their bits.
std::vector<Words> rows_of(const std::string& save_file) {
  std::vector<Words> rows;
  for (const std::string& line : split(save_file, '\n')) {
    if (!line.starts_with("+{") && !line.starts_with("#{")) continue;
    Words& signals = rows.emplace_back(split(line.substr(line.find("} ") + 2), ' '));
    for (std::string& signal : signals) signal.erase(0, signal.find("TOP."));
  }
  return rows;
}

size_t row_count(const Config& config) {
  size_t count = 0;
  for (const WaveStage& stage : wave_stages(config)) count += stage.rows.size();
  return count;
}

struct Wave {
  explicit Wave(const std::filesystem::path& file) {
    std::istringstream vcd(run_process({"fst2vcd", file}).out);
    Words scopes;
    uint64_t time = 0;
    for (std::string line; std::getline(vcd, line);) {
      const Words words = split(line, ' ');
      if (line.starts_with("$scope")) scopes.push_back(words[2]);
      if (line.starts_with("$upscope")) scopes.pop_back();
      if (line.starts_with("$var")) {
        const std::string range = words[5] == "$end" ? "" : words[5];
        codes[fmt::format("{}.{}{}", fmt::join(scopes, "."), words[4], range)] = words[3];
      }
      if (line.starts_with('#')) times.insert(time = std::stoull(line.substr(1)));
      if (line.starts_with('b')) changes[words[1]][time] = words[0].substr(1);
      if (line.starts_with('0') || line.starts_with('1')) changes[line.substr(1)][time] = line[0];
    }
  }

  // The time is in tenths of a cycle.
  [[nodiscard]] std::string at(uint64_t time, const std::string& signal) const {
    return std::prev(changes.at(codes.at("TOP.heddle_gpu." + signal)).upper_bound(time))->second;
  }

  std::map<std::string, std::string> codes;
  std::map<std::string, std::map<uint64_t, std::string>> changes;
  std::set<uint64_t> times;
};

class Waves : public ProgramTest {
 protected:
  Waves() { write("k.cl", "kernel void k(global int* out) { out[get_global_id(0)] = 7; }"); }

  [[nodiscard]] uint64_t marked_cycle() const {
    const std::string text = read("w.gtkw");
    return std::stoull(text.substr(text.find(' ', text.find("\n*")))) / 1000;
  }

  const Words run{"run",    "k.cl", "-c", "tiny", "--grid", "16", "--arg", "out=zeros:u32:16",
                  "--wave", "w.fst"};
};

TEST_F(Waves, OpenAtTheFirstIssueWithSignalsThatExist) {
  succeed(run + Words{"--stats", "s.json"});
  const Wave wave(folder / "w.fst");
  const std::vector<Words> rows = rows_of(read("w.gtkw"));
  EXPECT_EQ(rows.size(), row_count(preset("tiny")));
  for (const Words& row : rows) {
    for (const std::string& signal : row) EXPECT_TRUE(wave.codes.contains(signal)) << signal;
  }

  const uint64_t time = 10 * marked_cycle();
  EXPECT_EQ(wave.at(time - 10, "trace_issue0_valid") + wave.at(time, "trace_issue0_valid"), "01");
  EXPECT_EQ(wave.at(time, "clk") + wave.at(time + 5, "clk"), "10");
  EXPECT_THAT(
      read("w.gtkw.names"),
      HasSubstr(fmt::format("\n1{} ld_u32\n",
                            wave.at(time, "u_tile.u_core.u_s0_partition.issue_opcode[6:0]"))));

  const std::string statistics = read("s.json");
  const uint64_t start = std::stoull(statistics.substr(statistics.find("start_cycle\":") + 13));
  EXPECT_EQ(wave.at(10 * start, "k0_packet_begins"), "1");
  EXPECT_EQ(std::stoull(wave.at(time, "clock[63:0]"), nullptr, 2), marked_cycle());
}

TEST_F(Waves, CoverTheChosenCyclesAlone) {
  succeed(run + Words{"--wave-cycles", "20:29"});
  const Wave wave(folder / "w.fst");
  EXPECT_EQ(*wave.times.begin(), 200);
  EXPECT_EQ(*wave.times.rbegin(), 295);
  EXPECT_EQ(std::stoull(wave.at(200, "clock[63:0]"), nullptr, 2), 20);
  EXPECT_EQ(marked_cycle(), 20);

  succeed(run + Words{"--wave-cycles", "1000000:"});
  EXPECT_EQ(Wave(folder / "w.fst").times.size(), 2);
  expect_failure(run + Words{"--wave-cycles", "9:8"}, 2, "FIRST is after LAST");
  expect_failure(run + Words{"--wave-cycles", "9"}, 2, "FIRST:LAST");
  expect_failure(run + Words{"--stats", "w.gtkw"}, 2, "would overwrite");
}

// The Verilog stands in for the wave, which would take a model of its own.
TEST_F(Waves, NameOnlySignalsThatTheVerilogDeclares) {
  for (const auto& [overrides, complete] :
       {std::pair{Words{"core.schedulers=2", "scheduler.policy=maws"}, true},
        {Words{"gpu.cores=2", "gpu.queues=2", "l2.enabled=true"}, true},
        {Words{"core.warps=1", "core.lanes=1", "core.atomics=false"}, false}}) {
    const Config config = load_config("small", overrides);
    std::map<std::string, std::string> verilog;
    for (const VerilogFile& file : generate_verilog(config)) verilog[file.name] = file.text;
    write_save_file(config, folder / "w.fst", 0);
    const std::vector<Words> rows = rows_of(read("w.gtkw"));
    EXPECT_EQ(rows.size() == row_count(config), complete);
    for (const Words& row : rows) {
      for (const std::string& signal : row) {
        const Words path = split(signal, '.');
        std::string text = verilog["heddle_gpu.v"];
        for (size_t level = 2; level + 1 < path.size(); ++level) {
          const size_t end = text.find(' ' + path[level] + " (");
          ASSERT_NE(end, std::string::npos) << signal;
          const size_t start = text.rfind("heddle_", end);
          text = verilog[text.substr(start, end - start) + ".v"];
        }
        const Words name = split(path.back(), '[');
        EXPECT_TRUE(testing::Value(
            text,
            testing::ContainsRegex(fmt::format(
                "(wire|reg) +{}{}\\b", name.size() == 1 ? "" : "\\[" + name[1] + " +", name[0]))))
            << signal;
      }
    }
  }
}

TEST_F(Waves, GiveEachValueOneName) {
  std::set<std::string> values;
  for (const std::string& line : split(wave_names(), '\n'))
    EXPECT_TRUE(values.insert(split(line, ' ')[0]).second) << line;
  EXPECT_THAT(wave_names(), testing::AllOf(HasSubstr("\n1001 miss\n"), HasSubstr("\n1 gto\n"),
                                           HasSubstr("\n110000000000 ?saddle brown?no_warp\n")));
}

TEST_F(Waves, KeepAFilesNameOnOneLine) {
  write_save_file(preset("tiny"), folder / "a\n^>1 program.fst", 0);
  EXPECT_THAT(read("a\n^>1 program.gtkw"), testing::Not(HasSubstr("\n^>")));
  EXPECT_THAT(companions_of("/dev/null"), testing::IsEmpty());
  EXPECT_EQ(companions_of("run.gtkw").at(0), "run.gtkw.gtkw");
}

}  // namespace
}  // namespace heddle
