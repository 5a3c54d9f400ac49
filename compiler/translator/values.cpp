#include "compiler/translator/values.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/translator/signature.h"

namespace heddle::translator {
namespace {

constexpr uint64_t max_variable_bytes = uint64_t{16} << 20;
constexpr unsigned max_alignment = 256;  // HSAIL's.

// clang casts the private null pointer to make that of any other space.
bool is_zero(Value value) {
  if (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast) {
    return is_zero(operand(value, 0));
  }
  return LLVMIsNull(value) != 0;
}

// The elements of a vector, an array or a struct; 0 for any other type.
unsigned element_count(Type type) {
  switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
      return LLVMGetVectorSize(type);
    case LLVMArrayTypeKind:
      return static_cast<unsigned>(LLVMGetArrayLength2(type));
    case LLVMStructTypeKind:
      return LLVMCountStructElementTypes(type);
    default:
      return 0;
  }
}

bool is_struct(Type type) { return LLVMGetTypeKind(type) == LLVMStructTypeKind; }

bool is_aggregate(Type type) {
  return is_struct(type) || LLVMGetTypeKind(type) == LLVMArrayTypeKind ||
         LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

uint32_t element_offset(LLVMTargetDataRef layout, Type type, unsigned index) {
  return static_cast<uint32_t>(is_struct(type)
                                   ? LLVMOffsetOfElement(layout, type, index)
                                   : index * LLVMABISizeOfType(layout, LLVMGetElementType(type)));
}

// Whether every use of a pointer can take it as a symbol, a base and an offset.
bool is_only_dereferenced(Value pointer) {
  return std::ranges::all_of(users_of(pointer), [&](Value user) {
    if (LLVMIsAStoreInst(user)) return operand(user, 0) != pointer;
    return LLVMIsALoadInst(user) || LLVMIsAGetElementPtrInst(user) || LLVMIsACallInst(user) ||
           LLVMIsAAtomicRMWInst(user) || LLVMIsAAtomicCmpXchgInst(user);
  });
}

// The C interface gives no more than 64 bits of a constant, so LLVM is asked to fold a shift.
uint64_t constant_piece(Value constant, const Field& field) {
  LLVMBuilderRef folder = LLVMCreateBuilder();
  Value amount = LLVMConstInt(LLVMTypeOf(constant), field.offset * 8ULL, 0);
  Value piece = LLVMConstTrunc(LLVMBuildLShr(folder, constant, amount, ""),
                               LLVMIntType(static_cast<unsigned>(field.shape.bits)));
  LLVMDisposeBuilder(folder);
  return LLVMConstIntGetZExtValue(piece);
}

std::string declaration(Value variable, const std::string& symbol, size_t bytes, Value blamed) {
  const unsigned alignment = std::max(LLVMGetAlignment(variable), 4U);
  if (alignment > max_alignment) {
    unsupported(blamed,
                fmt::format("an alignment of {} bytes; the limit is {}", alignment, max_alignment));
  }
  return fmt::format("align({}) {}_u8 {}[{}]", alignment, segment_name(space_of(variable)), symbol,
                     std::max<size_t>(bytes, 1));
}

}  // namespace

Values::Values(Value function, Body& body, Tables& tables)
    : body_(body),
      memory_(body),
      tables_(tables),
      layout_(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function))),
      blamed_(function),
      in_kernel_(is_kernel(function)) {}

std::vector<Field> Values::fields_of(Type type) const {
  std::vector<Field> fields;
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (is_aggregate(type)) {
    for (unsigned i = 0; i < element_count(type); ++i) {
      for (const Field& field : fields_of(element_type(type, i))) {
        fields.push_back({field.shape, field.offset + element_offset(layout_, type, i)});
      }
    }
  } else if (kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind) {
    const auto bits = static_cast<int>(LLVMSizeOfTypeInBits(layout_, type));
    for (int low = 0; low < bits; low += 64) {
      fields.push_back({{.bits = std::min(bits - low, 64)}, static_cast<uint32_t>(low / 8)});
    }
  } else if (float_bits(type) != 0) {
    fields.push_back({{.bits = float_bits(type), .is_float = true}});
  } else if (kind != LLVMVoidTypeKind) {
    unsupported(blamed_, "the type of a value on this line");
  }
  return fields;
}

Scalars Values::shapes_of(Type type) const {
  Scalars shapes;
  for (const Field& field : fields_of(type)) shapes.push_back(field.shape);
  return shapes;
}

uint32_t Values::size_of(Type type) const {
  const uint64_t bytes = LLVMABISizeOfType(layout_, type);
  if (bytes > max_variable_bytes) {
    refuse(blamed_,
           fmt::format("a variable of {} bytes passes the limit of {}", bytes, max_variable_bytes));
  }
  return static_cast<uint32_t>(bytes);
}

Scalars Values::scalars_of(Value value) {
  if (const auto known = scalars_.find(value); known != scalars_.end()) return known->second;
  if (LLVMIsUndef(value) || is_zero(value)) {
    if (is_pointer(value) && is_zero(value)) {
      (in_kernel_ ? spaces_with_null_ : tables_.spaces_with_null).insert(space_of(value));
    }
    return shapes_of(LLVMTypeOf(value));
  }
  if (is_pointer(value)) return {memory_.pointer_to(address_of(value))};
  return LLVMIsAConstantExpr(value) ? expression_scalars(value) : constant_scalars(value);
}

Scalars Values::constant_scalars(Value constant) {
  Type type = LLVMTypeOf(constant);
  Scalars scalars;
  if (is_aggregate(type)) {
    for (unsigned i = 0; i < element_count(type); ++i) {
      const Scalars element = scalars_of(LLVMGetAggregateElement(constant, i));
      scalars.insert(scalars.end(), element.begin(), element.end());
    }
    return scalars;
  }
  const auto bits = static_cast<unsigned>(LLVMSizeOfTypeInBits(layout_, type));
  for (const Field& field : fields_of(type)) {
    scalars.push_back(field.shape);
    scalars.back().constant = constant_piece(LLVMConstBitCast(constant, LLVMIntType(bits)), field);
  }
  return scalars;
}

// Arithmetic on the address of a variable, which LLVM takes for a constant.
Scalars Values::expression_scalars(Value expression) {
  Arithmetic math(body_);
  const Scalars first = scalars_of(operand(expression, 0));
  if (LLVMGetNumOperands(expression) == 1) {
    return math.repack(first, shapes_of(LLVMTypeOf(expression)));
  }
  return {math.binary(LLVMGetConstOpcode(expression), first[0], scalar_of(operand(expression, 1)))};
}

Address Values::address_of(Value pointer) {
  if (const auto known = addresses_.find(pointer); known != addresses_.end()) return known->second;
  const Space space = space_of(pointer);
  if (LLVMIsAGlobalVariable(pointer)) {
    const std::string_view name = name_of(pointer);
    if (space == Space::kernarg) return {space, std::string(name.substr(0, name.find('.')))};
    if (space == Space::local) return declare_variable(pointer, LLVMGlobalGetValueType(pointer));
    if (space == Space::constant) return declare_table(pointer);
    unsupported(blamed_, "program-scope variables outside __constant memory");
  }
  if (LLVMIsAConstantExpr(pointer)) {
    if (LLVMGetConstOpcode(pointer) == LLVMGetElementPtr) return element_address(pointer);
    return memory_.indexed({space}, expression_scalars(pointer)[0], 1);
  }
  if (LLVMIsAGlobalValue(pointer)) unsupported(blamed_, "pointers to functions or aliases");
  return memory_.indexed({space}, scalar_of(pointer), 1);
}

Address Values::element_address(Value element_pointer) {
  Address address = address_of(operand(element_pointer, 0));
  Type type = LLVMGetGEPSourceElementType(element_pointer);
  for (int i = 1; i < LLVMGetNumOperands(element_pointer); ++i) {
    const Scalar index = scalar_of(operand(element_pointer, i));
    const auto field = static_cast<unsigned>(index.constant);
    if (i > 1 && is_struct(type)) {
      address.offset += element_offset(layout_, type, field);
      type = element_type(type, field);
    } else {
      if (i > 1) type = LLVMGetElementType(type);
      address =
          memory_.indexed(address, index, static_cast<uint32_t>(LLVMABISizeOfType(layout_, type)));
    }
  }
  return address;
}

void Values::define_address(Value element_pointer) {
  const Address address = element_address(element_pointer);
  if (is_only_dereferenced(element_pointer)) {
    addresses_[element_pointer] = address;
  } else {
    define(element_pointer, {memory_.pointer_to(address)});
  }
}

void Values::define_variable(Value allocation) {
  const Scalar count = scalar_of(operand(allocation, 0));
  if (count.reg) unsupported(allocation, "arrays of variable length");
  declare_variable(allocation, LLVMArrayType2(LLVMGetAllocatedType(allocation), count.constant));
}

Address Values::declare_variable(Value variable, Type type) {
  const Space space = space_of(variable);
  // clang names a __local variable "kernel.variable", and a private one not at all.
  const std::string_view name = name_of(variable).substr(name_of(variable).find('.') + 1);
  const std::string symbol = fmt::format(
      "%__{}_{}", space == Space::local ? identifier(name) : "private", variable_count_++);
  variables_ += fmt::format("  {};\n", declaration(variable, symbol, size_of(type), blamed_));
  return addresses_[variable] = {space, symbol};
}

Address Values::declare_table(Value variable) {
  std::string& symbol = tables_.symbols[variable];
  if (symbol.empty()) {
    if (LLVMIsDeclaration(variable)) {
      refuse(blamed_,
             fmt::format("the variable '{}' is declared but never defined", name_of(variable)));
    }
    // No kernel's name has a dot.
    symbol = fmt::format("&table{}.{}", tables_.symbols.size(), identifier(name_of(variable)));
    Table table{symbol,
                std::vector<uint8_t>(std::max(size_of(LLVMGlobalGetValueType(variable)), 1U))};
    write_constant(LLVMGetInitializer(variable), 0, table);
    const std::vector<uint8_t>& bytes = table.bytes;
    std::string& text = tables_.declarations;
    text += declaration(variable, symbol, bytes.size(), blamed_);
    for (size_t i = 0; i < bytes.size(); ++i) {
      text +=
          fmt::format("{}{}{}", i == 0 ? " = u8[](" : ",", i % 16 == 0 ? "\n    " : " ", bytes[i]);
    }
    text += ");\n" + table.pragmas + "\n";
  }
  return {Space::constant, symbol};
}

void Values::write_constant(Value constant, size_t offset, Table& table) {
  Type type = LLVMTypeOf(constant);
  if (LLVMIsUndef(constant) || is_zero(constant)) return;
  if (is_aggregate(type)) {
    for (unsigned i = 0; i < element_count(type); ++i) {
      write_constant(LLVMGetAggregateElement(constant, i),
                     offset + element_offset(layout_, type, i), table);
    }
    return;
  }
  if (is_pointer(constant)) {
    const Address target = address_of(constant);
    if (target.base || (!target.symbol.empty() && target.space != Space::constant)) {
      unsupported(blamed_, "a table that points to anything but other __constant data");
    }
    // HSAIL's initialisers hold no addresses. This is how AMD's compiler asked for them.
    table.pragmas +=
        fmt::format("pragma \"initvarwithaddress:{}:{}:4:{}:{}\";\n", table.symbol, offset,
                    target.symbol.empty() ? "0" : target.symbol, target.offset);
    return;
  }
  if (LLVMIsAConstantExpr(constant)) {
    unsupported(blamed_, "integers made from addresses in the initial value of a table");
  }
  for (const Scalar& scalar : constant_scalars(constant)) {
    for (int low = 0; low < scalar.bits; low += 8) {
      table.bytes[offset++] = static_cast<uint8_t>(scalar.constant >> low);
    }
  }
}

// Null is address 0, so a kernel that mentions it must have no variable there.
std::string Values::declarations() const {
  std::string text;
  for (const Space space : {Space::local, Space::private_}) {
    if (!in_kernel_ || spaces_with_null_.count(space) + tables_.spaces_with_null.count(space) == 0)
      continue;
    text += fmt::format("  {0}_u32 %__null_{0};\n", segment_name(space));
  }
  return text + variables_;
}

}  // namespace heddle::translator
