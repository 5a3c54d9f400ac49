#include <fmt/ranges.h>

#include <array>
#include <map>
#include <optional>

#include "gen/config/keys.h"
#include "gen/config/load.h"
#include "gen/describe/descriptions.h"
#include "gen/describe/reference.h"
#include "isa/counters.h"
#include "isa/encoding.h"
#include "isa/registers.h"
#include "support/error.h"

namespace heddle {
namespace {

std::string header(const std::vector<std::string_view>& titles) {
  const std::vector<std::string_view> rules(titles.size(), "---");
  return fmt::format("| {} |\n|{}|\n", fmt::join(titles, " | "), fmt::join(rules, "|"));
}

std::string keys() {
  std::vector<std::string_view> titles{"Key", "Meaning", "Allowed"};
  titles.insert(titles.end(), preset_names.begin(), preset_names.end());
  std::string text = header(titles);
  for (const Key& key : config_keys({})) {
    text += fmt::format("| `{}` | {} | {} |", key.name, key.meaning, key.allowed());
    for (const std::string_view name : preset_names) {
      text += fmt::format(" {} |", to_toml(key.value(preset(name))));
    }
    text += "\n";
  }
  return text;
}

std::string fields() {
  std::string text = header({"Bits", "Field", "Used by"});
  const auto add = [&](BitField bits, std::string_view name, std::string_view users) {
    const int high = bits.low + bits.width - 1;
    text += fmt::format("| {}{} | {} | {} |\n", high,
                        high > bits.low ? fmt::format(":{}", bits.low) : "", name, users);
  };
  add(field::opcode, "opcode", "all");
  add(field::fresh, "fresh: the L1 drops the line and fetches it anew", "loads");
  add(field::ftz, "ftz", "SP and SFU");
  add(field::immediate_source, "the source that the immediate replaces: none, a, b, c",
      "SP and SFU");
  add(field::absolute, "absolute: the address is the offset alone", "memory");
  add(field::segment, "segment: global, group, private, kernarg", "memory");
  add(field::b, "register b", "those with two or three sources");
  add(field::a, "register a", "those with a source");
  add(field::d, "register d", "those with a result");
  add(field::immediate, "immediate or offset", "SP, SFU and memory");
  add(field::c, "register c", "those with three sources and no immediate");
  add(field::reconvergence, "reconvergence point", "branches");
  add(field::target, "target", "branches");
  return text;
}

std::string_view operands(Form form) {
  switch (form) {
    case Form::bare:
      break;
    case Form::d:
      return " d";
    case Form::d_a:
      return " d, a";
    case Form::d_a_b:
      return " d, a, b";
    case Form::d_a_b_c:
      return " d, a, b, c";
    case Form::load:
      return " d, [a + offset]";
    case Form::store:
      return " b, [a + offset]";
    case Form::atomic:
      return " d, [a + offset], b";
    case Form::compare_swap:
      return " d, [a], b, c";
    case Form::jump:
      return " target";
    case Form::branch:
      return " a, target, reconvergence";
  }
  return "";
}

std::string instructions(Unit unit) {
  constexpr std::array feature_keys{"", "floating_point", "native_functions", "atomics",
                                    "", "double",         "vectors"};
  std::string text = header({"Opcode", "Instruction", "Effect", "Needs"});
  for (const InstructionRow& row : instruction_table) {
    if (row.unit != unit) continue;
    text += fmt::format("| {} | `{}{}` | {} | {} |\n", static_cast<int>(row.opcode), row.mnemonic,
                        operands(row.form), row.meaning,
                        feature_keys.at(static_cast<size_t>(row.feature)));
  }
  return text;
}

std::string register_rows(bool shared) {
  constexpr std::array access_names{"read", "write", "read, write"};
  std::string text = header({"Offset", "Register", "Access", "Meaning"});
  for (const RegisterRow& row : register_table) {
    if (is_shared(row.offset) != shared) continue;
    text += fmt::format("| 0x{:03X} | `{}` | {} | {} |\n", static_cast<int>(row.offset), row.name,
                        access_names.at(static_cast<size_t>(row.access)), row.meaning);
  }
  return text;
}

std::string counters(CounterKind kind) {
  std::string text = header({"Offset", "Counter", "Counts"});
  for (const CounterRow& row : counter_table) {
    if (row.kind != kind) continue;
    text += fmt::format("| 0x{:03X} | `{}` | {} |\n", counter_offset(row.counter), row.name,
                        row.meaning);
  }
  return text;
}

std::string policies() {
  std::string text = header({"Number", "Policy"});
  for (size_t i = 0; i < policy_names.size(); ++i) {
    text += fmt::format("| {} | `{}` |\n", i, policy_names[i]);
  }
  return text;
}

std::string numbered_rows(std::string_view title, const std::vector<Description>& descriptions) {
  std::string text = header({title, "Name", "Meaning"});
  for (size_t i = 0; i < descriptions.size(); ++i) {
    text += fmt::format("| {} | `{}` | {} |\n", i, descriptions[i].name, descriptions[i].meaning);
  }
  return text;
}

std::string structure(const std::vector<MemberDescription>& members) {
  std::string text = header({"Byte", "Member", "Type", "Meaning"});
  for (const MemberDescription& member : members) {
    text += fmt::format("| {} | `{}` | u{}{} | {} |\n", member.offset, member.name,
                        8 * member.element_bytes,
                        member.count > 1 ? fmt::format(" × {}", member.count) : "", member.meaning);
  }
  return text;
}

std::string table(std::string_view name) {
  static const std::map<std::string_view, std::string> tables{
      {"keys", keys()},
      {"fields", fields()},
      {"sp", instructions(Unit::sp)},
      {"sfu", instructions(Unit::sfu)},
      {"dp", instructions(Unit::dp)},
      {"lsu", instructions(Unit::lsu)},
      {"control", instructions(Unit::control)},
      {"preloads", numbered_rows("Bit", preload_descriptions())},
      {"registers", register_rows(false)},
      {"shared_registers", register_rows(true)},
      {"barrier_packet", structure(barrier_members())},
      {"events", counters(CounterKind::event)},
      {"issue_slots", counters(CounterKind::issue_slot)},
      {"policies", policies()},
      {"faults", numbered_rows("Value", fault_descriptions())},
      {"warp_states", numbered_rows("Value", warp_state_descriptions())},
      {"packet", structure(packet_members())},
      {"descriptor", structure(descriptor_members())},
  };
  if (!tables.contains(name)) fail(Status::bad_input, "there is no table \"{}\"", name);
  return tables.at(name);
}

}  // namespace

std::string refresh_tables(std::string_view page) {
  constexpr std::string_view opening = "<!-- table: ";
  constexpr std::string_view closing = "<!-- end -->";
  std::string text;
  for (size_t start = 0; (start = page.find(opening)) != std::string_view::npos;) {
    text += page.substr(0, start);
    page.remove_prefix(start + opening.size());
    const std::string_view name = page.substr(0, page.find(' '));
    const size_t end = page.find(closing);
    if (end >= page.find(opening)) fail(Status::bad_input, "table {} has no {}", name, closing);
    text += fmt::format("{}{} -->\n\n{}\n", opening, name, table(name));
    page.remove_prefix(end);
  }
  return text.append(page);
}

}  // namespace heddle
