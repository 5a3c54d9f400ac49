// The records of the trace port; isa/trace.h says what they mean.
#pragma once

#include <cstdint>

#include "isa/emulator/running_kernel.h"
#include "isa/trace.h"

namespace heddle {

struct Record {
  uint64_t cycle = 0;
  uint32_t core = 0;
  uint32_t warp = 0;
  LaneMask mask = 0;
};

struct StartRecord : Record {
  Dim3 group{};
  uint32_t index = 0;
};

struct IssueRecord : Record {
  uint32_t pc = 0;
};

struct WriteRecord : Record {
  bool from_sp = false;
  uint32_t reg = 0;
  const uint32_t* data = nullptr;
};

struct AccessRecord : Record {
  uint32_t pc = 0;
  AccessKind kind = AccessKind::hit;
  uint32_t address = 0;
};

}  // namespace heddle
