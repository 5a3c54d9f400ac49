#include "compiler/finalizer/program_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <unordered_map>

namespace heddle::finalizer {
namespace {

// An address in an initial value. HSAIL has no syntax for one, so AMD's compiler wrote
//   pragma "initvarwithaddress:&HOLDER:OFFSET:SIZE:&TARGET:ADDEND";
// with a TARGET of 0 for a plain number.
struct Pointer {
  uint32_t holder = hsail::no_variable;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t target = hsail::no_variable;
  int64_t addend = 0;
};
constexpr std::string_view pointer_pragma = "initvarwithaddress:";

class PragmaReader {
 public:
  explicit PragmaReader(const hsail::Module& module) : module_(module) {
    for (uint32_t index = 0; index < module.variables.size(); ++index) {
      const hsail::Variable& variable = module.variables[index];
      if (variable.defined && variable.segment <= hsail::Segment::readonly) {
        variables_[variable.name] = index;
      }
    }
  }

  std::vector<Pointer> read_pointers() {
    std::vector<Pointer> pointers;
    for (const hsail::Statement& statement : module_.statements) {
      const auto* pragma = std::get_if<hsail::Directive>(&statement.content);
      if (pragma == nullptr || pragma->arguments.empty()) continue;
      rest_ = pragma->arguments[0].text;
      if (!rest_.starts_with(pointer_pragma)) continue;
      line_ = statement.position.hsail_line;
      pointers.push_back(read());
    }
    return pointers;
  }

  // pragma "heddle.symbol", "&variable", "name";
  std::map<std::string, uint32_t> read_symbols() const {
    std::map<std::string, uint32_t> symbols;
    for (const hsail::Statement& statement : module_.statements) {
      const auto* pragma = std::get_if<hsail::Directive>(&statement.content);
      if (pragma == nullptr || pragma->arguments.empty()) continue;
      const auto& words = pragma->arguments;
      if (words[0].text != "heddle.symbol") continue;
      if (words.size() != 3 || !variables_.contains(words[1].text)) {
        module_.fail_at({.hsail_line = statement.position.hsail_line},
                        R"(expected pragma "heddle.symbol", "&variable", "name";)");
      }
      symbols[words[2].text] = variables_.at(words[1].text);
    }
    return symbols;
  }

 private:
  Pointer read() {
    field();
    Pointer pointer{
        .holder = variable(field()), .offset = number<uint32_t>(), .size = number<uint32_t>()};
    if (const std::string_view target = field(); target != "0") pointer.target = variable(target);
    pointer.addend = number<int64_t>();
    require((pointer.size == 4 || pointer.size == 8) &&
            uint64_t{pointer.offset} + pointer.size <= module_.variables[pointer.holder].bytes());
    return pointer;
  }

  void require(bool holds) const {
    if (holds) return;
    module_.fail_at({.hsail_line = line_},
                    fmt::format("expected pragma \"{}&holder:OFFSET:SIZE:&target:ADDEND\"; with 4 "
                                "or 8 bytes of one global or readonly variable of this module to "
                                "point into another",
                                pointer_pragma));
  }

  std::string_view field() {
    const std::string_view text = rest_.substr(0, rest_.find(':'));
    rest_.remove_prefix(std::min(rest_.size(), text.size() + 1));
    return text;
  }

  template <typename Number>
  Number number() {
    const std::string_view text = field();
    Number value = 0;
    const auto [stop, problem] = std::from_chars(text.begin(), text.end(), value);
    require(problem == std::errc() && stop == text.end());
    return value;
  }

  [[nodiscard]] uint32_t variable(std::string_view name) const {
    require(name.starts_with('&') && variables_.contains(name));
    return variables_.at(name);
  }

  const hsail::Module& module_;
  std::unordered_map<std::string_view, uint32_t> variables_;
  std::string_view rest_;
  uint32_t line_ = 0;
};

void place(const hsail::Module& module, uint32_t index, ProgramLayout& layout) {
  const hsail::Variable& variable = module.variables[index];
  std::vector<uint8_t>& bytes = layout.variables.bytes;
  const uint32_t offset = round_up(static_cast<uint32_t>(bytes.size()), variable.alignment);
  if (!layout.offsets.emplace(index, offset).second) return;
  if (offset + variable.bytes() > hsail::max_variable_bytes) {
    module.fail_at(variable.position,
                   fmt::format("{} takes the program's variables past the limit of {} bytes",
                               variable.name, hsail::max_variable_bytes));
  }
  bytes.resize(round_up(offset + variable.bytes(), 4U));
  std::ranges::copy(variable.initializer, bytes.begin() + offset);
}

}  // namespace

ProgramLayout lay_out_program(const hsail::Module& module, const std::vector<bool>& mentioned) {
  ProgramLayout layout;
  for (uint32_t index = 0; index < module.variables.size(); ++index) {
    const hsail::Variable& variable = module.variables[index];
    const bool is_writable = variable.segment == hsail::Segment::global && !variable.constant;
    if (is_writable && variable.defined && mentioned[index]) place(module, index, layout);
  }
  PragmaReader reader(module);
  for (const auto& [name, index] : reader.read_symbols()) {
    place(module, index, layout);
    layout.variables.symbols[name] = layout.offsets[index];
  }
  for (const Pointer& pointer : reader.read_pointers()) {
    place(module, pointer.holder, layout);
    const uint32_t offset = layout.offsets[pointer.holder] + pointer.offset;
    auto value = static_cast<uint64_t>(pointer.addend);
    if (pointer.target != hsail::no_variable) {
      place(module, pointer.target, layout);
      value = static_cast<uint32_t>(value + layout.offsets[pointer.target]);
      layout.variables.pointers.push_back(offset);
    }
    std::memcpy(&layout.variables.bytes[offset], &value, pointer.size);
  }
  return layout;
}

}  // namespace heddle::finalizer
