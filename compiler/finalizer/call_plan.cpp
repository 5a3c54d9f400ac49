#include "compiler/finalizer/call_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace heddle::finalizer {
namespace {

using hsail::Operation;

// A call and its way back cost about a quarter of this.
constexpr size_t least_subroutine_size = 64;

bool concerns_other_lanes(const hsail::Instruction& instruction) {
  const Operation operation = instruction.operation;
  return (instruction.is_volatile && operation == Operation::ld) ||
         operation == Operation::atomic || operation == Operation::atomicnoret ||
         operation == Operation::barrier || operation == Operation::wavebarrier ||
         operation >= Operation::activelanecount;
}

}  // namespace

CallPlan::CallPlan(const hsail::Module& module, const MemoryUse& use, const hsail::Function& kernel)
    : module_(module), use_(use) {
  visit(kernel, 0);
  for (const hsail::Function* function : callees_first_) {
    Facts& facts = facts_[function];
    for (const hsail::Function* callee : facts.callees) {
      facts.is_entangled = facts.is_entangled || facts_[callee].is_entangled;
      if (!is_subroutine(*callee))
        facts.size += std::min(facts_[callee].size, least_subroutine_size);
    }
  }
}

void CallPlan::visit(const hsail::Function& function, size_t depth) {
  Facts& facts = facts_[&function];
  facts.on_path = true;
  facts.size = function.body.size();
  const auto in_memory = [&](uint32_t formal) { return !use_.fits_registers(formal); };
  facts.takes_memory = std::ranges::any_of(function.inputs, in_memory) ||
                       std::ranges::any_of(function.outputs, in_memory);
  for (const hsail::Statement& statement : function.body) {
    const auto* instruction = std::get_if<hsail::Instruction>(&statement.content);
    if (instruction == nullptr) continue;
    facts.is_entangled = facts.is_entangled || concerns_other_lanes(*instruction);
    for (const hsail::Operand& operand : callees_of(*instruction)) {
      const hsail::Function& callee = module_.functions[operand.index];
      if (!callee.defined) {
        module_.fail_at(
            statement.position,
            fmt::format("{} is called, but this module does not define it", callee.name));
      }
      if (depth == max_call_depth) {
        module_.fail_at(statement.position,
                        fmt::format("calls nest past the limit of {}", max_call_depth));
      }
      facts.callees.push_back(&callee);
      if (facts_[&callee].calls++ == 0) visit(callee, depth + 1);
      facts.is_entangled = facts.is_entangled || facts_[&callee].on_path;
    }
  }
  facts.on_path = false;
  callees_first_.push_back(&function);
}

bool CallPlan::is_subroutine(const hsail::Function& function) const {
  const Facts& facts = facts_.at(&function);
  return facts.calls > 1 && facts.size >= least_subroutine_size && !facts.is_entangled &&
         !facts.takes_memory;
}

bool CallPlan::is_recursive(const hsail::Function& function) const {
  std::set<const hsail::Function*> reached;
  for (std::vector pending{&function}; !pending.empty();) {
    const Facts& facts = facts_.at(pending.back());
    pending.pop_back();
    if (!facts.is_entangled) continue;
    for (const hsail::Function* callee : facts.callees) {
      if (reached.insert(callee).second) pending.push_back(callee);
    }
  }
  return reached.contains(&function);
}

}  // namespace heddle::finalizer
