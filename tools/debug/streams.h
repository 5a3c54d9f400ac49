// The debugger keeps the standard streams and the signals of the terminal to itself. What is
// debugged reads nothing, and writes into files, so that a replay can be silent.
#pragma once

#include <array>
#include <string>

namespace heddle::debug {

class Streams {
 public:
  enum class Input : uint8_t { nothing, byte, end, interrupt };

  Streams();
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams();

  // The debugger's own, by their usual numbers.
  [[nodiscard]] int own(int number) const { return own_.at(static_cast<size_t>(number)); }
  void write(int number, const std::string& text) const;
  // SIGINT is an interrupt. SIGTERM and SIGHUP end the input. A null `byte` looks only for those.
  Input read(char* byte, bool waits);
  [[nodiscard]] bool is_terminated() const { return is_terminated_; }

  // What has been written to stdout or stderr since the last call.
  std::string take_output(int number);

 private:
  std::array<int, 3> own_{};
  std::array<off_t, 3> taken_{};
  int signals_ = -1;
  bool is_terminated_ = false;
};

}  // namespace heddle::debug
