// Runs a random kernel, or a shrunk source in place of its own, on Heddle and on PoCL.
#pragma once

#include <optional>

#include "host/driver/driver.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "tools/verify/opencl/random_kernel.h"

namespace heddle::random_opencl {

struct Outcome {
  Status status = Status::success;
  std::string message{};  // Of a failure.
  Buffers buffers{};      // After a success.
};

// The program in pocl/.
class Pocl {
 public:
  Pocl();

  // Nothing if PoCL refuses the source, crashes or hangs. Throws if it is not installed.
  std::optional<Buffers> run(const RandomKernel& kernel, const std::string& source, bool optimised);

 private:
  TemporaryFolder folder_;
  Process process_;
};

Outcome run_on_device(const RandomKernel& kernel, CodeObject object, Driver& driver);

}  // namespace heddle::random_opencl
