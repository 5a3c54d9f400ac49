#pragma once

#include "tb/check/cycles/memory_arbiter.h"
#include "tb/check/cycles/network.h"

namespace heddle::timing {

// Without an L2: the core ports, which take turns at the memory arbiter.
class SharedPort final : public Network {
 public:
  explicit SharedPort(const Config& config)
      : line_bytes_(config.l1.line),
        ports_(static_cast<size_t>(config.gpu.cores)),
        arbiter_(config.gpu.cores * config.l1.mshrs, config.gpu.cores > 1) {}

  [[nodiscard]] WarpSet writing(size_t core) const override {
    return slots_with(ports_[core].writes);
  }

 private:
  struct CorePort {
    [[nodiscard]] bool has_room() const { return requests.size() < 4; }

    std::deque<LineRequest> requests;
    bool has_token = false;  // Its atomic is among them.
    std::deque<ReadBeat> beats;
    BySlot<int> writes{};
  };

  [[nodiscard]] ToCore data_signals(uint32_t core, const FromPort& from) const override {
    const CorePort& own = ports_[core];
    const bool is_held = arbiter_.held().core == core;
    ToCore to{.has_line_room = own.has_room(),
              .takes_atomic = arbiter_.offers_atomic() && from.takes_atomic && is_held,
              .answers_atomic = from.answers_atomic && is_held};
    if (!own.beats.empty() && own.beats.front().last) to.line = own.beats.front();
    return to;
  }

  void move_data(uint64_t /*now*/, std::span<const ToPort> cores, const MemoryPort& port,
                 const FromPort& from, ToPort& out) override {
    WarpSet offering = 0;
    out.takes_line_beat = false;
    for (size_t c = 0; c < ports_.size(); ++c) {
      CorePort& own = ports_[c];
      const bool takes_beat = holds(arbiter_.reader(from), c) && own.beats.size() < 2;
      if (!own.beats.empty() && cores[c].takes_line_beat) own.beats.pop_front();
      if (takes_beat) own.beats.push_back(from.beat.value_or(ReadBeat{}));
      out.takes_line_beat = out.takes_line_beat || takes_beat;

      place(offering, c, !own.requests.empty());
      const bool queues_token = cores[c].atomic && !own.has_token && own.has_room();
      const std::optional<LineRequest>& request = queues_token ? cores[c].atomic : cores[c].line;
      if (request) own.requests.push_back(*request);
      if (request && request->kind == AccessKind::store) ++own.writes[request->slot];
      own.has_token = own.has_token || queues_token;
    }
    const LineRequest& held = arbiter_.held();
    if (port.atomic_writes()) ++ports_[held.core].writes[held.slot];
    if (const LineRequest* write = port.answered_write()) --ports_[write->core].writes[write->slot];
    if (arbiter_.offers_atomic() && from.takes_atomic) ports_[held.core].has_token = false;
    const auto take = [&](size_t core) {
      const LineRequest request = ports_[core].requests.front();
      ports_[core].requests.pop_front();
      order(0, request, line_bytes_);
      return request;
    };
    arbiter_.step(offering, take, from, out);
  }

  int line_bytes_;
  std::vector<CorePort> ports_;
  MemoryArbiter arbiter_;
};

}  // namespace heddle::timing
