// One run of a kernel or program. It has a thread of its own, which stands still between calls.
// Runs repeat exactly, so the number of an event names a moment, to which a new run can return.
#pragma once

#include <semaphore>
#include <thread>

#include "tools/debug/pipeline.h"
#include "tools/debug/warps.h"

namespace heddle::debug {

using Sources = std::map<std::string, std::string>;  // By name.

struct Hooks {
  FollowWarps follow_warps;
  TraceObserver* observer = nullptr;
  std::function<void(const CodeObject&, const Sources&)> on_sources;
};

// What is debugged.
struct Subject {
  std::function<int(const Hooks&)> run;  // Returns the exit status.
  std::function<void()> stop;            // From another thread, while no kernel runs.
};

struct Event {
  enum class Kind : uint8_t { instruction, store, fault, mistake, cycle };

  Kind kind = Kind::cycle;
  const WarpView* view = nullptr;
  LaneMask lanes = 0;
  const Decoded* instruction = nullptr;
  std::string text{};  // Of a fault or a mistake.
};

class Run {
 public:
  using Wanted = std::function<bool(const Event&)>;

  explicit Run(const Subject& subject);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  // Goes on until an event is wanted, or to the end. Meanwhile it calls `idle` now and then.
  void go(Wanted wanted, const std::function<void()>& idle);

  // Once it has ended.
  [[nodiscard]] std::optional<int> status() const { return status_; }
  [[nodiscard]] uint64_t events() const { return events_; }
  [[nodiscard]] const std::map<uint32_t, WarpView>& warps() const { return warps_; }  // By slot.
  // Null unless that warp is resident.
  [[nodiscard]] const WarpView* find(const ItemId& id) const;
  [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
  [[nodiscard]] const Sources& sources() const { return sources_; }

 private:
  class Follower;

  void work(const Subject& subject);
  void announce(const Event& event);

  Pipeline pipeline_{[this] { announce({}); }};
  Sources sources_;
  std::map<std::string, std::shared_ptr<const Symbols>> symbols_;  // By HSAIL.
  std::map<uint32_t, WarpView> warps_;
  std::shared_ptr<Stored> global_;
  uint64_t launches_ = 0;
  uint64_t events_ = 0;
  Wanted wanted_;
  std::optional<int> status_;
  bool is_abandoned_ = false;
  std::binary_semaphore may_go_{0};
  std::binary_semaphore has_stopped_{0};
  std::jthread thread_;
};

}  // namespace heddle::debug
