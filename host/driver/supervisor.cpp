#include "host/driver/supervisor.h"

#include <algorithm>
#include <chrono>

#include "host/driver/diagnosis.h"
#include "isa/support/error.h"

namespace heddle {
namespace {

using Clock = std::chrono::steady_clock;

// Short enough for Ctrl-C to be prompt on the slowest model.
constexpr uint64_t slice_cycles = 2048;
constexpr std::chrono::milliseconds progress_interval{200};

class Supervisor {
 public:
  Supervisor(Device& device, const DriverOptions& options, const LaunchHints& hints,
             LaunchStatistics& statistics)
      : device_(device), options_(options), hints_(hints), statistics_(statistics) {}

  void wait() {
    const uint64_t limit = options_.max_cycles == 0 ? UINT64_MAX : options_.max_cycles;
    Clock::time_point reported = start_;
    for (uint64_t spent = 0;;) {
      const Activity activity = device_.run(std::min(slice_cycles - 1, limit - spent) + 1);
      if (activity == Activity::interrupt) return;
      if (activity == Activity::stalled) hang("the core makes no progress");
      if (activity == Activity::endless_loop) {
        hang("it is in an endless loop, in which no register or memory changes any more");
      }
      // Read at every slice, not by the wall clock, so that a simulation repeats exactly.
      const uint64_t cycles = sample(Counter::cycles);
      const uint64_t issued = sample(Counter::issued);
      sample(Counter::lane_instructions);
      spent = cycles != 0 ? cycles : issued;
      if (spent > limit) {
        hang(fmt::format("it has not ended after {} {}; if it is only slow, raise --max-cycles",
                         limit, cycles != 0 ? "cycles" : "warp instructions"));
      }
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

  void abort() {
    constexpr int patience = 4096;
    device_.abandon_launch();
    device_.write_register(Register::control, control_abort);
    for (int slice = 0; slice < patience; ++slice) {
      const bool busy = (device_.read_register(Register::status) & status_busy) != 0;
      device_.write_register(Register::interrupt_status, 1);
      // Even once the core is idle, since that reports any AXI rule that the abort broke.
      device_.run(busy ? slice_cycles / 8 : 0);
      if (!busy) return;
    }
    fail(Status::hardware_wrong, "the core stayed busy");
  }

  void collect() {
    stop_watch();
    for (const CounterRow& row : counter_table) sample(row.counter);
    statistics_.start_cycle = read_wide(static_cast<uint32_t>(Register::start_cycle_low));
    device_.write_register(Register::interrupt_status, 1);
    device_.write_register(Register::fault_cause, 0);
  }

 private:
  [[noreturn]] void hang(const std::string& reason) {
    device_.abandon_launch();
    fail(Status::kernel_failed, "kernel {} hung: {}{}", statistics_.kernel, reason,
         describe_warps(device_, hints_));
  }

  // The low half may carry into the high one between the reads.
  uint64_t read_wide(uint32_t offset) {
    const auto low = static_cast<Register>(offset);
    const auto high = static_cast<Register>(offset + 4);
    const uint32_t before = device_.read_register(high);
    const uint32_t bottom = device_.read_register(low);
    const uint32_t after = device_.read_register(high);
    return uint64_t{after} << 32 | (before == after ? bottom : 0);
  }

  uint64_t sample(Counter counter) {
    return statistics_.counters[static_cast<size_t>(counter)] = read_wide(counter_offset(counter));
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
      supervisor.abort();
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
