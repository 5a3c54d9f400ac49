#include "compiler/translator/values.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/translator/calls.h"
#include "compiler/translator/cuda.h"
#include "compiler/translator/signature.h"
#include "isa/dispatch.h"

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
           LLVMIsAAddrSpaceCastInst(user) || LLVMIsAAtomicRMWInst(user) ||
           LLVMIsAAtomicCmpXchgInst(user);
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

std::string declaration(Value variable, const Address& address, size_t bytes, Value blamed) {
  const unsigned alignment = std::max(LLVMGetAlignment(variable), 4U);
  if (alignment > max_alignment) {
    unsupported(blamed,
                fmt::format("an alignment of {} bytes; the limit is {}", alignment, max_alignment));
  }
  return fmt::format("align({}) {}_u8 {}[{}]", alignment, segment_name(address.space),
                     address.symbol, std::max<size_t>(bytes, 1));
}

LLVMOpcode opcode_of(Value value) {
  if (LLVMIsAConstantExpr(value)) return LLVMGetConstOpcode(value);
  return LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMUserOp1;
}

}  // namespace

Values::Values(Value function, Body& body, Tables& tables)
    : body_(body),
      memory_(body),
      tables_(tables),
      layout_(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function))),
      function_(function),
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
    const int most = kind == LLVMPointerTypeKind ? 32 : 64;
    for (int low = 0; low < bits; low += most) {
      fields.push_back({{.bits = std::min(bits - low, most)}, static_cast<uint32_t>(low / 8)});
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
    if (is_pointer(value) && is_zero(value) && !tables_.origins.is_generic(value))
      reserve_null(space_of(value));
    return shapes_of(LLVMTypeOf(value));
  }
  if (is_pointer(value) && opcode_of(value) != LLVMIntToPtr)
    return pointer_scalars(value, address_of(value));
  return LLVMIsAConstantExpr(value) ? expression_scalars(value) : constant_scalars(value);
}

void Values::reserve_null(Space space) {
  (in_kernel_ ? spaces_with_null_ : tables_.spaces_with_null).insert(space);
}

Scalars Values::widened(Value pointer, const Scalar& low, bool may_be_null) {
  if (size_of(LLVMTypeOf(pointer)) == 4) return {low};
  const Scalar high = integer(32, wide_pointer_high);
  if (!may_be_null) return {low, high};
  Arithmetic math(body_);
  return {low, math.select(math.compare(LLVMIntEQ, low, integer(32, 0)), integer(32, 0), high)};
}

Scalars Values::pointer_scalars(Value pointer, const Address& address) {
  if (!tables_.origins.is_generic(pointer)) return {memory_.pointer_to(address)};
  Scalar flat = memory_.flat_pointer_to(address);
  if (opcode_of(pointer) == LLVMGetElementPtr && size_of(LLVMTypeOf(pointer)) == 8)
    return {flat, scalars_of(operand(pointer, 0))[1]};
  // LLVM may have moved a choice between a variable and null into group memory's own space.
  if (address.space == Space::local && LLVMIsAAddrSpaceCastInst(pointer) &&
      (LLVMIsASelectInst(operand(pointer, 0)) || LLVMIsAPHINode(operand(pointer, 0)))) {
    reserve_null(Space::local);
    Arithmetic math(body_);
    const Scalar null = integer(32, 0);
    flat = math.select(math.compare(LLVMIntEQ, memory_.pointer_to(address), null), null, flat);
  }
  return widened(pointer, flat, address.symbol.empty());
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
    if (space == Space::local && has_generic_pointers(LLVMGetGlobalParent(pointer)))
      return declare_shared(pointer);
    if (space == Space::local) return declare_variable(pointer, LLVMGlobalGetValueType(pointer));
    return declare_table(pointer);
  }
  if (LLVMIsAGlobalValue(pointer)) unsupported(blamed_, "pointers to functions or aliases");
  if (LLVMIsAConstantExpr(pointer) && is_pointer(operand(pointer, 0)) && !is_zero(pointer))
    return derived_address(pointer);
  const Address held = memory_.indexed({tables_.origins.is_generic(pointer) ? Space::flat : space},
                                       scalar_of(pointer), 1);
  return memory_.in_segment(held, tables_.origins.target_of(pointer, function_));
}

Address Values::derived_address(Value derived) {
  if (opcode_of(derived) == LLVMGetElementPtr) return element_address(derived);
  const Address address = address_of(operand(derived, 0));
  return tables_.origins.is_generic(derived) ? address
                                             : memory_.in_segment(address, space_of(derived));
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

void Values::define_address(Value derived) {
  const Address address = derived_address(derived);
  // A generic pointer has another value than its address, so it keeps both.
  if (is_only_dereferenced(derived) || tables_.origins.is_generic(derived))
    addresses_[derived] = address;
  if (!is_only_dereferenced(derived)) define(derived, pointer_scalars(derived, address));
}

void Values::define_variable(Value allocation) {
  const Scalar count = scalar_of(operand(allocation, 0));
  if (count.reg) unsupported(allocation, "arrays of variable length");
  declare_variable(allocation, LLVMArrayType2(LLVMGetAllocatedType(allocation), count.constant));
}

Address Values::declare_variable(Value variable, Type type) {
  const Space space = space_of(variable);
  // clang names a __local variable "kernel.variable".
  const std::string_view name = name_of(variable).substr(name_of(variable).find('.') + 1);
  const std::string symbol = fmt::format(
      "%__{}_{}", space == Space::local ? identifier(name) : "private", variable_count_++);
  variables_ +=
      fmt::format("  {};\n  {}", declaration(variable, {space, symbol}, size_of(type), blamed_),
                  tables_.descriptions.of(variable, type));
  return addresses_[variable] = {space, symbol};
}

// In CUDA any function may name a group variable, and all mean the same one.
Address Values::declare_shared(Value variable) {
  std::string& symbol = tables_.symbols[variable];
  if (symbol.empty()) {
    symbol = fmt::format("&__{}_{}", identifier(variable_name(variable)), tables_.symbols.size());
    tables_.declarations +=
        declaration(variable, {Space::local, symbol}, size_of(LLVMGlobalGetValueType(variable)),
                    blamed_) +
        ";\n" + tables_.descriptions.of(variable, LLVMGlobalGetValueType(variable)) + "\n";
  }
  return {Space::local, symbol};
}

Address Values::declare_table(Value variable) {
  if (LLVMIsDeclaration(variable)) {
    refuse(blamed_,
           fmt::format("the variable '{}' is declared but never defined", variable_name(variable)));
  }
  const bool lasts = space_of(variable) != Space::constant || is_cuda_variable(variable);
  std::string& symbol = tables_.symbols[variable];
  const bool is_new = symbol.empty();
  // No kernel's name has a dot.
  if (is_new)
    symbol = fmt::format("&table{}.{}", tables_.symbols.size(), identifier(name_of(variable)));
  const Address address{.space = lasts ? Space::global : Space::constant,
                        .symbol = symbol,
                        .is_constant = lasts && (space_of(variable) == Space::constant ||
                                                 LLVMIsGlobalConstant(variable))};
  if (!is_new) return address;
  Table table{symbol,
              std::vector<uint8_t>(std::max(size_of(LLVMGlobalGetValueType(variable)), 1U))};
  write_constant(LLVMGetInitializer(variable), 0, table);
  const std::vector<uint8_t>& bytes = table.bytes;
  std::string& text = tables_.declarations;
  text += declaration(variable, address, bytes.size(), blamed_);
  if (!lasts || std::ranges::any_of(bytes, std::identity())) {
    for (size_t i = 0; i < bytes.size(); ++i) {
      text +=
          fmt::format("{}{}{}", i == 0 ? " = u8[](" : ",", i % 16 == 0 ? "\n    " : " ", bytes[i]);
    }
    text += ')';
  }
  text += ";\n" + tables_.descriptions.of(variable, LLVMGlobalGetValueType(variable)) +
          table.pragmas + symbol_pragma(variable, symbol) + "\n";
  return address;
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
    if (target.base || (!target.symbol.empty() && target.space == Space::local)) {
      unsupported(blamed_, "a table that points to anything but other __constant data");
    }
    // HSAIL's initialisers hold no addresses. This is how AMD's compiler asked for them.
    table.pragmas +=
        fmt::format("pragma \"initvarwithaddress:{}:{}:4:{}:{}\";\n", table.symbol, offset,
                    target.symbol.empty() ? "0" : target.symbol, target.offset);
    if (size_of(type) == 8 && !target.symbol.empty())
      write_constant(LLVMConstInt(LLVMInt32Type(), wide_pointer_high, 0), offset + 4, table);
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
