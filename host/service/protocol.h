// How an OpenCL or CUDA program talks to the core. Under `heddle exec` the core lives in heddle's
// process, so the program can neither corrupt the simulation nor take its results along when it
// crashes.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>

#include "gen/config/config.h"
#include "support/error.h"

namespace heddle {

inline constexpr uint32_t protocol_version = 5;
// The environment variables that `heddle exec` sets for the library.
inline constexpr const char* socket_variable = "HEDDLE_EXEC_SOCKET";
inline constexpr const char* build_options_variable = "HEDDLE_EXEC_BUILD_OPTIONS";

// Set where nobody chose the core, and `heddle exec` took the program for one of OpenCL.
inline constexpr const char* default_core_variable = "HEDDLE_EXEC_DEFAULT_CORE";

// A request's first field. A reply starts with a Status, and then has results or a message.
enum class Request : uint8_t {
  describe,   // protocol_version → CoreFacts, the Window's id
  allocate,   // name, bytes → address
  release,    // address
  write,      // address, Rows, first, size: so many of their bytes, from the Window
  read,       // the same, to the Window
  copy,       // address, Rows, and the same two for the target
  load,       // code object, SourceTexts → program
  unload,     // program
  variables,  // program → the address of its variables, which is then a buffer's
  submit,     // program, Launch → ticket
  wait,       // → the LaunchEnd of whichever of the process's launches ends next
  launch,     // program, Launch → LaunchEnd; both of those, with no other process in between
};

// The OpenCL C that a program gave as strings, by the file names in its code object.
using SourceTexts = std::map<std::string, std::string>;

// The instructions that plugins have added, in order: on each line a latency and a signature.
inline constexpr const char* instructions_variable = "HEDDLE_EXEC_INSTRUCTIONS";

struct CoreFacts {
  Target target;
  uint32_t memory_bytes = 0;
  // Of the ticks that a launch takes: its cycles, or on the emulator its warp instructions.
  uint32_t clock_hz = 1'000'000'000;
  uint32_t cache_bytes = 0;  // 0 where unknown, as is the line.
  uint32_t line_bytes = 0;
  uint32_t cores = 1;
  uint32_t queues = 1;  // In hardware.
  uint32_t l2_bytes = 0;
  uint32_t memory_bytes_per_cycle = 0;

  [[nodiscard]] uint64_t nanoseconds(uint64_t ticks) const {
    return static_cast<uint64_t>(static_cast<double>(ticks) * (1e9 / clock_hz));
  }
};

// In a reply, the failure's message and what the kernel printed follow it.
struct LaunchEnd {
  uint64_t ticket = 0;
  uint64_t start = 0;  // In ticks since reset. The emulator has no clock, and gives 0.
  uint64_t ticks = 0;
  Status status = Status::success;
};

// Fields in the host's own layout, taken in the order in which they were put.
class Message {
 public:
  Message() = default;
  explicit Message(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  Message& put(const T& field) {
    bytes_.append(reinterpret_cast<const char*>(&field), sizeof field);
    return *this;
  }

  template <typename List>
  Message& put_list(const List& list) {
    put(uint64_t{list.size()});
    bytes_.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
    return *this;
  }

  template <typename T>
  T take() {
    T field;
    next(1, sizeof field).copy(reinterpret_cast<char*>(&field), sizeof field);
    return field;
  }

  template <typename List = std::string>
  List take_list() {
    const auto count = take<uint64_t>();
    const std::string_view content = next(count, sizeof(typename List::value_type));
    List list(count, {});
    content.copy(reinterpret_cast<char*>(list.data()), content.size());
    return list;
  }

 private:
  std::string_view next(uint64_t count, size_t each) {
    if (count > (bytes_.size() - taken_) / each) {
      fail(Status::failure, "a message between heddle and its library was cut short");
    }
    taken_ += count * each;
    return std::string_view(bytes_).substr(taken_ - count * each, count * each);
  }

  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace heddle
