// Memory that a program and heddle both map. Buffers pass through it, which is several times as
// fast as the socket.
#pragma once

#include <cstdint>
#include <span>

namespace heddle {

class Window {
 public:
  static constexpr size_t bytes = size_t{1} << 20;

  Window();  // A new one, for this user only. It goes when nobody maps it any more.
  explicit Window(int id);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] std::span<uint8_t> part(size_t offset, size_t size) const;

 private:
  int id_;
  uint8_t* memory_;
};

}  // namespace heddle
