#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "host/service/server.h"
#include "host/service/socket.h"
#include "support/process.h"

namespace heddle {

// One run of a program under `heddle exec`, with the children that it starts.
class Guest {
 public:
  // Starts the program. `on_exit` is called from another thread.
  Guest(const std::vector<std::string>& command, SharedCore& core, RunId run,
        std::function<void()> on_exit);
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;
  // Kills it if it still runs.
  ~Guest();

  // Answers it until it has ended or waits for a launch. `around` runs each request.
  void serve(const std::function<void(const std::function<void()>&)>& around);
  // Whether nobody is left who waits for its launches.
  [[nodiscard]] bool has_given_up() const;

  [[nodiscard]] bool has_ended() const { return listener_.hung_up(); }
  [[nodiscard]] Process::Ending ending() const { return process_.ending().value(); }
  [[nodiscard]] bool used_the_core() const { return used_; }
  [[nodiscard]] bool launched() const { return launched_; }

  // To every guest that runs. A signal handler may call it.
  static void signal_all(int signal);

 private:
  struct Peer {
    Peer(Socket its_socket, SharedCore& core, RunId run)
        : socket(std::move(its_socket)), server(core, run) {}
    Socket socket;
    Server server;
  };

  SharedCore& core_;
  RunId run_;
  std::string name_;
  Socket listener_;
  Process process_;
  std::list<Peer> peers_;
  Peer* asking_ = nullptr;
  bool used_ = false;
  bool launched_ = false;
  std::jthread waiter_;
};

inline constexpr size_t max_guests = 32;

}  // namespace heddle
