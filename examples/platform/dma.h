// A DMA engine that copies one burst at a time.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <array>
#include <cstdint>

class Dma : public sc_core::sc_module {
 public:
  static constexpr unsigned burst_bytes = 256;

  explicit Dma(const sc_core::sc_module_name& name) : sc_module(name) {
    sc_core::sc_spawn([this] { work(); }, "work");
  }

  tlm_utils::simple_initiator_socket<Dma> socket{"socket"};

  // Returns at once. `bytes` is a multiple of burst_bytes.
  void start(uint64_t from, uint64_t to, uint64_t bytes) {
    finish();
    from_ = from;
    to_ = to;
    left_ = bytes;
    changed_.notify();
  }
  void finish() {
    while (left_ != 0) wait(changed_);
  }

 private:
  void work() {
    for (;; changed_.notify()) {
      while (left_ == 0) wait(changed_);
      for (; left_ != 0; left_ -= burst_bytes, from_ += burst_bytes, to_ += burst_bytes) {
        move(tlm::TLM_READ_COMMAND, from_);
        move(tlm::TLM_WRITE_COMMAND, to_);
      }
    }
  }

  void move(tlm::tlm_command command, uint64_t address) {
    tlm::tlm_generic_payload payload;
    payload.set_address(address);
    payload.set_command(command);
    payload.set_streaming_width(burst_bytes);
    payload.set_data_length(burst_bytes);
    payload.set_data_ptr(burst_.data());
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    socket->b_transport(payload, delay);
    if (payload.is_response_error()) SC_REPORT_ERROR(name(), payload.get_response_string().c_str());
    wait(delay);
  }

  std::array<uint8_t, burst_bytes> burst_{};
  uint64_t from_ = 0;
  uint64_t to_ = 0;
  uint64_t left_ = 0;
  sc_core::sc_event changed_;
};
