// The generated Verilog under the real tools.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gen/config/load.h"
#include "tests/support/program.h"
#include "tools/synth/bitstream.h"

namespace heddle::synth {
namespace {

void ignore_progress(const std::string& /*text*/) {}

class Preset : public ProgramTest, public testing::WithParamInterface<std::string_view> {
 protected:
  void expect_silence(const Words& command) const {
    const ProcessResult result = run_process(command, folder);
    EXPECT_EQ(result.status, 0) << command[0];
    EXPECT_EQ(result.out + result.err, "") << command[0];
  }
};

TEST_P(Preset, ThreeToolsAcceptItsFileList) {
  succeed({"generate", "-c", std::string(GetParam()), "-o", "."});
  expect_silence({"iverilog", "-g2005", "-tnull", "-s", "heddle_gpu", "-f", "heddle.f"});
  expect_silence(
      {"verilator", "--lint-only", "-Wall", "--top-module", "heddle_gpu", "-f", "heddle.f"});
  std::string files = read("heddle.f");
  std::ranges::replace(files, '\n', ' ');
  // `check` finds loops within a module, and double or missing drivers, but allows latches.
  expect_silence({"yosys", "-q", "-p",
                  fmt::format("read_verilog {}; hierarchy -check -top heddle_gpu; proc -noopt; "
                              "check -assert; select -assert-none t:$*latch*",
                              files)});
}

INSTANTIATE_TEST_SUITE_P(Each, Preset,
                         testing::Values("tiny", "small", "fermi",
                                         HEDDLE_SOURCE_DIR "/tests/host/sharing/shared.toml"),
                         [](const auto& test) {
                           return std::filesystem::path(test.param).stem().string();
                         });

TEST(Yosys, TinyFitsAnLfe5u25fWithItsMemoriesInRam) {
  const Synthesis result = synthesize_flat({generate_verilog(preset("tiny"), TracePorts::without)},
                                           Family::ecp5, find_tool("yosys"), ignore_progress);
  const Area area = result.top.total();
  EXPECT_LE(area.luts, 18000);
  EXPECT_LE(area.dsps, 28);
  EXPECT_LE(area.block_rams, 56);
  for (const std::string memory : {"u_register_file.bank_", "u_instruction_cache.data",
                                   "u_data_banks.lines", "u_data_banks.group_bank_"}) {
    EXPECT_TRUE(std::ranges::any_of(result.netlist.cells, [&](const Cell& cell) {
      return cell.type == "DP16KD" && cell.name.find(memory) != std::string::npos;
    })) << memory;
  }
  // Each of those is at least 2 KiB, so even one of them in flip-flops would take this many.
  EXPECT_LT(area.flip_flops, 8 * 2048);
}

// Three lanes, each of WIDTH registers in a cell of its own, and one register beside them.
const Design toy{{{"heddle_gpu.v", R"(
    module heddle_gpu(input clk, input [14:0] d, output [14:0] q, output reg both_ends);
      heddle_a_lane #(.WIDTH(5)) u0(clk, d[4:0], q[4:0]), u1(clk, d[9:5], q[9:5]),
                                 u2(clk, d[14:10], q[14:10]);
      always @(posedge clk) both_ends <= d[0] ^ d[14];
    endmodule)"},
                  {"heddle_a_lane.v", R"(
    module heddle_a_lane #(parameter WIDTH = 1) (input clk, input [WIDTH-1:0] d,
                                                 output [WIDTH-1:0] q);
      heddle_cell cells[WIDTH-1:0](clk, d, q);
    endmodule)"},
                  {"heddle_cell.v", R"(
    module heddle_cell(input clk, input d, output reg q);
      always @(posedge clk) q <= q ^ d;
    endmodule)"}}};

TEST(Yosys, BothMethodsCountEveryInstance) {
  const Tool yosys = find_tool("yosys");
  const Unit flat = synthesize_flat(toy, Family::ecp5, yosys, ignore_progress).top;
  const Unit units = synthesize_units(toy, Family::xc7, yosys, ignore_progress).top;
  for (const Unit& top : {flat, units}) {
    EXPECT_EQ(top.area, (Area{.luts = 1, .flip_flops = 1}));
    ASSERT_EQ(top.children.size(), 1);
    EXPECT_EQ(top.children[0].name(), "a_lane");
    EXPECT_EQ(top.children[0].instances, 3);
    EXPECT_EQ(top.children[0].area, (Area{.luts = 15, .flip_flops = 15}));
  }
}

Design design_of(const std::string& ports, const std::string& body) {
  return {{{"heddle_gpu.v",
            fmt::format("module heddle_gpu(input clk, {});\n{}\nendmodule", ports, body)}}};
}

TEST(Yosys, AnEcp5SelectsOneOfEightWithFourLuts) {
  const Design selector =
      design_of("input [63:0] d, input [2:0] at, output [7:0] q", "assign q = d[{at, 3'd0} +: 8];");
  EXPECT_EQ(
      synthesize_flat(selector, Family::ecp5, find_tool("yosys"), ignore_progress).top.total(),
      Area{.luts = 32});
}

// Yosys proves the merged netlist equal to its source, with its own models of the cells.
TEST(Yosys, MergedLutsComputeTheSame) {
  const Design logic = design_of(
      "input [7:0] a, b, c, d, input [2:0] s, output [8:0] sum, output less, output [7:0] mixed",
      R"(
      assign sum = (s[0] ? a : ~b) + (s[1] ? 8'd0 : c), less = (a & d) < (b ^ c);
      assign mixed = s[2] ? (a ^ b) & (c | d) : a & b ^ c & {d[0], d[7:1]};)");
  const Tool yosys = find_tool("yosys");
  const Synthesis result = synthesize_flat(logic, Family::ecp5, yosys, ignore_progress);
  const auto count = [&](const char* type) {
    return std::ranges::count(result.netlist.cells, type, &Cell::type);
  };
  EXPECT_GT(count("PFUMX"), 0);
  const TemporaryFolder work;
  for (const char* name : {"netlist.json", "heddle_gpu.v"})
    std::filesystem::copy(result.folder / name, work.path());
  EXPECT_NO_THROW(
      yosys.run({"-q", "-p",
                 "read_json netlist.json; delete =A:blackbox; rename heddle_gpu merged; "
                 "read_verilog -DNO_INCLUDES -nowb heddle_gpu.v +/ecp5/cells_sim.v; miter -equiv "
                 "-make_assert heddle_gpu merged both; hierarchy -top both; proc; flatten; "
                 "delete t:$specify*; sat -verify -prove-asserts both"},
                work.path()));
  // Without the merging, each of the multiplexers before the adder would be a LUT4.
  EXPECT_LT(count("LUT4"), 40);
}

TEST(Yosys, AnXc7TakesADeepSinglePortRam) {
  const Design ram = design_of("input [7:0] at, input d, output q", R"(
      reg bits [0:255];
      always @(posedge clk) bits[at] <= d;
      assign q = bits[at];)");
  EXPECT_EQ(synthesize_flat(ram, Family::xc7, find_tool("yosys"), ignore_progress).top.total(),
            (Area{.luts = 4, .ram_luts = 4}));
}

}  // namespace
}  // namespace heddle::synth
