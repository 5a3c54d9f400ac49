#include "compiler/finalizer/storage.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/finalizer/signature.h"

namespace heddle::finalizer {
namespace {

using hsail::Operation;

constexpr uint32_t max_bytes_in_registers = 256;
constexpr uint32_t max_kernarg_bytes = (1U << 20) - 256;  // Leaves room for hidden parameters.

template <typename Visit>
void for_each_instruction(const hsail::Module& module, Visit visit) {
  for (const hsail::Function& function : module.functions) {
    for (const hsail::Statement& statement : function.body) {
      if (const auto* found = std::get_if<hsail::Instruction>(&statement.content)) visit(*found);
    }
  }
}

std::vector<uint32_t> variables_of(const hsail::Function& function) {
  std::vector<uint32_t> indexes;
  for (const hsail::Statement& statement : function.body) {
    const auto* declared = std::get_if<hsail::VariableStatement>(&statement.content);
    if (declared != nullptr) indexes.push_back(declared->index);
  }
  return indexes;
}

// Whether the instruction reads or writes known, aligned bytes of the variable.
bool is_direct(const hsail::Instruction& instruction, const hsail::Operand& address,
               const hsail::Variable& variable) {
  const uint32_t bytes = bytes_of(instruction.type);
  return instruction.operation != Operation::lda && !instruction.is_volatile &&
         address.reg.kind == 0 && address.bits % std::min(bytes, 4U) == 0 &&
         address.bits < variable.bytes() &&
         address.bits + bytes * instruction.vector <= variable.bytes();
}

// pragma "heddle.variable", "name", ELEMENT_BYTES; describes the variable before it.
void find_descriptions(const std::vector<hsail::Statement>& statements, MemoryUse& use) {
  for (size_t i = 1; i < statements.size(); ++i) {
    const auto* declared = std::get_if<hsail::VariableStatement>(&statements[i - 1].content);
    const auto* pragma = std::get_if<hsail::Directive>(&statements[i].content);
    if (declared != nullptr && pragma != nullptr && pragma->arguments.size() >= 3 &&
        pragma->arguments[0].text == "heddle.variable")
      use.descriptions[declared->index] = &pragma->arguments;
  }
}

}  // namespace

MemoryUse::MemoryUse(const hsail::Module& module)
    : addressed(module.variables.size()), mentioned(addressed), descriptions(addressed.size()) {
  find_descriptions(module.statements, *this);
  for (const hsail::Function& function : module.functions) find_descriptions(function.body, *this);
  for_each_instruction(module, [&](const hsail::Instruction& instruction) {
    if (instruction.operation == Operation::stof) {
      flat_group = flat_group || instruction.segment == hsail::Segment::group;
      flat_private = flat_private || instruction.segment == hsail::Segment::private_;
    }
    if (instruction.segment == hsail::Segment::kernarg && instruction.alignment > 1) {
      default_alignment = 1;
    }
    for (const hsail::Operand& operand : instruction.operands) {
      if (operand.kind != hsail::Operand::Kind::address || operand.index == hsail::no_variable) {
        continue;
      }
      mentioned[operand.index] = true;
      if (!is_direct(instruction, operand, module.variables[operand.index])) {
        addressed[operand.index] = true;
      }
    }
  });
  const auto inherit = [&](const hsail::Operand& actuals, const std::vector<uint32_t>& formals) {
    for (size_t index = 0; index < formals.size(); ++index) {
      if (addressed[formals[index]]) addressed[actuals.items[index].index] = true;
    }
  };
  for_each_instruction(module, [&](const hsail::Instruction& instruction) {
    for (const hsail::Operand& callee : callees_of(instruction)) {
      inherit(instruction.operands[1], module.functions[callee.index].outputs);
      inherit(instruction.operands[2], module.functions[callee.index].inputs);
    }
  });
  for (const hsail::Function& function : module.functions) {
    if (find_pragma(function, unoptimised_pragma) == nullptr) continue;
    for (const uint32_t index : variables_of(function)) {
      if (module.variables[index].segment == hsail::Segment::private_) addressed[index] = true;
    }
  }
  for (uint32_t index = 0; index < module.variables.size(); ++index) {
    const hsail::Variable& variable = module.variables[index];
    // One that nothing mentions is there to take up its address. Functions share a module's.
    const bool needs_memory = variable.segment == hsail::Segment::private_ &&
                              (!mentioned[index] || variable.name.starts_with('&'));
    in_registers.push_back(variable.segment >= hsail::Segment::private_ && !needs_memory &&
                           !addressed[index] && variable.count != 0 &&
                           variable.bytes() <= max_bytes_in_registers);
  }
  program = lay_out_program(module, mentioned);
}

const Storage::Place& Storage::place_of(uint32_t variable) {
  const auto found = places_.find(variable);
  return found != places_.end() ? found->second
                                : places_.emplace(variable, allocate(variable)).first->second;
}

void Storage::declare(uint32_t variable) {
  const hsail::Segment segment = module_.variables[variable].segment;
  if (segment == hsail::Segment::group || segment == hsail::Segment::private_) place_of(variable);
}

Storage::Place Storage::in_registers(uint32_t index) {
  Words words(divide_up(module_.variables[index].bytes(), 4U));
  std::ranges::generate(words, [&] { return builder_.new_variable(); });
  return {.registers = words};
}

Words Storage::give_registers(const std::vector<uint32_t>& formals) {
  Words words;
  for (const uint32_t formal : formals) {
    if (!use_.fits_registers(formal)) {
      module_.unsupported(module_.variables[formal].position,
                          fmt::format("a recursive function's argument of more than {} bytes, or "
                                      "one that is indexed by a register",
                                      max_bytes_in_registers));
    }
    places_[formal] = in_registers(formal);
    std::ranges::copy(places_[formal].registers, back_inserter(words));
  }
  return words;
}

Storage::Frame Storage::place_in_frame(const hsail::Function& function, Operand frame) {
  Frame layout;
  for (const uint32_t index : variables_of(function)) {
    const hsail::Variable& variable = module_.variables[index];
    if (variable.segment < hsail::Segment::private_ || use_.fits_registers(index)) continue;
    places_[index] = {.offset = reserve(layout.bytes, max_private_bytes, variable), .frame = frame};
    layout = {round_up(layout.bytes, 4U), std::max(layout.alignment, variable.alignment)};
  }
  return layout;
}

Storage::Range Storage::reserve_stack() {
  uint32_t& used = kernel_.descriptor.private_bytes;
  const uint32_t start = round_up(used, 4U);
  used = start + stack_bytes_;
  return {start, used};
}

void Storage::bind(uint32_t formal, uint32_t actual) {
  places_.insert_or_assign(formal, Place(place_of(actual)));
}

Operand Storage::atomic_locks(Segment segment) {
  if (segment == Segment::global) return load_hidden_parameter(builder_, kernel_, "__atomic_locks");
  if (!group_locks_) {
    uint32_t& used = kernel_.descriptor.group_bytes;
    group_locks_ = round_up(used, 4U);
    used = *group_locks_ + 4 * group_atomic_locks;
  }
  return *group_locks_;
}

void Storage::clear_group_locks() {
  if (!group_locks_) return;
  for (uint32_t lock = 0; lock < group_atomic_locks; ++lock) {
    builder_.emit({.opcode = Opcode::st_u32,
                   .sources = {0, 0},
                   .offset = *group_locks_ + 4 * lock,
                   .segment = Segment::group,
                   .access = Access::ordered});
  }
  builder_.emit({.opcode = Opcode::barrier, .access = Access::ordered});
}

Operand Storage::origin_of(uint32_t variable) {
  // The kernel's first instruction advances this register to the kernel's data.
  if (!use_.program.offsets.contains(variable)) return preloaded(Preload::kernel_object);
  return load_hidden_parameter(builder_, kernel_, "__program_variables");
}

Storage::Place Storage::allocate(uint32_t index) {
  if (use_.fits_registers(index)) return in_registers(index);
  if (outer_ != nullptr) return outer_->place_of(index);
  const hsail::Variable& variable = module_.variables[index];
  if (!variable.defined) {
    module_.fail_at(variable.position,
                    fmt::format("{} is used, but this module does not define it", variable.name));
  }
  KernelDescriptor& sizes = kernel_.descriptor;
  Place place;
  if (variable.segment == hsail::Segment::kernarg) {
    place.offset = reserve(sizes.kernarg_bytes, max_kernarg_bytes, variable);
  } else if (variable.segment == hsail::Segment::group) {
    place.offset = reserve(sizes.group_bytes, hsail::max_variable_bytes, variable);
  } else if (use_.program.offsets.contains(index)) {
    place.offset = use_.program.offsets.at(index);
  } else if (variable.segment <= hsail::Segment::readonly) {
    auto used = static_cast<uint32_t>(kernel_.data.size());
    place.offset = reserve(used, hsail::max_variable_bytes, variable);
    kernel_.data.resize(round_up(used, 4U));
    std::ranges::copy(variable.initializer, kernel_.data.begin() + place.offset);
  } else {
    sizes.private_bytes = round_up(sizes.private_bytes, 4U);
    place.offset = reserve(sizes.private_bytes, max_private_bytes, variable);
  }
  if (variable.segment != hsail::Segment::kernarg) place.object = describe(index, place.offset);
  return place;
}

uint16_t Storage::add_object(MemoryObject object) {
  if (kernel_.objects.size() == no_object) return no_object;
  kernel_.objects.push_back(std::move(object));
  return static_cast<uint16_t>(kernel_.objects.size() - 1);
}

uint16_t Storage::describe(uint32_t index, uint32_t offset) {
  using Home = MemoryObject::Home;
  const hsail::Variable& variable = module_.variables[index];
  // An array of no stated size goes on into whatever follows.
  if (variable.bytes() == 0) return no_object;
  MemoryObject object{variable.name.substr(1), Home::private_,          offset,
                      variable.bytes(),        bytes_of(variable.type), index};
  if (variable.segment <= hsail::Segment::readonly) object.home = Home::constants;
  if (variable.segment == hsail::Segment::group) object.home = Home::group;
  if (use_.program.offsets.contains(index)) object.home = Home::program;
  if (const auto* words = use_.descriptions[index]) {
    object.name = (*words)[1].text;
    object.element_bytes =
        static_cast<uint32_t>(std::clamp<uint64_t>((*words)[2].number, 1, object.bytes));
  }
  return add_object(std::move(object));
}

uint16_t Storage::object_of_argument(uint32_t offset) {
  const auto parameter = std::ranges::find(kernel_.parameters, offset, &Parameter::offset);
  if (parameter == kernel_.parameters.end() || parameter->kind <= ParameterKind::bytes ||
      (parameter->kind == ParameterKind::hidden && parameter->name != "__printf_buffer"))
    return no_object;
  const auto place = static_cast<uint32_t>(parameter - kernel_.parameters.begin());
  const auto known = std::ranges::find_if(kernel_.objects, [&](const MemoryObject& object) {
    return object.home == MemoryObject::Home::parameter && object.offset == place;
  });
  if (known != kernel_.objects.end()) return static_cast<uint16_t>(known - kernel_.objects.begin());
  return add_object({.name = parameter->name, .offset = place});
}

uint32_t Storage::reserve(uint32_t& used, uint32_t limit, const hsail::Variable& variable) const {
  const uint32_t offset = round_up(used, variable.alignment);
  used = offset + variable.bytes();
  if (used > limit) {
    module_.fail_at(variable.position,
                    fmt::format("{} takes the kernel's {} memory past the limit of {} bytes",
                                variable.name, name_of(variable.segment), limit));
  }
  return offset;
}

}  // namespace heddle::finalizer
