#include "host/driver/launch_queues.h"

#include <utility>

#include "gen/config/plugins.h"
#include "host/driver/device_queue.h"
#include "host/driver/diagnosis.h"

namespace heddle {
namespace {

uint64_t read_still(Device& device, uint32_t offset) {
  const uint32_t low = device.read_register(static_cast<Register>(offset));
  return uint64_t{device.read_register(static_cast<Register>(offset + 4))} << 32 | low;
}

uint64_t read_clock(Device& device) {
  return read_wide(device, static_cast<uint32_t>(Register::clock_low));
}

// A sample of groups is in its stride while some wait for room, and one of cycles from its second
// quarter on.
void follow_sample(Job& job) {
  const LaunchStatistics& so_far = job.statistics;
  const uint16_t groups = job.hints.packet.reserved0;
  const uint64_t cycles = so_far[Counter::cycles];
  if (groups != 0 ? so_far[Counter::groups] < groups
                  : job.cycle_limit && 4 * cycles >= *job.cycle_limit) {
    job.last_look = {cycles, so_far[Counter::issued]};
    if (job.first_look.cycles == 0) job.first_look = job.last_look;
  }
  if (job.error || !job.cycle_limit || cycles < *job.cycle_limit || so_far[Counter::issued] == 0)
    return;
  job.cancel();
  job.is_cut = true;
}

}  // namespace

LaunchQueues::LaunchQueues(Device& device, const DriverOptions& options, const Target& target,
                           Allocator& allocator, const LaunchQueues* other)
    : device_(device),
      options_(options),
      is_shared_((device.read_register(Register::features) & feature_shared) != 0),
      queues_(is_shared_ ? device.read_register(Register::queues) : 1),
      rings_(other != nullptr ? other->rings_
                              : allocator
                                    .allocate("the packet ring", queues_.size() * ring_bytes,
                                              Allocator::Use::driver)
                                    .address),
      cores_(device.read_register(Register::cores)),
      planner_(device, options, target, cores_, rings_),
      stale_lines_(device, is_shared_) {
  // A board may have been used before.
  for (uint32_t number = 0; number < queues_.size(); ++number) {
    select(number);
    set_up_ring(device, rings_ + number * ring_bytes);
    queues_[number].packets = device.read_register(Register::doorbell);
    QueueSettings{}.write(device);
  }
  for (uint32_t slot = std::max(device.read_register(Register::kernel_slots), 1U); slot-- > 0;) {
    device.write_register(Register::slot_select, slot);
    device.write_register(Register::fault_cause, 0);
  }
  device.write_register(Register::slots_ended, UINT32_MAX);
  device.write_register(Register::hold_slots, 1);
  set_sharing({});
}

void LaunchQueues::set_sharing(const Config& config) {
  if (!is_shared_) return;
  planner_.set_sharing(config);
  device_.write_register(Register::protection, protection_register(config));
}

uint32_t LaunchQueues::busy_queues() {
  return is_shared_ ? device_.read_register(Register::queues_busy)
                    : device_.read_register(Register::status) & status_busy;
}

uint32_t LaunchQueues::running_slots() {
  return is_shared_ ? device_.read_register(Register::slots_running) : busy_queues();
}

uint32_t LaunchQueues::ended_slots() {
  if (is_shared_) return device_.read_register(Register::slots_ended);
  return queues_[0].is_rung && device_.read_register(Register::read_index) == queues_[0].packets
             ? 1
             : 0;
}

void LaunchQueues::add(std::unique_ptr<Job> job) {
  const auto number = static_cast<uint32_t>(job->statistics.queue % queues_.size());
  job->hints.queue = job->statistics.hardware_queue = number;
  job->hints.packet.header |= packet_barrier_bit;
  job->hints.packet.reserved1 |= job->hints.private_base;
  queues_[number].jobs.push_back(std::move(job));
}

std::optional<uint32_t> LaunchQueues::queue_of(Ticket ticket) const {
  for (const Queue& queue : queues_) {
    for (const auto& job : queue.jobs) {
      if (job->ticket == ticket) return job->statistics.queue;
    }
  }
  return std::nullopt;
}

void LaunchQueues::cancel(uint32_t queue) {
  for (const auto& job : queues_[queue % queues_.size()].jobs) {
    if (job->statistics.queue == queue) job->cancel();
  }
}

bool LaunchQueues::empty() const {
  return ended_.empty() &&
         std::ranges::all_of(queues_, [](const Queue& queue) { return queue.jobs.empty(); });
}

std::unique_ptr<Job> LaunchQueues::run_until_an_end() {
  counted_ = Clock::now();
  try {
    start_jobs();
    while (ended_.empty()) step();
  } catch (const Error& error) {
    fail_all(error);
  }
  std::unique_ptr<Job> job = std::move(ended_.front());
  ended_.pop_front();
  return job;
}

void LaunchQueues::start_jobs() {
  // A cycle model that has lost track finds it again when this shows the GPU idle.
  const bool is_idle = device_.read_register(Register::status) == 0;
  const uint64_t now = read_clock(device_);
  for (Queue& queue : queues_) {
    for (const auto& job : queue.jobs) submitted_.try_emplace(job->ticket, now);
    while (!queue.is_rung && !queue.jobs.empty() && queue.jobs.front()->error) end_first(queue);
  }
  share();
  for (uint32_t number = 0; number < queues_.size(); ++number) {
    Queue& queue = queues_[number];
    if (queue.jobs.empty() || std::exchange(queue.is_rung, true)) continue;
    LaunchHints& hints = queue.jobs.front()->hints;
    hints.packet_number = queue.packets;
    hints.packet.header |= stale_lines_.report(is_idle);
    queue.jobs.front()->statistics.dram = device_.dram_counts();
    device_.write_memory(
        rings_ + number * ring_bytes + queue.packets % ring_packets * uint32_t{sizeof hints.packet},
        value(hints.packet));
    queue.packets = (queue.packets + 1) & 0xFFFF;
    select(number);
    if (!is_shared_) device_.write_register(Register::private_base, hints.private_base);
    device_.begin_launch(hints);
    device_.write_register(Register::doorbell, queue.packets);
  }
}

// Gives the first jobs of the queues their shares.
void LaunchQueues::share() {
  if (!is_shared_) return;
  std::vector<const Job*> jobs;
  for (const Queue& queue : queues_) {
    if (!queue.jobs.empty()) jobs.push_back(queue.jobs.front().get());
  }
  const SharingPlan plan = planner_.plan(jobs);
  if (std::exchange(sharing_, plan.sharing) != plan.sharing)
    device_.write_register(Register::sharing, static_cast<uint32_t>(plan.sharing));
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (std::exchange(queues_[jobs[i]->hints.queue].settings, plan.queues[i]) == plan.queues[i])
      continue;
    select(jobs[i]->hints.queue);
    plan.queues[i].write(device_);
  }
}

void LaunchQueues::step() {
  abort_failed();
  if (!ended_.empty()) return;
  uint64_t slice = HangWatch(options_).slice();
  for (const Queue& queue : queues_) {
    if (queue.watch) slice = std::min(slice, queue.watch->slice());
    // A sample may be short, and its pace comes from these looks.
    if (queue.is_rung &&
        (queue.jobs.front()->hints.packet.reserved0 != 0 || queue.jobs.front()->cycle_limit))
      slice = std::min(slice, slice_cycles / 16);
  }
  try {
    const Activity activity = device_.run(slice);
    if (activity == Activity::interrupt) return collect_ended();
    find_slots(running_slots());
    if (activity == Activity::running) return watch_time();
    find_slots(ended_slots());
  } catch (const KernelError& error) {
    return blame(error);
  }
  for (Queue& queue : queues_) {
    if (queue.slot) hang(queue, stalled_reason);
  }
  fail(Status::kernel_failed, "a kernel hung: {}", stalled_reason);
}

// A slot keeps its packet until the driver has collected it.
void LaunchQueues::find_slots(uint32_t slots) {
  for (const Queue& queue : queues_) slots &= queue.slot ? ~(1U << *queue.slot) : ~0U;
  for (; slots != 0; slots &= slots - 1) {
    const auto slot = static_cast<uint32_t>(std::countr_zero(slots));
    device_.write_register(Register::slot_select, slot);
    const uint32_t packet = is_shared_ ? device_.read_register(Register::slot_packet)
                                       : (queues_[0].packets - 1) & 0xFFFF;
    const uint32_t number = packet >> 16;
    if (number >= queues_.size() || !queues_[number].is_rung || queues_[number].slot ||
        queues_[number].jobs.front()->hints.packet_number != (packet & 0xFFFF)) {
      fail(Status::hardware_wrong,
           "the hardware is wrong: slot {} has packet {} of queue {}, which is not under way", slot,
           packet & 0xFFFF, number);
    }
    queues_[number].slot = slot;
  }
}

void LaunchQueues::collect_ended() {
  device_.write_register(Register::interrupt_status, 1);
  const uint32_t ended = ended_slots();
  find_slots(ended);
  for (Queue& queue : queues_) {
    if (!queue.slot || (ended >> *queue.slot & 1) == 0) continue;
    device_.write_register(Register::slot_select, *queue.slot);
    device_.finish_launch();
    collect(queue);
  }
}

// Its slot has ended, and is selected.
void LaunchQueues::collect(Queue& queue) {
  Job& job = *queue.jobs.front();
  LaunchStatistics& statistics = job.statistics;
  job.reached_device = true;
  statistics.slot = queue.slot.value_or(0);
  for (const CounterRow& row : counter_table)
    statistics.counters[static_cast<size_t>(row.counter)] =
        read_still(device_, counter_offset(row.counter));
  statistics.plugin_counters = read_plugin_counters(device_);
  const DramCounts before = std::exchange(statistics.dram, device_.dram_counts());
  statistics.dram.add(before, -1);
  statistics.start_cycle = read_still(device_, static_cast<uint32_t>(Register::start_cycle_low));
  statistics.waited_cycles = statistics.start_cycle - submitted_.at(job.ticket);
  statistics.simulation_seconds =
      std::chrono::duration<double>(Clock::now() - std::exchange(counted_, Clock::now())).count();
  if (device_.read_register(Register::fault_cause) != 0) {
    if (!job.error)
      job.error.emplace(Status::kernel_failed,
                        describe_fault(device_, current_launch(device_, job), cores_));
    device_.write_register(Register::fault_cause, 0);
  }
  collect_children(device_, job);
  device_.write_register(Register::slots_ended, 1U << statistics.slot);
  // The abort must be over before the doorbell rings again, or it would drop that packet too.
  while (queue.aborted_for > 0 && (busy_queues() >> job.hints.queue & 1) != 0) {
  }
  end_first(queue);
}

void LaunchQueues::end_first(Queue& queue) {
  if (queue.jobs.front()->error) stale_lines_.add_everything();
  submitted_.erase(queue.jobs.front()->ticket);
  ended_.push_back(std::move(queue.jobs.front()));
  queue.jobs.pop_front();
  queue.is_rung = false;
  queue.aborted_for = 0;
  queue.slot.reset();
  queue.watch.reset();
}

// Ends the kernels that have an error already, and the packets that an abort dropped unstarted.
void LaunchQueues::abort_failed() {
  for (uint32_t number = 0; number < queues_.size(); ++number) {
    Queue& queue = queues_[number];
    if (!queue.is_rung || !queue.jobs.front()->error) continue;
    constexpr int patience = 4096;
    if (queue.aborted_for > patience) fail(Status::hardware_wrong, "the core stayed busy");
    if (queue.aborted_for++ == 0) {
      device_.abandon_queue(number);
      device_.write_register(is_shared_ ? Register::queues_abort : Register::control, 1U << number);
    }
    if (queue.slot || (busy_queues() >> number & 1) != 0) continue;
    find_slots(ended_slots());
    if (!queue.slot) end_first(queue);
  }
}

void LaunchQueues::watch_time() {
  const bool reports = options_.progress && Clock::now() - reported_ >= progress_interval;
  for (Queue& queue : queues_) {
    if (!queue.slot || queue.aborted_for > 0) continue;
    LaunchStatistics& statistics = queue.jobs.front()->statistics;
    device_.write_register(Register::slot_select, *queue.slot);
    for (const Counter counter : watched_counters)
      statistics.counters[static_cast<size_t>(counter)] =
          read_wide(device_, counter_offset(counter));
    follow_sample(*queue.jobs.front());
    if (!queue.watch) queue.watch.emplace(options_);
    const auto reason =
        queue.watch->look(statistics, [&] { return count_resident_warps(device_, *queue.slot); });
    if (reason) hang(queue, *reason);
    if (reports) {
      reported_ = Clock::now();
      options_.progress(statistics);
    }
  }
  if (options_.interrupt == nullptr || !*options_.interrupt) return;
  for (const Queue& queue : queues_) {
    for (const auto& job : queue.jobs) {
      if (!job->error)
        job->error.emplace(Status::failure, "interrupted in kernel " + job->statistics.kernel);
    }
  }
}

void LaunchQueues::blame(const KernelError& error) {
  const uint32_t running = running_slots();
  find_slots(running | ended_slots());
  for (Queue& queue : queues_) {
    if (queue.slot != error.slot) continue;
    if (error.hangs) return hang(queue, error.what());
    if (!queue.jobs.front()->error) queue.jobs.front()->error = error;
  }
}

void LaunchQueues::hang(Queue& queue, std::string_view reason) {
  Job& job = *queue.jobs.front();
  if (job.error) return;
  if (job.hints.family) device_.write_register(Register::slot_select, queue.slot.value_or(0));
  job.error = hang_error(device_, current_launch(device_, job), reason, queue.slot.value_or(0));
}

// The device or a checker has failed, and no kernel that is under way can be trusted.
void LaunchQueues::fail_all(const Error& error) {
  const auto blame_all = [&](const Error& cause) {
    for (const Queue& queue : queues_) {
      if (queue.jobs.empty()) continue;
      std::optional<Error>& own = queue.jobs.front()->error;
      if (!own || own->status() < cause.status()) own = cause;
      queue.jobs.front()->is_cut = false;
    }
  };
  blame_all(error);
  try {
    abort_everything(device_);
    find_slots(ended_slots());
    for (Queue& queue : queues_) {
      if (!queue.slot) continue;
      device_.write_register(Register::slot_select, *queue.slot);
      collect(queue);
    }
  } catch (const Error& second) {
    blame_all({second.status(),
               fmt::format("{}\nThen, when told to abort, {}", error.what(), second.what())});
  }
  for (Queue& queue : queues_) {
    if (!queue.jobs.empty() && queue.jobs.front()->error) end_first(queue);
  }
}

}  // namespace heddle
