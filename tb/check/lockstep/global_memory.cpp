#include "tb/check/lockstep/global_memory.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace heddle {
namespace {

constexpr uint32_t no_address = UINT32_MAX;

}  // namespace

void GlobalMemory::refuse(const AccessRecord& record, const std::string& what) const {
  if (const LaunchHints* hints = kernels_.at(record.slot).hints)
    report_mismatch(*hints, {record, record.pc}, what);
  fail(Status::hardware_wrong, "the hardware is wrong at cycle {}, core {}, warp {}: {}",
       record.cycle, record.core, record.warp, what);
}

void GlobalMemory::begin_kernel(uint32_t slot, uint64_t cycle, const LaunchHints* hints) {
  kernels_.at(slot) = {hints, cycle};
  ++epoch_;
}

void GlobalMemory::end_kernel(uint32_t slot, uint64_t cycle) {
  for (const Core& core : cores_) {
    for (const Request& request : core.unordered) {
      if (request.record.slot == slot)
        refuse(request.record, "the kernel ended before this access was ordered");
    }
  }
  for (const auto& [line, gathered] : gathered_) {
    if ((gathered.slots >> slot & 1) == 0) continue;
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: the packet of slot {} ended while the L2 still held "
         "its write to the line at {:#x}",
         cycle, slot, line);
  }
  for (auto& [line, writes] : unanswered_) {
    // An atomic whose read failed writes nothing, and a later store may have been taken for it.
    std::erase_if(writes, [&](const Write& write) {
      return write.slot == slot && !write.is_sent && !is_followed(slot) && !has_l2_;
    });
    if (std::ranges::count(writes, slot, &Write::slot) == 0) continue;
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: the packet of slot {} ended before memory had "
         "answered its write to the line at {:#x}",
         cycle, slot, line);
  }
  let_go(slot);
}

void GlobalMemory::send(Request request) {
  const AccessRecord record = request.record;
  cores_[record.core].unordered.push_back(std::move(request));
  if (!has_orders_) order(record.cycle, {0, record.core, record.slot, record.kind, record.address});
}

// Null if the core has not missed the line.
GlobalMemory::View* GlobalMemory::ordered_view(const AccessRecord& record) {
  auto& views = cores_.at(record.core).views;
  const auto found = views.find(record.address);
  if (found == views.end()) return nullptr;
  if (!found->second.is_ordered)
    refuse(record, fmt::format("the access overtook a miss of its line, at {:#x}", record.address));
  return &found->second;
}

const ShadowByte* GlobalMemory::load(const AccessRecord& record) {
  Core& core = cores_.at(record.core);
  constexpr size_t most_views = 16384;
  if (!has_orders_ && core.views.size() > most_views) {
    core.views.clear();
    has_forgotten_ = true;
  }
  if (record.kind == AccessKind::miss) {
    View* earlier = ordered_view(record);
    View& view = earlier != nullptr ? *earlier : core.views[record.address];
    view.is_ordered = false;
    view.missed = record.cycle;
    send({record});
    return view.is_ordered ? view.bytes.data() : nullptr;
  }
  const auto found = core.views.find(record.address);
  if (found == core.views.end() && has_forgotten_) {
    read_line(record.address, scratch_);
    return scratch_.data();
  }
  if (found == core.views.end() || (record.kind == AccessKind::hit && !found->second.is_ordered)) {
    refuse(record, fmt::format("the L1 cannot have the line at {:#x}", record.address));
  }
  const View& view = found->second;
  if (view.missed < std::max(core.acquired, kernels_.at(record.slot).began)) {
    refuse(record, fmt::format("the L1 has kept the line at {:#x} since cycle {}, from before the "
                               "kernel began or a fence emptied it",
                               record.address, view.missed));
  }
  return view.is_ordered ? view.bytes.data() : nullptr;
}

void GlobalMemory::await_line(const AccessRecord& record, Reader reader) {
  cores_[record.core].views.at(record.address).readers.emplace_back(record.slot, std::move(reader));
}

void GlobalMemory::store(const AccessRecord& record, std::optional<OwedBusWrite> write) {
  if (View* view = ordered_view(record); view != nullptr && apply(write, view->bytes)) ++epoch_;
  send({record, std::move(write)});
}

void GlobalMemory::atomic(const AccessRecord& record, Update update) {
  if (ordered_view(record) != nullptr) cores_[record.core].views.erase(record.address);
  send({record, std::nullopt, std::move(update)});
}

void GlobalMemory::fence(const AccessRecord& record, bool acquires) {
  Core& core = cores_.at(record.core);
  if (!core.unordered.empty())
    refuse(record, "the fence passed before the core's earlier accesses were ordered");
  if (acquires) core.acquired = record.cycle;
}

void GlobalMemory::unknown_access(const AccessRecord& record) {
  if (record.kind <= AccessKind::merge) load(record);
  if (record.kind == AccessKind::store) store(record, std::nullopt);
  if (record.kind == AccessKind::atomic) atomic(record, {});
}

bool GlobalMemory::apply(const std::optional<OwedBusWrite>& write, Line& bytes) const {
  if (!write) {
    std::ranges::fill(bytes, unknown_byte);
    return true;
  }
  bool changes = false;
  for (const OwedBusWrite::Byte& byte : write->bytes) {
    if (byte.address == no_address) continue;
    changes |= std::exchange(bytes[byte.address % line_bytes_], byte.value) != byte.value ||
               byte.value == unknown_byte;
  }
  return changes;
}

void GlobalMemory::read_line(uint32_t line, Line& bytes) const {
  if (memory_.holds(line, line_bytes_)) {
    bytes.assign(memory_.at(line), memory_.at(line) + line_bytes_);
  } else {
    bytes.assign(line_bytes_, unknown_byte);
  }
  if (const auto found = unanswered_.find(line); found != unanswered_.end()) {
    for (const Write& write : found->second) apply(write.owed, bytes);
  }
  if (const auto found = gathered_.find(line); found != gathered_.end())
    apply(found->second.owed, bytes);
  if (refused_.contains(line)) std::ranges::fill(bytes, unknown_byte);
}

void GlobalMemory::order(uint64_t cycle, const OrderRecord& record) {
  Core& core = cores_.at(record.core);
  const auto* next = core.unordered.empty() ? nullptr : &core.unordered.front().record;
  if (next == nullptr || std::tie(next->kind, next->address, next->slot) !=
                             std::tie(record.kind, record.address, record.slot)) {
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: bank {} ordered an access of kind {} to the line at "
         "{:#x}, which is not the next of core {}",
         cycle, record.bank, static_cast<int>(record.kind), record.address, record.core);
  }
  Request request = std::move(core.unordered.front());
  core.unordered.pop_front();
  read_line(record.address, scratch_);
  if (record.kind == AccessKind::miss) {
    View& view = core.views.at(record.address);
    if (view.bytes != scratch_) ++epoch_;
    std::swap(view.bytes, scratch_);
    view.is_ordered = true;
    for (const auto& [slot, reader] : std::exchange(view.readers, {})) {
      if (is_followed(slot)) reader(view.bytes.data());
    }
    return;
  }
  if (request.update && is_followed(record.slot)) request.write = request.update(scratch_.data());
  if (apply(request.write, scratch_)) ++epoch_;
  if (has_l2_) return gather(record, request.write);
  unanswered_[record.address].push_back({record.slot, std::move(request.write)});
}

void GlobalMemory::gather(const OrderRecord& record, const std::optional<OwedBusWrite>& write) {
  Gathered& all = gathered_[record.address];
  OwedBusWrite& owed = all.owed ? *all.owed : all.owed.emplace();
  owed.bytes.resize(line_bytes_, {no_address, unknown_byte, 0});
  all.slot = record.slot;
  all.slots |= 1U << record.slot;
  if (write) {
    owed.place = write->place;
    for (const OwedBusWrite::Byte& byte : write->bytes)
      owed.bytes[byte.address % line_bytes_] = byte;
    return;
  }
  all.is_exact = false;
  for (uint32_t byte = 0; byte < line_bytes_; ++byte)
    owed.bytes[byte] = {record.address + byte, unknown_byte, 0};
}

void GlobalMemory::write_back(uint64_t cycle, uint32_t line) {
  auto gathered = gathered_.extract(line);
  if (!gathered) {
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: the L2 writes back the line at {:#x}, which nobody "
         "wrote",
         cycle, line);
  }
  Write& write = unanswered_[line].emplace_back(std::move(gathered.mapped()));
  if (write.owed)
    std::erase_if(write.owed->bytes, [](const auto& byte) { return byte.address == no_address; });
}

void GlobalMemory::bus_error(uint32_t address) {
  if (has_l2_) refused_.insert(line_of(address));
}

void GlobalMemory::signal(const SignalRecord& record) {
  OwedBusWrite write{};
  write.add(0, record.address, 4, std::nullopt);
  unanswered_[line_of(record.address)].push_back({record.slot, std::move(write), record.address});
  ++epoch_;
}

void GlobalMemory::bus_write(uint64_t cycle, uint32_t burst,
                             const std::vector<WrittenByte>& bytes) {
  const uint32_t address = bytes.empty() ? burst : bytes[0].address;
  std::vector<Write>& writes = unanswered_[line_of(address)];
  // A signal does not pass through the L2, and so may overtake what is there.
  auto write = std::ranges::find_if(
      writes, [&](const Write& one) { return !one.is_sent && one.signal == address; });
  if (write == writes.end())
    write =
        std::ranges::find_if(writes, [](const Write& one) { return !one.is_sent && !one.signal; });
  if (write == writes.end()) {
    fail(Status::hardware_wrong,
         "the hardware is wrong at cycle {}: an AXI write of {} bytes at {:#x} belongs to no store",
         cycle, bytes.size(), address);
  }
  if (write->owed && write->is_exact && !write->signal && is_followed(write->slot) &&
      !refused_.contains(line_of(address)))
    write->owed->check(*kernels_[write->slot].hints, cycle, bytes);
  write->is_sent = true;
  std::vector<OwedBusWrite::Byte>& sent =
      (write->owed ? *write->owed : write->owed.emplace()).bytes;
  sent.clear();
  for (const WrittenByte& byte : bytes) sent.push_back({byte.address, byte.value, 0});
}

void GlobalMemory::bus_answer(uint32_t address) {
  const auto found = unanswered_.find(line_of(address));
  if (found == unanswered_.end()) return;
  std::vector<Write>& writes = found->second;
  if (const auto sent = std::ranges::find_if(writes, &Write::is_sent); sent != writes.end())
    writes.erase(sent);
  if (writes.empty()) unanswered_.erase(found);
}

}  // namespace heddle
