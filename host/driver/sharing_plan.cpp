#include "host/driver/sharing_plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle {
namespace {

bool fits(const Target& target, std::span<const KernelProfile> kernels, const Mix& mix) {
  GroupNeeds sum{0, 0, 0};
  for (size_t k = 0; k < kernels.size(); ++k) {
    sum.warps += mix[k] * kernels[k].needs.warps;
    sum.rows += mix[k] * kernels[k].needs.rows;
    sum.bytes += mix[k] * kernels[k].needs.bytes;
  }
  return std::reduce(mix.begin(), mix.end()) <= target.groups && sum.warps <= target.warps &&
         sum.rows <= target.register_rows && sum.bytes <= target.group_memory_bytes;
}

// Again and again, the kernel that is worst off gets the groups that `wanted` names, until none
// can.
template <typename Welfare, typename Wanted>
Mix fill(const Target& target, std::span<const KernelProfile> kernels, Mix mix, Welfare welfare,
         Wanted wanted) {
  std::vector<size_t> open(kernels.size());
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty()) {
    const size_t k =
        std::ranges::min(open, {}, [&](size_t one) { return welfare(kernels[one], mix[one]); });
    Mix more = mix;
    more[k] = wanted(kernels[k], mix[k]);
    if (more[k] > mix[k] && fits(target, kernels, more)) {
      mix = more;
    } else {
      std::erase(open, k);
    }
  }
  return mix;
}

const Rate& rate_with(const KernelProfile& kernel, int groups) {
  return kernel.rates.at(std::min(static_cast<size_t>(groups), kernel.rates.size()) - 1);
}

}  // namespace

GroupNeeds needs_of(const Target& target, const LaunchHints& hints) {
  const auto& size = hints.packet.workgroup_size;
  const int warps = divide_up(size[0] * size[1] * size[2], target.lanes);
  const int registers =
      round_up(static_cast<int>(hints.kernel->descriptor.registers), target.register_banks);
  return {warps, registers * divide_up(warps, target.schedulers),
          round_up(static_cast<int>(hints.packet.group_segment_size), target.group_memory_unit())};
}

void QueueSettings::write(Device& device) const {
  device.write_register(Register::queue_groups, groups);
  device.write_register(Register::queue_issue_quota, issue_quota);
  device.write_register(Register::queue_memory_limit, memory_limit);
  device.write_register(Register::queue_bandwidth, bandwidth);
}

Mix fair_mix(const Target& target, std::span<const KernelProfile> kernels) {
  const auto share = [&](const KernelProfile& kernel, int groups) {
    const auto part = [&](int need, int whole) {
      return static_cast<double>(groups) * need / whole;
    };
    return std::max({part(1, target.groups), part(kernel.needs.warps, target.warps),
                     part(kernel.needs.rows, target.register_rows),
                     part(kernel.needs.bytes, target.group_memory_bytes)});
  };
  return fill(target, kernels, Mix(kernels.size()), share,
              [](const KernelProfile& /*kernel*/, int groups) { return groups + 1; });
}

std::vector<uint32_t> issue_quotas(std::span<const KernelProfile> kernels, const Mix& mix) {
  std::vector<double> claims;
  for (size_t k = 0; k < kernels.size(); ++k) {
    const auto alone = static_cast<double>(kernels[k].rates.size());
    claims.push_back(kernels[k].rates.back().instructions * std::min(1.0, mix[k] / alone));
  }
  const double sum = std::reduce(claims.begin(), claims.end());
  std::vector<uint32_t> quotas;
  quotas.reserve(claims.size());
  for (const double claim : claims)
    quotas.push_back(sum > 0 ? static_cast<uint32_t>(std::ceil(issue_epoch_cycles * claim / sum))
                             : 0);
  return quotas;
}

double progress_with(const KernelProfile& kernel, int groups) {
  const double best = std::ranges::max(kernel.rates, {}, &Rate::instructions).instructions;
  return best > 0 ? rate_with(kernel, groups).instructions / best : 1;
}

Mix water_filled_mix(const Target& target, std::span<const KernelProfile> kernels) {
  const Mix ones(kernels.size(), 1);
  if (!fits(target, kernels, ones)) return {};
  return fill(target, kernels, ones, progress_with, [](const KernelProfile& kernel, int groups) {
    constexpr double noise = 1.02;
    for (int more = groups + 1; more <= std::ssize(kernel.rates); ++more) {
      if (progress_with(kernel, more) > noise * progress_with(kernel, groups)) return more;
    }
    return groups;
  });
}

Mix coordinated_mix(const Target& target, std::span<const KernelProfile> kernels, Mix mix) {
  const Mix fair = fair_mix(target, kernels);
  for (size_t k = 0; k < mix.size(); ++k) mix[k] = std::clamp(fair[k], 1, mix[k]);
  const auto lightest = std::ranges::min_element(
      kernels, {}, [](const KernelProfile& kernel) { return kernel.rates.back().lines; });
  int& groups = mix[static_cast<size_t>(lightest - kernels.begin())];
  while (fits(target, kernels, mix)) ++groups;
  --groups;
  return mix;
}

std::vector<uint32_t> bandwidth_quotas(std::span<const KernelProfile> kernels, const Mix& mix,
                                       double lines_per_cycle) {
  std::vector<size_t> order(kernels.size());
  std::iota(order.begin(), order.end(), 0);
  const auto demand = [&](size_t k) { return rate_with(kernels[k], mix[k]).lines; };
  std::ranges::stable_sort(order, {}, demand);
  std::vector<uint32_t> quotas(kernels.size(), bandwidth_epoch_cycles);
  double left = lines_per_cycle;
  for (size_t i = 0; i < order.size(); ++i) {
    const double equal = left / static_cast<double>(order.size() - i);
    const double wanted = demand(order[i]);
    left -= std::min(wanted, equal);
    // Much less would keep a warp silent for so long that it seemed to hang.
    constexpr double least = 4;
    if (wanted > equal)
      quotas[order[i]] = static_cast<uint32_t>(
          std::clamp<double>(equal * bandwidth_epoch_cycles, least, bandwidth_epoch_cycles));
  }
  return quotas;
}

}  // namespace heddle
