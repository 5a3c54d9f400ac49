#include <fmt/format.h>

#include <random>
#include <sstream>

#include "tests/support/program.h"

namespace heddle {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string here = HEDDLE_SOURCE_DIR "/tests/tools/debug/";
const Words arguments{"-c",    "tiny",           "--grid", "16",
                      "--arg", "in=iota:i32:16", "--arg",  "out=zeros:i32:16",
                      "--arg", "n=100"};

class Debugger : public ProgramTest {
 protected:
  Debugger() { write("k.cl", read_file(here + "kernel.cl", SIZE_MAX)); }

  // Returns stdout, and leaves the rest in `result`. Semicolons separate the commands.
  std::string debug(std::string commands, const Words& words) {
    std::ranges::replace(commands, ';', '\n');
    write("commands", commands);
    result = heddle(Words{"debug"} + words, {"sh", "-c", R"(exec "$@" < commands)", "sh"});
    return result.out;
  }

  // The lines of the output that begin so, without that.
  [[nodiscard]] std::string lines(const std::string& start) const {
    std::string found;
    std::istringstream all(result.out);
    for (std::string line; std::getline(all, line);) {
      if (line.starts_with(start))
        found += line.substr(start == "$" ? line.find("= ") + 2 : start.size()) + '|';
    }
    return found;
  }

  ProcessResult result;
};

class OnEachDevice : public Debugger, public testing::WithParamInterface<std::string> {
 protected:
  std::string debug(const std::string& commands) {
    return Debugger::debug(commands,
                           Words{"k.cl", "--device", GetParam(), "--print", "out"} + arguments);
  }
};

INSTANTIATE_TEST_SUITE_P(, OnEachDevice, testing::Values("emulator", "rtl"),
                         [](const auto& row) { return row.param; });

TEST_P(OnEachDevice, PrintsVariablesOfOneWorkItemOrAcrossLanes) {
  debug(
      "break 14;run;item 3;print x;p p;p v.y + p.b[1];p/x tile[10];p in[2]@3;p/lanes i * 2;p *(in "
      "+ i) == 3 && !(n < 0);p &tile[1] - &tile[0];p get_local_size(0);x/2dw in + 5");
  EXPECT_EQ(lines("$"), "124|{a = 3, b = {1.5, 2.5}}|3.5|0xa|{2, 3, 4}|{0, 2, 4, 6}|1|1|16|");
  EXPECT_THAT(result.out, HasSubstr(":\t5\t6\n"));
  EXPECT_EQ(result.err, "");
}

TEST_P(OnEachDevice, StepsIntoOverAndOutOfCallsAndBack) {
  debug(
      "break 13 item 9;run;step;step;bt;print r;up;print i;down;finish;next;next;info "
      "simt;reverse-step;reverse-next;print x;next");
  EXPECT_EQ(lines("#"), "0  twice at k.cl:3|1  k at k.cl:13|");
  EXPECT_EQ(lines("$"), "<unset>|9|<unset>|");
  std::string visited;
  for (const int line : {13, 13, 14, 15, 14, 13, 14})
    visited += fmt::format("{}, work-item 9 (warp 2, lane 1)|", line);
  EXPECT_EQ(lines("k at k.cl:"), visited);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr(".1.1  runs at k.cl:15"), HasSubstr("1111  meet again at k.cl:16")));
}

TEST_P(OnEachDevice, StopsAtConditionsAndWatchpointsInBothDirections) {
  debug(
      "break 17 if j == 1 && i == 10;run;print x;watch x;c;delete 2;watch out[9];delete "
      "1;c;c;rc;rc");
  EXPECT_EQ(lines("$"), "111|");
  EXPECT_EQ(lines("New value = "), "112|123|123|");
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("121\n108\n119\n104\n117\nThe run has ended, with exit status 0."),
                    HasSubstr("the start of the first kernel")));
}

TEST_P(OnEachDevice, StopsAtAMistakeAndAtAFault) {
  write("k.cl",
        "kernel void k(global int* in, global int* out, int n) {\nint i = get_global_id(0);\nout[i "
        "% 8] = i;\nif (i == 6) __builtin_trap();\n}");
  EXPECT_THAT(debug("run;c;print i;c"), AllOf(HasSubstr("Mistake (race): k.cl:3"),
                                              HasSubstr("Fault: a trap"), HasSubstr("$1 = 6")));
  EXPECT_EQ(result.status, 3);
}

TEST_F(Debugger, ShowsThePipelineInAnyCycle) {
  const std::string moment = "info cycle;why;info scoreboard;info mshrs;";
  debug("start;cycle +24;" + moment + "cycle +100;cycle -100;" + moment,
        Words{"k.cl", "--optimise"} + arguments);
  const std::string why = lines("Cycle ");
  EXPECT_THAT(why, HasSubstr(" waits for r"));
  EXPECT_THAT(lines("line "), HasSubstr("for warp 0"));
  EXPECT_THAT(lines("r"), HasSubstr("`ld_"));
  const size_t first = result.out.find(", warp 0: ");
  EXPECT_EQ(result.out.substr(first, 200), result.out.substr(result.out.rfind(", warp 0: "), 200));
}

TEST_F(Debugger, FollowsAProgramAndKeepsItsOutputOutOfReplays) {
  write("p.cu", R"(struct Cell { int flag : 3; double weight; };
    __global__ void fill(Cell* cells, int round) {
      __shared__ float shared[2][2];
      const Cell cell{-1, 0.5 * round};
      float* row = shared[threadIdx.x];
      row[1] = round;
      cells[threadIdx.x] = cell;
    }
    int main() {
      Cell* cells;
      cudaMalloc(&cells, 64);
      for (int round = 0; round < 3; ++round) {
        printf("round %d\n", round), fflush(stdout);
        fill<<<1, 2>>>(cells, round), cudaDeviceSynchronize();
      }
    })");
  succeed({"cc", "p.cu"});
  debug("break 7;run;c;c;rc;item 1;p cell;p cells[1].weight;p shared;p row[1];p threadIdx.x",
        {"--device", "emulator", "--", "./a.out"});
  EXPECT_EQ(lines("$"), "{flag = -1, weight = 0.5}|0|{{<unset>, 1}, {<unset>, 1}}|1|1|")
      << result.err;
  EXPECT_EQ(lines("round "), "0|1|2|");
}

TEST_F(Debugger, ExplainsWhatItCannotDo) {
  const Words words = Words{"k.cl", "--device", "emulator"} + arguments;
  debug(
      "\xEF\xBB\xBF"
      "break 14\r;run\r;frobnicate;print j;print 1 / 0;item 99;cycle 5;finish;break;break 3 "
      "when;info;watch 3",
      words);
  for (const char* message :
       {"no command `frobnicate`", "no variable 'j' is in scope at k.cl:14", "division by zero",
        "work-item 99 is not running", "--device rtl", "`finish` means nothing", "write `break",
        "`info` takes one of", "not in memory"})
    EXPECT_THAT(result.err, HasSubstr(message));
  for (const Words& wrong :
       {words + Words{"--no-check"}, Words{"missing.cl", "--grid", "1"}, Words{}}) {
    debug("run", wrong);
    EXPECT_EQ(result.status, 2) << result.err;
  }
}

TEST_F(Debugger, SurvivesRandomCommands) {
  const Words starts{"print ", "p/lanes ", "x/3 ",   "watch ", "break ",
                     "item ",  "list ",    "frame ", "p/"};
  const Words tokens{"i", "p",  "v", "tile", "in",  "0", "4294967295", "-",         "1e99", "0x",
                     "[", "]",  "(", ")",    ".",   "b", "->",         "*",         "&",    "&&",
                     "@", "<<", "/", "%",    "$r1", "$", " ",          "threadIdx", "\xFF"};
  std::mt19937 dice(1);
  std::string commands = "break 14;run;";
  for (int i = 0; i < 20000; ++i, commands += ';') {
    commands += starts[dice() % starts.size()];
    for (auto length = dice() % 7; length > 0; --length) commands += tokens[dice() % tokens.size()];
  }
  EXPECT_THAT(debug(commands + "print " + std::string(990, '(') + ";item 0;print 6 * 7",
                    Words{"k.cl", "--device", "emulator"} + arguments),
              testing::EndsWith(" = 42\n"));
  EXPECT_EQ(result.status, 0);
  for (const char* bytes :
       {"run", "Content-Length: 3\r\n\r\n{]}", "Content-Length: 2\r\n\r\n{}", "\r\n\r\n"}) {
    EXPECT_THAT(debug(bytes, {"--dap"}), Not(HasSubstr("success")));
    EXPECT_EQ(result.status, 0);
  }
}

TEST_F(Debugger, ServesATerminal) {
  write("k.cl", "kernel void k(global long* out) { for (long n = 0;; ++n) *out = n; }");
  result = run_process({"python3", here + "terminal.py", HEDDLE_PROGRAM, "k.cl", "--device",
                        "emulator", "--grid", "1", "--arg", "out=zeros:i64:1"},
                       folder);
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(Debugger, ServesAnEditor) {
  if (!std::filesystem::exists(DAP_PYTHON)) GTEST_SKIP() << "`./dev test` installs the client";
  result = run_process(Words{DAP_PYTHON, here + "editor.py", HEDDLE_PROGRAM, folder / "k.cl"} +
                       arguments);
  EXPECT_EQ(result.status, 0) << result.err;
}

}  // namespace
}  // namespace heddle
