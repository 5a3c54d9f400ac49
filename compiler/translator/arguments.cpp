#include "compiler/translator/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/translator/calls.h"
#include "compiler/translator/signature.h"

namespace heddle::translator {
namespace {

// No kernel's name has a dot.
std::string symbol_of(Value function) {
  std::string name(name_of(function));
  // LLVM tells static functions of one name apart by a dot and a number.
  const size_t dot = std::min(name.find('.'), name.size());
  return fmt::format("&function.{}{}", identifier(name.substr(0, dot)), name.substr(dot));
}

int bits_of(const Scalar& shape) { return std::max(shape.register_bits(), 32); }

std::string declaration(const std::string& name, const Scalar& shape) {
  return fmt::format("arg_u{} {}", bits_of(shape), name);
}

std::string result_declaration(const std::string& name, const Scalars& shapes) {
  int bits = 0;
  for (const Scalar& shape : shapes) bits += bits_of(shape);
  return shapes.empty() ? "" : fmt::format("arg_u32 {}[{}]", name, bits / 32);
}

Scalars result_shapes(Value function, const Values& values) {
  return values.shapes_of(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
}

// These two move numbers that lie end to end in a variable.
void store(const Scalars& scalars, const std::string& name, Body& body) {
  int offset = 0;
  for (const Scalar& scalar : scalars) {
    Scalar word = scalar.bits == 1 ? Arithmetic(body).widen(scalar) : scalar;
    word.is_float = false;
    body.perform(fmt::format("st_arg_align(4)_u{}", bits_of(scalar)),
                 {word, Operand(fmt::format("[{}][{}]", name, offset))});
    offset += bits_of(scalar) / 8;
  }
}

Scalars load(const Scalars& shapes, const std::string& name, Body& body) {
  Scalars scalars;
  int offset = 0;
  for (const Scalar& shape : shapes) {
    const Scalar word = body.compute(fmt::format("ld_arg_align(4)_u{}", bits_of(shape)),
                                     shape.bits == 1 ? word_shape : shape,
                                     {Operand(fmt::format("[{}][{}]", name, offset))});
    scalars.push_back(shape.bits == 1 ? Arithmetic(body).resize(word, 1) : word);
    offset += bits_of(shape) / 8;
  }
  return scalars;
}

}  // namespace

std::string function_heading(Value function, const Values& values) {
  std::vector<std::string> inputs;
  for (unsigned i = 0; i < LLVMCountParams(function); ++i) {
    for (const Scalar& shape : values.shapes_of(LLVMTypeOf(LLVMGetParam(function, i)))) {
      inputs.push_back(declaration(fmt::format("%__in{}", inputs.size()), shape));
    }
  }
  for (const std::string& hidden : hidden_parameters_of(function)) {
    inputs.push_back(declaration(hidden, word_shape));
  }
  return fmt::format("{}({})({})", symbol_of(function),
                     result_declaration("%__out", result_shapes(function, values)),
                     fmt::join(inputs, ", "));
}

void receive_arguments(Value function, Body& body, Values& values) {
  int number = 0;
  for (unsigned i = 0; i < LLVMCountParams(function); ++i) {
    Scalars scalars = values.shapes_of(LLVMTypeOf(LLVMGetParam(function, i)));
    for (Scalar& scalar : scalars)
      scalar = load({scalar}, fmt::format("%__in{}", number++), body)[0];
    values.define(LLVMGetParam(function, i), scalars);
  }
}

void give_result(const Scalars& result, Body& body) { store(result, "%__out", body); }

void translate_call(Value call, Body& body, Values& values) {
  Value callee = callee_of(call);
  Scalars arguments;
  for (int i = 0; i < static_cast<int>(LLVMGetNumArgOperands(call)); ++i) {
    std::ranges::copy(values.scalars_of(operand(call, i)), back_inserter(arguments));
  }
  for (const std::string& hidden : hidden_parameters_of(callee)) {
    arguments.push_back(
        body.compute(values.hidden_load(), word_shape, {Operand('[' + hidden + ']')}));
  }
  const Scalars shapes = result_shapes(callee, values);
  body.perform("{");
  if (!shapes.empty()) body.perform(result_declaration("%__result", shapes));
  std::vector<std::string> names;
  for (const Scalar& argument : arguments) {
    names.push_back(fmt::format("%__argument{}", names.size()));
    body.perform(declaration(names.back(), argument));
  }
  for (size_t i = 0; i < names.size(); ++i) store({arguments[i]}, names[i], body);
  body.perform(fmt::format("call {} ({}) ({})", symbol_of(callee),
                           shapes.empty() ? "" : "%__result", fmt::join(names, ", ")));
  values.define(call, load(shapes, "%__result", body));
  body.perform("}");
}

}  // namespace heddle::translator
