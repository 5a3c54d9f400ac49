// The scheduler's parameters. Each is a key of [scheduler] and a register of the same name.
#pragma once

#include "gen/config/config.h"
#include "isa/registers.h"

namespace heddle {

struct Tuning {
  std::string_view name;
  Register offset;
  int Config::Scheduler::* value;
  int bits;
  std::string_view policy;  // The register is built only with this policy; always if it is empty.

  [[nodiscard]] bool is_built(const Config::Scheduler& scheduler) const {
    return policy.empty() || std::ranges::count(scheduler.policies, policy) > 0;
  }
};

#define TUNING(name, bits, policy) {#name, Register::name, &Config::Scheduler::name, bits, policy}

inline constexpr auto tuning_table = std::to_array<Tuning>({
    TUNING(warp_limit, 8, ""),
    TUNING(time_slice, 16, ""),
    TUNING(active_warps, 8, "two_level"),
    TUNING(ccws_weight, 6, "ccws"),
    TUNING(dyncta_interval, 16, "dyncta"),
    TUNING(dyncta_idle, 16, "dyncta"),
    TUNING(dyncta_memory_low, 16, "dyncta"),
    TUNING(dyncta_memory_high, 16, "dyncta"),
    TUNING(mascar_free_mshrs, 8, "mascar"),
    TUNING(caws_cpi, 8, "caws"),
    TUNING(sample_interval, 16, "maws"),
    TUNING(stall_threshold, 7, "maws"),
    TUNING(adaptive_interval, 16, "adaptive"),
    TUNING(adaptive_refetches, 16, "adaptive"),
    TUNING(adaptive_stalls, 16, "adaptive"),
    TUNING(adaptive_busy, 16, "adaptive"),
});

#undef TUNING

// Whether the key only sets a register. In the Verilog it changes nothing but a reset value.
constexpr bool is_register_key(std::string_view key) {
  if (key == "gpu.sharing" || key.starts_with("protection.")) return true;
  constexpr std::string_view section = "scheduler.";
  if (!key.starts_with(section)) return false;
  key.remove_prefix(section.size());
  return key == "policy" || std::ranges::count(tuning_table, key, &Tuning::name) > 0;
}

// The same hardware, whatever those keys say.
inline Config with_default_registers(Config config) {
  const Config usual;
  const std::vector<std::string>& built = config.scheduler.policies;
  config.scheduler.policy = std::ranges::count(built, usual.scheduler.policy) > 0
                                ? usual.scheduler.policy
                                : built.front();
  for (const Tuning& row : tuning_table) config.scheduler.*row.value = usual.scheduler.*row.value;
  config.gpu.sharing = usual.gpu.sharing;
  config.protection = usual.protection;
  return config;
}

inline uint32_t sharing_register(const Config& config) {
  return static_cast<uint32_t>(std::ranges::find(sharing_names, config.gpu.sharing) -
                               sharing_names.begin());
}

inline uint32_t protection_register(const Config& config) {
  return (config.protection.balanced_issue ? protection_balanced_issue : 0) |
         (config.protection.dynamic_limit ? protection_dynamic_limit : 0);
}

}  // namespace heddle
