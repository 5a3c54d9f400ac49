#include "tools/cli/status_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>

namespace heddle {

StatusLine::StatusLine() {
  if (isatty(STDERR_FILENO) == 0) return;
  painter_ = std::jthread([this](const std::stop_token& stop) { redraw_until(stop); });
}

void StatusLine::show(std::string text) {
  const std::scoped_lock lock(mutex_);
  text_ = std::move(text);
}

void StatusLine::redraw_until(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  bool drawn = false;
  while (!timer.wait_for(lock, stop, 250ms, [&] { return stop.stop_requested(); })) {
    if (text_.empty()) continue;
    // Wrapping is off meanwhile: a line that wrapped could not be wiped.
    const auto seconds = (std::chrono::steady_clock::now() - start) / 1s;
    std::fputs(fmt::format("\r\033[K\033[?7l[{} s] {}\033[?7h", seconds, text_).c_str(), stderr);
    drawn = true;
  }
  if (drawn) std::fputs("\r\033[K", stderr);
}

}  // namespace heddle
