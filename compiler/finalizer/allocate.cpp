// Register allocation. In the order in which they start, live ranges take the free register that
// costs least in bank conflicts, copies and occupancy. Where none is free, those that are used
// least for their length are spilled, and allocation starts again. A tuple is placed and spilled
// as a whole, in the name of its first word. The longest go first, before single words
// have broken up the free registers.
#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "compiler/finalizer/live_ranges.h"
#include "compiler/finalizer/passes.h"
#include "compiler/finalizer/spill.h"
#include "compiler/finalizer/tuples.h"

namespace heddle::finalizer {
namespace {

// Costs of one execution. A block in a loop counts 8 times.
constexpr float copy_cost = 16;
constexpr float conflict_cost = 8;
constexpr float crowding_cost = 1;  // Of sharing a bank, while another source has yet to choose.
// Costs of a further register.
constexpr float harmless_growth_cost = 2;
constexpr float growth_cost = 20;

constexpr float unspillable = std::numeric_limits<float>::infinity();
constexpr int repair_rounds = 3;

class Allocator {
 public:
  // Values from `first_temporary` up come from spilling.
  Allocator(const Function& function, const RegisterLimits& limits, Value first_temporary,
            const std::deque<Function>& subroutines)
      : limits_(limits),
        ranges_(live_ranges(function)),
        lengths_(tuple_lengths(function)),
        constraints_(function.values),
        weights_(function.values),
        registers_(function.values, none),
        occupancies_(limits.budget) {
    for (const Block& block : function.blocks) note_uses(block);
    const std::vector<Op> known = recipes(function);
    for (Value value = 0; value < function.values; ++value) {
      if (ranges_[value].empty()) continue;
      uint32_t length = 0;
      for (const Span& span : ranges_[value]) length += span.end - span.start;
      weights_[value] /= static_cast<float>(length) * (known[value].result == value ? 2.0F : 1.0F);
      if (value < preload_count || value >= first_temporary) weights_[value] = unspillable;
      const Value first = first_of(value);
      if (value != first) weights_[first] += weights_[value];
      if (value >= preload_count && value == first) order_.push_back(value);
    }
    std::ranges::sort(order_, {}, [&](Value value) {
      return std::pair(-lengths_[value], ranges_[value][0].start);
    });
    place_preloads();
    reserve_for_steps(function, subroutines);
  }

  // Returns the values that found no register.
  std::vector<Value> allocate() {
    for (const Value value : order_) {
      const uint32_t chosen = cheapest_free_register(value);
      if (chosen != none) {
        take(value, chosen);
      } else {
        make_room_or_spill(value);
      }
    }
    for (int round = 0; round < repair_rounds && victims_.empty(); ++round) repair_conflicts();
    return victims_;
  }

  [[nodiscard]] const std::vector<LiveRange>& ranges() const { return ranges_; }
  [[nodiscard]] const std::vector<uint32_t>& registers() const { return registers_; }
  [[nodiscard]] uint32_t reserved() const { return reserved_; }
  [[nodiscard]] uint32_t preloads() const { return preloads_; }

 private:
  // A copy, a step that is like one, or an op that reads more registers than a bank has ports.
  struct Constraint {
    const Op* op;
    float frequency;
  };

  [[nodiscard]] Value first_of(Value word) const { return word - word % lengths_[word]; }
  [[nodiscard]] std::ranges::iota_view<Value, Value> words_of(Value first) const {
    return {first, first + lengths_[first]};
  }

  void note_uses(const Block& block) {
    const float frequency = block.frequency();
    for (const Op& op : block.ops) {
      const bool constrains =
          op.is_copy() || op.step == Step::pass ||
          (op.row().words == 1 &&
           std::ranges::count_if(op.sources, &Operand::is_value) > limits_.ports);
      for_each_read(op, [&](Value value) {
        weights_[value] += frequency;
        if (constrains) constraints_[value].push_back({&op, frequency});
      });
      for_each_written(op, [&](Value value) { weights_[value] += frequency; });
      if (op.is_copy() || op.step == Step::receive)
        constraints_[op.result].push_back({&op, frequency});
    }
    if (block.edges.size() == 2) weights_[block.condition.value()] += frequency;
  }

  void place_preloads() {
    uint32_t next = 0;
    for (Value preload = 0; preload < preload_count; ++preload) {
      if (ranges_[preload].empty()) continue;
      preloads_ |= 1U << preload;
      take(preload, next++);
    }
  }

  // Keeps other values out of the registers that steps use, for as long as they use them.
  void reserve_for_steps(const Function& function, const std::deque<Function>& subroutines) {
    constexpr Value nobody = 0;
    weights_[nobody] = unspillable;
    const auto reserve = [&](uint32_t reg, uint32_t start, uint32_t end) {
      occupancies_[reg].add({start, end, nobody});
      reserved_ = std::max(reserved_, reg + 1);
    };
    uint32_t point = 0;
    for (const Block& block : function.blocks) {
      uint32_t returned = point;
      std::vector<std::pair<uint32_t, uint32_t>> passed;
      const auto release_passed = [&] {
        for (const auto& [reg, since] : std::exchange(passed, {})) reserve(reg, since, point + 1);
      };
      for (const Op& op : block.ops) {
        if (op.step == Step::pass) passed.emplace_back(op.offset, point + 1);
        if (op.step == Step::receive) reserve(op.offset, returned, point + 1);
        if (op.step == Step::yield || op.step == Step::meet) reserve(0, point, point + 2);
        if (op.step == Step::call) {
          release_passed();
          returned = point;
          for (uint32_t reg = 0; reg < subroutines[op.offset].registers; ++reg) {
            reserve(reg, point, point + 2);
          }
        }
        point += 2;
      }
      // The search for the way back takes the register after the results.
      if (!passed.empty()) reserved_ = std::max(reserved_, std::ranges::max(passed).first + 2);
      release_passed();
      point += 2;
    }
    allotted_ = std::max(allotted_, round_up(reserved_, limits_.banks));
  }

  void take(Value value, uint32_t chosen) {
    for (const Value word : words_of(value)) {
      registers_[word] = chosen++;
      for (const Span& span : ranges_[word]) occupancies_[registers_[word]].add(span);
    }
    // A warp's registers are allotted in whole rows of the banks.
    allotted_ = std::max(allotted_, round_up(chosen, limits_.banks));
  }

  void release(Value value) {
    for (const Value word : words_of(value)) {
      for (const Span& span : ranges_[word]) occupancies_[registers_[word]].remove(span);
      registers_[word] = none;
    }
  }

  void give_up(Value value) { std::ranges::copy(words_of(value), back_inserter(victims_)); }

  template <typename Visit>
  [[nodiscard]] bool any_overlap(Value value, uint32_t candidate, Visit visit) const {
    return std::ranges::any_of(words_of(value), [&](Value word) {
      return std::ranges::any_of(ranges_[word], [&](const Span& span) {
        return occupancies_[candidate + word - value].any_overlap(span, visit);
      });
    });
  }

  [[nodiscard]] float bank_cost(Value value, uint32_t bank) const {
    float cost = 0;
    for (const auto& [op, frequency] : constraints_[value]) {
      uint32_t in_bank = 0;
      bool undecided = false;
      for (const Operand source : op->sources) {
        if (!source.is_value() || op->is_copy() || op->step != Step::none) continue;
        const uint32_t held = source.value() == value ? bank : registers_[source.value()];
        undecided = undecided || held == none;
        if (held != none && held % limits_.banks == bank) ++in_bank;
      }
      if (in_bank > limits_.ports) cost += conflict_cost * frequency;
      if (in_bank == limits_.ports && undecided) cost += crowding_cost * frequency;
    }
    return cost;
  }

  [[nodiscard]] std::array<float, max_registers> costs_of(Value value) const {
    std::array<float, max_registers> costs{};
    for (uint32_t candidate = 0; candidate < limits_.budget; ++candidate) {
      costs[candidate] = candidate < limits_.banks ? bank_cost(value, candidate)
                                                   : costs[candidate - limits_.banks];
    }
    for (uint32_t candidate = allotted_; candidate < limits_.budget; ++candidate) {
      costs[candidate] += candidate < limits_.full_occupancy ? harmless_growth_cost : growth_cost;
    }
    for (const auto& [op, frequency] : constraints_[value]) {
      if (op->step != Step::none) costs[op->offset] -= copy_cost * frequency;
      if (!op->is_copy()) continue;
      const uint32_t other = registers_[op->result == value ? op->sources[0].value() : op->result];
      if (other != none) costs[other] -= copy_cost * frequency;
    }
    return costs;
  }

  [[nodiscard]] uint32_t cheapest_free_register(Value value) const {
    const uint32_t words = lengths_[value];
    std::array<float, max_registers> costs = costs_of(value);
    for (uint32_t word = 1; word < words; ++word) {
      const std::array<float, max_registers> more = costs_of(value + word);
      for (uint32_t first = 0; first < max_registers; first += words)
        costs[first] += more[first + word];
    }
    uint32_t best = none;
    for (uint32_t candidate = 0; candidate + words <= limits_.budget; candidate += words) {
      if (best != none && costs[candidate] >= costs[best]) continue;
      if (!any_overlap(value, candidate, [](const Span&) { return true; })) best = candidate;
    }
    return best;
  }

  void make_room_or_spill(Value value) {
    float least = weights_[value];
    uint32_t best = none;
    std::vector<Value> best_tenants;
    std::vector<Value> tenants;
    const uint32_t words = lengths_[value];
    for (uint32_t candidate = 0; candidate + words <= limits_.budget; candidate += words) {
      float weight = 0;
      tenants.clear();
      const bool too_heavy = any_overlap(value, candidate, [&](const Span& span) {
        const Value tenant = first_of(span.content);
        if (std::ranges::find(tenants, tenant) != tenants.end()) return false;
        tenants.push_back(tenant);
        weight += weights_[tenant];
        return weight >= least;
      });
      if (too_heavy) continue;
      least = weight;
      best = candidate;
      best_tenants = tenants;
    }
    if (best == none) return give_up(value);
    for (const Value tenant : best_tenants) {
      release(tenant);
      give_up(tenant);
    }
    take(value, best);
  }

  // The first choices were made before the other sources' banks were known.
  void repair_conflicts() {
    for (const Value value : order_) {
      if (bank_cost(value, registers_[value] % limits_.banks) == 0) continue;
      release(value);
      take(value, cheapest_free_register(value));
    }
  }

  RegisterLimits limits_;
  std::vector<LiveRange> ranges_;
  std::vector<uint8_t> lengths_;
  std::vector<std::vector<Constraint>> constraints_;
  std::vector<float> weights_;  // What spilling a value costs, for each point that it frees.
  std::vector<Value> order_;
  std::vector<uint32_t> registers_;
  std::vector<Occupancy> occupancies_;
  std::vector<Value> victims_;
  uint32_t allotted_ = 0;
  uint32_t reserved_ = 0;
  uint32_t preloads_ = 0;
};

}  // namespace

// Temporaries never spill and at most six words of them are live at once, so the rounds come to an
// end.
uint32_t allocate_registers(Function& function, const RegisterLimits& limits,
                            const std::deque<Function>& subroutines) {
  const Value first_temporary = function.values;
  while (true) {
    Allocator allocator(function, limits, first_temporary, subroutines);
    if (std::vector<Value> victims = allocator.allocate(); !victims.empty()) {
      spill(function, std::move(victims), allocator.ranges());
      continue;
    }
    function.registers = allocator.reserved();
    for (const uint32_t used : allocator.registers()) {
      if (used != none) function.registers = std::max(function.registers, used + 1);
    }
    rename_values(function, allocator.registers());
    return allocator.preloads();
  }
}

}  // namespace heddle::finalizer
