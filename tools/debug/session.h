// Breakpoints, the focus, and going forwards and backwards: all that the terminal and the Debug
// Adapter Protocol share. A request that makes no sense is bad input.
#pragma once

#include <atomic>

#include "tools/debug/run.h"
#include "tools/debug/streams.h"
#include "tools/debug/values.h"

namespace heddle::debug {

struct Breakpoint {
  int number = 0;
  Line line{};
  std::string function{};   // In the place of a line.
  std::string condition{};  // An expression.
  std::string item{};       // A work-item's name, without brackets or blanks.

  // A watchpoint has these instead.
  std::string watched{};
  TypeRef type{};
  Place place{};
  ItemId owner{};
  Dim3 group{};
};

struct Stop {
  enum class Kind : uint8_t { step, breakpoint, watchpoint, trouble, pause, entry, end };

  Kind kind = Kind::end;
  std::string text{};  // May be empty.
};

// How a session reaches its user while something runs.
struct Front {
  std::function<void(int stream, const std::string& text)> show;
  std::function<bool()> wants_pause;
  std::function<bool()> has_left;
};

class Session {
 public:
  enum class Motion : uint8_t { to_breakpoint, step, next, instruction, finish };

  Session(Subject subject, Streams& streams, Front front);

  // Runs up to the first instruction of the first kernel. It must come before all else.
  Stop restart();
  // From the start, a breakpoint on the very first line counts.
  Stop move(Motion motion);
  Stop move_back(Motion motion);
  Stop go_to_cycle(uint64_t cycle);

  // Returns it with its number, and with the line that it has moved to.
  const Breakpoint& add(Breakpoint breakpoint);
  const Breakpoint& watch(const std::string& expression);
  std::vector<Breakpoint>& breakpoints() { return breakpoints_; }

  [[nodiscard]] const Run& run() const { return *run_; }
  [[nodiscard]] bool has_focus() const { return run_->find(focus_) != nullptr; }
  [[nodiscard]] Item focus() const;
  void set_focus(const ItemId& id, size_t depth = 0);
  // Nothing for a line that is not there.
  [[nodiscard]] std::optional<std::string> text_at(const Line& line) const;

 private:
  using Judge = std::function<std::optional<Stop>(const Event&)>;

  Stop advance(const Judge& judge, bool is_silent = false);
  Stop replay_to(uint64_t event, const Judge& judge);
  void begin_again();
  std::optional<Stop> stop_at(const Event& event, LaneMask lanes, Stop::Kind kind,
                              std::string text);
  // `only` is the work-item that is stepping, if any.
  std::optional<Stop> check_points(const Event& event, const ItemId* only);
  std::optional<Stop> check_line(const Breakpoint& point, const Event& event, LaneMask lanes);
  std::optional<Stop> check_watch(const Breakpoint& point, const Event& event);
  Judge judge_of(Motion motion, bool is_backward);
  const Line& line_of(const Breakpoint& point, const Symbols& symbols);

  Subject subject_;
  Streams& streams_;
  Front front_;
  std::vector<Breakpoint> breakpoints_;
  int numbers_ = 0;
  // By number. The first is for each program, and the second holds a watched value's text.
  std::map<std::pair<int, const Symbols*>, Line> lines_;
  std::map<int, std::string> values_;
  ItemId focus_;
  std::string last_file_;  // The focus's.
  size_t depth_ = 0;
  std::optional<Event> entry_;  // While it stands at the first instruction, unseen by breakpoints.
  std::atomic<bool> must_pause_ = false;
  std::unique_ptr<Run> run_;
};

std::string without_brackets(std::string item);

}  // namespace heddle::debug
