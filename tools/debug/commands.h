// The commands that people type.
#pragma once

#include "tools/debug/session.h"

namespace heddle::debug {

class Commands {
 public:
  explicit Commands(Session& session) : session_(session) {}

  // Returns what to show. A command that makes no sense is bad input.
  std::string execute(const std::string& line);

  static bool knows(const std::string& line);

  bool has_quit = false;
  std::optional<Stop> last_stop;  // Set by each command that moves.

 private:
  using Motion = Session::Motion;
  struct Command;
  static const std::vector<Command>& table();

  std::string tell(const Stop& stop, bool with_instruction = false);
  std::string move(Motion motion, bool is_backward);
  std::string add_breakpoint();
  std::string delete_breakpoints();
  std::string choose(bool is_warp);
  std::string choose_frame(int64_t depth);
  std::string print();
  std::string examine();
  std::string list();

  Session& session_;
  std::string format_;  // What follows the command's name: after a slash, and then after a blank.
  std::string rest_;
  Line listed_;
  int values_ = 0;
};

}  // namespace heddle::debug
