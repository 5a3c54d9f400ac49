// Verilator has no X, so Icarus checks that unknown bits stay out of the results.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "gen/core/cells.h"
#include "support/files.h"
#include "support/process.h"
#include "tests/rtl/bench.h"

namespace heddle::test {
namespace {

constexpr std::string_view bench_opening = R"(module four_state;
  reg clk = 0, rst = 1, ftz, sp_valid = 0, sfu_valid = 0;
  reg [31:0] control, a, b, c;
  wire [63:0] sp_result;
  wire [31:0] sfu_result;
  wire done;
  cells_top top(clk, rst, 2'd0, ftz, {32'bx, a}, {32'bx, b}, {32'bx, c}, sp_valid, 2'b01,
                control[19:0], sp_result, sfu_valid, , control[22:0], done, sfu_result);
  task tick; begin #1 clk = 1; #1 clk = 0; {rst, sp_valid, sfu_valid, a, b, c} = {3'b0, 96'bx}; end
  endtask
  task sp(input integer latency); begin
    sp_valid = 1; tick; {control, ftz} = 33'bx;
    repeat (latency - 1) tick;
    $display("%h", sp_result[31:0]);
  end endtask
  task sfu(input integer latency); begin
    sfu_valid = 1; repeat (latency) tick;
    $display("%h", done ? sfu_result : 32'bx);
  end endtask
  initial begin
    tick;
)";

std::string stimulus(const Case& of, int latency) {
  const InstructionRow& row = row_of(of.opcode);
  const auto source = [&](int index, uint32_t value) {
    return index < row.sources() ? fmt::format("'h{:x}", value) : "'bx";
  };
  return fmt::format("control = {}; ftz = {:d}; a = {}; b = {}; c = {}; {}({});\n",
                     control_word(row_of(of.opcode)), of.ftz, source(0, of.a), source(1, of.b),
                     source(2, of.c), row.unit == Unit::sp ? "sp" : "sfu", latency);
}

TEST(FourState, UnusedSourcesAndPowerUpStateDoNotReachResults) {
  Bench bench;
  RandomCases random(6);
  std::string verilog(bench_opening);
  std::string expected;
  for (int round = 0; round < 8; ++round) {
    for (const Opcode opcode : opcodes_of(Unit::sp, Feature::floating)) {
      const Case of = random.next(opcode, round % 2 == 0);
      verilog += stimulus(of, sp_latency);
      expected += fmt::format("{:08x}\n", expected_result(of));
    }
    for (const Opcode opcode : opcodes_of(Unit::sfu, Feature::native)) {
      const Case of = random.next(opcode, round % 2 == 0);
      const SfuRun run = bench.run_sfu(std::array{of});
      verilog += stimulus(of, run.finished_at[0]);
      expected += fmt::format("{:08x}\n", run.results[0]);
    }
  }

  const TemporaryFolder folder;
  write_file(folder.path() / "four_state.v", verilog + "end\nendmodule\n");
  const std::string root = HEDDLE_SOURCE_DIR;
  const ProcessResult compiled = run_process(
      {"iverilog", "-g2005", "-y", root + "/rtl", "four_state.v", root + "/tests/rtl/cells_top.v"},
      folder.path());
  ASSERT_EQ(compiled.status, 0) << compiled.err;
  EXPECT_EQ(run_process({"vvp", "a.out"}, folder.path()).out, expected);
}

}  // namespace
}  // namespace heddle::test
