#include "compiler/translator/calls.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "compiler/translator/cuda.h"
#include "compiler/translator/lowering.h"
#include "compiler/translator/printf.h"

namespace heddle::translator {
namespace {

constexpr size_t max_inlined_instructions = 1'000'000;
constexpr int max_call_depth = 256;
// Inlining lets LLVM fold constants and keep arrays in registers, so it may add this many
// instructions. Below the second size, a call would be no shorter.
constexpr size_t max_growth = 8000;
constexpr size_t least_called_size = 100;
// On most cores an operation on doubles is a call itself.
constexpr size_t size_of_double_operation = 8;

void check_defined(Value call, Value callee) {
  if (!LLVMIsDeclaration(callee) || LLVMGetIntrinsicID(callee) != 0) return;
  const std::string name = plain_name(callee);
  if (name.starts_with(hsail_prefix) || is_printf(callee) || is_memcmp(callee) || name == cuda_trap)
    return;
  if (name.starts_with("__heddle_wide_")) unsupported(call, "this operation on `long long`");
  refuse(call, fmt::format("the function '{}' is declared but never defined", name));
}

class Planner {
 public:
  explicit Planner(LLVMModuleRef module) {
    for (Value function : functions_of(module)) {
      if (is_kernel(function) && !facts_.contains(function)) visit(function, 0);
    }
    for (Value function : callees_first_) measure(function);
  }

  [[nodiscard]] bool stays(Value function) const {
    return facts_.contains(function) && facts_.at(function).stays;
  }

 private:
  struct Facts {
    std::vector<Value> callees;
    size_t calls = 0;
    size_t size = 0;  // With the callees that are inlined.
    bool crosses_lanes = false;
    bool on_path = false;
    bool stays = false;
  };

  void visit(Value function, int depth) {
    Facts& facts = facts_[function];
    facts.on_path = true;
    for (Value instruction : instructions_of(function)) {
      facts.size += LLVMTypeOf(instruction) == LLVMDoubleType() ? size_of_double_operation : 1;
      if (!LLVMIsACallInst(instruction)) continue;
      Value callee = callee_of(instruction);
      if (!callee) unsupported(instruction, "inline assembly or indirect calls");
      check_defined(instruction, callee);
      facts.crosses_lanes = facts.crosses_lanes || is_cross_lane(callee);
      if (LLVMIsDeclaration(callee)) continue;
      if (depth == max_call_depth) {
        refuse(instruction, fmt::format("calls nest deeper than the limit of {}", max_call_depth));
      }
      if (!facts_.contains(callee)) visit(callee, depth + 1);
      Facts& its = facts_[callee];
      if (its.on_path && is_kernel(callee)) {
        unsupported(instruction, fmt::format("a kernel that calls itself; move the body of '{}' to "
                                             "a function",
                                             plain_name(callee)));
      }
      its.stays = its.stays || its.on_path;
      ++its.calls;
      facts.callees.push_back(callee);
    }
    facts.on_path = false;
    callees_first_.push_back(function);
  }

  void measure(Value function) {
    Facts& facts = facts_[function];
    for (Value callee : facts.callees) {
      const Facts& its = facts_[callee];
      facts.crosses_lanes = facts.crosses_lanes || its.crosses_lanes;
      facts.size += its.stays ? 0 : its.size;
    }
    if (facts.size > max_inlined_instructions) {
      refuse(function,
             fmt::format("'{}' passes the limit of {} operations once its calls are inlined",
                         plain_name(function), max_inlined_instructions));
    }
    // Where lanes must be together is decided within one function.
    if (is_kernel(function) || facts.crosses_lanes) return;
    facts.stays = facts.stays || has_attribute(function, "noinline") || is_unoptimised(function) ||
                  (facts.size >= least_called_size && facts.size * (facts.calls - 1) > max_growth);
  }

  std::unordered_map<Value, Facts> facts_;
  std::vector<Value> callees_first_;
};

}  // namespace

void plan_calls(LLVMModuleRef module) {
  const Planner planner(module);
  for (Value function : functions_of(module)) {
    if (LLVMIsDeclaration(function)) continue;
    for (const char* name : {"noinline", "optnone", "alwaysinline"})
      remove_attribute(function, name);
    const bool stays = planner.stays(function);
    add_attribute(function, stays ? "noinline" : "alwaysinline");
    // LLVM would move a kernel's __local variables into a function that it had to itself.
    LLVMSetLinkage(function,
                   stays || is_kernel(function) ? LLVMExternalLinkage : LLVMInternalLinkage);
    // It would put a switch's table of results in the private address space.
    LLVMAddTargetDependentFunctionAttr(function, "no-jump-tables", "true");
  }
}

std::vector<Value> reached_from(Value function) {
  std::vector<Value> reached{function};
  std::unordered_set<Value> seen{function};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (Value instruction : instructions_of(reached[next])) {
      Value callee = callee_of(instruction);
      if (callee && !LLVMIsDeclaration(callee) && seen.insert(callee).second)
        reached.push_back(callee);
    }
  }
  return reached;
}

std::vector<std::string> hidden_parameters_of(Value function) {
  std::set<std::string> symbols;
  for (Value reached : reached_from(function)) {
    for (Value instruction : instructions_of(reached)) {
      if (!calls(instruction, "hsail ld_kernarg")) continue;
      const std::string_view text = name_of(callee_of(instruction));
      symbols.emplace(text.begin() + text.find('%'), text.end() - 1);
    }
  }
  return {symbols.begin(), symbols.end()};
}

bool is_hsail(Value function) { return name_of(function).starts_with(hsail_prefix); }

bool is_cross_lane(Value function) {
  return name_of(function).starts_with("hsail activelane") ||
         name_of(function) == "hsail wavebarrier";
}

bool is_unoptimised(Value function) { return has_mark(function, "heddle-unoptimised"); }

std::string demangled(std::string_view name) {
  const std::string whole(name);
  const std::unique_ptr<char, decltype(&std::free)> text(
      name.starts_with("_Z") ? abi::__cxa_demangle(whole.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      std::free);
  return text ? text.get() : whole;
}

// The simplest mangled names start with _Z and the length of the plain one.
std::string plain_name(Value function) {
  std::string name(name_of(function));
  const size_t start = name.find_first_not_of("0123456789", 2);
  if (!name.starts_with("_Z") || start == 2 || start == std::string::npos) return demangled(name);
  return name.substr(start, std::strtoul(&name[2], nullptr, 10));
}

std::string variable_name(Value variable) {
  const std::string name = demangled(name_of(variable));
  return name.substr(name.find_last_of(":.") + 1);
}

}  // namespace heddle::translator
