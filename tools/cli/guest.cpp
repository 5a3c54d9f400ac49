#include "tools/cli/guest.h"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <random>

namespace heddle {
namespace {

// By RunId::program; 0 for none.
std::array<std::atomic<pid_t>, max_guests> running_guests{};

Process start_guest(const std::vector<std::string>& command, const std::string& socket) {
  namespace fs = std::filesystem;
  try {
    return Process(command, {.environment = {fmt::format("{}={}", socket_variable, socket)}});
  } catch (const std::system_error& error) {
    const bool here = error.code().value() == ENOENT && !fs::path(command[0]).has_parent_path();
    fail(Status::bad_input, "{}{}", error.what(),
         here && fs::exists(command[0]) ? "; write ./" + command[0] : "");
  }
}

}  // namespace

Guest::Guest(const std::vector<std::string>& command, SharedCore& core, RunId run,
             std::function<void()> on_exit)
    : core_(core),
      run_(run),
      name_(fmt::format("heddle-{}-{:08x}", getpid(), std::random_device()())),
      listener_(Socket::listen(name_)),
      process_(start_guest(command, name_)) {
  std::atomic<pid_t>& running = running_guests.at(run.program);
  running = process_.id();
  waiter_ = std::jthread([this, &running, on_exit = std::move(on_exit)] {
    while (!process_.ending(true)) continue;
    running = 0;
    listener_.shut_down();
    on_exit();
  });
}

Guest::~Guest() { kill(process_.id(), SIGKILL); }

void Guest::signal_all(int signal) {
  for (const pid_t program : running_guests) {
    if (program != 0) kill(program, signal);
  }
}

bool Guest::has_given_up() const {
  return has_ended() || std::ranges::none_of(peers_, [&](const Peer& peer) {
           return (peer.server.waiting() || &peer == asking_) && !peer.socket.hung_up();
         });
}

void Guest::serve(const std::function<void(const std::function<void()>&)>& around) {
  for (Peer& peer : peers_) {
    if (const std::optional<Message> reply = peer.server.resume()) peer.socket.send(*reply);
  }
  // False if the peer has gone.
  const auto answer = [&](Peer& peer) {
    std::optional<Message> request = peer.socket.receive();
    if (!request) return false;
    std::optional<Message> reply;
    asking_ = &peer;
    around([&] { reply = peer.server.answer(std::move(*request)); });
    asking_ = nullptr;
    launched_ |= peer.server.launches_made() > 0;
    if (reply) peer.socket.send(*reply);
    return true;
  };
  while (!has_ended()) {
    const bool waits =
        std::ranges::any_of(peers_, [](const Peer& peer) { return peer.server.waiting(); });
    std::vector<pollfd> watched{{listener_.descriptor(), POLLIN, 0}};
    for (const Peer& peer : peers_) watched.push_back({peer.socket.descriptor(), POLLIN, 0});
    const int ready = poll(watched.data(), watched.size(), waits ? 0 : -1);
    if (ready == 0) return;
    if (ready < 0) continue;
    auto state = watched.begin();
    peers_.remove_if([&](Peer& peer) { return (++state)->revents != 0 && !answer(peer); });
    if (watched[0].revents == 0) continue;
    if (std::optional<Socket> socket = listener_.accept()) {
      peers_.emplace_back(std::move(*socket), core_, run_);
      used_ = true;
    }
  }
  peers_.clear();
}

}  // namespace heddle
