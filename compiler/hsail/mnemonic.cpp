#include "compiler/hsail/mnemonic.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace heddle::hsail {
namespace {

constexpr auto rounding_names = std::to_array<std::string_view>(
    {"", "near", "zero", "up", "down", "neari", "zeroi", "upi", "downi"});
constexpr auto comparison_names = std::to_array<std::string_view>(
    {"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
constexpr auto atomic_names =
    std::to_array<std::string_view>({"ld", "st", "and", "or", "xor", "exch", "cas", "add", "sub",
                                     "wrapinc", "wrapdec", "min", "max"});

// Whether `word` is in a list of words separated by spaces.
bool is_among(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::string_view first = list.substr(0, list.find(' '));
    if (first == word) return true;
    list.remove_prefix(std::min(list.size(), first.size() + 1));
  }
  return false;
}

std::string_view unsupported_operation_feature(std::string_view name) {
  struct Family {
    std::string_view feature;
    std::string_view names;
  };
  static constexpr auto families = std::to_array<Family>({
      {"images", "rdimage ldimage stimage queryimage querysampler imagefence"},
      {"signals", "signal signalnoret"},
      {"queues",
       "addqueuewriteindex casqueuewriteindex ldqueuereadindex ldqueuewriteindex "
       "stqueuereadindex stqueuewriteindex"},
      {"packed types", "shuffle unpacklo unpackhi unpack packcvt unpackcvt lerp sadhi"},
      {"AMD's extensions", "gcn amd"},
      {"fbarriers", "initfbar joinfbar waitfbar arrivefbar leavefbar releasefbar ldf"},
      {"indirect calls", "icall"},
      {"dynamic private memory", "alloca"},
      {"exceptions", "cleardetectexcept getdetectexcept setdetectexcept"},
      {"packet and hardware ids", "packetid packetcompletionsig cuid maxcuid waveid maxwaveid"},
  });
  for (const Family& family : families) {
    if (is_among(name, family.names)) return family.feature;
  }
  return {};
}

// The core raises no exceptions, so a signalling form such as `slt` equals its quiet one.
template <typename Enum, size_t Count>
std::optional<Enum> named_or_signalling(const std::array<std::string_view, Count>& names,
                                        std::string_view word) {
  return named<Enum>(names, word.substr(word.starts_with('s') ? 1 : 0));
}

class Decoder {
 public:
  Decoder(std::string_view mnemonic, const Module& module, const Position& position)
      : module_(module), position_(position) {
    instruction_.mnemonic = mnemonic;
    for (size_t start = 0; start <= mnemonic.size();) {
      parts_.push_back(mnemonic.substr(start, mnemonic.find('_', start) - start));
      start += parts_.back().size() + 1;
    }
  }

  Instruction decode() {
    if (parts_[0] == "heddle" && parts_.size() > 2) parts_ = {parts_.front(), parts_.back()};
    refuse_unsupported();
    const auto* row = std::ranges::find(operation_table, parts_[0], &OperationRow::name);
    if (row == operation_table.end()) wrong("there is no such instruction");
    instruction_.operation = static_cast<Operation>(row - operation_table.begin());
    allowed_ = row->modifiers;
    if (row->source_types != types::none) instruction_.source_type = take_type(row->source_types);
    if (row->types != types::none) instruction_.type = take_type(row->types);
    for (size_t index = 1; index < parts_.size(); ++index) {
      if (!read_arithmetic_modifier(parts_[index]) && !read_memory_modifier(parts_[index])) {
        wrong(fmt::format("{} takes no modifier _{}", row->name, parts_[index]));
      }
    }
    check_arithmetic();
    check_memory();
    check_vector();
    return instruction_;
  }

 private:
  [[noreturn]] void wrong(std::string_view reason) const {
    module_.fail_at({.hsail_line = position_.hsail_line},
                    fmt::format("{}: {}", instruction_.mnemonic.substr(0, 80), reason));
  }

  [[noreturn]] void unsupported(std::string_view feature) const {
    module_.unsupported(position_, fmt::format("{} ({})", feature, instruction_.mnemonic));
  }

  void refuse_unsupported() const {
    // AMD's compiler writes a scalar shift by 32 this way.
    if (instruction_.mnemonic == "pack_u32x2_u32") return;
    if (const auto feature = unsupported_operation_feature(parts_[0]); !feature.empty()) {
      unsupported(feature);
    }
    for (const std::string_view part : parts_) {
      if (const auto feature = unsupported_type_feature(part); !feature.empty()) {
        unsupported(feature);
      }
      if (is_among(part, "zero up down") && parts_[0] != "cvt")
        unsupported("directed float rounding");
    }
  }

  Type take_type(uint32_t allowed) {
    const std::optional<Type> type = named<Type>(type_names, parts_.back());
    if (!type || (types::of(*type) & allowed) == 0) {
      std::string choices;
      for (size_t index = 0; index < type_names.size(); ++index) {
        if ((allowed >> index & 1) != 0) choices += fmt::format(" _{}", type_names[index]);
      }
      wrong(fmt::format("expected one of the types{}", choices));
    }
    parts_.pop_back();
    return *type;
  }

  // Whether the instruction takes modifiers of this kind. If so, notes that it has one.
  bool admit(uint32_t kind) {
    seen_ |= allowed_ & kind;
    return (allowed_ & kind) != 0;
  }

  bool read_arithmetic_modifier(std::string_view part) {
    if (part == "ftz") {
      instruction_.ftz = true;
      return admit(modifiers::ftz);
    }
    // Conversions always saturate: HSAIL leaves the other results undefined.
    if (part == "sat") return instruction_.rounding >= Rounding::neari;
    if (const auto rounding = named_or_signalling<Rounding>(rounding_names, part)) {
      instruction_.rounding = *rounding;
      return admit(modifiers::rounding);
    }
    if (const auto comparison = named_or_signalling<Comparison>(comparison_names, part)) {
      instruction_.comparison = *comparison;
      return admit(modifiers::comparison);
    }
    return part.starts_with("width(") && admit(modifiers::width);
  }

  bool read_memory_modifier(std::string_view part) {
    if (const auto segment = named<Segment>(segment_names, part)) {
      instruction_.segment = *segment;
      return admit(modifiers::segment);
    }
    if (const auto atomic = named<Atomic>(atomic_names, part)) {
      instruction_.atomic = *atomic;
      return admit(modifiers::atomic);
    }
    if (is_among(part, "v2 v3 v4")) {
      instruction_.vector = static_cast<uint32_t>(part[1] - '0');
      return admit(modifiers::vector);
    }
    if (is_among(part, "rlx scacq screl scar")) {
      instruction_.acquire = part == "scacq" || part == "scar";
      instruction_.release = part == "screl" || part == "scar";
      return admit(modifiers::ordering);
    }
    if (is_among(part, "wi wave wg agent system")) {
      instruction_.beyond_group = part == "agent" || part == "system";
      has_scope_ = true;
      return (seen_ & modifiers::ordering) != 0;
    }
    if (part == "nonull") {
      instruction_.nonull = true;
      return admit(modifiers::nonull);
    }
    if (part == "const") {
      instruction_.constant = true;
      return instruction_.operation == Operation::ld;
    }
    if (part.starts_with("align(")) {
      read_alignment(part.substr(part.find('(') + 1));
      return admit(modifiers::access);
    }
    return part.starts_with("equiv(") && admit(modifiers::access);
  }

  void read_alignment(std::string_view digits) {
    const unsigned long alignment = std::strtoul(std::string(digits).c_str(), nullptr, 0);
    if (!std::has_single_bit(alignment) || alignment > max_alignment) {
      wrong(fmt::format("an alignment is a power of two up to {}", max_alignment));
    }
    instruction_.alignment = static_cast<uint32_t>(alignment);
  }

  void check_arithmetic() const {
    const Instruction& it = instruction_;
    const bool from_float = is_float(it.source_type == Type::none ? it.type : it.source_type);
    if (it.ftz && !from_float) wrong("_ftz needs a float source");
    const bool to_integer = from_float && !is_float(it.type) && it.type != Type::b1;
    if (it.rounding != Rounding::unstated &&
        !(it.rounding < Rounding::neari ? is_float(it.type) : to_integer)) {
      wrong("the rounding does not suit these types");
    }
    if (it.operation == Operation::cvt && it.type == it.source_type) wrong("use mov for one type");
    if (it.operation != Operation::cmp) return;
    if ((seen_ & modifiers::comparison) == 0) wrong("expected a comparison such as _lt");
    const Comparison last = is_untyped(it.source_type) ? Comparison::ne : Comparison::ge;
    if (!from_float && it.comparison > last) wrong("the comparison does not suit the source type");
  }

  void check_memory() const {
    const Instruction& it = instruction_;
    if ((allowed_ & modifiers::ordering) != 0 && !has_scope_) {
      wrong("expected a memory order and scope, such as _scar_wg");
    }
    if ((allowed_ & modifiers::atomic) != 0) check_atomic();
    const bool read_only = it.segment == Segment::readonly || it.segment == Segment::kernarg;
    if (it.operation == Operation::st && read_only) wrong("this segment cannot be written");
    const bool has_aperture = it.segment == Segment::group || it.segment == Segment::private_;
    if ((allowed_ & modifiers::nonull) != 0 && !has_aperture && it.segment != Segment::global) {
      wrong("expected _global, _group or _private");
    }
    if (it.operation == Operation::lda && it.segment >= Segment::spill) {
      wrong("spill and arg variables have no address");
    }
  }

  void check_atomic() const {
    const Instruction& it = instruction_;
    if ((seen_ & modifiers::atomic) == 0) wrong("expected an operation such as _add");
    if (it.segment != Segment::flat && it.segment != Segment::global &&
        it.segment != Segment::group) {
      wrong("atomics work on global and group memory only");
    }
    if (it.atomic == (it.operation == Operation::atomic ? Atomic::st : Atomic::ld)) {
      wrong("write atomic_ld or atomicnoret_st");
    }
  }

  void check_vector() const {
    const Instruction& it = instruction_;
    const uint32_t bits = bits_of(it.type);
    const uint32_t source_bits = bits_of(it.source_type);
    if ((it.operation == Operation::combine && source_bits * it.vector != bits) ||
        (it.operation == Operation::expand && bits * it.vector != source_bits)) {
      wrong("the parts do not add up to the whole");
    }
    if (it.operation == Operation::activelanemask && it.vector != 4) wrong("expected _v4");
  }

  const Module& module_;
  Position position_;
  std::vector<std::string_view> parts_;
  Instruction instruction_;
  uint32_t allowed_ = 0;
  uint32_t seen_ = 0;
  bool has_scope_ = false;
};

}  // namespace

std::string_view unsupported_type_feature(std::string_view word) {
  if (is_among(word, "roimg woimg rwimg samp")) return "images";
  if (is_among(word, "sig32 sig64")) return "signals";
  const size_t times = word.find('x');
  const bool packed =
      times != std::string_view::npos && named<Type>(type_names, word.substr(0, times)).has_value();
  return packed ? "packed types" : "";
}

Instruction decode_mnemonic(std::string_view mnemonic, const Module& module,
                            const Position& position) {
  return Decoder(mnemonic, module, position).decode();
}

}  // namespace heddle::hsail
