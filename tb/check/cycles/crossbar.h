#pragma once

#include "tb/check/cycles/l2.h"
#include "tb/check/cycles/network.h"

namespace heddle::timing {

// With an L2: the core ports, and the crossbar between them and the banks.
class Crossbar final : public Network {
 public:
  Crossbar(Context& context, L2& l2);

  [[nodiscard]] WarpSet writing(size_t core) const override {
    return slots_with(ports_[core].queued);
  }

 private:
  struct Queued {
    LineRequest request;
    size_t bank;
    uint64_t arrival;  // At the crossbar.
  };
  struct CorePort {
    std::deque<Queued> requests;
    BySlot<int> queued{};
    WarpSet bank_turn = 0;
    std::optional<L2Bank::Answer> arriving;  // A last beat.
    // For each ticket from the oldest on, once its line is here: whether it failed.
    std::deque<std::optional<bool>> lines;
    uint32_t oldest_ticket = 0;
    int beats_served = 0;
    std::optional<ReadBeat> beat;
  };

  [[nodiscard]] ToCore data_signals(uint32_t core, const FromPort& from) const override;
  void move_data(uint64_t now, std::span<const ToPort> cores, const MemoryPort& port,
                 const FromPort& from, ToPort& out) override;
  void carry_requests(uint64_t now);
  void carry_answers(uint64_t now);
  void serve_l1(CorePort& port, bool takes_beat) const;

  Context& context_;
  L2& l2_;
  std::vector<CorePort> ports_;
  std::vector<WarpSet> core_turns_;  // By bank.
};

}  // namespace heddle::timing
