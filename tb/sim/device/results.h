// What the registers say of a launch that has ended.
#pragma once

#include <functional>
#include <set>

#include "gen/config/config.h"
#include "isa/emulator/emulated_core.h"
#include "tb/trace/records.h"

namespace heddle {

using RegisterReader = std::function<uint32_t(Register)>;

// Of the selected slot, which the record must name. Its warp is numbered core by core.
FaultRecord read_fault(const RegisterReader& read, const Config& config, uint32_t slot,
                       uint64_t cycle);
uint64_t read_counter(const RegisterReader& read, uint32_t offset);
CounterValues read_counters(const RegisterReader& read);

// Throws if `fault` is a bus error that names none of the bursts that memory refused.
void check_bus_error(const FaultRecord& fault, const std::set<uint32_t>& refused,
                     const Config& config, uint64_t cycle);

}  // namespace heddle
