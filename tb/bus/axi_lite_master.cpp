#include "tb/bus/axi_lite_master.h"

#include "isa/registers.h"
#include "support/error.h"

namespace heddle {

AxiLiteMaster::Channel::Channel(const Ports& ports, const std::string& name,
                                const std::string& field)
    : valid(port_named(ports, "s_axil_" + name + "valid")),
      ready(port_named(ports, "s_axil_" + name + "ready")),
      payload(port_named(ports, "s_axil_" + name + field)) {}

AxiLiteMaster::AxiLiteMaster(const Ports& ports, std::function<void()> tick, uint64_t stress_seed)
    : tick_(std::move(tick)),
      aw_(ports, "aw", "addr"),
      w_(ports, "w", "data"),
      b_(ports, "b", "resp"),
      ar_(ports, "ar", "addr"),
      r_(ports, "r", "resp"),
      rdata_(port_named(ports, "s_axil_rdata")),
      wstrb_(port_named(ports, "s_axil_wstrb")) {
  for (const Channel* request : {&aw_, &w_, &ar_}) request->valid.set(false);
  if (stress_seed != 0) random_.emplace(stress_seed);
  b_.ready.set(!random_);
  r_.ready.set(!random_);
  port_named(ports, "s_axil_awprot").set(0);
  port_named(ports, "s_axil_arprot").set(0);
  wstrb_.set(0xF);
}

uint32_t AxiLiteMaster::read(uint32_t address) {
  ar_.payload.set(address);
  ar_.valid.set(true);
  // Reads change nothing, so another may be offered while this one is under way.
  const bool overlaps = random_ && (*random_)() % 4 == 0 && ar_.ready.get();
  if (overlaps) {
    step();
    ar_.payload.set(address ^ 4);
    ar_.valid.set(true);
  }
  const auto take = [&](bool next_waits) {
    await(r_, address, next_waits);
    const auto value = static_cast<uint32_t>(rdata_.get());
    step();
    r_.ready.set(!random_);
    return value;
  };
  const uint32_t value = take(overlaps);
  if (overlaps) take(false);
  return value;
}

void AxiLiteMaster::write(uint32_t address, uint32_t value) {
  // Half a doorbell would announce packets that are not there.
  const bool is_split =
      random_ && address != static_cast<uint32_t>(Register::doorbell) && (*random_)() % 4 == 0;
  if (!is_split) return write_bytes(address, value, 0xF);
  const auto first = static_cast<uint32_t>((*random_)() % 16);
  for (const uint32_t strobes : {first, first ^ 0xF}) {
    // The other bytes carry the opposite of what they should become.
    uint32_t data = ~value;
    for (int byte = 0; byte < 4; ++byte) data ^= (strobes >> byte & 1) * 0xFFU << 8 * byte;
    write_bytes(address, data, strobes);
  }
}

void AxiLiteMaster::write_bytes(uint32_t address, uint32_t value, uint32_t strobes) {
  wstrb_.set(strobes);
  aw_.payload.set(address);
  w_.payload.set(value);
  const bool data_first = random_ && (*random_)() % 2 == 0;
  (data_first ? w_ : aw_).valid.set(true);
  dawdle();
  (data_first ? aw_ : w_).valid.set(true);
  await(b_, address);
  tick_();
  b_.ready.set(!random_);
}

// A cycle, after which each request that was taken is withdrawn.
void AxiLiteMaster::step() {
  const bool aw = aw_.valid.get() && !aw_.ready.get();
  const bool w = w_.valid.get() && !w_.ready.get();
  const bool ar = ar_.valid.get() && !ar_.ready.get();
  tick_();
  aw_.valid.set(aw);
  w_.valid.set(w);
  ar_.valid.set(ar);
}

void AxiLiteMaster::dawdle() {
  while (random_ && (*random_)() % 3 == 0) step();
}

// Runs until the response is offered, and will be taken in this cycle.
void AxiLiteMaster::await(const Channel& response, uint32_t address, bool next_waits) {
  constexpr int patience = 1000;
  for (int cycle = 0; !response.valid.get(); ++cycle) {
    if (cycle == patience)
      fail(Status::hardware_wrong, "register {:#05x} does not answer", address);
    step();
  }
  dawdle();
  response.ready.set(true);
  if (aw_.valid.get() || w_.valid.get() || (ar_.valid.get() && !next_waits)) {
    fail(Status::hardware_wrong, "register {:#05x} answered before taking the request", address);
  }
  if (response.payload.get() != 0) {
    fail(Status::hardware_wrong, "register {:#05x} answered with an error", address);
  }
}

}  // namespace heddle
