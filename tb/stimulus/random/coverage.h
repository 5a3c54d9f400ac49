#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "gen/config/config.h"
#include "tb/stimulus/random/program.h"
#include "tb/trace/observer.h"

namespace heddle {

// Functional coverage: the situations that the trace has shown, of those that the configurations
// allow.
class Coverage final : public TraceObserver {
 public:
  // Adds the points that this configuration can reach. The launches that follow are on it.
  void set_config(const Config& config);

  void begin_kernel(uint32_t slot, const LaunchHints& hints, const Ports& ports) override;
  void observe(const GpuTrace& trace) override;
  void end_kernel(uint32_t slot) override;
  // What the trace does not show.
  void note_launch(const Config& setting, const CounterValues& counters, Fault fault, bool aborted);

  [[nodiscard]] uint64_t last_cycle() const { return last_cycle_; }
  // A line for each group of points, with those that were missed.
  [[nodiscard]] std::string report() const;

 private:
  enum Situation : uint8_t {
    full_core,
    lone_lane,
    partial_barrier,
    partial_return,
    full_mshrs,
    refetch,
    fresh_refetch,
    bank_conflict,
    divided_access,
    load_after_anothers_store,
    store_after_anothers_store,
    situations
  };
  enum Meeting : uint8_t {
    kernels_in_a_core,
    cores_of_a_kernel,
    full_slots,
    death_beside_another,
    other_cores_line,
    other_kernels_line,
    meetings
  };
  struct Warp {
    const Instruction* issued = nullptr;  // Its latest.
    std::optional<uint32_t> accessing;    // The PC of its latest access.
  };
  struct Line {
    bool fetched = false;
    std::optional<Record> writer;
  };
  struct Running {
    const Kernel* kernel = nullptr;
    std::unordered_map<uint32_t, Instruction> issued{};  // By PC.
    std::vector<Warp> warps{};                           // Core by core.
    uint64_t cores = 0;                                  // On which it has started a warp.
  };

  void want(const std::string& group, const std::string& point, bool reachable = true);
  void reach(const std::string& group, const std::string& point, bool reached = true);
  void observe_core(const TraceCycle& trace, size_t core);
  Warp& warp_of(const Record& record);
  void issue(const IssueRecord& record);
  void access(const AccessRecord& record);

  Config config_;
  std::map<std::string, std::map<std::string, bool>> points_;
  uint64_t last_cycle_ = 0;

  std::array<Running, max_kernel_slots> slots_;
  uint32_t followed_ = 0;  // The slots whose kernels are under way and not dying.
  std::unordered_map<uint32_t, Line> lines_;
  std::array<int, 64> misses_pending_{};  // By core.
  std::array<bool, meetings> met_{};
  std::array<bool, situations> seen_{};
  std::array<std::array<bool, 5>, 5> hazards_{};  // From one unit's result to another's source.
};

}  // namespace heddle
