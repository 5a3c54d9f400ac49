// Tells the search for mistakes what it cannot see in machine code: which object each pointer came
// from, and which reads are of flags. It changes no instruction.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;

// What a value is. Anything else is the number of the object that it points into.
constexpr uint32_t undecided =
    UINT32_MAX;  // A constant, which may be a null pointer; or not yet known.
constexpr uint32_t number = undecided - 1;
constexpr uint32_t unknown = undecided - 2;

bool is_object(uint32_t kind) { return kind < unknown; }

uint32_t either(uint32_t a, uint32_t b) {
  if (a == undecided || b == undecided) return std::min(a, b);
  return a == b ? a : unknown;
}

uint32_t sum(uint32_t a, uint32_t b) {
  if (a == unknown || b == unknown || (is_object(a) && is_object(b))) return unknown;
  return std::min(a, b);
}

template <typename Visit>
void for_each_op(Function& function, Visit visit) {
  for (Block& block : function.blocks) std::ranges::for_each(block.ops, visit);
}

// Unoptimised code keeps its variables in private memory, so values are followed through those
// whose address is never taken.
class Variables {
 public:
  explicit Variables(Function& function) {
    for_each_op(function, [&](const Op& op) {
      if (!op.row().accesses_memory() || op.sources[0].is_value()) addressed_.insert(op.object);
    });
  }

  // Null unless the op reads or writes a word of one.
  uint32_t* word_of(const Op& op) {
    if (!op.row().accesses_memory() || op.segment != Segment::private_ || op.object == no_object ||
        addressed_.contains(op.object))
      return nullptr;
    return &words_.try_emplace(op.offset / 4, undecided).first->second;
  }

 private:
  std::set<uint16_t> addressed_;
  std::map<uint32_t, uint32_t> words_;
};

class PointerTracer {
 public:
  explicit PointerTracer(Function& function)
      : function_(function), variables_(function), kinds_(function.values, undecided) {
    std::fill_n(kinds_.begin(), preload_count, number);
  }

  void run() {
    do {
      has_changed_ = false;
      for (const Block& block : function_.blocks) trace(block);
    } while (has_changed_);
    for_each_op(function_, [&](Op& op) {
      const uint32_t base = kind_of(op.sources[0]);
      if (!op.row().accesses_memory() || op.segment == Segment::kernarg) {
        op.object = no_object;
      } else if (op.object == no_object && is_object(base)) {
        op.object = static_cast<uint16_t>(base);
      }
    });
  }

 private:
  [[nodiscard]] uint32_t kind_of(Operand operand) const {
    return operand.is_value() ? kinds_[operand.value()] : undecided;
  }

  void merge(uint32_t& kind, Operand other) {
    const uint32_t merged = either(kind, kind_of(other));
    has_changed_ |= std::exchange(kind, merged) != merged;
  }

  void trace(const Block& block) {
    for (const Op& op : block.ops) {
      if (op.result != none) kinds_[op.result] = result_of(op);
      if (op.row().form != Form::store) continue;
      if (uint32_t* word = variables_.word_of(op)) merge(*word, op.sources[1]);
    }
    for (const Edge& edge : block.edges) {
      for (size_t i = 0; i < edge.arguments.size(); ++i)
        merge(kinds_[function_.blocks[edge.target].parameters[i]], edge.arguments[i]);
    }
  }

  uint32_t result_of(const Op& op) {
    if (const uint32_t* word = variables_.word_of(op)) return *word;
    const bool is_access = op.row().accesses_memory();
    if (op.object != no_object && (!is_access || op.segment == Segment::kernarg)) return op.object;
    if (is_access || op.row().controls.starts_with("compare")) return number;
    const uint32_t a = kind_of(op.sources[0]);
    const uint32_t b = kind_of(op.sources[1]);
    const uint32_t c = kind_of(op.sources[2]);
    const bool b_is_negative = op.sources[1].is_constant() && op.sources[1].constant() >> 31 != 0;
    const auto derived = [&] {
      const bool negates = is_object(a) && b_is_negative;
      return a == unknown || b == unknown || negates ? unknown : number;
    };
    switch (op.opcode) {
      case add_u32:
      case or_b32:
        return sum(a, b);
      case sub_u32:
      case xor_b32:
        return is_object(b) || (op.opcode == xor_b32 && is_object(a)) ? unknown : sum(a, b);
      case mad_u32:
        return sum(derived(), c);
      case and_b32:
        return b_is_negative ? a : derived();
      case cmov_b32:
        return either(b, c);
      default:
        return derived();
    }
  }

  Function& function_;
  Variables variables_;
  std::vector<uint32_t> kinds_;
  bool has_changed_ = false;
};

// A compare-and-swap with whatever was last seen is an update, and no lock.
bool is_retried(const Op& op) { return op.opcode == atomic_cas_b32 && op.sources[1].is_value(); }

// For each value, whether a branch depends on it.
std::vector<bool> find_tested(Function& function) {
  std::vector<bool> tested(function.values);
  std::vector<bool> is_retry(function.values);
  Variables variables(function);
  for_each_op(function, [&](const Op& op) {
    if (is_retried(op)) is_retry[op.result] = true;
  });
  bool has_changed = true;
  const auto mark = [&](Operand operand) {
    if (!operand.is_value() || tested[operand.value()]) return;
    tested[operand.value()] = true;
    has_changed = true;
  };
  const auto trace_back = [&](const Op& op) {
    uint32_t* word = variables.word_of(op);
    if (op.step == Step::pass) mark(op.sources[0]);
    if (word != nullptr && op.result == none && *word != undecided) mark(op.sources[1]);
    if (op.result == none || !tested[op.result]) return;
    if (word != nullptr) has_changed |= std::exchange(*word, number) == undecided;
    const auto retries = [&](Operand source) {
      return source.is_value() && is_retry[source.value()];
    };
    if (!op.row().accesses_memory() && std::ranges::none_of(op.sources, retries))
      std::ranges::for_each(op.sources, mark);
  };
  while (std::exchange(has_changed, false)) {
    for (size_t id = function.blocks.size(); id-- > 0;) {
      const Block& block = function.blocks[id];
      mark(block.condition);
      for (const Edge& edge : block.edges) {
        for (size_t i = 0; i < edge.arguments.size(); ++i) {
          if (tested[function.blocks[edge.target].parameters[i]]) mark(edge.arguments[i]);
        }
      }
      std::for_each(block.ops.rbegin(), block.ops.rend(), trace_back);
    }
  }
  return tested;
}

void find_flags(Function& function) {
  bool has_candidates = false;
  bool has_fence = false;
  std::vector<bool> used(function.values);
  for_each_op(function, [&](Op& op) {
    has_fence |= op.opcode == memfence_screl || op.opcode == memfence_scacq;
    if (!op.row().accesses_memory() || op.access < Access::ordered || op.segment > Segment::group)
      return;
    op.role = op.row().is_atomic() ? AccessRole::atomic : std::max(op.role, AccessRole::volatile_);
    has_candidates = true;
  });
  if (!has_candidates) return;
  for_each_operand(function, [&](Operand operand) {
    if (operand.is_value()) used[operand.value()] = true;
  });
  const std::vector<bool> tested = find_tested(function);
  for_each_op(function, [&](Op& op) {
    if (op.role == AccessRole::plain || op.result == none || is_retried(op)) return;
    // Without a fence, a counter orders nothing. A lock does, and so does an atomic that only
    // reads.
    const bool may_be_lock = op.row().form != Form::atomic || op.opcode == atomic_exch_b32 ||
                             op.sources[1] == Operand(0);
    if ((may_be_lock && tested[op.result]) ||
        (has_fence && op.role == AccessRole::atomic && used[op.result]))
      op.role = AccessRole::flag;
  });
}

}  // namespace

void note_accesses(Function& function) {
  find_flags(function);
  PointerTracer(function).run();
}

}  // namespace heddle::finalizer
