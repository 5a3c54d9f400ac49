#include "tb/sim/device/results.h"

#include "support/error.h"

namespace heddle {

FaultRecord read_fault(const RegisterReader& read, const Config& config, uint32_t slot,
                       uint64_t cycle) {
  const auto cause = static_cast<Fault>(read(Register::fault_cause));
  if (cause == Fault::none) return {};
  const uint32_t source = read(Register::fault_source);
  if (source >> 24 != slot) {
    fail(Status::hardware_wrong, "the hardware is wrong at cycle {}: slot {}'s fault names slot {}",
         cycle, slot, source >> 24);
  }
  const uint32_t core = cause == Fault::bus_error ? 0 : (source >> 16) & 0xFF;
  return {cause, read(Register::fault_pc), read(Register::fault_address),
          core * static_cast<uint32_t>(config.core.warps) + ((source >> 8) & 0xFF), source & 0xFF};
}

uint64_t read_counter(const RegisterReader& read, uint32_t offset) {
  const uint32_t low = read(static_cast<Register>(offset));
  return uint64_t{read(static_cast<Register>(offset + 4))} << 32 | low;
}

CounterValues read_counters(const RegisterReader& read) {
  CounterValues counters{};
  for (size_t i = 0; i < counters.size(); ++i)
    counters[i] = read_counter(read, counter_offset(counter_table[i].counter));
  return counters;
}

void check_bus_error(const FaultRecord& fault, const std::set<uint32_t>& refused,
                     const Config& config, uint64_t cycle) {
  const auto is_named = [&](uint32_t burst) {
    const uint32_t line = burst & ~static_cast<uint32_t>(config.l1.line - 1);
    return fault == FaultRecord{.cause = Fault::bus_error, .address = burst} ||
           fault == FaultRecord{.cause = Fault::bus_error, .address = line};
  };
  if (fault.cause != Fault::bus_error || std::ranges::any_of(refused, is_named)) return;
  fail(Status::hardware_wrong,
       "the hardware is wrong at cycle {}: it reports a bus error at {:#x} with PC {}, warp {} and "
       "lane {}, expected zeros and an address that memory refused{}",
       cycle, fault.address, fault.pc, fault.warp, fault.lane,
       refused.empty() ? "" : fmt::format(", such as {:#x}", *refused.begin()));
}

}  // namespace heddle
