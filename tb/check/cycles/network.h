#pragma once

#include <span>

#include "tb/check/cycles/memory_port.h"

namespace heddle::timing {

// What joins the cores of a shared GPU to memory, from when they leave reset: the code arbiter,
// and in a subclass their ports and what these talk to.
class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  // The slots for whose writes from this core a fence would wait.
  [[nodiscard]] virtual WarpSet writing(size_t core) const = 0;
  // Of the previous cycle.
  [[nodiscard]] const std::vector<OrderRecord>& orders() const { return orders_; }

  // `wanting_code` is a set of cores. `port` is the first channel's.
  [[nodiscard]] ToCore signals(uint32_t core, WarpSet wanting_code, const MemoryPort& port,
                               const FromPort& from) const {
    ToCore to = data_signals(core, from);
    to.takes_code_request = holds(code_turn(wanting_code), core);
    to.data_idle = writing(core) == 0;
    if (port.fetching_core() == core) to.code = from.last_beat_for(Reader::code);
    return to;
  }

  void step(uint64_t now, std::span<const ToPort> cores, WarpSet wanting_code,
            const MemoryPort& port, const FromPort& from, ToPort& out) {
    out.code = code_;
    if (const WarpSet turn = code_turn(wanting_code)) {
      code_ = cores[first_of(code_turn_ = turn)].code;
    } else if (from.takes_code_request) {
      code_.reset();
    }
    orders_.clear();
    move_data(now, cores, port, from, out);
  }

 protected:
  [[nodiscard]] virtual ToCore data_signals(uint32_t core, const FromPort& from) const = 0;
  virtual void move_data(uint64_t now, std::span<const ToPort> cores, const MemoryPort& port,
                         const FromPort& from, ToPort& out) = 0;

  void order(uint32_t bank, const LineRequest& request, int line_bytes) {
    orders_.push_back({bank, request.core, request.slot, request.kind,
                       request.line * static_cast<uint32_t>(line_bytes)});
  }
  static WarpSet slots_with(const BySlot<int>& counts) {
    WarpSet slots = 0;
    for (size_t k = 0; k < counts.size(); ++k) place(slots, k, counts[k] > 0);
    return slots;
  }

 private:
  [[nodiscard]] WarpSet code_turn(WarpSet wanting) const {
    return code_ ? 0 : next_in_turn(wanting, code_turn_);
  }

  std::vector<OrderRecord> orders_;
  std::optional<CodeRequest> code_;
  WarpSet code_turn_ = 0;
};

}  // namespace heddle::timing
