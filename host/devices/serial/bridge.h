#pragma once

#include <exception>
#include <string>

#include "host/devices/serial/frames.h"
#include "host/devices/serial/port.h"

namespace heddle {

// The conversation with a board's heddle_bridge.
class Bridge {
 public:
  // Opens the port and asks the board what it is.
  explicit Bridge(const std::string& path);

  [[nodiscard]] uint32_t memory_bytes() const { return memory_bytes_; }
  [[nodiscard]] uint32_t clock_hz() const { return clock_hz_; }
  // Requests that had to be sent again.
  [[nodiscard]] uint64_t retries() const { return retries_; }

  // Carries the request out exactly once, and returns what it read. Once the board is lost, every
  // later request fails at once in the same way.
  Bytes ask(const BridgeRequest& request);

 private:
  Bytes exchange(const BridgeRequest& request);
  std::optional<Bytes> await_reply(size_t data_bytes, SerialPort::Deadline deadline);
  [[noreturn]] void give_up() const;

  SerialPort port_;
  FrameDecoder decoder_;
  uint8_t sequence_number_ = 0;
  bool heard_bytes_ = false;  // These two are about the latest request.
  bool heard_echo_ = false;
  std::exception_ptr failure_;
  uint64_t retries_ = 0;
  uint32_t memory_bytes_ = 0;
  uint32_t clock_hz_ = 0;
};

}  // namespace heddle
