// What the model of a scheduling policy sees and decides. docs/reference/scheduling.md defines each
// policy.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "gen/config/plugins.h"
#include "tb/check/cycles/scoreboard.h"

namespace heddle::timing {

// The order of a scheduler's warps. A launch makes a warp the youngest, a promotion the oldest.
class Ages {
 public:
  [[nodiscard]] WarpSet oldest(WarpSet warps) const {
    if (warps == 0) return 0;
    size_t best = first_of(warps);
    for_each_lane(warps, [&](size_t warp) { best = born_[warp] < born_[best] ? warp : best; });
    return only(best);
  }

  // A launch wins over a promotion in the same cycle.
  void update(WarpSet launched, WarpSet promoted) {
    if (launched != 0) {
      born_[first_of(launched)] = ++changes_;
    } else if (promoted != 0) {
      born_[first_of(promoted)] = -++changes_;
    }
  }

 private:
  std::array<int64_t, 64> born_{};
  int64_t changes_ = 0;
};

inline constexpr size_t max_schedulers = 4;

// What the schedulers hear of the L1. Warps have the core's numbers.
struct L1News {
  [[nodiscard]] bool serves_line() const { return hit || miss || merge || store; }

  bool hit = false;  // These four and the next three are of the previous cycle's pass.
  bool miss = false;
  bool merge = false;
  bool stall = false;
  bool first = false;  // Of its instruction.
  uint32_t warp = 0;
  uint32_t line = 0;
  bool evicts = false;  // A fill two cycles ago replaced the line that this warp had fetched.
  uint32_t evicted_warp = 0;
  uint32_t evicted_line = 0;
  bool store = false;    // These four are of that pass too.
  bool refused = false;  // For want of an MSHR, or of room in the port.
  bool last = false;     // Of an instruction that is not for group memory.
  uint32_t slot = 0;
  std::optional<size_t> finished;  // The slot of such an instruction, whose last result shows.
  int free_mshrs = 0;
  bool update = false;
  bool loads_wait = false;  // These two are of the replay queue, as the previous cycle began.
  bool is_crowded = false;
  std::optional<uint32_t> passed_load;            // Its warp.
  std::array<WarpSet, max_schedulers> missing{};  // Have a load in an MSHR.
};

using Reports = std::array<uint32_t, max_schedulers>;

struct View {
  const Config::Scheduler& tuning;  // As the registers hold it.
  const Ages& ages;
  const NextInstructions& next;
  const L1News& l1;
  const Reports& reports;  // Each scheduler's Decision::report of the previous cycle.
  size_t scheduler = 0;
  WarpSet resident = 0;
  WarpSet at_barrier = 0;
  WarpSet ready = 0;
  WarpSet launched = 0;
  size_t launched_group = 0;
  const Op* issuing = nullptr;
  WarpSet last_granted = 0;
  std::span<const WarpSet> kernels{};  // Their warps, if there are several slots.
  WarpSet blocking = 0;                // Expected to block the cache with their next instruction.
  std::optional<bool> start{};         // A warp of the core starts: whether it is its group's last.

  [[nodiscard]] int parameter(std::string_view name) const {
    const auto& all = declarations().parameters;
    const auto found = std::ranges::find(all, name, &Tuning::name);
    if (found == all.end()) throw std::logic_error("there is no parameter " + std::string(name));
    const auto given = tuning.of_plugins.find(found->name);
    if (found->member != nullptr) return tuning.*found->member;
    return given == tuning.of_plugins.end() ? found->value : given->second;
  }
  [[nodiscard]] WarpSet running() const { return resident & ~at_barrier; }
  [[nodiscard]] WarpSet awaiting_memory() const {
    return next.buffered & ~next.independent & l1.missing[scheduler];
  }
};

struct Decision {
  bool oldest_first = false;  // Otherwise by turns.
  bool greedy = false;
  WarpSet admitted = every_warp;
  WarpSet exempt = 0;  // May issue even if they are not admitted.
  WarpSet preferred = every_warp;
  uint32_t report = 0;
  bool pauses_slices = false;
};

class PolicyModel {
 public:
  PolicyModel() = default;
  PolicyModel(const PolicyModel&) = delete;
  PolicyModel& operator=(const PolicyModel&) = delete;
  virtual ~PolicyModel() = default;

  // Decides this cycle, and then takes in what happened in it.
  virtual Decision step(const View& view) = 0;
};

// Null for a policy that has no model.
std::shared_ptr<PolicyModel> make_policy_model(const std::string& name, const Config& config);

}  // namespace heddle::timing
