// A DRAM of several banks behind one data bus. Each bank keeps one row open, and serves its
// accesses in the order of their arrival.
#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

class Dram : public sc_core::sc_module {
 public:
  struct Traffic {
    uint64_t accesses = 0;
    uint64_t row_hits = 0;
    uint64_t bytes = 0;
    sc_core::sc_time latency{};  // Of all the accesses together.
  };

  Dram(const sc_core::sc_module_name& name, size_t bytes) : sc_module(name), bytes_(bytes) {
    socket.register_b_transport(this, &Dram::b_transport);
    socket.register_transport_dbg(this, &Dram::transport_dbg);
  }

  tlm_utils::multi_passthrough_target_socket<Dram> socket{"socket"};
  std::map<int, Traffic> traffic;  // By initiator, in the order of binding.

 private:
  static constexpr uint64_t row_bytes = 1024;

  struct Bank {
    uint64_t open_row = UINT64_MAX;
    sc_core::sc_time free_at{};
  };

  void b_transport(int initiator, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (transport_dbg(initiator, payload) == 0) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);

    const sc_core::sc_time arrival = sc_core::sc_time_stamp() + delay;
    const uint64_t row = payload.get_address() / row_bytes;
    Bank& bank = banks_[row % banks_.size()];
    const bool hit = std::exchange(bank.open_row, row) == row;
    const sc_core::sc_time opened =
        std::max(arrival, bank.free_at) + (hit ? sc_core::SC_ZERO_TIME : row_change_);
    const sc_core::sc_time duration = byte_time_ * payload.get_data_length();
    bus_free_at_ = std::max(opened + column_latency_, bus_free_at_) + duration;
    bank.free_at = bus_free_at_ - column_latency_;
    delay = bus_free_at_ - sc_core::sc_time_stamp();

    Traffic& its = traffic[initiator];
    its = {its.accesses + 1, its.row_hits + (hit ? 1 : 0), its.bytes + payload.get_data_length(),
           its.latency + (bus_free_at_ - arrival)};
  }

  unsigned transport_dbg(int /*initiator*/, tlm::tlm_generic_payload& payload) {
    const uint64_t address = payload.get_address();
    const unsigned size = payload.get_data_length();
    if (address > bytes_.size() || size > bytes_.size() - address) return 0;
    const uint8_t* enabled = payload.get_byte_enable_ptr();
    uint8_t* data = payload.get_data_ptr();
    for (unsigned i = 0; i < size; ++i) {
      if (enabled != nullptr && enabled[i % payload.get_byte_enable_length()] == 0) continue;
      if (payload.is_read()) data[i] = bytes_[address + i];
      if (payload.is_write()) bytes_[address + i] = data[i];
    }
    return size;
  }

  const sc_core::sc_time row_change_{60, sc_core::SC_NS};
  const sc_core::sc_time column_latency_{30, sc_core::SC_NS};
  const sc_core::sc_time byte_time_{1.25, sc_core::SC_NS};
  std::vector<uint8_t> bytes_;
  std::array<Bank, 4> banks_{};
  sc_core::sc_time bus_free_at_{};
};
