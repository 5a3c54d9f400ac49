#include "support/interrupts.h"

#include <atomic>
#include <csignal>

namespace heddle {
namespace {

std::atomic<int> untidy_objects = 0;
std::atomic<int> received_signal = 0;

void end_if_tidy() {
  if (received_signal == 0 || untidy_objects != 0) return;
  std::signal(received_signal, SIG_DFL);
  std::raise(received_signal);
}

}  // namespace

void tidy_up_before_ending() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    // Without SA_RESTART, so that a wait for a child is broken off.
    action.sa_flags = 0;
    action.sa_handler = [](int signal) {
      received_signal = signal;
      end_if_tidy();
    };
    sigaction(number, &action, nullptr);
  }
}

int waiting_signal() { return received_signal; }

Untidy::Untidy() { ++untidy_objects; }

Untidy::~Untidy() {
  --untidy_objects;
  end_if_tidy();
}

}  // namespace heddle
