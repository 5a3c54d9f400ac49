#include "tools/debug/views.h"

#include "isa/disassembler.h"
#include "tools/debug/expression.h"

namespace heddle::debug {
namespace {

// Lane 0 is on the left.
std::string mask_text(const WarpView& view, LaneMask mask) {
  std::string text;
  for (size_t lane = 0; lane < view.code.kernel.lanes(); ++lane)
    text += (mask >> lane & 1) != 0 ? '1' : '.';
  return text;
}

std::string line_text(const Line& line) { return fmt::format("{}:{}", line.file, line.number); }

std::string pc_text(const WarpView& view, uint32_t pc) {
  if (pc >= view.code.hints.kernel->code.size()) return "the end";
  return fmt::format("{} (PC {})", line_text(view.code.line_at(pc)), pc);
}

bool is_at_barrier(const WarpView& view) {
  return view.warp.simt().state() == SimtStack::State::at_barrier;
}

std::vector<const WarpView*> resident_warps(const Session& session) {
  std::vector<const WarpView*> warps;
  for (const auto& [slot, view] : session.run().warps()) {
    if (view.live != 0) warps.push_back(&view);
  }
  std::ranges::sort(
      warps, {}, [](const WarpView* view) { return std::pair(view->code.launch, view->number); });
  return warps;
}

const Pipeline& pipeline_of(const Session& session) {
  if (session.run().pipeline().cycle() == 0)
    fail(Status::bad_input, "the emulator has no cycles and no pipeline; use --device rtl");
  return session.run().pipeline();
}

std::string info_locals(Session& session) {
  const Item item = session.focus();
  std::string text;
  for (const std::string& name : variable_names(item))
    text += fmt::format("{} = {}\n", name, text_of(item, variable_named(item, name).value()));
  return text.empty() ? "No variables.\n" : text;
}

std::string info_breakpoints(Session& session) {
  std::string text;
  for (const Breakpoint& point : session.breakpoints()) text += show_breakpoint(point);
  return text.empty() ? "No breakpoints or watchpoints.\n" : text;
}

std::string info_registers(Session& session) {
  const Item item = session.focus();
  std::string text;
  for (uint32_t reg = 0; reg < item.view.code.kernel.descriptor().registers; ++reg) {
    const uint32_t bits = item.view.warp.read(reg)[item.lane];
    text += fmt::format("r{:<3} {:#010x} {:>11} {:>15}\n", reg, bits, static_cast<int32_t>(bits),
                        std::bit_cast<float>(bits));
  }
  return text;
}

std::string info_warps(Session& session) {
  std::string text;
  for (const WarpView* view : resident_warps(session)) {
    const LaneMask active = view->warp.simt().mask();
    const Line line = Item{*view, lowest_lane(active != 0 ? active : view->live)}.line();
    text += fmt::format("{} {}  {}  {}{}\n",
                        session.has_focus() && view == &session.focus().view ? '*' : ' ',
                        warp_name(*view), mask_text(*view, active), line_text(line),
                        is_at_barrier(*view) ? ", at a barrier" : "");
  }
  return text.empty() ? "No warp is running.\n" : text;
}

std::string info_mask(Session& session) {
  const WarpView& view = session.focus().view;
  const SimtStack& simt = view.warp.simt();
  const LaneMask active = is_at_barrier(view) ? 0 : simt.mask();
  return fmt::format("active        {}\non other path {}\nat a barrier  {}\n",
                     mask_text(view, active), mask_text(view, view.live & ~active & ~simt.parked()),
                     mask_text(view, simt.parked()));
}

std::string info_simt(Session& session) {
  const WarpView& view = session.focus().view;
  const SimtStack& simt = view.warp.simt();
  std::string text =
      fmt::format("{}  runs at {}\n", mask_text(view, simt.mask()), pc_text(view, simt.pc()));
  uint32_t meeting = simt.reconvergence();
  for (size_t depth = simt.depth(); depth-- > 0;) {
    const SimtStack::Frame& frame = simt.frames()[depth];
    if (frame.other_mask != 0)
      text += fmt::format("{}  will run from {}\n", mask_text(view, frame.other_mask),
                          pc_text(view, frame.other_pc));
    text += fmt::format("{}  meet again at {}\n", mask_text(view, frame.outer_mask),
                        pc_text(view, meeting));
    meeting = frame.outer_reconvergence;
  }
  return text;
}

std::string info_barriers(Session& session) {
  struct Group {
    std::string waiting;
    std::string awaited;
  };
  std::map<std::pair<uint64_t, Dim3>, Group> groups;
  for (const WarpView* view : resident_warps(session)) {
    Group& group = groups[{view->code.launch, view->warp.group()}];
    const LaneMask parked = view->warp.simt().parked();
    if (parked != 0)
      group.waiting +=
          fmt::format("  {}  {}  waits at {}\n", warp_name(*view), mask_text(*view, parked),
                      line_text(Item{*view, lowest_lane(parked)}.line()));
    if (!is_at_barrier(*view)) group.awaited += fmt::format(" {}", view->number);
  }
  std::string text;
  for (const auto& [key, group] : groups) {
    const Dim3& id = key.second;
    if (!group.waiting.empty())
      text += fmt::format("Group ({}, {}, {}) awaits warps{}:\n{}", id[0], id[1], id[2],
                          group.awaited, group.waiting);
  }
  return text.empty() ? "No warp waits at a barrier.\n" : text;
}

std::string info_why(Session& session) {
  const Pipeline& pipeline = pipeline_of(session);
  const WarpView& view = session.focus().view;
  return fmt::format("Cycle {}, warp {}: {}.\n", pipeline.cycle(), view.number,
                     pipeline.why(view.slot));
}

std::string info_scoreboard(Session& session) {
  return pipeline_of(session).scoreboard(session.focus().view.slot);
}

std::string info_mshrs(Session& session) {
  const auto& warps = session.run().warps();
  return pipeline_of(session).mshrs(session.focus().view.slot, [&](uint32_t slot) {
    return warps.contains(slot) ? fmt::format("warp {}", warps.at(slot).number)
                                : "a warp that has ended";
  });
}

std::string info_cycle(Session& session) {
  return fmt::format("Cycle {}.\n", pipeline_of(session).cycle());
}

}  // namespace

std::string warp_name(const WarpView& view) {
  const size_t last =
      std::bit_width(view.code.kernel.lanes_of(view.warp.group(), view.warp.index())) - 1;
  return fmt::format("warp {} (items {} to {})", view.number, view.item_name(0),
                     view.item_name(last));
}

std::string show_place(const Session& session, bool with_instruction) {
  if (!session.has_focus()) return "";
  const Item item = session.focus();
  const WarpView& view = item.view;
  const Line line = item.line();
  std::string state;
  if ((view.warp.simt().mask() >> item.lane & 1) == 0) state = ", inactive";
  if ((view.warp.simt().parked() >> item.lane & 1) != 0) state = ", at a barrier";
  if ((view.live >> item.lane & 1) == 0) state = ", ended";
  std::string text =
      fmt::format("{} at {}, work-item {} (warp {}, lane {}{})\n", item.frame().function->name,
                  line_text(line), view.item_name(item.lane), view.number, item.lane, state);
  if (const std::optional<std::string> source = session.text_at(line))
    text += fmt::format("{}\t{}\n", line.number, *source);
  const uint32_t pc = view.warp.simt().pc();
  const std::vector<uint64_t>& code = view.code.hints.kernel->code;
  if (with_instruction && pc < code.size())
    text += fmt::format("=> {:<4} {}  {}\n", pc, mask_text(view, view.warp.simt().mask()),
                        disassemble(decode(code[pc])));
  return text;
}

std::string show_backtrace(const Item& item) {
  std::string text;
  for (size_t depth = 0; depth < item.view.stacks[item.lane].size(); ++depth) {
    const Item outer{item.view, item.lane, depth};
    text += fmt::format("#{}  {} at {}\n", depth, outer.frame().function->name,
                        line_text(outer.line()));
  }
  return text;
}

std::string show_lines(const Session& session, const Line& first) {
  std::string text;
  for (Line line = first; line.number - first.number < 10; ++line.number) {
    if (const std::optional<std::string> source = session.text_at(line))
      text += fmt::format("{}\t{}\n", line.number, *source);
  }
  if (text.empty())
    fail(Status::bad_input, "{} has no line {}, or its text is not at hand", first.file,
         first.number);
  return text;
}

std::string show_breakpoint(const Breakpoint& point) {
  if (point.type) return fmt::format("Watchpoint {}: {}\n", point.number, point.watched);
  return fmt::format("Breakpoint {} at {}{}{}\n", point.number,
                     point.function.empty() ? line_text(point.line) : point.function,
                     point.item.empty() ? "" : ", for work-item " + point.item,
                     point.condition.empty() ? "" : ", if " + point.condition);
}

std::string show_lanes(const Item& item, const std::string& expression, char format) {
  evaluate(item, expression);  // For its errors.
  std::string text;
  for_each_lane(item.view.live, [&](size_t lane) {
    const Item other{item.view, lane, std::min(item.depth, item.view.stacks[lane].size() - 1)};
    text += text.empty() ? "" : ", ";
    try {
      text += text_of(other, evaluate(other, expression), format);
    } catch (const Error&) {
      text += "<not here>";
    }
  });
  return "{" + text + "}";
}

std::string show_info(Session& session, const std::string& topic) {
  static const std::vector<std::pair<std::string, std::string (*)(Session&)>> topics{
      {"locals", info_locals},       {"args", info_locals}, {"breakpoints", info_breakpoints},
      {"registers", info_registers}, {"warps", info_warps}, {"threads", info_warps},
      {"mask", info_mask},           {"simt", info_simt},   {"stack", info_simt},
      {"barriers", info_barriers},   {"why", info_why},     {"scoreboard", info_scoreboard},
      {"mshrs", info_mshrs},         {"cycle", info_cycle}};
  std::string names;
  for (const auto& [name, show] : topics) {
    if (!topic.empty() && (name.starts_with(topic) || name + 's' == topic)) return show(session);
    names += ' ' + name;
  }
  fail(Status::bad_input, "`info` takes one of:{}", names);
}

}  // namespace heddle::debug
