#include "tb/check/cycles/gpu.h"

#include "gen/config/plugins.h"

namespace heddle::timing {

Gpu::Gpu(const Config& config, const Config::Scheduler& tuning, RunningKernel kernel,
         uint32_t packet_address, Outcomes& outcomes, uint64_t now)
    : start_(now),
      schedulers_(static_cast<uint64_t>(config.core.schedulers)),
      counter_count_(counter_table.size() + plugin_counters(config).size()),
      kernel_(std::move(kernel)),
      core_(std::in_place, config, tuning, kernel_, outcomes, now),
      dispatcher_(config, kernel_),
      port_(config),
      request_(packet_address) {
  trace_.schedulers.resize(schedulers_);
}

CounterValues Gpu::counters() const {
  CounterValues values = core_ ? core_->counters() : core_counters_;
  const auto at = [&](Counter counter) -> uint64_t& {
    return values[static_cast<size_t>(counter)];
  };
  at(Counter::cycles) = cycles_;
  at(Counter::no_warp) += (cycles_ - core_cycles_) * schedulers_;
  at(Counter::groups) = groups_;
  at(Counter::bytes_read) = port_.bytes_read();
  at(Counter::bytes_written) = port_.bytes_written();
  return values;
}

void Gpu::step(uint64_t now, const TraceCycle& seen, const SlavePins& memory,
               std::optional<uint32_t> probed_warp) {
  const FromPort port = port_.signals();
  pins_ = port_.pins();
  trace_.cycle = now;
  trace_.start = std::exchange(started_, std::nullopt);
  if (phase_ != Phase::ended) ++cycles_;
  if (probed_warp) probe_ = {};

  ToPort requests{.packet = request_};
  if (phase_ < Phase::drain) {
    step_core(now, {port, seen, dispatcher_.starting(), dispatcher_.preload(), probed_warp},
              requests);
    step_packet(now, port);
  } else if (phase_ == Phase::drain) {
    core_.reset();
    if (port.idle) {
      // The counters take a last round.
      end_ = now + counter_count_ + 3;
      phase_ = Phase::ended;
    }
  }
  port_.step(now, requests, memory);
}

void Gpu::step_core(uint64_t now, const Core::Inputs& in, ToPort& requests) {
  const Dispatcher::Core view = core_->view_for(now, dispatcher_.next_warp());
  if (in.start != nullptr) {
    started_ = in.start->record;
    groups_ += uint64_t{in.start->ends_group};
  }
  // The core works on in the first cycle of its reset, but that is no longer counted.
  if (phase_ == Phase::stop) core_counters_ = core_->counters();
  const Core::Outputs out = core_->step(now, in, requests, trace_);
  if (in.probed_warp) probe_ = core_->probe();
  lost_ = lost_ || out.grants_illegal;
  if (phase_ == Phase::stop) {
    requests.takes_line_beat = true;  // They are thrown away.
    phase_ = Phase::drain;
    return;
  }
  ++core_cycles_;
  if (now < runs_from_) return;
  faulted_ = out.faults;
  if (faulted_ || (dispatcher_.finished() && view.occupied_places == 0)) phase_ = Phase::stop;
  dispatcher_.step(view);
}

void Gpu::step_packet(uint64_t now, const FromPort& port) {
  if (port.takes_block) request_.reset();
  if (!port.packet_arrives) return;
  if (phase_ == Phase::packet) {
    request_ = static_cast<uint32_t>(kernel_.packet().kernel_object);
    phase_ = Phase::descriptor;
  } else {
    // Checking that a group fits takes five cycles, and one for each warp that has registers.
    runs_from_ = now + 6 + static_cast<uint64_t>(dispatcher_.warps_with_registers());
    phase_ = Phase::run;
  }
}

}  // namespace heddle::timing
