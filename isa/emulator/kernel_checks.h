// Mistakes in a kernel that the hardware cannot see. Each is Status::kernel_failed.
#pragma once

#include "isa/device.h"
#include "isa/emulator/warp.h"
#include "isa/mistake.h"

namespace heddle {

// A global access must lie within one buffer, except as LaunchHints::stray_read allows.
void check_buffers(const LaunchHints& hints, const Warp& warp, const MemoryAccess& access);

// An address, a branch condition and an atomic's operands must have been written.
void check_defined(const LaunchHints& hints, const Warp& warp, const Decoded& instruction);

// The one that holds all of these bytes, or null.
const Buffer* buffer_at(const LaunchHints& hints, uint32_t address, uint64_t bytes = 1);
// For an access out of bounds.
void stop_unless_tolerated(const LaunchHints& hints, bool is_harmless, const std::string& finding);

// "12", or "(3, 4)".
std::string work_item_name(const LaunchHints& hints, const Dim3& id);
// Such as "k.cl:7: kernel saxpy, work-item 12".
std::string culprit(const LaunchHints& hints, const Warp& warp, size_t lane);
Mistake mistake_at(const LaunchHints& hints, Mistake::Kind kind, uint32_t pc, uint32_t other_pc,
                   std::string message);

}  // namespace heddle
