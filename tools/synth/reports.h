// What Yosys and nextpnr write as JSON, reduced to the parts that Heddle reads.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::synth {

// A bit of a module is known by its number. Every constant is `constant_bit`.
using Bits = std::vector<int>;
inline constexpr int constant_bit = 0;

struct Cell {
  std::string name{};
  std::string type{};
  std::string sources{};  // "FILE:LINE|FILE:LINE": the statement and every instance above it.
  std::map<std::string, Bits> inputs{};
  Bits outputs{};
};

// A signal that has a name in the Verilog.
struct Net {
  std::string name{};
  std::string sources{};
  Bits bits{};
  int first_index = 0;
};

struct Module {
  std::string verilog_name{};
  std::map<std::string, std::string> parameters{};  // In binary.
  std::vector<Cell> cells{};
  std::vector<Net> nets{};
  int bit_count = 1;
};

// By Yosys's name, which for a module with parameters includes them. Black boxes are left out.
using Netlist = std::map<std::string, Module>;

Netlist parse_netlist(std::string_view json);

struct PathStep {
  std::string net;
  double arrival_ns = 0;
};

// Of the clock with the least slack.
struct Timing {
  double mhz = 0;
  double required_mhz = 0;
  std::vector<PathStep> path{};  // The nets of the critical path.
  std::string last_cell{};
  double logic_ns = 0;
  double routing_ns = 0;

  [[nodiscard]] double slack_ns() const { return 1000 / required_mhz - 1000 / mhz; }
};

Timing parse_timing(std::string_view json);

}  // namespace heddle::synth
