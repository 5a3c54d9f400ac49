// The built-in scheduling policies. Each is a function of its name, in a file of its name in
// gen/policies.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// A policy's place is its number in the `policy` register, so new ones go last.
// clang-format off
#define HEDDLE_POLICIES(ROW) \
  ROW(lrr) ROW(gto) ROW(swl) ROW(two_level) ROW(ccws) ROW(dyncta) ROW(mascar) ROW(caws) ROW(maws) \
  ROW(adaptive) ROW(fcbws)

// Their parameters. Each is a member of Config::Scheduler, a key of [scheduler] and a register, all
// of one name. A row has the register's offset and bits; the default, least and greatest value; and
// the policy without which the register is left out, if any.
#define HEDDLE_PARAMETERS(ROW) \
  ROW(warp_limit, 0x204, 8, 4, 1, 64, "", "Warps per scheduler that swl lets issue") \
  ROW(time_slice, 0x208, 16, 32768, 0, 65535, "", "Cycles without a warp's end after which the next warp goes first, so that none starves; 0 for never") \
  ROW(active_warps, 0x20C, 8, 6, 1, 64, "two_level", "Warps in each scheduler's active set, for two_level") \
  ROW(ccws_weight, 0x210, 6, 8, 1, 63, "ccws", "How strongly lost locality raises a score in ccws") \
  ROW(dyncta_interval, 0x214, 16, 2048, 1, 65535, "dyncta", "Cycles between the decisions of dyncta") \
  ROW(dyncta_idle, 0x218, 16, 16, 1, 65535, "dyncta", "Idle cycles from which dyncta adds a group") \
  ROW(dyncta_memory_low, 0x21C, 16, 128, 1, 65535, "dyncta", "Cycles of waiting for memory below which dyncta adds a group") \
  ROW(dyncta_memory_high, 0x220, 16, 384, 1, 65535, "dyncta", "Cycles of waiting for memory from which dyncta pauses a group") \
  ROW(mascar_free_mshrs, 0x224, 8, 2, 0, 64, "mascar", "Free MSHRs at or below which mascar takes memory to be saturated") \
  ROW(caws_cpi, 0x228, 8, 8, 0, 255, "caws", "Cycles that caws expects an instruction to need") \
  ROW(sample_interval, 0x22C, 16, 1024, 1, 65535, "maws", "Cycles in a sample of maws") \
  ROW(stall_threshold, 0x230, 7, 20, 0, 100, "maws", "Percentage of a sample with the LSU stalled above which maws lets fewer warps load") \
  ROW(adaptive_interval, 0x234, 16, 512, 1, 65535, "adaptive", "Cycles in an interval of adaptive, ten of which make a trial") \
  ROW(adaptive_refetches, 0x238, 16, 20, 1, 65535, "adaptive", "L1 misses in an interval, from which adaptive suspects thrashing") \
  ROW(adaptive_stalls, 0x23C, 16, 150, 1, 65535, "adaptive", "Cycles of an interval with the LSU stalled that confirm it") \
  ROW(adaptive_busy, 0x240, 16, 360, 1, 65535, "adaptive", "Lines read in an interval, from which adaptive takes the L1 to be used well")
// clang-format on

namespace heddle {

inline constexpr auto policy_names = std::to_array<std::string_view>({
#define HEDDLE_NAME(name) #name,
    HEDDLE_POLICIES(HEDDLE_NAME)
#undef HEDDLE_NAME
});

inline constexpr uint32_t first_plugin_policy = 16;
static_assert(policy_names.size() <= first_plugin_policy);

}  // namespace heddle
