#pragma once

#include <mutex>
#include <string>
#include <thread>

namespace heddle {

// One line of stderr that says what is going on and for how long it has. It appears only on a
// terminal and only after a moment, and is wiped when the object goes.
class StatusLine {
 public:
  StatusLine();
  void show(std::string text);

 private:
  void redraw_until(const std::stop_token& stop);

  std::mutex mutex_;
  std::string text_;
  std::jthread painter_;  // Last, so that it ends before the rest.
};

}  // namespace heddle
