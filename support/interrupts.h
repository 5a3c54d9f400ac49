// Ends the program at Ctrl-C and the like, but only once it has tidied up.
#pragma once

namespace heddle {

// From now on SIGINT, SIGTERM and SIGHUP wait for every Untidy object to go. Meanwhile run_process
// ends its program and throws, so that they do.
void tidy_up_before_ending();

// The signal that is waiting, or 0.
int waiting_signal();

// Exists while the disk holds something that must not stay.
class Untidy {
 public:
  Untidy();
  Untidy(const Untidy&) = delete;
  Untidy& operator=(const Untidy&) = delete;
  ~Untidy();
};

}  // namespace heddle
