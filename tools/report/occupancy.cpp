#include <fmt/format.h>

#include <numeric>

#include "tools/report/analysis.h"

namespace heddle::report {

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

Rates rates_of(const Config& config, const Profile& profile) {
  using enum Counter;
  const CounterCounts& count = profile.hardware;
  const auto times = [](uint64_t number, int factor) {
    return number * static_cast<uint64_t>(factor);
  };
  // The port reads and writes at once, each a beat a cycle, from one budget of the memory's.
  const double of_memory =
      ratio(count[bytes_read] + count[bytes_written], count[cycles]) / config.memory_bandwidth();
  const double of_port =
      ratio(std::max(count[bytes_read], count[bytes_written]),
            times(count[cycles], config.axi.masters * config.axi.data_width / 8));
  return {.issue =
              ratio(count[issued], times(count[cycles], config.core.schedulers * config.gpu.cores)),
          .lane_use = ratio(count[lane_instructions], times(count[issued], config.core.lanes)),
          .l1_hits = ratio(count[l1_hits], count[l1_hits] + count[l1_misses] + count[l1_merges]),
          .bus_use = std::max(of_memory, of_port)};
}

Occupancy occupancy_of(const Recording& recording, const Profile& profile) {
  const Target target = recording.config.target();
  const DispatchPacket& packet = profile.packet;
  const auto wide = [](int number) { return static_cast<uint64_t>(number); };

  // Groups at the grid's edges are cut, in any of the dimensions.
  uint64_t grid_warps = 0;
  uint64_t group_warps = 1;
  for (unsigned cut = 0; cut < 8; ++cut) {
    uint64_t groups = 1;
    uint64_t items = 1;
    for (size_t d = 0; d < 3; ++d) {
      const uint32_t size = packet.workgroup_size[d];
      const bool is_cut = (cut >> d & 1) != 0;
      groups *= is_cut ? 1 : packet.grid_size[d] / size;
      items *= is_cut ? packet.grid_size[d] % size : size;
    }
    const uint64_t warps = divide_up(items, wide(target.lanes));
    grid_warps += groups * warps;
    if (groups > 0) group_warps = std::max(group_warps, warps);
  }

  const uint32_t registers = recording.kernels[profile.kernel].kernel.descriptor.registers;
  const uint64_t rows = round_up(uint64_t{registers}, wide(target.register_banks));
  const uint64_t by_registers = wide(target.register_rows) / rows * wide(target.schedulers);
  const uint64_t cores = wide(recording.config.gpu.cores);
  Occupancy result;
  result.limits = {
      {"warps", wide(target.warps), "the core has no more places for warps"},
      {"grid", divide_up(grid_warps, cores),
       fmt::format("the whole grid is {}{}", counted(grid_warps, "warp"),
                   cores > 1 ? fmt::format(", for {} cores", cores) : "")},
      {"groups", wide(target.groups) * group_warps,
       fmt::format("the core holds {}, and each is {}", counted(wide(target.groups), "group"),
                   counted(group_warps, "warp"))},
      {"registers", by_registers,
       fmt::format("each work-item takes {}", counted(registers, "register"))}};
  if (const uint64_t bytes =
          round_up(uint64_t{packet.group_segment_size}, wide(target.group_memory_unit()));
      bytes > 0) {
    result.limits.push_back(
        {"group_memory", wide(target.group_memory_bytes) / bytes * group_warps,
         fmt::format("each group of {} takes {} of the {} bytes of group memory",
                     counted(group_warps, "warp"), bytes, target.group_memory_bytes)});
  }
  std::ranges::stable_sort(result.limits, {}, &Occupancy::Limit::warps);

  uint64_t warp_cycles = 0;
  for (const InstructionProfile& instruction : profile.instructions) {
    warp_cycles += std::reduce(instruction.states.values.begin(), instruction.states.values.end());
  }
  result.resident = ratio(warp_cycles, profile.occupied_cycles);
  return result;
}

}  // namespace heddle::report
