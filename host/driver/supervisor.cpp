#include "host/driver/supervisor.h"

#include <chrono>

#include "host/driver/device_control.h"
#include "host/driver/diagnosis.h"
#include "host/driver/hang_watch.h"
#include "support/error.h"

namespace heddle {
namespace {

using Clock = std::chrono::steady_clock;

class Supervisor {
 public:
  Supervisor(Device& device, const DriverOptions& options, const LaunchHints& hints,
             LaunchStatistics& statistics)
      : device_(device), options_(options), hints_(hints), statistics_(statistics) {}

  void wait() {
    HangWatch watch(options_);
    Clock::time_point reported = start_;
    for (;;) {
      const Activity activity = device_.run(watch.slice());
      if (activity == Activity::interrupt) return;
      if (activity == Activity::stalled) hang(stalled_reason);
      if (activity == Activity::endless_loop) hang(endless_loop_reason);
      // Read at every slice, not by the wall clock, so that a simulation repeats exactly.
      for (const Counter counter : watched_counters) sample(counter);
      const auto reason = watch.look(statistics_, [&] { return count_resident_warps(device_); });
      if (reason) hang(*reason);
      if (options_.interrupt != nullptr && *options_.interrupt) {
        fail(Status::failure, "interrupted in kernel {}", statistics_.kernel);
      }
      if (options_.progress && Clock::now() - reported >= progress_interval) {
        reported = Clock::now();
        stop_watch();
        options_.progress(statistics_);
      }
    }
  }

  void collect() {
    stop_watch();
    for (const CounterRow& row : counter_table) sample(row.counter);
    statistics_.plugin_counters = read_plugin_counters(device_);
    statistics_.start_cycle = read_wide(device_, static_cast<uint32_t>(Register::start_cycle_low));
    device_.write_register(Register::interrupt_status, 1);
    device_.write_register(Register::fault_cause, 0);
  }

 private:
  [[noreturn]] void hang(std::string_view reason) {
    device_.abandon_launch();
    throw hang_error(device_, hints_, reason);
  }

  void sample(Counter counter) {
    statistics_.counters[static_cast<size_t>(counter)] =
        read_wide(device_, counter_offset(counter));
  }

  void stop_watch() {
    statistics_.simulation_seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  }

  Device& device_;
  const DriverOptions& options_;
  const LaunchHints& hints_;
  LaunchStatistics& statistics_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

void supervise(Device& device, const DriverOptions& options, const LaunchHints& hints,
               LaunchStatistics& statistics) {
  Supervisor supervisor(device, options, hints, statistics);
  try {
    supervisor.wait();
    device.finish_launch();
  } catch (const Error& error) {
    try {
      abort_everything(device);
    } catch (const Error& second) {
      supervisor.collect();
      fail(second.status(), "{}\nThen, when told to abort, {}", error.what(), second.what());
    }
    supervisor.collect();
    throw;
  }
  const bool faulted = (device.read_register(Register::status) & status_fault) != 0;
  const std::string fault = faulted ? describe_fault(device, hints) : "";
  supervisor.collect();
  if (faulted) throw Error(Status::kernel_failed, fault);
}

}  // namespace heddle
