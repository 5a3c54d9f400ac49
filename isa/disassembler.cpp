#include "isa/disassembler.h"

#include <fmt/format.h>

#include <set>

namespace heddle {
namespace {

constexpr auto segment_names =
    std::to_array<std::string_view>({"global", "group", "private", "kernarg"});
constexpr auto preload_names = std::to_array<std::string_view>(
    {"workitemabsid_x", "workitemabsid_y", "workitemabsid_z", "workitemid_x", "workitemid_y",
     "workitemid_z", "workgroupid_x", "workgroupid_y", "workgroupid_z", "workgroupsize_x",
     "workgroupsize_y", "workgroupsize_z", "gridsize_x", "gridsize_y", "gridsize_z", "dim",
     "laneid", "kernargbaseptr", "kernel_object"});
static_assert(preload_names.size() == preload_count);

// As in HSAIL, the segment or _ftz stands before the type.
std::string mnemonic_of(const Instruction& instruction) {
  const InstructionRow& row = row_of(instruction.opcode);
  std::string text(row.mnemonic);
  if (row.accesses_memory()) {
    const std::string_view segment = segment_names[static_cast<size_t>(instruction.segment)];
    text.insert(text.rfind('_'), fmt::format("_{}{}", segment, instruction.fresh ? "_fresh" : ""));
  } else if (instruction.ftz) {
    text.insert(text.find('_', text.starts_with("cmp") ? 4 : 0), "_ftz");
  }
  return text;
}

std::string registers_text(int first, int words) {
  return words == 1 ? fmt::format("r{}", first) : fmt::format("r{}..{}", first, first + words - 1);
}

std::string source_text(const Instruction& instruction, int source) {
  const InstructionRow& row = row_of(instruction.opcode);
  if (instruction.reads_register(source)) {
    const auto place = static_cast<size_t>(source);
    return registers_text(instruction.sources[place], row.words_of(place));
  }
  if (row.unit == Unit::dp) return fmt::format("0D{:08x}00000000", instruction.immediate);
  if (row.mnemonic.ends_with("_f32")) return fmt::format("0F{:08x}", instruction.immediate);
  const auto number = static_cast<int32_t>(instruction.immediate);
  const bool is_small = number > -65536 && number < 65536;
  return is_small ? std::to_string(number) : fmt::format("{:#x}", instruction.immediate);
}

std::string address_text(const Instruction& instruction) {
  if (instruction.absolute) return fmt::format("[{}]", instruction.immediate);
  const int64_t offset = static_cast<int32_t>(instruction.immediate);
  if (offset == 0) return fmt::format("[r{}]", instruction.sources[0]);
  return fmt::format("[r{} {} {}]", instruction.sources[0], offset < 0 ? '-' : '+',
                     offset < 0 ? -offset : offset);
}

std::vector<std::string> operands_of(const Instruction& instruction) {
  const InstructionRow& row = row_of(instruction.opcode);
  if (row.form == Form::store) return {source_text(instruction, 1), address_text(instruction)};
  std::vector<std::string> operands;
  if (row.writes_register()) operands.push_back(registers_text(instruction.d, row.words));
  for (int source = 0; source < row.sources(); ++source) {
    const bool is_address = source == 0 && row.accesses_memory();
    operands.push_back(is_address ? address_text(instruction) : source_text(instruction, source));
  }
  if (row.form == Form::jump || row.form == Form::branch) {
    operands.push_back(fmt::format("@{}", instruction.target));
  }
  if (row.form == Form::branch && instruction.reconvergence != no_reconvergence) {
    operands.push_back(fmt::format("join @{}", instruction.reconvergence));
  }
  return operands;
}

std::set<uint32_t> labels_in(const Kernel& kernel) {
  std::set<uint32_t> labels;
  for (const uint64_t word : kernel.code) {
    const Instruction instruction = decode(word);
    if (instruction.opcode == Opcode::illegal) continue;
    const Form form = row_of(instruction.opcode).form;
    if (form == Form::jump || form == Form::branch) labels.insert(instruction.target);
    if (form == Form::branch) labels.insert(instruction.reconvergence);
  }
  return labels;
}

std::string heading_of(const Kernel& kernel) {
  const KernelDescriptor& needs = kernel.descriptor;
  std::string text = fmt::format(
      "kernel {}\n  // {} registers; bytes of memory: {} group, {} private, {} data\n", kernel.name,
      needs.registers, needs.group_bytes, needs.private_bytes, kernel.data.size());
  for (const Parameter& parameter : kernel.parameters) {
    text += fmt::format("  // kernarg [{}]: {}, {} {}{}\n", parameter.offset, parameter.name,
                        parameter_kind_names[static_cast<size_t>(parameter.kind)],
                        scalar_type_names[static_cast<size_t>(parameter.type)],
                        parameter.count == 1 ? "" : fmt::format("[{}]", parameter.count));
  }
  int next_register = 0;
  for (size_t preload = 0; preload < preload_names.size(); ++preload) {
    if ((needs.preloads >> preload & 1) == 0) continue;
    text += fmt::format("  // r{} starts as {}\n", next_register++, preload_names[preload]);
  }
  return text;
}

}  // namespace

std::string disassemble(const Instruction& instruction) {
  if (instruction.opcode == Opcode::illegal) return "illegal";
  std::string text = mnemonic_of(instruction);
  const char* separator = " ";
  for (const std::string& operand : operands_of(instruction)) {
    text += separator + operand;
    separator = ", ";
  }
  return text;
}

std::string source_location(const CodeObject& object, const Kernel& kernel, size_t pc) {
  if (pc >= kernel.lines.size()) return object.hsail_name;
  const SourceLine& at = kernel.lines[pc];
  if (at.line == 0) return fmt::format("{}:{}", object.hsail_name, at.hsail_line);
  return fmt::format("{}:{}", object.files[at.file], at.line);
}

std::string disassemble(const CodeObject& object, const Kernel& kernel) {
  const std::set<uint32_t> labels = labels_in(kernel);
  std::string text = heading_of(kernel);
  for (uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    if (labels.contains(pc)) text += fmt::format("@{}:\n", pc);
    text += fmt::format("{:>6}  {:<44} // {}\n", pc, disassemble(decode(kernel.code[pc])),
                        source_location(object, kernel, pc));
  }
  return text;
}

std::string disassemble(const CodeObject& object) {
  std::string text;
  for (const Kernel& kernel : object.kernels) {
    text += (text.empty() ? "" : "\n") + disassemble(object, kernel);
  }
  return text;
}

}  // namespace heddle
