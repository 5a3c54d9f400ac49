#include "gen/board/design.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "support/files.h"

namespace heddle {
namespace {

std::string settings_header(const Board& board, const Config& config, const BoardClock& clock,
                            int baud) {
  const Sdram chip = board.sdram.value_or(Sdram{});
  std::string text = "// Written by Heddle, for heddle_ecp5_board.\n";
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, int64_t>>{
           {"CLOCK_HZ", clock.hz},
           {"INPUT_DIVIDER", clock.input_divider},
           {"FEEDBACK_DIVIDER", clock.feedback_divider},
           {"LOOP_DIVIDER", clock.loop_divider},
           {"OUTPUT_DIVIDER", clock.output_divider},
           {"BAUD", baud},
           {"AXI_DATA_WIDTH", config.axi.data_width},
           {"RAM_BYTES", board.memory_bytes},
           {"SDRAM", board.sdram ? 1 : 0},
           {"COLUMN_BITS", chip.column_bits},
           {"T_RP", chip.t_rp},
           {"T_RCD", chip.t_rcd},
           {"T_WR", chip.t_wr},
           {"T_RAS", chip.t_ras},
           {"T_RFC", chip.t_rfc},
           {"T_RRD", chip.t_rrd},
           {"T_REFI", chip.t_refi}}) {
    text += fmt::format("`define HEDDLE_{} {}\n", name, value);
  }
  return text;
}

}  // namespace

// The ECP5's phase detector needs at least 10 MHz, and its oscillator runs at 400 to 800.
BoardClock board_clock(const Board& board, int mhz) {
  BoardClock best;
  std::pair least{INT32_MAX, 0.0};
  for (int input = 1; board.oscillator_mhz / input >= 10; ++input) {
    const double step = board.oscillator_mhz / input;
    for (int steps = static_cast<int>(std::ceil(400 / step)); steps * step <= 800; ++steps) {
      // The loop itself may run at up to 400 MHz.
      int loop = std::min(2, steps);
      while (steps % loop != 0) ++loop;
      const auto output = static_cast<int>(std::lround(steps * step / mhz));
      const auto hz = static_cast<int>(std::lround(1e6 * steps * step / output));
      const std::pair distance{std::abs(hz - mhz * 1'000'000), std::abs(steps * step - 600)};
      if (distance >= least) continue;
      least = distance;
      best = {hz, input, steps / loop, loop, output};
    }
  }
  return best;
}

int board_baud(const Board& board, const BoardClock& clock) {
  int best = 0;
  for (const int rate : line_rates) {
    const double clocks = static_cast<double>(clock.hz) / rate;
    if (rate <= board.baud && std::abs(std::round(clocks) / clocks - 1) <= 0.025)
      best = std::max(best, rate);
  }
  return best;
}

std::vector<VerilogFile> board_verilog(const Board& board, const Config& config,
                                       const BoardClock& clock, int baud) {
  if (config.axi.masters > 1) {
    fail(Status::bad_input, "axi.masters = {}, but the board {} has one memory, so it must be 1",
         config.axi.masters, board.name);
  }
  std::vector<VerilogFile> files = generate_verilog(config, TracePorts::without);
  std::ranges::copy(verilog_in(fpga_folder() / "common"), std::back_inserter(files));
  files.push_back({"heddle_board.vh", settings_header(board, config, clock, baud)});
  files.push_back({"heddle_ecp5_board.v",
                   read_file(fpga_folder() / "families/ecp5/heddle_ecp5_board.v", SIZE_MAX)});
  for (const VerilogFile& own : board.verilog) {
    if (std::ranges::count(files, own.name, &VerilogFile::name) != 0) {
      fail(Status::bad_input, "the board {} has a file {}, as Heddle has; rename it and its module",
           board.name, own.name);
    }
    files.push_back(own);
  }
  return files;
}

}  // namespace heddle
