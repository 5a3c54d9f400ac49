// List scheduling within blocks. Ops move up to hide latency, as far as the registers allow.
#include <algorithm>
#include <span>
#include <utility>

#include "compiler/finalizer/flow.h"
#include "compiler/finalizer/passes.h"

namespace heddle::finalizer {
namespace {

// Blocks are scheduled this many ops at a time, which keeps the time linear.
constexpr size_t window_ops = 128;
// Left for the copies and fragmentation that register allocation adds.
constexpr int spare_registers = 2;
// How many more registers a kernel may take for hoisting once it is past full occupancy anyway.
constexpr int hoisting_registers = 4;

// Cycles until a dependent instruction can issue. A global load counts as a short miss.
int latency_of(const Op& op) {
  if (op.step == Step::pack || op.step == Step::part) return 0;
  if (op.row().unit == Unit::dp) return 30;
  if (op.row().unit == Unit::sp) return 10;
  return op.row().accesses_memory() && op.segment == Segment::global ? 60 : 20;
}

// Whether two ops with no value in common must keep their order.
bool must_keep_order(const Op& first, const Op& second) {
  if (first.is_fixed() || second.is_fixed()) return true;
  if (first.is_pure() || second.is_pure()) return false;
  const auto is_plain_access = [](const Op& op) {
    return op.row().accesses_memory() && op.access == Access::plain;
  };
  if (!is_plain_access(first) || !is_plain_access(second)) return true;
  return first.segment == second.segment && (first.has_effect() || second.has_effect());
}

// Counts the live values as a block's ops are issued in some order.
class Pressure {
 public:
  explicit Pressure(const Function& function)
      : live_(analyse_liveness(function)),
        reads_left_(function.values),
        words_(function.values, 1) {
    for (const Block& block : function.blocks) {
      for (const Op& op : block.ops) {
        // A tuple that an instruction makes counts for the words that are taken from it.
        if (op.step == Step::pack) words_[op.result] = 2 * static_cast<int>(op.offset);
        if (op.result != none && op.row().words > 1) words_[op.result] = 0;
        if (op.step == Step::part) ++words_[op.sources[0].value()];
      }
    }
  }

  void start(const Block& block, BlockId id) {
    const auto count = [&](Operand operand) {
      if (operand.is_value()) ++reads_left_[operand.value()];
    };
    for (const Op& op : block.ops) std::ranges::for_each(op.sources, count);
    for_each_exit_operand(block, count);
    for (const Value value : live_.out[id]) ++reads_left_[value];
    count_ = static_cast<int>(live_.in[id].size() + block.parameters.size());
  }

  void finish(const Block& block, BlockId id) {
    for_each_exit_operand(block, [&](Operand operand) {
      if (operand.is_value()) reads_left_[operand.value()] = 0;
    });
    for (const Value value : live_.out[id]) reads_left_[value] = 0;
  }

  void issue(const Op& op) {
    const int before = count_;
    for (const Operand source : op.sources) {
      if (source.is_value() && --reads_left_[source.value()] == 0) count_ -= words_[source.value()];
    }
    if (op.result != none && reads_left_[op.result] != 0) count_ += words_[op.result];
    if (op.step == Step::part) count_ = before;
  }

  void take_back(const Op& op) {
    const int before = count_;
    if (op.result != none && reads_left_[op.result] != 0) count_ -= words_[op.result];
    for (const Operand source : op.sources) {
      if (source.is_value() && reads_left_[source.value()]++ == 0) count_ += words_[source.value()];
    }
    if (op.step == Step::part) count_ = before;
  }

  int growth(const Op& op) {
    issue(op);
    const int after = count_;
    take_back(op);
    return after - count_;
  }

  [[nodiscard]] int count() const { return count_; }

 private:
  Liveness live_;
  std::vector<uint32_t> reads_left_;
  std::vector<int> words_;
  int count_ = 0;
};

class Scheduler {
 public:
  Scheduler(Function& function, const RegisterLimits& limits)
      : function_(function),
        pressure_(function),
        fed_(parameters_fed(function)),
        limit_(static_cast<int>(limits.full_occupancy) - spare_registers) {
    if (const int peak = peak_pressure(); peak > limit_ + spare_registers) {
      limit_ = peak + hoisting_registers;
    }
    limit_ = std::min(limit_, static_cast<int>(limits.budget) - spare_registers);
  }

  void run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      pressure_.start(block, id);
      for (size_t start = 0; start < block.ops.size(); start += window_ops) {
        const size_t size = std::min(window_ops, block.ops.size() - start);
        schedule_window(std::span(block.ops).subspan(start, size));
      }
      pressure_.finish(block, id);
    }
  }

 private:
  struct Node {
    Op op;
    std::vector<std::pair<size_t, int>> followers{};  // With the cycles each must wait.
    int leaders = 0;                                  // Not yet issued.
    int earliest = 0;
    int height = 0;  // The longest chain of latencies that starts here.
  };

  int peak_pressure() {
    int peak = 0;
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      const Block& block = function_.blocks[id];
      pressure_.start(block, id);
      for (const Op& op : block.ops) {
        pressure_.issue(op);
        peak = std::max(peak, pressure_.count());
      }
      pressure_.finish(block, id);
    }
    return peak;
  }

  // The cycles that `second` must wait after `first`, or -1 if it need not follow it.
  [[nodiscard]] int delay(const Op& first, const Op& second) const {
    const auto reads = [](const Op& op, Value value) {
      return value != none && std::ranges::find(op.sources, Operand::of(value)) != op.sources.end();
    };
    if (reads(second, first.result)) return latency_of(first);
    // A parameter's next value waits for the readers of its last, so that one register serves both.
    const bool overwrites = second.result != none && reads(first, fed_[second.result]);
    return overwrites || must_keep_order(first, second) ? 1 : -1;
  }

  void link(std::span<const Op> ops) {
    nodes_.clear();
    for (const Op& op : ops) nodes_.push_back({op});
    for (size_t first = ops.size(); first-- > 0;) {
      Node& node = nodes_[first];
      // Whatever reads the result later, a branch above all, should not have to wait for it.
      node.height = node.op.result == none ? 0 : latency_of(node.op);
      for (size_t second = first + 1; second < ops.size(); ++second) {
        const int cycles = delay(ops[first], ops[second]);
        if (cycles < 0) continue;
        node.followers.emplace_back(second, cycles);
        ++nodes_[second].leaders;
        node.height = std::max(node.height, cycles + nodes_[second].height);
      }
    }
  }

  // An op may overtake the waiting ones before it if its result fits beside theirs all the way.
  // Each choice then leaves the source order as a way to finish within the limit.
  size_t choose(const std::vector<size_t>& waiting, int now) {
    std::vector<int> peak_before;
    peak_before.reserve(waiting.size());
    int peak = pressure_.count();
    int critical_height = 0;
    for (const size_t index : waiting) {
      critical_height = std::max(critical_height, nodes_[index].height);
      peak_before.push_back(peak);
      pressure_.issue(nodes_[index].op);
      peak = std::max(peak, pressure_.count());
    }
    for (size_t place = waiting.size(); place-- > 0;)
      pressure_.take_back(nodes_[waiting[place]].op);

    const auto rank = [&](size_t place) {
      const Node& node = nodes_[waiting[place]];
      return std::pair(std::max(node.earliest, now), -node.height);
    };
    size_t best = 0;
    for (size_t place = 1; place < waiting.size(); ++place) {
      const Node& node = nodes_[waiting[place]];
      if (node.leaders != 0 || rank(place) >= rank(best)) continue;
      // A result that is not wanted for a long while would only sit in its register.
      const bool wanted_soon = node.height + 2 * latency_of(node.op) >= critical_height;
      if ((wanted_soon && peak_before[place] < limit_) || pressure_.growth(node.op) <= 0) {
        best = place;
      }
    }
    return best;
  }

  void schedule_window(std::span<Op> ops) {
    link(ops);
    std::vector<size_t> waiting(ops.size());
    for (size_t index = 0; index < waiting.size(); ++index) waiting[index] = index;
    int now = 0;
    for (Op& slot : ops) {
      const auto chosen = waiting.begin() + static_cast<ptrdiff_t>(choose(waiting, now));
      const Node& node = nodes_[*chosen];
      waiting.erase(chosen);
      slot = node.op;
      pressure_.issue(slot);
      now = std::max(now, node.earliest);
      for (const auto& [follower, cycles] : node.followers) {
        --nodes_[follower].leaders;
        nodes_[follower].earliest = std::max(nodes_[follower].earliest, now + cycles);
      }
      if (slot.step != Step::pack && slot.step != Step::part) ++now;
    }
  }

  Function& function_;
  Pressure pressure_;
  std::vector<Value> fed_;
  int limit_;
  std::vector<Node> nodes_;
};

}  // namespace

void schedule(Function& function, const RegisterLimits& limits) {
  Scheduler(function, limits).run();
}

}  // namespace heddle::finalizer
