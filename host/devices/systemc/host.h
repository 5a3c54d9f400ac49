// A processor that runs Heddle's driver inside a SystemC platform; docs/guides/systemc.md describes
// it.
#pragma once

#include <functional>
#include <memory>

#include "host/driver/driver.h"
#include "tb/sim/systemc/gpu.h"

namespace heddle::systemc {

struct AddressMap {
  uint64_t registers = 0;     // Where the Host's `registers` socket finds the Gpu's.
  uint64_t memory = 0;        // Where both find device memory; a multiple of 4096.
  uint32_t memory_bytes = 0;  // At most the configuration's memory.size_mib.
};

class Host : public sc_core::sc_module {
 public:
  // A thread calls `program` once the simulation starts. The Driver's calls take simulated time.
  // Of `options`, those that describe a device give way to the Gpu's.
  Host(const sc_core::sc_module_name& name, Gpu& gpu, const AddressMap& map,
       std::function<void(Driver&)> program, DriverOptions options = {});
  ~Host() override;

  tlm::tlm_initiator_socket<> registers{"registers"};
  tlm::tlm_initiator_socket<> memory{"memory"};

 private:
  struct BackwardPath;
  std::unique_ptr<BackwardPath> backward_path_;
};

}  // namespace heddle::systemc
