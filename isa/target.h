#pragma once

#include <algorithm>
#include <cstdint>

#include "isa/encoding.h"

namespace heddle {

// How a core computes with doubles.
enum class Doubles : uint8_t { software, none, hardware };
inline constexpr auto doubles_names =
    std::to_array<std::string_view>({"software", "none", "hardware"});

// What software must know about a core. The driver reads it from the hardware's registers.
struct Target {
  int lanes = 8;
  int warps = 32;
  int schedulers = 1;  // Warp w belongs to scheduler w mod schedulers.
  int groups = 8;      // Resident at once.
  // Warp-wide registers in each scheduler's file. A warp takes its kernel's count, rounded up to a
  // multiple of the banks.
  int register_rows = 2048;
  // Register r lies in bank r mod banks. An instruction that reads more registers from one bank
  // than it has ports holds the operand collector for another cycle.
  int register_banks = 2;
  int register_read_ports = 2;
  int group_memory_bytes = 32768;
  bool floating = true;
  bool native = true;
  bool atomics = true;
  // Code objects do not store the rest.
  Doubles doubles = Doubles::software;
  bool vectors = false;
  bool device_queue = true;
  uint32_t plugin_opcodes = 0;  // Bit i is for first_plugin_opcode + i.

  [[nodiscard]] constexpr bool has(Feature feature) const {
    return feature == Feature::none || (feature == Feature::floating && floating) ||
           (feature == Feature::native && native && floating) ||
           (feature == Feature::atomics && atomics) ||
           (feature == Feature::doubles && doubles == Doubles::hardware) ||
           (feature == Feature::vectors && vectors);
  }

  [[nodiscard]] constexpr bool has(const InstructionRow& row) const {
    if (row.feature != Feature::plugin) return has(row.feature);
    return (plugin_opcodes >> (static_cast<size_t>(row.opcode) - first_plugin_opcode) & 1) != 0;
  }

  // A group takes a multiple of so many bytes of group memory, which keeps every access aligned.
  [[nodiscard]] constexpr int group_memory_unit() const { return vectors ? 16 : 4; }
  // The most registers a work-item may use if a group of `items` is to fit.
  [[nodiscard]] constexpr int register_budget(int items) const {
    const int rows = register_rows / divide_up(divide_up(items, lanes), schedulers);
    return std::min(max_registers, rows / register_banks * register_banks);
  }

  // The same if every warp is to fit.
  [[nodiscard]] constexpr int full_core_budget() const { return register_budget(lanes * warps); }

  bool operator==(const Target&) const = default;
};

}  // namespace heddle
