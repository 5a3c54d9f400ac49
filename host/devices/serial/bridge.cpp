#include "host/devices/serial/bridge.h"

#include "support/error.h"

namespace heddle {
namespace {

// Attempt n waits n times this long for its reply, so a silent port costs 3.9 seconds.
constexpr std::chrono::milliseconds patience{50};
constexpr int attempts = 12;
constexpr size_t reply_header_bytes = 2;

bool returns_data(BridgeOperation operation) {
  using enum BridgeOperation;
  return operation == identify || operation == read_register || operation == read_memory;
}

}  // namespace

Bridge::Bridge(const std::string& path) : port_(path) {
  const Bytes identity = ask({BridgeOperation::identify, 0, 12});
  if (const uint32_t version = little_endian_word(identity); version != bridge_version) {
    fail(Status::failure,
         "the board on {} speaks version {} of the serial protocol, and this program version {}; "
         "build its bitstream again",
         path, version, bridge_version);
  }
  memory_bytes_ = little_endian_word(std::span(identity).subspan(4));
  clock_hz_ = little_endian_word(std::span(identity).subspan(8));
}

Bytes Bridge::ask(const BridgeRequest& request) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    return exchange(request);
  } catch (const Error&) {
    failure_ = std::current_exception();
    throw;
  }
}

Bytes Bridge::exchange(const BridgeRequest& request) {
  const Bytes frame = encode_frame(request.message(++sequence_number_));
  heard_bytes_ = heard_echo_ = false;
  for (int attempt = 1; attempt <= attempts && !heard_echo_; ++attempt, ++retries_) {
    const SerialPort::Deadline deadline = std::chrono::steady_clock::now() + attempt * patience;
    port_.send(frame, deadline);
    const std::optional<Bytes> reply =
        await_reply(returns_data(request.operation) ? request.count : 0, deadline);
    if (!reply) continue;
    const auto status = static_cast<BridgeStatus>((*reply)[1]);
    if (status == BridgeStatus::done) return {reply->begin() + reply_header_bytes, reply->end()};
    if (status == BridgeStatus::was_reset) {
      fail(Status::failure, "the board on {} was reset while in use", port_.path());
    }
    fail(Status::failure, "the board on {} refused an access to {} bytes at {:#x}", port_.path(),
         request.count, request.address);
  }
  give_up();
}

// Passes over replies to earlier requests, which a retry can leave behind.
std::optional<Bytes> Bridge::await_reply(size_t data_bytes, SerialPort::Deadline deadline) {
  std::optional<Bytes> reply;
  while (!reply && !heard_echo_) {
    const Bytes bytes = port_.receive(deadline);
    if (bytes.empty()) break;
    heard_bytes_ = true;
    for (const uint8_t byte : bytes) {
      std::optional<Bytes> message = decoder_.feed(byte);
      if (!message || message->size() < reply_header_bytes) continue;
      const auto status = static_cast<BridgeStatus>((*message)[1]);
      const size_t size = reply_header_bytes + (status == BridgeStatus::done ? data_bytes : 0);
      if (status < BridgeStatus::done) {
        heard_echo_ = true;
      } else if ((*message)[0] == sequence_number_ && message->size() == size) {
        reply = std::move(message);
      }
    }
  }
  return reply;
}

void Bridge::give_up() const {
  const std::string& path = port_.path();
  if (memory_bytes_ != 0) {
    fail(Status::failure, "the board on {} {}; check its cable and power", path,
         heard_bytes_ ? "sends only damaged replies" : "has stopped answering");
  }
  fail(Status::failure,
       "{} {}; check that it is the board's port, and that the board holds a bitstream from "
       "`heddle synth --board`",
       path,
       heard_echo_    ? "only echoes what it is sent"
       : heard_bytes_ ? "answers, but not as a Heddle board does"
                      : "does not answer");
}

}  // namespace heddle
