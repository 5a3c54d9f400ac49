#include "compiler/translator/operations.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "compiler/translator/arguments.h"
#include "compiler/translator/intrinsics.h"
#include "support/bits.h"

namespace heddle::translator {
namespace {

class Operation {
 public:
  Operation(Value instruction, Body& body, Values& values)
      : instruction_(instruction),
        opcode_(LLVMGetInstructionOpcode(instruction)),
        body_(body),
        values_(values),
        math_(body),
        memory_(body),
        shapes_(values.shapes_of(LLVMTypeOf(instruction))) {}

  Scalars translate() {
    switch (opcode_) {
      case LLVMLoad:
        return load();
      case LLVMStore:
        return store();
      case LLVMAtomicRMW:
        return read_modify_write();
      case LLVMAtomicCmpXchg:
        return compare_and_swap();
      case LLVMCall:
        return call();
      case LLVMFence:
        body_.perform("memfence_scar_agent");
        return {};
      case LLVMFreeze:
        return source(0);
      case LLVMBitCast:
        return math_.repack(source(0), shapes_);
      case LLVMPtrToInt:
      case LLVMIntToPtr:
        return LLVMGetTypeKind(LLVMTypeOf(instruction_)) == LLVMVectorTypeKind
                   ? each_element()
                   : math_.repack(source(0), shapes_);
      case LLVMExtractElement:
        return extract_element();
      case LLVMInsertElement:
        return insert_element();
      case LLVMShuffleVector:
        return shuffle();
      case LLVMExtractValue:
      case LLVMInsertValue:
        return access_field();
      case LLVMSelect:
      case LLVMAnd:
      case LLVMOr:
      case LLVMXor:
        return each_element();
      default:
        if (LLVMGetNumOperands(instruction_) == 0) refuse_instruction();
        return is_wide(instruction_) || is_wide(operand(instruction_, 0)) ? move_wide_bits()
                                                                          : each_element();
    }
  }

 private:
  Scalars source(int index) { return values_.scalars_of(operand(instruction_, index)); }
  Address address(int index) { return values_.address_of(operand(instruction_, index)); }

  [[noreturn]] void refuse_instruction() const {
    Value callee = callee_of(instruction_);
    if (callee && LLVMGetIntrinsicID(callee) != 0) {
      const std::string_view name = intrinsic_name(callee);
      unsupported(instruction_, fmt::format("the built-in operation '{}' on these operands",
                                            name.substr(name.starts_with("nvvm.") ? 5 : 0)));
    }
    switch (opcode_) {
      case LLVMStore:
        unsupported(instruction_, "stores to __constant memory");
      case LLVMAtomicRMW:
        unsupported(instruction_, "this atomic operation; use those of OpenCL 1.2");

      case LLVMFRem:
        unsupported(instruction_, "__builtin_fmod; use fmod");
      case LLVMVAArg:
        unsupported(instruction_, "variable arguments");
      default:
        unsupported(instruction_, "an operation on this line, which is no part of OpenCL C 1.2");
    }
  }

  std::vector<Scalars> sources(int count) {
    std::vector<Scalars> all;
    all.reserve(static_cast<size_t>(count));
    for (int i = 0; i < count; ++i) all.push_back(source(i));
    return all;
  }

  // A scalar operand, such as a select's condition, serves every element.
  static Scalars element_of(const std::vector<Scalars>& all, size_t index) {
    Scalars element;
    for (const Scalars& scalars : all) element.push_back(scalars[scalars.size() == 1 ? 0 : index]);
    return element;
  }

  Scalars each_element() {
    const std::vector<Scalars> all = sources(LLVMGetNumOperands(instruction_));
    Scalars results;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      results.push_back(compute(element_of(all, i), shapes_[i]));
    }
    return results;
  }

  Scalar compute(const Scalars& in, const Scalar& shape) {
    switch (opcode_) {
      case LLVMFNeg:
        return compute_float("neg", in, shape);
      case LLVMFAdd:
        return compute_float("add", in, shape);
      case LLVMFSub:
        return compute_float("sub", in, shape);
      case LLVMFMul:
        return compute_float("mul", in, shape);
      case LLVMFDiv:
        return compute_float("div", in, shape);
      case LLVMFPExt:
      case LLVMFPTrunc:
        return compute_float(fmt::format("cvt_f{}", shape.bits), in, shape);
      case LLVMFCmp:
        return compare_floats(in);
      case LLVMICmp:
        return math_.compare(LLVMGetICmpPredicate(instruction_), in[0], in[1]);
      case LLVMSelect:
        return math_.select(in[0], in[1], in[2]);
      case LLVMTrunc:
      case LLVMZExt:
      case LLVMSExt:
      case LLVMPtrToInt:
      case LLVMIntToPtr:
        return math_.resize(in[0], shape.bits, opcode_ == LLVMSExt);
      case LLVMFPToUI:
      case LLVMFPToSI:
        return float_to_integer(in[0], shape.bits, opcode_ == LLVMFPToSI);
      case LLVMUIToFP:
      case LLVMSIToFP:
        return integer_to_float(in[0], shape, opcode_ == LLVMSIToFP);
      default:
        if (!LLVMIsABinaryOperator(instruction_) || opcode_ == LLVMFRem) refuse_instruction();
        return math_.binary(opcode_, in[0], in[1]);
    }
  }

  // The mnemonic ends with the sources' type.
  Scalar compute_float(const std::string& name, const Scalars& in, const Scalar& shape) {
    return body_.compute(fmt::format("{}_f{}", name, in[0].bits), shape, {in.begin(), in.end()});
  }

  Scalar compare_floats(const Scalars& in) {
    static constexpr std::array names{"",    "eq",  "gt",  "ge",  "lt",  "le",  "ne", "num",
                                      "nan", "equ", "gtu", "geu", "ltu", "leu", "neu"};
    const LLVMRealPredicate predicate = LLVMGetFCmpPredicate(instruction_);
    if (predicate == LLVMRealPredicateFalse) return integer(1, 0);
    if (predicate == LLVMRealPredicateTrue) return integer(1, 1);
    return compute_float(fmt::format("cmp_{}_b1", names.at(predicate)), in, bit_shape);
  }

  Scalar float_to_integer(const Scalar& a, int bits, bool is_signed) {
    const Scalar whole{.bits = bits <= 32 ? 32 : 64};
    const std::string type = fmt::format("{}{}", is_signed ? 's' : 'u', whole.bits);
    Scalar result = compute_float(fmt::format("cvt_zeroi_sat_{}", type), {a}, whole);
    if (bits < whole.bits) {
      const uint64_t most = low_bits(is_signed ? bits - 1 : bits);
      result = math_.widened("min", is_signed, {result, integer(whole.bits, most)});
      if (is_signed) result = math_.widened("max", true, {result, integer(whole.bits, ~most)});
    }
    return math_.resize(result, bits);
  }

  Scalar integer_to_float(const Scalar& a, const Scalar& shape, bool is_signed) {
    const Scalar whole = math_.widen(a, is_signed);
    return body_.compute(fmt::format("cvt_f{}_{}{}", shape.bits, is_signed ? 's' : 'u', whole.bits),
                         shape, {whole});
  }

  // LLVM treats a vector or a union as one wide integer, but only to move its bits about.
  Scalars move_wide_bits() {
    if (opcode_ == LLVMTrunc || opcode_ == LLVMZExt) return math_.repack(source(0), shapes_);
    if ((opcode_ != LLVMShl && opcode_ != LLVMLShr) || source(1)[0].reg) {
      unsupported(instruction_, "this operation on integers of more than 64 bits");
    }
    const auto amount = static_cast<int>(source(1)[0].constant);
    return math_.repack(source(0), shapes_, opcode_ == LLVMShl ? -amount : amount);
  }

  Scalar index_is(const Scalar& index, size_t value) {
    return math_.compare(LLVMIntEQ, index, integer(index.bits, value));
  }

  Scalars extract_element() {
    const Scalars vector = source(0);
    const Scalar index = source(1)[0];
    if (!index.reg) return {vector[index.constant % vector.size()]};
    Scalar result = vector[0];
    for (size_t i = 1; i < vector.size(); ++i) {
      result = math_.select(index_is(index, i), vector[i], result);
    }
    return {result};
  }

  Scalars insert_element() {
    Scalars vector = source(0);
    const Scalar element = source(1)[0];
    const Scalar index = source(2)[0];
    for (size_t i = 0; i < vector.size(); ++i) {
      if (index.reg) {
        vector[i] = math_.select(index_is(index, i), element, vector[i]);
      } else if (index.constant == i) {
        vector[i] = element;
      }
    }
    return vector;
  }

  Scalars shuffle() {
    Scalars both = source(0);
    for (const Scalar& element : source(1)) both.push_back(element);
    Scalars results = shapes_;
    for (unsigned i = 0; i < results.size(); ++i) {
      const int choice = LLVMGetMaskValue(instruction_, i);
      if (choice != LLVMGetUndefMaskElem()) results[i] = both[static_cast<size_t>(choice)];
    }
    return results;
  }

  Scalars access_field() {
    Scalars whole = source(0);
    auto field = whole.begin();
    Type type = LLVMTypeOf(operand(instruction_, 0));
    for (const unsigned index :
         std::span(LLVMGetIndices(instruction_), LLVMGetNumIndices(instruction_))) {
      for (unsigned i = 0; i < index; ++i)
        field += std::ssize(values_.fields_of(element_type(type, i)));
      type = element_type(type, index);
    }
    if (opcode_ == LLVMExtractValue) return {field, field + std::ssize(shapes_)};
    std::ranges::copy(source(1), field);
    return whole;
  }

  // An atomic load or store needs all that a volatile one does.
  Place accessed(int index) {
    return {address(index), LLVMGetAlignment(instruction_),
            LLVMGetVolatile(instruction_) != 0 ||
                LLVMGetOrdering(instruction_) != LLVMAtomicOrderingNotAtomic};
  }

  Scalars load() {
    const Place place = accessed(0);
    const bool is_signed = std::ranges::any_of(users_of(instruction_), [](Value user) {
      return LLVMIsASExtInst(user) || LLVMIsASIToFPInst(user);
    });
    Scalars results;
    for (const Field& field : values_.fields_of(LLVMTypeOf(instruction_))) {
      results.push_back(memory_.load(place + field.offset, field.shape, is_signed));
    }
    return results;
  }

  Scalars store() {
    if (space_of(operand(instruction_, 1)) == Space::constant) refuse_instruction();
    const Scalars stored = source(0);
    const Place place = accessed(1);
    const std::vector<Field> fields = values_.fields_of(LLVMTypeOf(operand(instruction_, 0)));
    for (size_t i = 0; i < fields.size(); ++i) memory_.store(place + fields[i].offset, stored[i]);
    return {};
  }

  Scalar atomic(std::string_view operation, char kind, const Scalars& in) {
    const Address target = address(0);
    if ((in[0].bits != 32 && in[0].bits != 64) || target.space == Space::private_ ||
        target.space == Space::constant) {
      unsupported(instruction_,
                  "atomics other than on 32 or 64 bits of __global or __local memory");
    }
    return memory_.atomic(operation, fmt::format("{}{}", kind, in[0].bits), target, in);
  }

  Scalars read_modify_write() {
    static const std::map<LLVMAtomicRMWBinOp, std::pair<const char*, char>> instructions{
        {LLVMAtomicRMWBinOpXchg, {"exch", 'b'}}, {LLVMAtomicRMWBinOpAdd, {"add", 'u'}},
        {LLVMAtomicRMWBinOpSub, {"sub", 'u'}},   {LLVMAtomicRMWBinOpAnd, {"and", 'b'}},
        {LLVMAtomicRMWBinOpOr, {"or", 'b'}},     {LLVMAtomicRMWBinOpXor, {"xor", 'b'}},
        {LLVMAtomicRMWBinOpMax, {"max", 's'}},   {LLVMAtomicRMWBinOpMin, {"min", 's'}},
        {LLVMAtomicRMWBinOpUMax, {"max", 'u'}},  {LLVMAtomicRMWBinOpUMin, {"min", 'u'}}};
    const auto found = instructions.find(LLVMGetAtomicRMWBinOp(instruction_));
    if (found == instructions.end() || shapes_.size() != 1) refuse_instruction();
    return {atomic(found->second.first, found->second.second, source(1))};
  }

  Scalars compare_and_swap() {
    if (shapes_.size() != 2) refuse_instruction();
    const Scalar expected = source(1)[0];
    const Scalar old = atomic("cas", 'b', {expected, source(2)[0]});
    return {old, math_.compare(LLVMIntEQ, old, expected)};
  }

  Scalars call() {
    Value callee = callee_of(instruction_);
    if (name_of(callee).starts_with(hsail_prefix)) {
      return call_hsail(name_of(callee).substr(hsail_prefix.size()));
    }
    if (LLVMGetIntrinsicID(callee) == 0) refuse_instruction();
    const std::string_view name = intrinsic_name(callee);
    if (name.starts_with("lifetime.") || name.starts_with("invariant.") || name == "assume" ||
        name == "experimental.noalias.scope.decl") {
      return shapes_;
    }
    if (name == "memset") {
      memory_.fill(block(0), source(1)[0], math_.resize(source(2)[0], 32));
    } else if (name == "memcpy" || name == "memmove") {
      memory_.copy(block(0), block(1), math_.resize(source(2)[0], 32), name == "memmove");
    } else {
      return call_intrinsic(name);
    }
    return {};
  }

  Place block(int index) {
    LLVMAttributeRef align = LLVMGetCallSiteEnumAttribute(
        instruction_, static_cast<unsigned>(index + 1), attribute_kind("align"));
    return {address(index), align ? static_cast<unsigned>(LLVMGetEnumAttributeValue(align)) : 1,
            !LLVMIsNull(operand(instruction_, 3))};
  }

  std::vector<Scalars> arguments() {
    return sources(static_cast<int>(LLVMGetNumArgOperands(instruction_)));
  }

  Scalars call_hsail(std::string_view text) {
    const size_t space = text.find(' ');
    if (text.starts_with("atomic ")) {  // As in "atomic min s".
      const size_t end = text.find(' ', space + 1);
      return {atomic(text.substr(space + 1, end - space - 1), text[end + 1], source(1))};
    }
    const std::string mnemonic =
        text.starts_with("ld_kernarg") ? values_.hidden_load() : std::string(text.substr(0, space));
    const Scalars in = element_of(arguments(), 0);
    std::vector<Operand> operands(in.begin(), in.end());
    if (space != std::string_view::npos) operands.emplace_back(std::string(text.substr(space + 1)));
    if (mnemonic.starts_with("activelanemask")) return {ballot(mnemonic, in[0])};
    if (!shapes_.empty()) return {body_.compute(mnemonic, shapes_[0], operands)};
    body_.perform(mnemonic, operands);
    return {};
  }

  // HSAIL's mask fills four registers, of which no warp needs more than the first.
  Scalar ballot(const std::string& mnemonic, const Scalar& vote) {
    const auto spare = [&] { return body_.compute("mov_b64", shapes_[0], {integer(64, 0)}).reg; };
    const Scalar mask = body_.add_register(shapes_[0]);
    body_.assign(mnemonic, Operand("(", mask.reg),
                 {Operand("", spare()), Operand("", spare()), Operand("", spare(), ")"), vote});
    return mask;
  }

  // One that reports overflow gives all its numbers first, and then all its flags.
  Scalars call_intrinsic(std::string_view name) {
    const std::vector<Scalars> all = arguments();
    if (all.empty() || is_wide(operand(instruction_, 0))) refuse_instruction();
    Scalars results = shapes_;
    const size_t count = all[0].size();
    for (size_t i = 0; i < count; ++i) {
      const Scalars element =
          name.starts_with("fpto")
              ? Scalars{float_to_integer(all[0][i], shapes_[i].bits, name == "fptosi.sat")}
              : compute_intrinsic(body_, name, element_of(all, i));
      if (element.empty()) refuse_instruction();
      for (size_t part = 0; part < element.size(); ++part)
        results[part * count + i] = element[part];
    }
    return results;
  }

  Value instruction_;
  LLVMOpcode opcode_;
  Body& body_;
  Values& values_;
  Arithmetic math_;
  Memory memory_;
  Scalars shapes_;  // Of the result.
};

}  // namespace

void translate_operation(Value instruction, Body& body, Values& values) {
  if (LLVMIsAAllocaInst(instruction)) {
    values.define_variable(instruction);
  } else if (LLVMIsAAddrSpaceCastInst(instruction) && !values.is_generic(instruction) &&
             !values.is_generic(operand(instruction, 0))) {
    unsupported(instruction, "casts between address spaces");
  } else if (LLVMIsAGetElementPtrInst(instruction) || LLVMIsAAddrSpaceCastInst(instruction)) {
    values.define_address(instruction);
  } else if (callee_of(instruction) && !LLVMIsDeclaration(callee_of(instruction))) {
    translate_call(instruction, body, values);
  } else {
    values.define(instruction, Operation(instruction, body, values).translate());
  }
}

}  // namespace heddle::translator
