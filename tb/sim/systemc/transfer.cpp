#include "tb/sim/systemc/transfer.h"

#include "support/error.h"

namespace heddle::systemc {
namespace {

constexpr size_t word_bytes = 4;

tlm::tlm_response_status call(tlm::tlm_initiator_socket<>& socket, const Transfer& transfer) {
  tlm::tlm_generic_payload payload;
  transfer.describe(payload);
  sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
  socket->b_transport(payload, delay);
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(delay);
  return payload.get_response_status();
}

tlm::tlm_response_status call_in_pieces(tlm::tlm_initiator_socket<>& socket,
                                        const Transfer& whole) {
  const auto wanted = [&](size_t byte) {
    return byte < whole.data.size() &&
           (whole.enabled.empty() || whole.enabled[byte] == TLM_BYTE_ENABLED);
  };
  for (size_t first = 0, end = 1; first < whole.data.size(); first = end++) {
    if (!wanted(first)) continue;
    while (wanted(end) && (whole.address + end) % word_bytes != 0) ++end;
    const tlm::tlm_response_status status = call(
        socket, {whole.command, whole.address + first, whole.data.subspan(first, end - first)});
    if (status != tlm::TLM_OK_RESPONSE) return status;
  }
  return tlm::TLM_OK_RESPONSE;
}

std::span<uint8_t> bytes_of(uint32_t& word) {
  return {reinterpret_cast<uint8_t*>(&word), sizeof word};
}

}  // namespace

void Transfer::describe(tlm::tlm_generic_payload& payload) const {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(data.data());
  payload.set_data_length(static_cast<unsigned>(data.size()));
  payload.set_streaming_width(static_cast<unsigned>(data.size()));
  payload.set_byte_enable_ptr(enabled.empty() ? nullptr : enabled.data());
  payload.set_byte_enable_length(static_cast<unsigned>(enabled.size()));
}

tlm::tlm_response_status Transfer::perform(tlm::tlm_initiator_socket<>& socket) const {
  if (address % word_bytes == 0 && data.size() % word_bytes == 0) {
    const tlm::tlm_response_status status = call(socket, *this);
    if (status != tlm::TLM_BURST_ERROR_RESPONSE && status != tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE) {
      return status;
    }
  }
  return call_in_pieces(socket, *this);
}

void Transfer::require(tlm::tlm_initiator_socket<>& socket) const {
  tlm::tlm_generic_payload answer;
  answer.set_response_status(perform(socket));
  if (answer.is_response_ok()) return;
  fail(Status::failure, "{} cannot {} {} bytes at {:#x}: {}", socket.name(),
       command == tlm::TLM_READ_COMMAND ? "read" : "write", data.size(), address,
       answer.get_response_string());
}

uint32_t read_register(tlm::tlm_initiator_socket<>& socket, uint64_t base, Register offset) {
  uint32_t value = 0;
  Transfer{tlm::TLM_READ_COMMAND, base + static_cast<uint64_t>(offset), bytes_of(value)}.require(
      socket);
  return value;
}

void write_register(tlm::tlm_initiator_socket<>& socket, uint64_t base, Register offset,
                    uint32_t value) {
  Transfer{tlm::TLM_WRITE_COMMAND, base + static_cast<uint64_t>(offset), bytes_of(value)}.require(
      socket);
}

}  // namespace heddle::systemc
