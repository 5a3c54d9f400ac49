#include "tools/synth/board.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include <array>

#include "support/embedded_file.h"
#include "support/error.h"
#include "support/files.h"

namespace heddle {
std::span<const EmbeddedFile> board_files();
std::span<const EmbeddedFile> board_pins();
}  // namespace heddle

namespace heddle::synth {
namespace {

namespace fs = std::filesystem;

constexpr std::array boards{
    Board{"ulx3s-25f",
          "LFE5U-25F",
          "--25k",
          {.luts = 24288, .flip_flops = 24288, .dsps = 28, .block_rams = 56},
          32 << 10},
    Board{"ulx3s-85f",
          "LFE5U-85F",
          "--85k",
          {.luts = 83640, .flip_flops = 83640, .dsps = 156, .block_rams = 208},
          128 << 10}};

}  // namespace

const Board& find_board(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Board& board : boards) {
    if (board.name == name) return board;
    names.push_back(board.name);
  }
  fail(Status::bad_input, "there is no board {}; choose {}", name, fmt::join(names, " or "));
}

int board_clock_hz(int mhz) {
  // The oscillator runs at 400 to 800 MHz, in steps of half the board's 25 MHz.
  const auto clock_of = [&](int steps) {
    return 12'500'000 * steps / ((25 * steps + mhz) / (2 * mhz));
  };
  return clock_of(std::ranges::min(std::views::iota(32, 65), {}, [&](int steps) {
    return std::pair(std::abs(clock_of(steps) - mhz * 1'000'000), std::abs(steps - 48));
  }));
}

Design board_design(const Board& board, const Config& config, int mhz) {
  Design design{generate_verilog(config),
                "heddle_ulx3s",
                {{"CLOCK_MHZ", mhz},
                 {"AXI_DATA_WIDTH", config.axi.data_width},
                 {"RAM_BYTES", board.ram_bytes}}};
  for (const EmbeddedFile& file : board_files()) {
    design.files.push_back({std::string(file.name), std::string(file.text)});
  }
  return design;
}

void check_fit(const Area& area, const Board& board) {
  std::vector<std::string> excesses;
  const auto check = [&](int64_t Area::* resource, std::string_view name) {
    if (area.*resource <= board.capacity.*resource) return;
    excesses.push_back(fmt::format("{} {} of {}", area.*resource, name, board.capacity.*resource));
  };
  check(&Area::luts, "LUTs");
  check(&Area::flip_flops, "flip-flops");
  check(&Area::dsps, "DSPs");
  check(&Area::block_rams, "block RAMs");
  if (excesses.empty()) return;
  fail(Status::failure,
       "the design does not fit an {}: it needs {}. Choose a smaller configuration or a larger "
       "board",
       board.part, fmt::join(excesses, " and "));
}

Timing route(const fs::path& netlist, const Board& board, int seed, const Tool& nextpnr,
             const fs::path& folder) {
  fs::copy_file(netlist, folder / "netlist.json");
  write_file(folder / "pins.lpf", board_pins()[0].text);
  // nextpnr derives the core's clock from the PLL's dividers. It is allowed to miss it, so that
  // there is a report; pack_bitstream is not. The default placer's wires are so much longer that
  // the router does not finish.
  nextpnr.run({std::string(board.part_option),
               "--package",
               "CABGA381",
               "--speed",
               "6",
               "--json",
               "netlist.json",
               "--lpf",
               "pins.lpf",
               "--seed",
               std::to_string(seed),
               "--placer",
               "static",
               "--timing-allow-fail",
               "--log",
               "nextpnr.log",
               "--report",
               "nextpnr.json",
               "--textcfg",
               "routed.config"},
              folder);
  return parse_timing(read_file(folder / "nextpnr.json", SIZE_MAX));
}

std::string pack_bitstream(const Timing& timing, const Tool& ecppack, const fs::path& folder) {
  if (timing.slack_ns() < 0) {
    fail(Status::failure,
         "the design reaches {:.2f} MHz, not {:.2f} (slack {:.3f} ns), so there is no bitstream. "
         "Lower --mhz, or try another --seed",
         timing.mhz, timing.required_mhz, timing.slack_ns());
  }
  ecppack.run({"--compress", "routed.config", "heddle.bit"}, folder);
  return read_file(folder / "heddle.bit", SIZE_MAX);
}

}  // namespace heddle::synth
