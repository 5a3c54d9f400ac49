#include "compiler/translator/printf.h"

#include <llvm-c/DebugInfo.h>

#include <bit>
#include <optional>

#include "compiler/frontend/printf_buffer.h"
#include "compiler/frontend/printf_format.h"
#include "compiler/translator/calls.h"
#include "compiler/translator/memory.h"
#include "compiler/translator/rewriter.h"

namespace heddle::translator {
namespace {

std::optional<std::string_view> literal_of(Value pointer) {
  Value initializer = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : nullptr;
  if (!initializer || !LLVMIsAConstantDataArray(initializer) ||
      !LLVMIsConstantString(initializer)) {
    return std::nullopt;
  }
  size_t length = 0;
  const char* text = LLVMGetAsString(initializer, &length);
  return std::string_view(text, length);
}

// Which arguments point to text that the record must hold. The format is the first. Where it is
// chosen at run time, they are those that point to __constant memory, as literals do.
std::vector<bool> find_strings(const std::vector<Value>& arguments) {
  const std::optional<std::string_view> format = literal_of(arguments[0]);
  std::string letters = "s";
  for (auto found = next_conversion(format.value_or(""), 0); found;
       found = next_conversion(*format, found->end)) {
    if (found->width.starts_with('*')) letters += 'd';
    if (found->precision.value_or("").starts_with('*')) letters += 'd';
    if (found->letter != '%') letters += found->letter;
  }
  letters.resize(arguments.size());
  std::vector<bool> strings(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    strings[i] =
        is_pointer(arguments[i]) &&
        (format ? letters[i] == 's'
                : i == 0 || space_of(arguments[i]) == Space::constant || literal_of(arguments[i]));
  }
  return strings;
}

// Fills in a function that takes one call's arguments, with help from firmware/builtins/printf.cl.
class RecordWriter {
 public:
  RecordWriter(Value function, LLVMBuilderRef builder)
      : function_(function), module_(LLVMGetGlobalParent(function)), b_(builder) {}

  void write(const std::vector<bool>& strings) {
    LLVMPositionBuilderAtEnd(b_, LLVMAppendBasicBlock(function_, ""));
    std::vector<Item> items;
    Value size = word(4);
    for (unsigned i = 0; i < strings.size(); ++i) {
      items.push_back(describe(LLVMGetParam(function_, i), strings[i]));
      size = add(size, room_for(items.back()));
    }
    Value record =
        call("reserve",
             LLVMPointerTypeInContext(LLVMGetGlobalContext(), static_cast<unsigned>(Space::global)),
             {size});
    LLVMBasicBlockRef lost = LLVMAppendBasicBlock(function_, "");
    LLVMBasicBlockRef fits = LLVMAppendBasicBlock(function_, "");
    LLVMBuildCondBr(b_, LLVMBuildIsNull(b_, record, ""), lost, fits);
    LLVMPositionBuilderAtEnd(b_, lost);
    LLVMBuildRet(b_, word(UINT32_MAX));

    LLVMPositionBuilderAtEnd(b_, fits);
    Value place = advance(record, word(4));
    for (const Item& item : items) {
      put(item, place);
      place = advance(place, room_for(item));
    }
    store(size, record);  // Last, since it marks the record as complete.
    LLVMBuildRet(b_, word(0));
  }

 private:
  struct Item {
    Value value;
    PrintfItem kind;
    Value bytes;  // Of the payload.
  };

  static Value word(uint64_t number) { return LLVMConstInt(LLVMInt32Type(), number, 0); }
  Value add(Value a, Value b) { return LLVMBuildAdd(b_, a, b, ""); }
  Value advance(Value pointer, Value bytes) {
    return LLVMBuildGEP2(b_, LLVMInt8Type(), pointer, &bytes, 1, "");
  }
  void store(Value value, Value pointer) {
    LLVMSetAlignment(LLVMBuildStore(b_, value, pointer), 4);
  }

  Value call(const std::string& name, Type result, std::vector<Value> arguments) {
    return build_call(b_, "__heddle_printf_" + name, result, std::move(arguments));
  }

  static std::string for_space(const std::string& name, Value string) {
    return name + '_' + std::string(segment_name(space_of(string)));
  }

  Item describe(Value value, bool is_string) {
    if (is_string) {
      return {value, PrintfItem::string,
              add(word(4), call(for_space("length", value), LLVMInt32Type(), {value}))};
    }
    Type type = LLVMTypeOf(value);
    Type element = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module_);
    const int width = std::min(std::countr_zero(LLVMABISizeOfType(layout, element)), 3);
    constexpr std::array float_items{PrintfItem::float16, PrintfItem::float32, PrintfItem::float64};
    const auto integer = static_cast<PrintfItem>(static_cast<int>(PrintfItem::integer8) + width);
    return {value,
            float_bits(element) != 0 ? float_items.at(static_cast<size_t>(width - 1)) : integer,
            word(LLVMStoreSizeOfType(layout, type))};
  }

  Value room_for(const Item& item) {
    return LLVMBuildAnd(b_, add(item.bytes, word(4 + 3)), word(~3U), "");
  }

  void put(const Item& item, Value place) {
    store(add(LLVMBuildShl(b_, item.bytes, word(8), ""), word(static_cast<uint64_t>(item.kind))),
          place);
    const bool is_string = item.kind == PrintfItem::string;
    store(is_string ? LLVMBuildPtrToInt(b_, item.value, LLVMInt32Type(), "") : item.value,
          advance(place, word(4)));
    if (!is_string) return;
    call(for_space("copy", item.value), LLVMVoidType(),
         {advance(place, word(8)), item.value, LLVMBuildSub(b_, item.bytes, word(4), "")});
  }

  Value function_;
  LLVMModuleRef module_;
  LLVMBuilderRef b_;
};

void lower_call(Value call, Value function, LLVMBuilderRef builder) {
  const unsigned count = LLVMGetNumArgOperands(call);
  std::vector<Value> arguments(count);
  std::vector<Type> types(count);
  for (unsigned i = 0; i < count; ++i) {
    arguments[i] = LLVMGetOperand(call, i);
    types[i] = LLVMTypeOf(arguments[i]);
  }
  Type type = LLVMFunctionType(LLVMInt32Type(), types.data(), count, 0);
  Value writer = LLVMAddFunction(LLVMGetGlobalParent(function), "printf.record", type);
  LLVMSetLinkage(writer, LLVMInternalLinkage);
  add_attribute(writer, "alwaysinline");
  LLVMSetCurrentDebugLocation2(builder, nullptr);
  RecordWriter(writer, builder).write(find_strings(arguments));

  LLVMPositionBuilderBefore(builder, call);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(call));
  LLVMReplaceAllUsesWith(call, LLVMBuildCall2(builder, type, writer, arguments.data(), count, ""));
  LLVMInstructionEraseFromParent(call);
}

}  // namespace

bool is_printf(Value function) {
  return name_of(function) == "printf" && LLVMIsDeclaration(function) &&
         LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
}

void lower_printf(Value function, LLVMBuilderRef builder) {
  for (Value instruction : instructions_of(function)) {
    Value callee = callee_of(instruction);
    if (!callee || !is_printf(callee)) continue;
    lower_call(instruction, function, builder);
  }
}

bool prints(Value kernel) {
  return std::ranges::count(hidden_parameters_of(kernel), "%__printf_buffer") != 0;
}

}  // namespace heddle::translator
