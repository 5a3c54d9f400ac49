#include "tools/debug/session.h"

#include <unistd.h>

#include <sstream>
#include <utility>

#include "tools/debug/expression.h"

namespace heddle::debug {

std::string without_brackets(std::string item) {
  std::erase_if(item, [](char c) { return c == '(' || c == ')' || c == ' '; });
  return item;
}

Session::Session(Subject subject, Streams& streams, Front front)
    : subject_(std::move(subject)), streams_(streams), front_(std::move(front)) {}

void Session::begin_again() {
  run_.reset();
  lines_.clear();
  values_.clear();
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) streams_.take_output(stream);
  run_ = std::make_unique<Run>(subject_);
}

Stop Session::restart() {
  if (entry_) return {Stop::Kind::entry};
  begin_again();
  return advance([this](const Event& event) -> std::optional<Stop> {
    if (event.kind != Event::Kind::instruction) return std::nullopt;
    entry_ = event;
    return stop_at(event, event.lanes, Stop::Kind::entry, "");
  });
}

Stop Session::advance(const Judge& judge, bool is_silent) {
  const auto forward = [&] {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      const std::string text = streams_.take_output(stream);
      if (!is_silent && !text.empty()) front_.show(stream, text);
    }
  };
  entry_.reset();
  must_pause_ = false;
  std::optional<Stop> stop;
  run_->go(
      [&](const Event& event) {
        stop = judge(event);
        if (!stop && must_pause_ && event.view != nullptr)
          stop = stop_at(event, event.lanes, Stop::Kind::pause, "Interrupted.");
        return stop.has_value();
      },
      [&] {
        forward();
        if (front_.wants_pause()) must_pause_ = true;
        if (front_.has_left()) subject_.stop();
      });
  is_silent &= !run_->status();
  forward();
  if (stop && !run_->status()) return *stop;
  return {Stop::Kind::end,
          fmt::format("The run has ended, with exit status {}.", run_->status().value_or(0))};
}

std::optional<Stop> Session::stop_at(const Event& event, LaneMask lanes, Stop::Kind kind,
                                     std::string text) {
  // The focus stays on its lane if it can.
  set_focus(
      event.view->id_of((lanes & lane_bit(focus_.lane)) != 0 ? focus_.lane : lowest_lane(lanes)));
  return Stop{kind, std::move(text)};
}

const Line& Session::line_of(const Breakpoint& point, const Symbols& symbols) {
  const auto [entry, is_new] = lines_.try_emplace({point.number, &symbols});
  if (is_new)
    entry->second = point.function.empty() ? symbols.line_from(point.line)
                                           : symbols.first_line_of(point.function);
  return entry->second;
}

std::optional<Stop> Session::check_line(const Breakpoint& point, const Event& event,
                                        LaneMask lanes) {
  const WarpView& view = *event.view;
  const Line here = view.code.line_at(view.warp.simt().pc());
  const Line& wanted = line_of(point, *view.code.symbols);
  if (here.number != wanted.number || here.file != wanted.file) return std::nullopt;
  std::string text = fmt::format("Breakpoint {}", point.number);
  LaneMask hits = 0;
  try {
    for_each_lane(lanes, [&](size_t lane) {
      if ((point.item.empty() || point.item == without_brackets(view.item_name(lane))) &&
          (point.condition.empty() || is_true(evaluate({view, lane}, point.condition))))
        hits |= lane_bit(lane);
    });
  } catch (const Error& error) {
    text += fmt::format(", whose condition failed: {}", error.what());
    hits = lanes;
  }
  return hits == 0 ? std::nullopt : stop_at(event, hits, Stop::Kind::breakpoint, text);
}

std::optional<Stop> Session::check_watch(const Breakpoint& point, const Event& event) {
  const WarpView& view = *event.view;
  const Segment segment = point.place.segment;
  if (event.instruction->segment != segment || !event.instruction->row->accesses_memory() ||
      event.instruction->row->form == Form::load ||
      (segment != Segment::global &&
       (view.code.launch != point.owner.launch || view.warp.group() != point.group)))
    return std::nullopt;
  LaneValues addresses;
  view.warp.address(*event.instruction, addresses);
  LaneMask writers = 0;
  for_each_lane(event.lanes, [&](size_t lane) {
    const bool overlaps = addresses[lane] - point.place.address < point.type->bytes ||
                          point.place.address - addresses[lane] < event.instruction->access_bytes;
    if (overlaps && (segment != Segment::private_ || view.id_of(lane) == point.owner))
      writers |= lane_bit(lane);
  });
  if (writers == 0) return std::nullopt;
  // It comes here before the store, and again after it.
  const Item item{view, lowest_lane(writers)};
  const std::string now = text_of(item, value_at(item, point.type, point.place));
  const std::string old = std::exchange(values_[point.number], now);
  if (event.kind == Event::Kind::instruction || old == now) return std::nullopt;
  return stop_at(event, lane_bit(item.lane), Stop::Kind::watchpoint,
                 fmt::format("Watchpoint {}: {}\nOld value = {}\nNew value = {}", point.number,
                             point.watched, old, now));
}

std::optional<Stop> Session::check_points(const Event& event, const ItemId* only) {
  if (event.kind == Event::Kind::cycle) return std::nullopt;
  if (!event.text.empty()) return stop_at(event, event.lanes, Stop::Kind::trouble, event.text);
  LaneMask beginning = event.kind == Event::Kind::instruction ? event.view->beginning_line : 0;
  if (only != nullptr)
    beginning &= event.view->id_of(only->lane) == *only ? lane_bit(only->lane) : 0;
  std::optional<Stop> first;
  for (const Breakpoint& point : breakpoints_) {
    if (!point.type && (first || beginning == 0)) continue;
    const std::optional<Stop> stop =
        point.type ? check_watch(point, event) : check_line(point, event, beginning);
    if (!first) first = stop;
  }
  return first;
}

// The other warps go on as they would without a debugger, but pass their breakpoints.
Session::Judge Session::judge_of(Motion motion, bool is_backward) {
  if (motion == Motion::to_breakpoint)
    return [this](const Event& event) { return check_points(event, nullptr); };
  const ItemId id = focus_;
  const bool is_there = has_focus() || !is_backward;
  const size_t depth = is_there ? focus().view.stacks[id.lane].size() - depth_ : SIZE_MAX;
  if (motion == Motion::finish && depth == 1)
    fail(Status::bad_input, "`finish` means nothing in the kernel's own frame");
  const std::string name = is_there ? focus().view.item_name(id.lane) : "";
  return [=, this](const Event& event) -> std::optional<Stop> {
    if (auto stop = is_backward ? std::nullopt : check_points(event, &id)) return stop;
    if (event.kind != Event::Kind::instruction) return std::nullopt;
    const LaneMask lane = lane_bit(id.lane);
    const WarpView* view = run_->find(id);
    if (!is_backward && (view == nullptr || (view->live & lane) == 0))
      return stop_at(event, event.lanes, Stop::Kind::step,
                     fmt::format("Work-item {} has ended.", name));
    if (view != event.view) return std::nullopt;
    const size_t now = view->stacks[id.lane].size();
    const bool begins =
        (view->beginning_line & lane) != 0 && (motion == Motion::step || now <= depth);
    if (motion != Motion::instruction && (motion == Motion::finish ? now >= depth : !begins))
      return std::nullopt;
    return stop_at(event, lane, Stop::Kind::step, "");
  };
}

Stop Session::move(Motion motion) {
  if (run_->status())
    fail(Status::bad_input,
         "the run has ended; `run` starts it again, and `reverse-continue` goes back");
  const std::optional<Event> entry = std::exchange(entry_, std::nullopt);
  if (entry && motion == Motion::to_breakpoint) {
    if (const std::optional<Stop> stop = check_points(*entry, nullptr)) return *stop;
  }
  return advance(judge_of(motion, false));
}

Stop Session::replay_to(uint64_t event, const Judge& judge) {
  begin_again();
  return advance(
      [&](const Event& now) {
        const std::optional<Stop> stop = judge(now);
        return run_->events() < event ? std::nullopt
                                      : std::optional(stop.value_or(Stop{Stop::Kind::step}));
      },
      true);
}

// One replay finds the last stop before this moment, and another goes there.
Stop Session::move_back(Motion motion) {
  const Judge judge = judge_of(motion, true);
  const bool has_ended = run_->status().has_value();
  const uint64_t now = run_->events();
  const ItemId focus = focus_;
  uint64_t found = 0;
  Stop search = replay_to(now, [&](const Event& event) {
    if (judge(event) && (has_ended || run_->events() < now)) found = run_->events();
    return std::nullopt;
  });
  if (search.kind != Stop::Kind::step) return search;
  focus_ = focus;
  if (found != 0) return replay_to(found, judge);
  Stop start = restart();
  if (start.kind == Stop::Kind::entry) start.text = "This is the start of the first kernel.";
  return start;
}

Stop Session::go_to_cycle(uint64_t cycle) {
  const ItemId focus = focus_;
  const bool is_past = run_->status() || cycle <= run_->pipeline().cycle();
  if (is_past) begin_again();
  Stop stop = advance(
      [&](const Event& event) {
        const uint64_t now = run_->pipeline().cycle();
        return event.kind != Event::Kind::cycle || now < cycle
                   ? std::nullopt
                   : std::optional(Stop{Stop::Kind::step, fmt::format("Cycle {}.", now)});
      },
      is_past);
  set_focus(run_->find(focus) != nullptr || run_->warps().empty()
                ? focus
                : run_->warps().begin()->second.id_of(0));
  return stop;
}

const Breakpoint& Session::add(Breakpoint breakpoint) {
  breakpoint.number = ++numbers_;
  if (breakpoint.line.file.empty()) breakpoint.line.file = last_file_;
  if (has_focus() && !breakpoint.type) {
    const Line& line = line_of(breakpoint, *focus().view.code.symbols);
    if (line.number != 0 && breakpoint.function.empty()) breakpoint.line.number = line.number;
  }

  return breakpoints_.emplace_back(std::move(breakpoint));
}

const Breakpoint& Session::watch(const std::string& expression) {
  const Item item = focus();
  const Value value = evaluate(item, expression);
  if (!value.place)
    fail(Status::bad_input, "`{}` is not in memory; watch a variable, an element or a member",
         expression);
  return add({.watched = expression,
              .type = value.type,
              .place = *value.place,
              .owner = focus_,
              .group = item.view.warp.group()});
}

Item Session::focus() const {
  const WarpView* view = run_->find(focus_);
  if (view == nullptr)
    fail(Status::bad_input, "no work-item is running{}",
         run_->status() ? "; `run` starts again" : " yet");
  return {*view, focus_.lane, std::min(depth_, view->stacks[focus_.lane].size() - 1)};
}

void Session::set_focus(const ItemId& id, size_t depth) {
  focus_ = id;
  depth_ = depth;
  if (has_focus()) last_file_ = focus().line().file;
}

std::optional<std::string> Session::text_at(const Line& line) const {
  const auto source = run_->sources().find(line.file);
  if (source == run_->sources().end() || line.number == 0) return std::nullopt;
  std::istringstream lines(source->second);
  std::string text;
  for (uint32_t number = 0; number < line.number; ++number) {
    if (!std::getline(lines, text)) return std::nullopt;
  }
  return text.substr(0, text.find('\r'));
}

}  // namespace heddle::debug
