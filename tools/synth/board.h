// The supported boards, and the way from a netlist to a bitstream for one.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "gen/config/config.h"
#include "tools/synth/synthesis.h"

namespace heddle::synth {

struct Board {
  std::string_view name;
  std::string_view part;
  std::string_view part_option;  // For nextpnr.
  Area capacity;
  int ram_bytes;
};

// An unknown name is bad input.
const Board& find_board(std::string_view name);

// The nearest clock that the board's PLL makes. heddle_ulx3s.v comes to the same one.
int board_clock_hz(int mhz);

// The core inside the board's top.
Design board_design(const Board& board, const Config& config, int mhz);

// Fails with what the board has too little of.
void check_fit(const Area& area, const Board& board);

// Places and routes the netlist. Leaves nextpnr.log in `folder`, even on a failure, and otherwise
// nextpnr.json and routed.config too, whether or not timing is met.
Timing route(const std::filesystem::path& netlist, const Board& board, int seed,
             const Tool& nextpnr, const std::filesystem::path& folder);

// The bitstream of the design routed in `folder`. Negative slack is an error.
std::string pack_bitstream(const Timing& timing, const Tool& ecppack,
                           const std::filesystem::path& folder);

}  // namespace heddle::synth
