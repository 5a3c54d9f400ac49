#include "tools/debug/commands.h"

#include <charconv>
#include <regex>

#include "tools/debug/expression.h"
#include "tools/debug/views.h"

namespace heddle::debug {
namespace {

constexpr size_t longest_command = 1200;

uint32_t number_in(const std::string& text, std::optional<uint32_t> otherwise = {}) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (text.empty() && otherwise) return *otherwise;
  if (error != std::errc() || end != text.data() + text.size())
    fail(Status::bad_input, "expected a number{}", text.empty() ? "" : ", not `" + text + "`");
  return number;
}

}  // namespace

struct Commands::Command {
  std::vector<std::string> names;
  std::string arguments;
  std::string help;
  std::string (*run)(Commands&);
};

const std::vector<Commands::Command>& Commands::table() {
  using enum Motion;
  static const std::vector<Command> commands{
      {{"break", "b"},
       "[FILE:]LINE|FUNCTION [item N] [if CONDITION]",
       "Stop there",
       [](Commands& c) { return c.add_breakpoint(); }},
      {{"watch"},
       "EXPRESSION",
       "Stop when a store changes it",
       [](Commands& c) { return show_breakpoint(c.session_.watch(c.rest_)); }},
      {{"delete", "d"},
       "[N]",
       "Remove that breakpoint, or all",
       [](Commands& c) { return c.delete_breakpoints(); }},
      {{"run", "r"},
       "",
       "Run from the start",
       [](Commands& c) {
         const Stop start = c.session_.restart();
         return c.tell(start.kind == Stop::Kind::entry ? c.session_.move(to_breakpoint) : start);
       }},
      {{"start"},
       "",
       "Go to the start of the first kernel",
       [](Commands& c) { return c.tell(c.session_.restart()); }},
      {{"continue", "c"},
       "[COUNT]",
       "Go on to a breakpoint, a fault or a mistake",
       [](Commands& c) { return c.move(to_breakpoint, false); }},
      {{"step", "s"},
       "[COUNT]",
       "Go to the work-item's next line",
       [](Commands& c) { return c.move(step, false); }},
      {{"next", "n"},
       "[COUNT]",
       "The same, over calls",
       [](Commands& c) { return c.move(next, false); }},
      {{"stepi", "si"},
       "[COUNT]",
       "Go to the warp's next instruction",
       [](Commands& c) { return c.move(instruction, false); }},
      {{"finish", "fin"},
       "",
       "Go on until the function returns",
       [](Commands& c) { return c.move(finish, false); }},
      {{"reverse-continue", "rc"},
       "[COUNT]",
       "These four go backwards",
       [](Commands& c) { return c.move(to_breakpoint, true); }},
      {{"reverse-step", "rs"}, "[COUNT]", "", [](Commands& c) { return c.move(step, true); }},
      {{"reverse-next", "rn"}, "[COUNT]", "", [](Commands& c) { return c.move(next, true); }},
      {{"reverse-stepi", "rsi"},
       "[COUNT]",
       "",
       [](Commands& c) { return c.move(instruction, true); }},
      {{"cycle"},
       "[N|+N|-N]",
       "Go to that cycle of the Verilog",
       [](Commands& c) {
         std::string now = show_info(c.session_, "cycle");
         if (c.rest_.empty()) return now;
         const uint64_t cycle = c.session_.run().pipeline().cycle();
         const char sign = c.rest_[0];
         const uint64_t count = number_in(c.rest_.substr(sign == '+' || sign == '-' ? 1 : 0));
         const uint64_t forward = sign == '+' ? cycle + count : count;
         return c.tell(
             c.session_.go_to_cycle(sign == '-' ? cycle - std::min(cycle, count) : forward), true);
       }},
      {{"why"},
       "",
       "Say what the warp waits for in this cycle",
       [](Commands& c) { return show_info(c.session_, "why"); }},
      {{"item"},
       "X[,Y[,Z]]",
       "Focus on that work-item",
       [](Commands& c) { return c.choose(false); }},
      {{"warp"}, "N", "Focus on that warp", [](Commands& c) { return c.choose(true); }},
      {{"backtrace", "bt", "where"},
       "",
       "Show the calls",
       [](Commands& c) { return show_backtrace(c.session_.focus()); }},
      {{"frame", "f"},
       "[N]",
       "Focus on that call",
       [](Commands& c) { return c.choose_frame(number_in(c.rest_, c.session_.focus().depth)); }},
      {{"up"},
       "",
       "On the one that made this",
       [](Commands& c) {
         return c.choose_frame(static_cast<int64_t>(c.session_.focus().depth) + 1);
       }},
      {{"down"},
       "",
       "On the one that this made",
       [](Commands& c) {
         return c.choose_frame(static_cast<int64_t>(c.session_.focus().depth) - 1);
       }},
      {{"list", "l"}, "[LINE]", "Show the source", [](Commands& c) { return c.list(); }},
      {{"print", "p"},
       "[/x|/u|/t|/c|/lanes] EXPRESSION",
       "Show a value; /lanes shows the whole warp's",
       [](Commands& c) { return c.print(); }},
      {{"x"},
       "[/COUNT FORMAT SIZE] POINTER",
       "Show memory, as in x/8fw p",
       [](Commands& c) { return c.examine(); }},
      {{"info", "i"},
       "TOPIC",
       "locals, breakpoints, registers, warps, mask, simt, barriers, scoreboard, mshrs",
       [](Commands& c) { return show_info(c.session_, c.rest_); }},
      {{"help", "h"},
       "",
       "Show this",
       [](Commands&) {
         std::string text;
         for (const Command& command : table())
           text +=
               fmt::format("{:<40} {}\n", command.names[0] + ' ' + command.arguments, command.help);
         return text;
       }},
      {{"quit", "q", "exit"}, "", "Leave", [](Commands& c) {
         c.has_quit = true;
         return std::string();
       }}};
  return commands;
}

bool Commands::knows(const std::string& line) {
  const std::string name = line.substr(0, line.find_first_of(" /"));
  // One letter is more likely to be a variable.
  return line.size() > 1 && std::ranges::any_of(table(), [&](const Command& command) {
           return std::ranges::count(command.names, name) != 0;
         });
}

std::string Commands::execute(const std::string& line) {
  static const std::regex form(R"((?:\xEF\xBB\xBF)?\s*([^\s/]*)\s*(?:/(\w*))?\s*(.*?)\s*)");
  std::smatch parts;
  if (line.size() > longest_command || !std::regex_match(line, parts, form))
    fail(Status::bad_input, "a command is one line of up to {} characters", longest_command);
  const std::string name = parts[1];
  if (name.empty() || name[0] == '#') return "";
  format_ = parts[2];
  rest_ = parts[3];
  // A slash may begin a file's name too.
  if (parts[2].matched && name[0] == 'b') rest_ = '/' + format_ + rest_;
  for (const Command& command : table()) {
    if (std::ranges::count(command.names, name) == 0) continue;
    if (command.arguments.empty() && !rest_.empty())
      fail(Status::bad_input, "`{}` takes nothing after it", command.names[0]);
    return command.run(*this);
  }
  fail(Status::bad_input, "there is no command `{}`; `help` lists them", name);
}

std::string Commands::tell(const Stop& stop, bool with_instruction) {
  last_stop = stop;
  listed_ = {};
  const char* joint = stop.kind == Stop::Kind::breakpoint ? ", " : "\n";
  return (stop.text.empty() ? "" : stop.text + joint) + show_place(session_, with_instruction);
}

std::string Commands::move(Motion motion, bool is_backward) {
  const Stop::Kind usual =
      motion == Motion::to_breakpoint ? Stop::Kind::breakpoint : Stop::Kind::step;
  for (uint32_t count = number_in(rest_, 1);; --count) {
    const Stop stop = is_backward ? session_.move_back(motion) : session_.move(motion);
    if (count <= 1 || stop.kind != usual) return tell(stop, motion == Motion::instruction);
  }
}

std::string Commands::add_breakpoint() {
  static const std::regex form(
      R"((?:(?:(.+?):)?(\d+)|([A-Za-z_][\w:]*))(?:\s+item\s+([\d(), ]*[\d)]))?(?:\s+if\b\s*(.+))?)");
  if (rest_.empty()) rest_ = std::to_string(session_.focus().line().number);
  std::smatch parts;
  if (!std::regex_match(rest_, parts, form))
    fail(Status::bad_input, "write `break {}`", table()[0].arguments);
  const Breakpoint& point = session_.add({.line = {parts[1], number_in(parts[2], 0)},
                                          .function = parts[3],
                                          .condition = parts[5],
                                          .item = without_brackets(parts[4])});
  if (!session_.has_focus()) return show_breakpoint(point);
  const Symbols& symbols = *session_.focus().view.code.symbols;
  const Line line = point.function.empty() ? symbols.line_from(point.line)
                                           : symbols.first_line_of(point.function);
  return show_breakpoint(point) +
         (line.number == 0 ? "No code is there, unless in a program that is yet to be built.\n"
                           : "");
}

std::string Commands::delete_breakpoints() {
  const auto number = static_cast<int>(number_in(rest_, 0));
  const size_t gone = std::erase_if(session_.breakpoints(), [&](const Breakpoint& point) {
    return rest_.empty() || point.number == number;
  });
  if (gone == 0 && !rest_.empty()) fail(Status::bad_input, "there is no breakpoint {}", rest_);
  return "";
}

std::string Commands::choose(bool is_warp) {
  if (rest_.empty()) return show_place(session_);
  const std::string wanted = without_brackets(rest_);
  for (const auto& [slot, view] : session_.run().warps()) {
    for (LaneMask lanes = view.live; lanes != 0; lanes &= lanes - 1) {
      const size_t lane =
          lowest_lane(is_warp ? view.warp.simt().mask() | LaneMask{1} << 63 : lanes);
      if (wanted !=
          (is_warp ? std::to_string(view.number) : without_brackets(view.item_name(lane))))
        continue;
      session_.set_focus(view.id_of(std::min(lane, view.code.kernel.lanes() - 1)));
      listed_ = {};
      return show_place(session_);
    }
  }
  fail(Status::bad_input,
       "{} {} is not running; `info warps` lists those that are, and `break LINE item N` waits for "
       "one",
       is_warp ? "warp" : "work-item", rest_);
}

std::string Commands::choose_frame(int64_t depth) {
  const Item item = session_.focus();
  if (depth < 0 || depth >= std::ssize(item.view.stacks[item.lane]))
    fail(Status::bad_input, "there is no such frame; `backtrace` lists them");
  session_.set_focus(item.view.id_of(item.lane), static_cast<size_t>(depth));
  listed_ = {};
  return show_place(session_);
}

std::string Commands::print() {
  const bool is_of_lanes = format_.starts_with("lanes");
  const std::string letter = format_.substr(is_of_lanes ? 5 : 0);
  if (std::string_view("x d u t c f ").find(letter + ' ') == std::string_view::npos ||
      letter.size() > 1)
    fail(Status::bad_input,
         "after the slash comes x, d, u, t or c; or lanes, perhaps with one of those");
  const Item item = session_.focus();
  const std::string text = is_of_lanes ? show_lanes(item, rest_, letter[0])
                                       : text_of(item, evaluate(item, rest_), letter[0]);
  return fmt::format("${} = {}\n", ++values_, text);
}

std::string Commands::examine() {
  static const std::regex form("(\\d{0,4})([xdutfc]?)([bhwg]?)([xdutfc]?)");
  std::smatch parts;
  if (!std::regex_match(format_, parts, form))
    fail(Status::bad_input,
         "after the slash come a count below 10000, one of x, d, u, t, f and c, and one of b, h, w "
         "and g");
  const char format = (parts.str(2) + parts.str(4) + 'x')[0];
  const size_t size =
      std::string_view("bhwg").find((parts.str(3) + (format == 'c' ? 'b' : 'w'))[0]);
  using enum ScalarType;
  const TypeRef type = type_of(
      (format == 'f' ? std::array{f16, f16, f32, f64} : std::array{i8, i16, i32, i64})[size]);
  const Item item = session_.focus();
  const Value start = evaluate(item, rest_);
  Place place{Segment::global, static_cast<uint32_t>(start.integer)};
  if (!start.type->parts.empty()) place = element_of(item, start, 0).place.value();
  std::string text;
  for (uint32_t i = 0; i < number_in(parts[1], 1); ++i, place.address += type->bytes) {
    if (i % 4 == 0) text += fmt::format("{}{:#x}:", i == 0 ? "" : "\n", place.address);
    text += '\t' + text_of(item, value_at(item, type, place), format);
  }
  return text + '\n';
}

std::string Commands::list() {
  if (!rest_.empty() || listed_.number == 0) {
    listed_ = session_.focus().line();
    listed_.number = std::max(number_in(rest_, listed_.number), 6U) - 5;
  }
  std::string text = show_lines(session_, listed_);
  listed_.number += 10;
  return text;
}

}  // namespace heddle::debug
