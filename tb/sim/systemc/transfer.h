#pragma once

#include <cstdint>
#include <span>
#include <tlm>

#include "isa/registers.h"

namespace heddle::systemc {

// What an initiator reads or writes. `enabled` has a TLM byte enable for each byte, or is empty.
struct Transfer {
  tlm::tlm_command command = tlm::TLM_READ_COMMAND;
  uint64_t address = 0;
  std::span<uint8_t> data{};
  std::span<uint8_t> enabled{};

  void describe(tlm::tlm_generic_payload& payload) const;
  // From a thread, which waits until the target has done. A target that refuses bursts or byte
  // enables gets words and parts of words instead.
  [[nodiscard]] tlm::tlm_response_status perform(tlm::tlm_initiator_socket<>& socket) const;
  // As `perform`, but an error is Status::failure.
  void require(tlm::tlm_initiator_socket<>& socket) const;
};

// The core's registers lie at `base`.
uint32_t read_register(tlm::tlm_initiator_socket<>& socket, uint64_t base, Register offset);
void write_register(tlm::tlm_initiator_socket<>& socket, uint64_t base, Register offset,
                    uint32_t value);

}  // namespace heddle::systemc
