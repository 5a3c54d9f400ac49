#include "compiler/translator/registers.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <queue>

namespace heddle::translator {
namespace {

constexpr int register_words = 2048;

// The instructions, numbered as printed, outside which a register is never live.
struct Lifetime {
  size_t first = SIZE_MAX;
  size_t last = 0;

  void cover(size_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

class Liveness {
 public:
  Liveness(const std::vector<Block>& blocks, const std::vector<size_t>& layout, size_t registers)
      : spans_(blocks.size()),
        predecessors_(blocks.size()),
        lifetimes_(registers),
        writers_(registers),
        readers_(registers) {
    for (const size_t block : layout) scan(blocks[block], block);
    std::vector<size_t> live_in(blocks.size(), SIZE_MAX);
    for (size_t reg = 0; reg < registers; ++reg) extend(reg, live_in);
  }

  [[nodiscard]] const std::vector<Lifetime>& lifetimes() const { return lifetimes_; }

 private:
  void scan(const Block& block, size_t index) {
    for (const size_t successor : block.successors) predecessors_[successor].push_back(index);
    spans_[index].cover(position_++);
    for (const Instruction& instruction : block.instructions) {
      // The destination comes first, but is written last.
      for (size_t i = instruction.operands.size(); i-- > 0;) {
        const std::optional<size_t> reg = instruction.operands[i].reg;
        if (!reg) continue;
        lifetimes_[*reg].cover(position_);
        if (i == 0 && instruction.writes_first) {
          writers_[*reg].push_back(index);
        } else if (writers_[*reg].empty() || writers_[*reg].back() != index) {
          readers_[*reg].push_back(index);
        }
      }
      spans_[index].cover(position_++);
    }
  }

  // Walks back from each block that needs the register to the blocks that write it.
  void extend(size_t reg, std::vector<size_t>& live_in) {
    std::vector<size_t>& pending = readers_[reg];
    while (!pending.empty()) {
      const size_t block = pending.back();
      pending.pop_back();
      if (live_in[block] == reg) continue;
      live_in[block] = reg;
      lifetimes_[reg].cover(spans_[block].first);
      for (const size_t predecessor : predecessors_[block]) {
        lifetimes_[reg].cover(spans_[predecessor].last);
        if (std::ranges::count(writers_[reg], predecessor) == 0) pending.push_back(predecessor);
      }
    }
  }

  size_t position_ = 0;
  std::vector<Lifetime> spans_;
  std::vector<std::vector<size_t>> predecessors_;
  std::vector<Lifetime> lifetimes_;
  std::vector<std::vector<size_t>> writers_;
  std::vector<std::vector<size_t>> readers_;  // The blocks that read it before writing it.
};

// The registers of one letter, given out in the order in which lifetimes start.
class Pool {
 public:
  Pool(char letter, int size) : letter_(letter), size_(size) {}

  [[nodiscard]] int used() const { return static_cast<int>(taken_.size()); }

  // Empty if none is free.
  std::string take(const Lifetime& lifetime) {
    int number = used();
    if (number == size_) {
      if (taken_.empty() || taken_.top().first >= lifetime.first) return "";
      number = taken_.top().second;
      taken_.pop();
    }
    taken_.emplace(lifetime.last, number);
    return fmt::format("${}{}", letter_, number);
  }

 private:
  using Taken = std::pair<size_t, int>;  // Until when, and which.

  char letter_;
  int size_;
  std::priority_queue<Taken, std::vector<Taken>, std::greater<>> taken_;
};

}  // namespace

std::optional<std::vector<std::string>> name_registers(const std::vector<Block>& blocks,
                                                       const std::vector<size_t>& layout,
                                                       const std::vector<int>& bits) {
  const Liveness liveness(blocks, layout, bits.size());
  const std::vector<Lifetime>& lifetimes = liveness.lifetimes();
  std::vector<size_t> order(bits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t reg) { return std::pair(lifetimes[reg].first, reg); });

  // The $d registers take up to half of the words, and the $s registers what they leave.
  std::vector<std::string> names(bits.size());
  Pool conditions('c', first_spare_condition);
  Pool doubles('d', register_words / 4);
  for (const size_t reg : order) {
    if (bits[reg] != 32) names[reg] = (bits[reg] == 1 ? conditions : doubles).take(lifetimes[reg]);
  }
  Pool singles('s', register_words - 2 * doubles.used());
  for (const size_t reg : order) {
    if (names[reg].empty() && bits[reg] != 64) names[reg] = singles.take(lifetimes[reg]);
    if (names[reg].empty()) return std::nullopt;
  }
  return names;
}

}  // namespace heddle::translator
