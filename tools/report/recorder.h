#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "host/driver/device_queue.h"
#include "tb/trace/observer.h"
#include "tools/report/core_follower.h"

namespace heddle::report {

// All that a report knows of a run.
struct Recording {
  struct Failure {
    size_t launch;
    std::string message;
  };

  Config config;
  Timeline timeline;
  std::deque<Listing> kernels{};
  std::deque<Profile> profiles{};
  Series series{};
  uint64_t cycles = 0;              // In which any launch ran.
  std::vector<Failure> failures{};  // The first few.
  std::vector<Lineage> lineages{};
};

// Watches a run's launches. What it keeps grows with the code that runs, and hardly with the time.
class Recorder final : public TraceObserver {
 public:
  // The timeline has the first cycles, or as many of a chosen window as a larger page holds.
  explicit Recorder(const Config& config);
  Recorder(const Config& config, uint64_t first_cycle, uint64_t last_cycle);
  ~Recorder() override;

  // Gives the text that an object was compiled from, before its launches.
  void add_sources(const CodeObject& object, Sources sources);
  // Says why a launch failed: the driver's latest, when it has made so many.
  void note_failure(const std::string& message, size_t launches);

  void begin_kernel(uint32_t slot, const LaunchHints& hints, const Ports& ports) override;
  void observe(const GpuTrace& trace) override;
  void end_kernel(uint32_t slot) override;

  // Once only. `launches` are the driver's.
  const Recording& finish(const std::vector<LaunchStatistics>& launches);

 private:
  struct Channel {
    Channel(const Ports& ports, const std::string& name);
    [[nodiscard]] bool moves() const { return valid.get() && ready.get(); }

    Pin valid;
    Pin ready;
  };

  // A launch that is under way.
  struct Running {
    std::deque<CoreFollower> cores;
    Profile* profile = nullptr;
    Series* series = nullptr;
    size_t number = 0;
    uint64_t first_cycle = 0;
    bool is_in_family = false;
    Tally tally;
  };

  void observe_cores(uint64_t cycle, std::span<const TraceCycle* const> cores);
  [[nodiscard]] Tally whole_run() const;
  void renumber(const std::vector<LaunchStatistics>& launches);
  std::shared_ptr<const Module>& module_of(const CodeObject& object);
  size_t kernel_for(const LaunchHints& hints);
  size_t profile_for(size_t kernel, const DispatchPacket& packet);

  Recording recording_;
  std::vector<std::shared_ptr<const Module>> modules_;
  size_t own_profiles_ = 0;  // The first so many belong to one launch each.
  size_t own_instructions_ = 0;
  Tally tally_;  // All issue slots and beats, and the other events of the launches that have ended.
  std::vector<std::unique_ptr<Running>> slots_;
  std::vector<uint64_t> first_cycles_;  // Of each launch; for a child, of the host's launch.
  std::vector<size_t> heads_;           // By slot: the latest launch of the host's.
  std::vector<Channel> reads_;          // These two are by master.
  std::vector<Channel> writes_;
};

}  // namespace heddle::report
