// The hardware's counters. Each kernel slot has its own, which sum over all cores. They are cleared
// when a packet starts and stand still once it has ended.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace heddle {

// A row's place fixes its address, so new rows go last. Each scheduler charges every cycle to the
// first `issue_slot` row that holds, with other_kernel right after issued.
// clang-format off
#define HEDDLE_COUNTERS(ROW) \
  ROW(cycles, event, "Cycles from reading the packet to its end") \
  ROW(lane_instructions, event, "Active lanes of the instructions issued") \
  ROW(issued, issue_slot, "An instruction issued") \
  ROW(collector_full, issue_slot, "A warp was ready, but a bank conflict held the operand collector") \
  ROW(lsu_busy, issue_slot, "A warp was ready but for room in the load/store queue") \
  ROW(sfu_busy, issue_slot, "A warp was ready but for the special function unit") \
  ROW(sp_busy, issue_slot, "A warp was ready but for the SP, which was yielding its write port, or for a full DP unit") \
  ROW(throttled, issue_slot, "A warp was ready, but the policy held it back") \
  ROW(dependency, issue_slot, "A warp waited for an earlier instruction's result") \
  ROW(ibuffer_empty, issue_slot, "A warp waited for its next instruction") \
  ROW(barrier, issue_slot, "Every warp waited at a barrier") \
  ROW(no_warp, issue_slot, "The scheduler had no warp") \
  ROW(groups, event, "Work-groups started") \
  ROW(divergent_branches, event, "Branches whose lanes went both ways") \
  ROW(icache_misses, event, "Lines fetched into an instruction cache") \
  ROW(l1_hits, event, "Line reads that hit") \
  ROW(l1_misses, event, "Line reads that took an MSHR") \
  ROW(l1_merges, event, "Line reads that joined a pending miss") \
  ROW(l1_writes, event, "Line writes") \
  ROW(global_atomics, event, "Atomic operations on global memory, by lane") \
  ROW(group_accesses, event, "Passes through group memory; bank conflicts add to them") \
  ROW(lsu_stall_cycles, event, "Cycles in which the L1 refused an access") \
  ROW(bytes_read, event, "Bytes of the AXI read beats") \
  ROW(bytes_written, event, "Bytes of the AXI write beats, strobed or not") \
  ROW(other_kernel, issue_slot, "A warp of another kernel issued") \
  ROW(l2_hits, event, "L1 misses whose line was in the L2, or on its way there") \
  ROW(l2_misses, event, "L1 misses that the L2 passed on to memory") \
  ROW(crossbar_stalls, event, "Cycles in which a core's request waited for its bank of the L2")
// clang-format on

enum class Counter : uint8_t {
#define HEDDLE_COUNTER(name, ...) name,
  HEDDLE_COUNTERS(HEDDLE_COUNTER)
#undef HEDDLE_COUNTER
};

using SharedCounter = Counter;  // The last four count what kernels and cores share.

enum class CounterKind : uint8_t { event, issue_slot };

struct CounterRow {
  Counter counter;
  std::string_view name;
  CounterKind kind;
  std::string_view meaning;
};

inline constexpr auto counter_table = std::to_array<CounterRow>({
#define HEDDLE_ROW(name, kind, meaning) {Counter::name, #name, CounterKind::kind, meaning},
    HEDDLE_COUNTERS(HEDDLE_ROW)
#undef HEDDLE_ROW
});

inline constexpr int counter_bits = 48;

// The register with a counter's low half; its upper half follows.
constexpr uint32_t counter_offset(Counter counter) {
  const auto after = [&](Counter first) {
    return 8 * (static_cast<uint32_t>(counter) - static_cast<uint32_t>(first));
  };
  return counter < Counter::other_kernel ? 0x400 + after(Counter::cycles)
                                         : 0x600 + after(Counter::other_kernel);
}

using CounterValues = std::array<uint64_t, counter_table.size()>;

}  // namespace heddle
