#include "tb/check/lockstep/mismatch.h"

#include "isa/disassembler.h"
#include "support/error.h"

namespace heddle {

void report_mismatch(const LaunchHints& hints, const Place& place, const std::string& what) {
  const Kernel& kernel = *hints.kernel;
  std::string where = fmt::format("cycle {}, core {}, warp {}", place.record.cycle,
                                  place.record.core, place.record.warp);
  if (place.lane) where += fmt::format(", lane {}", *place.lane);
  if (place.pc) where += fmt::format(", PC {}", *place.pc);
  if (place.pc && *place.pc < kernel.code.size()) {
    where += fmt::format(" (`{}`, {})", disassemble(decode(kernel.code[*place.pc])),
                         source_location(*hints.object, kernel, *place.pc));
  }
  fail(Status::hardware_wrong, "the hardware is wrong in kernel {} at {}: {}", kernel.name, where,
       what);
}

}  // namespace heddle
