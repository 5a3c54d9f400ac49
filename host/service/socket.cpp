#include "host/service/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

namespace heddle {
namespace {

int new_socket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

// Calls bind or connect.
bool attach(decltype(&connect) call, int descriptor, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return descriptor >= 0 &&
         call(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// Repeats send or recv until all the bytes have moved.
template <typename Move, typename Byte>
bool move_all(Move move, int descriptor, Byte* bytes, size_t size) {
  while (size > 0) {
    const ssize_t moved = TEMP_FAILURE_RETRY(move(descriptor, bytes, size, MSG_NOSIGNAL));
    if (moved <= 0) return false;
    bytes += moved;
    size -= static_cast<size_t>(moved);
  }
  return true;
}

}  // namespace

Socket Socket::listen(const std::string& name) {
  Socket result(new_socket());
  if (!attach(bind, result.descriptor_, name) || ::listen(result.descriptor_, SOMAXCONN) != 0) {
    fail(Status::failure, "cannot open a socket for the program: {}", std::strerror(errno));
  }
  return result;
}

Socket Socket::connect(const std::string& name) {
  Socket result(new_socket());
  if (!attach(::connect, result.descriptor_, name)) {
    fail(Status::failure, "cannot reach the `heddle exec` that {} names: {}", socket_variable,
         std::strerror(errno));
  }
  return result;
}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<Socket> Socket::accept() const {
  Socket peer(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC));
  if (peer.descriptor_ < 0 && errno != ECONNABORTED && !hung_up()) {
    fail(Status::failure, "cannot accept the program's connection: {}", std::strerror(errno));
  }
  ucred owner{};
  socklen_t size = sizeof owner;
  const bool known = getsockopt(peer.descriptor_, SOL_SOCKET, SO_PEERCRED, &owner, &size) == 0;
  if (!known || owner.uid != geteuid()) return std::nullopt;
  return peer;
}

void Socket::shut_down() const { shutdown(descriptor_, SHUT_RDWR); }

bool Socket::hung_up() const {
  pollfd state{.fd = descriptor_, .events = POLLRDHUP, .revents = 0};
  return poll(&state, 1, 0) > 0;
}

void Socket::send(const Message& message) const {
  const Message frame = Message().put_list(message.bytes());
  move_all(::send, descriptor_, frame.bytes().data(), frame.bytes().size());
}

std::optional<Message> Socket::receive() const {
  constexpr uint64_t max_bytes = uint64_t{1} << 30;
  uint64_t size = 0;
  if (!move_all(recv, descriptor_, reinterpret_cast<char*>(&size), sizeof size) ||
      size > max_bytes) {
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  if (!move_all(recv, descriptor_, bytes.data(), size)) return std::nullopt;
  return Message(std::move(bytes));
}

}  // namespace heddle
