#pragma once

#include "tb/check/cycles/l2_bank.h"
#include "tb/check/cycles/memory_port.h"

namespace heddle::timing {

// What lies between several requesters and the memory port: a port for each core, the L2's banks
// if there are any, and the memory arbiter.
class Crossbar {
 public:
  explicit Crossbar(Context& context);

  // The slots whose writes from this core memory has yet to answer.
  [[nodiscard]] WarpSet writing(size_t core) const;
  // `wanting_code` is a set of cores.
  [[nodiscard]] ToCore signals(uint32_t core, WarpSet wanting_code, const MemoryPort& port,
                               const FromPort& from) const;
  [[nodiscard]] const std::vector<OrderRecord>& orders() const { return orders_; }

  ToPort step(std::span<const ToPort> cores, const MemoryPort& port, const FromPort& from);

 private:
  enum class Errand : uint8_t { none, request, answer };
  struct CorePort {
    std::deque<LineRequest> requests;
    bool has_token = false;        // Its atomic is among them.
    std::deque<uint32_t> awaited;  // The bank of each miss.
    std::deque<ReadBeat> beats;
    BySlot<int> writes{};
  };
  struct Read {
    uint32_t line;
    uint32_t source;
  };

  [[nodiscard]] uint32_t bank_of(const LineRequest& request) const;
  [[nodiscard]] WarpSet offers_to(uint32_t bank) const;
  [[nodiscard]] WarpSet code_turn(WarpSet wanting) const {
    return code_ ? 0 : next_in_turn(wanting, code_turn_);
  }
  [[nodiscard]] bool offers_atomic() const {
    return errand_ == Errand::request && held_.kind == AccessKind::atomic && is_clear_;
  }
  LineRequest take_from(uint32_t bank, WarpSet core);
  void arbitrate(const FromPort& from, ToPort& out);

  Context& context_;
  std::vector<CorePort> ports_;
  std::vector<L2Bank> banks_;
  std::vector<WarpSet> bank_turns_;
  std::vector<OrderRecord> orders_;

  Errand errand_ = Errand::none;
  WarpSet turn_ = 0;
  LineRequest held_;
  bool is_clear_;  // Memory owes no read of its line, as of the previous cycle.
  std::deque<Read> reads_;
  std::optional<CodeRequest> code_;
  WarpSet code_turn_ = 0;
};

}  // namespace heddle::timing
