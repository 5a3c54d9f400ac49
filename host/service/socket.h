// Messages over Linux's abstract Unix sockets, which leave no file behind.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "host/service/protocol.h"

namespace heddle {

class Socket {
 public:
  static Socket listen(const std::string& name);
  static Socket connect(const std::string& name);

  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&&) = delete;
  ~Socket();

  [[nodiscard]] int descriptor() const { return descriptor_; }

  // Nothing if the peer has gone again, or belongs to another user.
  [[nodiscard]] std::optional<Socket> accept() const;
  // Makes a listener refuse all peers, and poll report a hang-up.
  void shut_down() const;
  [[nodiscard]] bool hung_up() const;

  // A peer that has gone gets nothing, and then there is nothing to receive.
  void send(const Message& message) const;
  [[nodiscard]] std::optional<Message> receive() const;

 private:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace heddle
