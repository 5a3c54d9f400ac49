#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace heddle {

// A serial port at the board tops' 1,000,000 baud, locked for as long as it is open.
class SerialPort {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  // A path that is not a serial port is bad input, and nothing is written to it.
  explicit SerialPort(std::string path);
  SerialPort(const SerialPort&) = delete;
  SerialPort& operator=(const SerialPort&) = delete;
  ~SerialPort();

  [[nodiscard]] const std::string& path() const { return path_; }

  // What the port has not taken by the deadline is lost, as bytes on the line may be.
  void send(std::span<const uint8_t> bytes, Deadline deadline) const;
  // Waits for at least one byte, and returns none at the deadline.
  [[nodiscard]] std::vector<uint8_t> receive(Deadline deadline) const;

 private:
  void configure() const;
  [[nodiscard]] bool wait_for(short event, Deadline deadline) const;

  std::string path_;
  int descriptor_;
};

}  // namespace heddle
