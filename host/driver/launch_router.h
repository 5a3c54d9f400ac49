#pragma once

#include "host/driver/launch_queues.h"

namespace heddle {

// Sends each launch to the device or, outside the timed part, to an emulator on the same memory.
// The two take turns. Its functions are those of LaunchQueues.
class LaunchRouter {
 public:
  LaunchRouter(Device& device, const DriverOptions& options, const Target& target,
               Allocator& allocator);

  LaunchQueues& timed() { return timed_; }

  void add(std::unique_ptr<Job> job);
  void cancel(Ticket ticket);
  [[nodiscard]] bool empty() const;
  std::unique_ptr<Job> run_until_an_end();

 private:
  [[nodiscard]] bool emulates() const { return emulated_ && !emulated_->empty(); }
  void release_jobs();
  std::unique_ptr<Job> emulate();
  std::unique_ptr<Job> emulate_the_rest(std::unique_ptr<Job> job);

  TimedPart part_;
  Device& device_;
  LaunchQueues timed_;
  std::unique_ptr<Device> emulator_;
  std::unique_ptr<LaunchQueues> emulated_;
  std::deque<std::unique_ptr<Job>> held_;  // Until the other device has ended its launches.
  std::vector<Buffer> undoable_;  // Those of a launch that is about to run, and may be cut short.
  uint64_t launches_ = 0;
};

}  // namespace heddle
