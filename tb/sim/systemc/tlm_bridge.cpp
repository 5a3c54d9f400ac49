#include "tb/sim/systemc/tlm_bridge.h"

#include <algorithm>

#include "tb/sim/systemc/transfer.h"

namespace heddle::systemc {

TlmBridge::TlmBridge(const Ports& ports, const std::string& name,
                     tlm::tlm_initiator_socket<>& socket, const GpuOptions& options,
                     uint64_t stress_seed, AxiObserver observer)
    : AxiSlave(ports, name,
               {.bytes_per_cycle = options.bytes_per_cycle == 0 ? unlimited_bytes_per_cycle
                                                                : options.bytes_per_cycle,
                .stress_seed = stress_seed},
               std::move(observer)),
      socket_(socket),
      period_(options.period),
      ordered_writes_(options.ordered_writes) {
  due_in_order_ = false;
}

void TlmBridge::map(uint64_t base, DeviceMemory* copy) {
  base_ = base;
  copy_ = copy;
}

void TlmBridge::begin_read(Burst& read) {
  calls_.push_back({&read, false});
  begin_calls();
}

void TlmBridge::begin_write(Burst& write) {
  calls_.push_back({&write, true});
  begin_calls();
}

void TlmBridge::land(const Burst& write) {
  if (copy_ == nullptr || !copy_->holds(write.address, write.size)) return;
  for (const WrittenByte& byte : write.bytes) *copy_->at(byte.address) = byte.value;
}

// AXI keeps the core's writes in order, but TLM lets concurrent calls take effect in any.
bool TlmBridge::may_begin(Calls::const_iterator call) const {
  if (!call->writes || ordered_writes_) return true;
  const Burst& write = *call->burst;
  return std::none_of(calls_.begin(), call, [&](const Call& earlier) {
    const Burst& other = *earlier.burst;
    return earlier.writes && other.address < write.address + write.size &&
           write.address < other.address + other.size;
  });
}

void TlmBridge::begin_calls() {
  for (auto call = calls_.begin(); call != calls_.end(); ++call) {
    if (call->begun || !may_begin(call)) continue;
    call->begun = true;
    ready_.push_back(call);
    if (sleepers_.empty()) {
      sc_core::sc_spawn([this] { work(); });
    } else {
      sleepers_.back()->notify();
      sleepers_.pop_back();
    }
  }
}

void TlmBridge::work() {
  sc_core::sc_event& waker = wakers_.emplace_back();
  for (;; sc_core::wait(waker)) {
    const Calls::iterator call = ready_.front();
    ready_.pop_front();
    Burst& burst = *call->burst;
    const uint64_t asked = sc_core::sc_time_stamp().value() / period_.value();
    if (const tlm::tlm_response_status status = perform(*call); status != tlm::TLM_OK_RESPONSE) {
      refuse(burst, status == tlm::TLM_ADDRESS_ERROR_RESPONSE ? Outcome::decode_error
                                                              : Outcome::slave_error);
    }
    // Edge n ends cycle n - 1. An answer at an edge misses it, whichever process runs first.
    const uint64_t answered = sc_core::sc_time_stamp().value() / period_.value();
    burst.due = answered - 1 + delay();
    slowest_answer_ = std::max(slowest_answer_, answered - asked);
    const bool unblocks = call->writes && !ordered_writes_;
    calls_.erase(call);
    if (unblocks) begin_calls();
    sleepers_.push_back(&waker);
  }
}

tlm::tlm_response_status TlmBridge::perform(const Call& call) {
  Burst& burst = *call.burst;
  burst.buffer.resize(burst.size);
  burst.data = burst.buffer.data();
  Transfer transfer{.address = base_ + burst.address, .data = burst.buffer};
  if (!call.writes) return transfer.perform(socket_);
  if (burst.bytes.empty()) return tlm::TLM_OK_RESPONSE;

  const auto place = [&](const WrittenByte& byte) {
    return byte.address - static_cast<uint32_t>(burst.address);
  };
  std::vector<uint8_t> enabled(burst.size, TLM_BYTE_DISABLED);
  for (const WrittenByte& byte : burst.bytes) {
    burst.buffer[place(byte)] = byte.value;
    enabled[place(byte)] = TLM_BYTE_ENABLED;
  }
  // Cut down to the words that are written, most writes need no byte enables.
  const uint32_t first = place(burst.bytes.front()) & ~3U;
  const uint32_t size = (place(burst.bytes.back()) | 3U) + 1 - first;
  transfer = {tlm::TLM_WRITE_COMMAND, transfer.address + first, transfer.data.subspan(first, size)};
  if (burst.bytes.size() != size) transfer.enabled = std::span(enabled).subspan(first, size);
  return transfer.perform(socket_);
}

}  // namespace heddle::systemc
