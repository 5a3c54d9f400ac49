#include "host/driver/sharing_planner.h"

#include "host/driver/device_control.h"

namespace heddle {
namespace {

constexpr uint64_t warm_up_cycles = 20'000;
constexpr uint64_t sample_cycles = 10'000;

void copy(Device& from, Device& to, const Buffer& buffer) {
  std::vector<uint8_t> bytes(buffer.size);
  from.read_memory(buffer.address, bytes);
  to.write_memory(buffer.address, bytes);
}

struct Counts {
  explicit Counts(Device& device)
      : cycles(read(device, Counter::cycles)),
        issued(read(device, Counter::issued)),
        bytes(read(device, Counter::bytes_read) + read(device, Counter::bytes_written)) {}
  static double read(Device& device, Counter counter) {
    return static_cast<double>(read_wide(device, counter_offset(counter)));
  }

  double cycles;
  double issued;
  double bytes;
};

}  // namespace

SharingPlanner::SharingPlanner(Device& device, const DriverOptions& options, const Target& target,
                               uint32_t cores, uint32_t ring)
    : device_(device), open_twin_(options.open_twin), target_(target), cores_(cores), ring_(ring) {}

void SharingPlanner::set_scheduling(const Config::Scheduler& scheduler) {
  scheduler_ = scheduler;
  profiles_.clear();
}

void SharingPlanner::set_sharing(const Config& config) { config_ = config; }

// Nothing if the kernel faults there.
std::optional<Rate> SharingPlanner::sample(const Job& job, uint32_t groups) {
  Device& twin = *twin_;
  for (const auto* buffers : {&job.hints.buffers, &job.scratch}) {
    for (const Buffer& buffer : *buffers) copy(device_, twin, buffer);
  }
  const uint32_t index = twin.read_register(Register::doorbell);
  twin.write_memory(ring_ + index % ring_packets * uint32_t{sizeof(DispatchPacket)},
                    value(job.hints.packet));
  twin.write_register(Register::queue_groups, groups);
  twin.write_register(Register::doorbell, (index + 1) & 0xFFFF);
  std::optional<Counts> warm;
  if (twin.run(warm_up_cycles) == Activity::running) warm.emplace(twin);
  // A kernel that ends this soon is measured as a whole.
  if (warm && twin.run(sample_cycles) != Activity::running) warm.reset();
  Counts counts(twin);
  if (warm) {
    counts.cycles -= warm->cycles;
    counts.issued -= warm->issued;
    counts.bytes -= warm->bytes;
  }
  abort_everything(twin);
  const bool faulted = twin.read_register(Register::fault_cause) != 0;
  twin.write_register(Register::fault_cause, 0);
  if (faulted || counts.cycles <= 0) return std::nullopt;
  const double core_cycles = counts.cycles * cores_;
  return Rate{counts.issued / core_cycles, counts.bytes / config_.l1.line / core_cycles};
}

const KernelProfile& SharingPlanner::profile(const Job& job) {
  const DispatchPacket& packet = job.hints.packet;
  std::vector<uint64_t> key = job.hints.kernel->code;
  key.push_back(packet.group_segment_size);
  uint64_t groups = 1;
  for (size_t d = 0; d < 3; ++d) {
    key.insert(key.end(), {packet.grid_size[d], packet.workgroup_size[d]});
    groups = std::min<uint64_t>(
        groups * divide_up<uint64_t>(packet.grid_size[d], packet.workgroup_size[d]), UINT32_MAX);
  }
  const auto [place, is_new] =
      profiles_.try_emplace(key, KernelProfile{needs_of(target_, job.hints), {}});
  KernelProfile& profile = place->second;
  if (!is_new) return profile;

  if (!twin_) {
    twin_ = open_twin_();
    set_up_ring(*twin_, ring_);
    twin_->write_register(Register::sharing, static_cast<uint32_t>(Sharing::smk));
  }
  if (scheduler_) write_scheduling(*twin_, *scheduler_);
  const uint64_t most = std::min(static_cast<uint64_t>(fair_mix(target_, {&profile, 1}).front()),
                                 divide_up<uint64_t>(groups, cores_));
  for (uint32_t count = 1; count <= most; ++count) {
    const std::optional<Rate> rate = sample(job, count);
    if (!rate) break;
    profile.rates.push_back(*rate);
  }
  return profile;
}

SharingPlan SharingPlanner::plan(const std::vector<const Job*>& jobs) {
  const auto sharing = static_cast<Sharing>(std::ranges::find(sharing_names, config_.gpu.sharing) -
                                            sharing_names.begin());
  SharingPlan plan{sharing,
                   std::vector(jobs.size(), QueueSettings{.memory_limit = static_cast<uint32_t>(
                                                              config_.protection.static_limit)})};
  if (jobs.size() < 2 || sharing < Sharing::smk || !open_twin_) return plan;
  const Config::Protection& protection = config_.protection;
  const bool coordinates = protection.bandwidth_quotas;
  const bool slices = sharing == Sharing::warped_slicer || coordinates;
  // Issue quotas would keep a kernel from using what these gain for it.
  const bool is_protected = protection.balanced_issue || protection.static_limit != 0 ||
                            protection.dynamic_limit ||
                            (scheduler_ && scheduler_->policy == "fcbws");
  if (!slices && is_protected) return plan;
  std::vector<KernelProfile> kernels;
  for (const Job* job : jobs) {
    if (kernels.emplace_back(profile(*job)).rates.empty()) return plan;
  }

  Mix mix = slices ? water_filled_mix(target_, kernels) : fair_mix(target_, kernels);
  if (mix.empty() || std::ranges::min(mix) == 0) return plan;
  if (coordinates) mix = coordinated_mix(target_, kernels, mix);
  const double lines_per_cycle =
      std::min(config_.memory_bandwidth(), config_.axi.masters * config_.axi.data_width / 4.0) /
      config_.l1.line / cores_;
  const std::vector<uint32_t> quotas =
      coordinates ? bandwidth_quotas(kernels, mix, lines_per_cycle) : issue_quotas(kernels, mix);
  for (size_t k = 0; k < jobs.size(); ++k) {
    if (slices) plan.queues[k].groups = static_cast<uint32_t>(mix[k]);
    if (coordinates) plan.queues[k].bandwidth = quotas[k];
    if (!slices) plan.queues[k].issue_quota = quotas[k];
    const bool loses_too_much =
        1 - progress_with(kernels[k], mix[k]) > 1.2 / static_cast<double>(jobs.size());
    if (sharing == Sharing::warped_slicer && loses_too_much && cores_ >= jobs.size())
      plan.sharing = Sharing::spatial;
  }
  return plan;
}

}  // namespace heddle
