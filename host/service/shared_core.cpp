#include "host/service/shared_core.h"

#include <algorithm>
#include <cstdio>
#include <set>

namespace heddle {
namespace {

// A program that ignores errors may repeat one thousands of times.
constexpr int most_printed = 5;

}  // namespace

CoreFacts facts_of(const Config& config) {
  return {.target = config.target(),
          .memory_bytes = static_cast<uint32_t>(config.memory.size_mib) << 20,
          .cache_bytes = static_cast<uint32_t>(config.l1.size),
          .line_bytes = static_cast<uint32_t>(config.l1.line),
          .cores = static_cast<uint32_t>(config.gpu.cores),
          .queues = static_cast<uint32_t>(config.gpu.queues),
          .l2_bytes = static_cast<uint32_t>(config.l2.enabled ? config.l2.size : 0),
          .memory_bytes_per_cycle = static_cast<uint32_t>(config.memory.bytes_per_cycle)};
}

Holdings::~Holdings() {
  for (const auto& [address, buffer] : buffers) driver->release(buffer);
  for (auto& [number, program] : programs) driver->unload(program);
}

Driver& SharedCore::driver() {
  try {
    if (!driver_ && !unusable_) driver_.emplace(open_());
  } catch (const std::exception& error) {
    unusable_.emplace(Status::failure, error.what());
  }
  if (unusable_) throw Error(*unusable_);
  return *driver_;
}

void SharedCore::record(const Error& error) {
  if (error.status() != Status::bad_input) {
    status_ = std::max(status_, error.status());
    on_failure(error.what());
  }
  print(error.what(), recorded_[error.status()], unusable_ ? 1 : most_printed);
}

void SharedCore::record_stray_read(const std::string& finding) {
  status_ = std::max(status_, Status::kernel_failed);
  on_failure(finding);
  print(finding + "; the kernel ran on", stray_reads_, most_printed);
}

void SharedCore::print(const std::string& message, int& count, int most) const {
  if (count >= most) return;
  before_printing();
  fmt::print(stderr, "heddle: {}\n", message);
  if (++count == most_printed) fmt::print(stderr, "heddle: more such errors are not shown\n");
}

// Among equals, a program's nth queue has its nth hardware queue.
uint32_t SharedCore::least_busy_queue(const Origin& origin) const {
  std::vector<uint32_t> own;
  for (uint32_t queue = origin.first.program; queue < facts_.queues; queue += programs_) {
    own.push_back(queue);
  }
  std::ranges::rotate(own, own.begin() + origin.second % std::ssize(own));
  std::vector<size_t> launches(facts_.queues);
  for (const auto& [ticket, launch] : under_way_) ++launches[launch.hardware_queue];
  return std::ranges::min(own, {}, [&](uint32_t queue) { return launches[queue]; });
}

Ticket SharedCore::submit(RunId run, const std::shared_ptr<Holdings>& owner, Program& program,
                          Launch launch) {
  const Origin origin(run, launch.queue);
  const auto [place, added] = origin_places_.emplace(origin, origins_.size());
  if (added) origins_.push_back(origin);
  const uint32_t hardware_queue = least_busy_queue(origin);
  launch.queue = place->second * facts_.queues + hardware_queue;
  const Ticket ticket = driver().submit(program, launch);
  under_way_[ticket] = {owner, hardware_queue};
  ++owner->under_way;
  return ticket;
}

// Cancelling empties a hardware queue, so it waits while another process has a launch there.
void SharedCore::cancel_abandoned() {
  std::set<uint32_t> wanted;
  for (const auto& [ticket, launch] : under_way_) {
    if (!launch.owner->abandoned) wanted.insert(launch.hardware_queue);
  }
  for (auto& [ticket, launch] : under_way_) {
    if (launch.cancelled || wanted.contains(launch.hardware_queue)) continue;
    launch.cancelled = true;
    driver().cancel(ticket);
  }
}

void SharedCore::advance() {
  try {
    cancel_abandoned();
    deliver(driver().wait_for_any());
  } catch (const Error& error) {
    // A launch's own failure comes in its ending, so this one is the device's.
    unusable_.emplace(error);
    record(error);
    while (busy()) deliver({.ticket = under_way_.begin()->first, .error = error});
  }
}

void SharedCore::deliver(Ending ending) {
  const UnderWay launch = under_way_.at(ending.ticket);
  under_way_.erase(ending.ticket);
  if (ending.error && !(launch.cancelled && ending.error->status() == Status::failure)) {
    record(*ending.error);
  }
  --launch.owner->under_way;
  launch.owner->endings.push_back(std::move(ending));
}

const SharedCore::Origin& SharedCore::origin_of(const LaunchStatistics& launch) const {
  return origins_.at(launch.queue / facts_.queues);
}

std::vector<LaunchStatistics> SharedCore::launches() const {
  if (!driver_) return {};
  std::vector<LaunchStatistics> launches = driver_->launches();
  for (LaunchStatistics& launch : launches) launch.queue = origin_of(launch).second;
  return launches;
}

std::vector<RunId> SharedCore::launch_owners() const {
  if (!driver_) return {};
  std::vector<RunId> owners;
  for (const LaunchStatistics& launch : driver_->launches()) {
    owners.push_back(origin_of(launch).first);
  }
  return owners;
}

}  // namespace heddle
