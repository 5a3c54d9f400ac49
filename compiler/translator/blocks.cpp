#include "compiler/translator/blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/translator/cuda.h"
#include "compiler/translator/indirect_calls.h"
#include "compiler/translator/origins.h"
#include "compiler/translator/rewriter.h"
#include "compiler/translator/signature.h"

namespace heddle::translator {
namespace {

constexpr int enqueue_failure = -101;  // CLK_ENQUEUE_FAILURE

Value word_of(uint64_t number) { return LLVMConstInt(LLVMInt32Type(), number, 0); }

// A literal holds what the block has captured. It is a variable of the function, or else a
// constant.
unsigned literal_words(Value literal, Value call) {
  while (LLVMIsAConstantExpr(literal)) literal = operand(literal, 0);
  if (!LLVMIsAAllocaInst(literal) && !LLVMIsAGlobalVariable(literal))
    unsupported(call, "launching a block that is not written in the same function");
  Type type =
      LLVMIsAAllocaInst(literal) ? LLVMGetAllocatedType(literal) : LLVMGlobalGetValueType(literal);
  LLVMModuleRef module = LLVMGetGlobalParent(callee_of(call));
  return static_cast<unsigned>((LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type) + 3) / 4);
}

// The literal becomes a struct that is passed by value.
void describe_block(Value kernel, unsigned words) {
  LLVMContextRef context = LLVMGetGlobalContext();
  LLVMAddAttributeAtIndex(kernel, 1,
                          LLVMCreateTypeAttribute(context, attribute_kind("byval"),
                                                  LLVMArrayType2(LLVMInt32Type(), words)));
  LLVMAddAttributeAtIndex(kernel, 1, LLVMCreateEnumAttribute(context, attribute_kind("align"), 16));
  std::vector<SourceParameter> parameters{{"__block", "block", 0}};
  for (unsigned i = 1; i < LLVMCountParams(kernel); ++i)
    parameters.push_back({fmt::format("local{}", i), "void*", static_cast<unsigned>(Space::local)});
  set_source_parameters(kernel, parameters);
}

class Launches {
 public:
  explicit Launches(LLVMModuleRef module) : kernels_(functions_of(module)) {
    std::erase_if(kernels_, [](Value function) { return !is_block(function); });
  }

  void lower(Value call) {
    const bool has_events =
        calls(call, "__enqueue_kernel_events") || calls(call, "__enqueue_kernel_basic_events");
    if (calls(call, "__enqueue_kernel")) {
      if (has_events && (!LLVMIsNull(operand(call, 3)) || !LLVMIsNull(operand(call, 5))))
        unsupported(
            call,
            "events in enqueue_kernel; a launch starts after all that were enqueued before it");
      enqueue(call, has_events ? 6 : 3);
    } else if (calls(call, "__get_kernel_work_group_size")) {
      Rewriter b(call);
      b.replace(build_call(b, "__heddle_block_most_items", LLVMInt32Type(), {number_of(call, 0)}));
    } else if (calls(call, "__get_kernel_preferred_work_group_size_multiple")) {
      number_of(call, 0);
      Rewriter b(call);
      b.replace(build_call(b, "hsail mov_u32 WAVESIZE", LLVMInt32Type(), {}));
    }
  }

 private:
  // Of the block whose kernel is this operand, and whose literal is the next.
  Value number_of(Value call, int first) {
    Value kernel = operand(call, first);
    if (!has_mark(kernel, source_name_mark)) {
      const std::string_view symbol = name_of(kernel).substr(2);
      std::string name = fmt::format("{}@{}", symbol.substr(0, symbol.find("_block_invoke")),
                                     location_of(call).line);
      if (const int count = ++names_[name]; count > 1) name += fmt::format("#{}", count);
      add_mark(kernel, source_name_mark, name);
      describe_block(kernel, literal_words(operand(call, first + 1), call));
    }
    return word_of(static_cast<uint64_t>(std::ranges::find(kernels_, kernel) - kernels_.begin()));
  }

  void enqueue(Value call, int first) {
    Value literal = operand(call, first + 1);
    const bool has_locals = name_of(callee_of(call)).ends_with("varargs");
    Rewriter b(call);
    Value error = build_call(
        b, "__heddle_enqueue", LLVMInt32Type(),
        {number_of(call, first), operand(call, 2), literal, word_of(literal_words(literal, call)),
         has_locals ? operand(call, first + 3) : LLVMConstNull(LLVMTypeOf(literal)),
         has_locals ? operand(call, first + 2) : word_of(0)});
    // OpenCL says why only under -g.
    if (!has_mark(LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)), "heddle-explains")) {
      error = LLVMBuildSelect(b, LLVMBuildIsNull(b, error, ""), error,
                              word_of(static_cast<uint32_t>(enqueue_failure)), "");
    }
    b.replace(error);
  }

  std::vector<Value> kernels_;
  std::map<std::string, int> names_;
};

}  // namespace

bool is_opencl_2(LLVMModuleRef module) {
  std::vector<Value> versions(LLVMGetNamedMetadataNumOperands(module, "opencl.ocl.version"));
  LLVMGetNamedMetadataOperands(module, "opencl.ocl.version", versions.data());
  return std::ranges::any_of(versions, [](Value version) {
    return LLVMConstIntGetZExtValue(operands_of(version)[0]) >= 2;
  });
}

bool is_block(Value kernel) {
  return is_kernel(kernel) && name_of(kernel).starts_with("__") &&
         name_of(kernel).find("_block_invoke") != std::string_view::npos;
}

void lower_blocks(LLVMModuleRef module) {
  allow_generic_pointers(module);
  Launches blocks(module);
  for (Value function : functions_of(module)) {
    for (Value instruction : instructions_of(function)) blocks.lower(instruction);
  }
  lower_indirect_calls(module);  // A literal also holds its function's address.
}

}  // namespace heddle::translator
