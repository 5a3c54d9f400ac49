#pragma once

#include "tb/check/cycles/l1_tags.h"
#include "tb/check/cycles/load_return.h"
#include "tb/check/cycles/lsu_front.h"
#include "tb/check/cycles/partition.h"
#include "tb/check/cycles/port_links.h"
#include "tb/check/cycles/replay_queue.h"

namespace heddle::timing {

// The load/store unit. Each cycle the data banks serve a replay, else a fill, else a pass.
class Lsu {
 public:
  Lsu(Shared& shared, uint64_t now);

  [[nodiscard]] const L1News& news() const { return news_; }
  [[nodiscard]] const std::optional<Result>& result() const { return return_.result(); }

  // Fills in the trace's `access` and `fill`, and returns what LsuFront::step does.
  WarpSet step(uint64_t now, bool result_taken, const ToCore& port, ToPort& requests,
               const TraceCycle& seen, TraceCycle& trace);
  void enqueue(size_t scheduler, std::shared_ptr<MemoryOp> op) {
    front_.enqueue(scheduler, std::move(op));
  }

 private:
  struct Mshr {
    uint32_t line = 0;
    bool bypasses = false;
    std::vector<Command> loads{};
    bool is_update = false;
  };
  enum class AtomicPhase : uint8_t { begin, request, await, finish };

  // What became of a pass that had the turn.
  struct Turn {
    bool leaves = false;
    bool certain = false;  // It would have left whether it hit or not.
    std::optional<AccessKind> reported{};
    Command command{};
    bool is_set_aside = false;
  };

  Turn serve(uint64_t now, const Pass& pass, const ToCore& port);
  Turn load(uint64_t now, const Pass& pass, bool may_send);
  Turn store(uint64_t now, const Pass& pass, bool may_send);
  Turn update(uint64_t now, const Pass& pass, bool may_send);
  void await(uint64_t now, Mshr& mshr, const Pass& pass);
  Turn fence(uint64_t now, const Pass& pass);
  Turn atomic(uint64_t now, const Pass& pass);
  [[nodiscard]] LineRequest request(AccessKind kind, const Pass& pass) const;
  void advance_atomic(const ToCore& port);
  void fill(uint64_t now);
  void keep(uint32_t line, uint32_t warp, std::optional<size_t> way);
  Command replay();
  void report(const Pass* pass, const Turn& turn);
  void count_missing(uint32_t warp, int change);
  void drop(uint64_t now, uint32_t line);
  void empty(uint64_t from);
  [[nodiscard]] Mshr* mshr_of(uint32_t line);

  Shared& shared_;
  const Config::L1& l1_;
  bool stores_evict_;
  int line_shift_;
  int beat_shift_;
  LsuFront front_;
  ReplayQueue replay_queue_;
  bool hits_may_pass_;
  L1Tags tags_;
  LoadReturn return_;
  std::vector<Mshr> mshrs_;      // The oldest first.
  std::deque<Command> replays_;  // The loads of the line that came last.
  bool line_waits_ = false;      // Has arrived, for the oldest MSHR.
  bool line_failed_ = false;
  bool replays_failed_ = false;
  bool flush_due_ = false;
  uint64_t emptied_ = 0;      // From when the tags are no longer being emptied.
  uint64_t passes_from_ = 0;  // A change to the tags costs a cycle, to read them again.
  uint64_t fills_from_ = 0;
  std::optional<LineRequest> sending_;
  std::optional<LineRequest> to_send_;
  bool all_answered_ = false;
  AtomicPhase phase_ = AtomicPhase::begin;
  std::optional<AccessRecord> accessed_;
  std::optional<uint32_t> filled_;
  // What a plugin has done with a line, and for which warp, shows in the trace a cycle later.
  std::optional<std::pair<uint32_t, uint32_t>> arriving_;
  bool believes_way_ = false;
  bool believes_bypass_ = false;
  L1News news_;
  std::optional<L1Tags::Way> evicted_;
  std::array<int, 64> loads_missing_{};
};

}  // namespace heddle::timing
