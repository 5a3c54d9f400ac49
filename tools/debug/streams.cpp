#include "tools/debug/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace heddle::debug {

Streams::Streams() {
  for (int number = 0; number < 3; ++number) {
    own_[static_cast<size_t>(number)] = fcntl(number, F_DUPFD_CLOEXEC, 3);
    const int file = number == 0 ? open("/dev/null", O_RDONLY) : memfd_create("output", 0);
    fcntl(file, F_SETFL, O_APPEND);
    dup2(file, number);
    close(file);
  }
  // Ignored, they pass by what is debugged. Blocked, they can be read all the same.
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    sigaddset(&set, signal);
    std::signal(signal, SIG_IGN);
  }
  sigprocmask(SIG_BLOCK, &set, nullptr);
  signals_ = signalfd(-1, &set, SFD_CLOEXEC);
}

Streams::~Streams() {
  std::fflush(stdout);
  for (int number = 0; number < 3; ++number) dup2(own(number), number);
}

void Streams::write(int number, const std::string& text) const {
  for (size_t done = 0; done < text.size();) {
    const ssize_t count = ::write(own(number), &text[done], text.size() - done);
    if (count <= 0) return;
    done += static_cast<size_t>(count);
  }
}

Streams::Input Streams::read(char* byte, bool waits) {
  std::array<pollfd, 2> files{{{signals_, POLLIN, 0}, {own(0), POLLIN, 0}}};
  if (!is_terminated_ && poll(files.data(), byte != nullptr ? 2 : 1, waits ? -1 : 0) <= 0)
    return Input::nothing;
  signalfd_siginfo signal{};
  if (files[0].revents != 0 && ::read(signals_, &signal, sizeof signal) > 0) {
    if (signal.ssi_signo == SIGINT) return Input::interrupt;
    is_terminated_ = true;
  }
  return !is_terminated_ && ::read(own(0), byte, 1) == 1 ? Input::byte : Input::end;
}

std::string Streams::take_output(int number) {
  off_t& taken = taken_.at(static_cast<size_t>(number));
  std::string text(static_cast<size_t>(lseek(number, 0, SEEK_END) - taken), '\0');
  taken += pread(number, text.data(), text.size(), taken);
  return text;
}

}  // namespace heddle::debug
