#pragma once

#include "tb/check/cycles/memory_port.h"
#include "tb/sim/model/model.h"

namespace heddle::timing {

// Reads both sides of an AXI4 master.
class BusPins {
 public:
  BusPins(const Ports& ports, const std::string& name)
      : ar_(ports, name + "_ar"),
        aw_(ports, name + "_aw"),
        wvalid_(port_named(ports, name + "_wvalid")),
        wready_(port_named(ports, name + "_wready")),
        wlast_(port_named(ports, name + "_wlast")),
        rvalid_(port_named(ports, name + "_rvalid")),
        rready_(port_named(ports, name + "_rready")),
        rlast_(port_named(ports, name + "_rlast")),
        bvalid_(port_named(ports, name + "_bvalid")),
        rid_(port_named(ports, name + "_rid")),
        rresp_(port_named(ports, name + "_rresp")),
        bresp_(port_named(ports, name + "_bresp")) {}

  [[nodiscard]] SlavePins slave() const {
    SlavePins pins{ar_.ready.get(), aw_.ready.get(),   wready_.get(),
                   bvalid_.get(),   bresp_.get() >= 2, {}};
    if (rvalid_.get())
      pins.read_beat = {static_cast<Reader>(rid_.get()), rlast_.get(), rresp_.get() >= 2};
    return pins;
  }

  // If a read and a write are both on offer, it gives the one that was not expected.
  [[nodiscard]] MasterPins master(uint64_t memory_base, const MasterPins& expected) const {
    MasterPins pins{.request = {}, .write_beat = {}, .takes_read_beat = rready_.get()};
    const bool expects_write = expected.request && expected.request->write;
    if (aw_.valid.get() && !(expects_write && ar_.valid.get())) {
      pins.request = aw_.request(true, memory_base);
    } else if (ar_.valid.get()) {
      pins.request = ar_.request(false, memory_base);
    }
    if (wvalid_.get()) pins.write_beat = wlast_.get();
    return pins;
  }

 private:
  struct AddressChannel {
    AddressChannel(const Ports& ports, const std::string& name)
        : valid(port_named(ports, name + "valid")),
          ready(port_named(ports, name + "ready")),
          id(port_named(ports, name + "id")),
          address(port_named(ports, name + "addr")),
          length(port_named(ports, name + "len")) {}

    [[nodiscard]] BusRequest request(bool write, uint64_t memory_base) const {
      return {write, static_cast<uint32_t>(id.get()), address.get() - memory_base,
              static_cast<uint32_t>(length.get() + 1)};
    }

    Pin valid, ready;
    Port id, address, length;
  };

  AddressChannel ar_, aw_;
  Pin wvalid_, wready_, wlast_, rvalid_, rready_, rlast_, bvalid_;
  Port rid_, rresp_, bresp_;
};

}  // namespace heddle::timing
