#include "host/driver/launch_router.h"

#include "isa/emulator/emulator_device.h"

namespace heddle {
namespace {

bool has_more_groups_than(const DispatchPacket& packet, uint16_t count) {
  double groups = 1;
  for (size_t d = 0; d < 3; ++d)
    groups *=
        static_cast<double>(divide_up<uint64_t>(packet.grid_size[d], packet.workgroup_size[d]));
  return groups > count;
}

// A launch fills and drains the GPU only once, and the sample has paid for that. So the rest goes
// at the pace of the stretch in which the sample was in its stride, if that is long enough to tell.
double cycles_per_instruction(const Job& job) {
  const LaunchStatistics& sample = job.statistics;
  Job::Look stretch{job.last_look.cycles - job.first_look.cycles,
                    job.last_look.issued - job.first_look.issued};
  if (4 * stretch.issued < sample[Counter::issued])
    stretch = {sample[Counter::cycles], sample[Counter::issued]};
  return static_cast<double>(stretch.cycles) / static_cast<double>(stretch.issued);
}

}  // namespace

LaunchRouter::LaunchRouter(Device& device, const DriverOptions& options, const Target& target,
                           Allocator& allocator)
    : part_(options.timed_part), device_(device), timed_(device, options, target, allocator) {
  if (!part_.is_set()) return;
  if (!device.memory_to_share())
    fail(Status::bad_input, "only a simulation can leave launches or groups to the emulator");
  emulator_ = make_emulator_device(target, device.memory_to_share(), options.check);
  emulated_ = std::make_unique<LaunchQueues>(*emulator_, options, target, allocator, &timed_);
}

void LaunchRouter::add(std::unique_ptr<Job> job) {
  const uint64_t number = launches_++;
  const uint64_t skipped = part_.skip_launches.value_or(0);
  const bool is_timed =
      number >= skipped && number - skipped < part_.time_launches.value_or(UINT64_MAX);
  if (part_.is_set()) job->statistics.device = is_timed ? "rtl" : "emulator";
  DispatchPacket& packet = job->hints.packet;
  // Children would not wait for the groups that a sample leaves out.
  if (is_timed && part_.sample_groups && !job->hints.family &&
      has_more_groups_than(packet, *part_.sample_groups))
    packet.reserved0 = *part_.sample_groups;
  if (is_timed) job->cycle_limit = part_.sample_cycles;
  held_.push_back(std::move(job));
  release_jobs();
}

void LaunchRouter::release_jobs() {
  for (; !held_.empty(); held_.pop_front()) {
    const bool is_emulated = held_.front()->statistics.device == "emulator";
    // A launch that may be undone has memory to itself.
    if (((is_emulated || part_.sample_cycles) && !timed_.empty()) || (!is_emulated && emulates()))
      return;
    if (held_.front()->cycle_limit) undoable_ = held_.front()->hints.buffers;
    (is_emulated ? *emulated_ : timed_).add(std::move(held_.front()));
  }
}

void LaunchRouter::cancel(Ticket ticket) {
  std::optional<uint32_t> queue = timed_.queue_of(ticket);
  if (!queue && emulated_) queue = emulated_->queue_of(ticket);
  for (const auto& job : held_) {
    if (job->ticket == ticket) queue = job->statistics.queue;
  }
  if (!queue) return;
  timed_.cancel(*queue);
  if (emulated_) emulated_->cancel(*queue);
  for (const auto& job : held_) {
    if (job->statistics.queue == queue) job->cancel();
  }
}

bool LaunchRouter::empty() const { return held_.empty() && timed_.empty() && !emulates(); }

std::unique_ptr<Job> LaunchRouter::run_until_an_end() {
  release_jobs();
  if (emulates()) return emulate();
  std::vector<std::vector<uint8_t>> before;
  const std::vector<Buffer> buffers = std::exchange(undoable_, {});
  for (const Buffer& buffer : buffers)
    device_.read_memory(buffer.address, before.emplace_back(buffer.size));
  std::unique_ptr<Job> job = timed_.run_until_an_end();
  if (job->is_cut) {
    for (size_t i = 0; i < buffers.size(); ++i) device_.write_memory(buffers[i].address, before[i]);
    job->error.reset();
  }
  if (job->error || !part_.samples()) return job;
  job->statistics.estimated_cycles = job->statistics[Counter::cycles];
  return job->is_cut || job->hints.packet.reserved0 != 0 ? emulate_the_rest(std::move(job))
                                                         : std::move(job);
}

std::unique_ptr<Job> LaunchRouter::emulate() {
  timed_.stale_lines().add_everything();
  return emulated_->run_until_an_end();
}

std::unique_ptr<Job> LaunchRouter::emulate_the_rest(std::unique_ptr<Job> job) {
  const double pace = cycles_per_instruction(*job);
  LaunchStatistics sample = job->statistics;
  const bool is_cut = std::exchange(job->is_cut, false);
  const uint16_t groups = std::exchange(job->hints.packet.reserved0, 0);
  job->hints.groups_left_out = is_cut ? 0 : groups;
  job->cycle_limit.reset();
  emulated_->add(std::move(job));
  job = emulate();
  const LaunchStatistics& rest = job->statistics;
  sample.simulation_seconds += rest.simulation_seconds;
  const uint64_t repeated = is_cut ? std::min(sample[Counter::issued], rest[Counter::issued]) : 0;
  sample.estimated_cycles =
      sample[Counter::cycles] +
      static_cast<uint64_t>(pace * static_cast<double>(rest[Counter::issued] - repeated));
  if (job->error) sample.estimated_cycles.reset();
  job->statistics = sample;
  return job;
}

}  // namespace heddle
