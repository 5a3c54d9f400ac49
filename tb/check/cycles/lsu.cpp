#include "tb/check/cycles/lsu.h"

namespace heddle::timing {

using Kind = MemoryOp::Kind;

Lsu::Lsu(Shared& shared, uint64_t now)
    : shared_(shared),
      l1_(shared.config.l1),
      stores_evict_(l1_.on_write == "evict"),
      line_shift_(index_bits(l1_.line)),
      beat_shift_(index_bits(shared.config.axi.data_width / 8)),
      front_(shared.config),
      tags_(l1_, replacement_of(shared.config).model != nullptr
                     ? replacement_of(shared.config).model(shared.config)
                     : nullptr) {
  believes_bypass_ = bypass_of(shared.config) != nullptr;
  believes_way_ = believes_bypass_ || !replacement_of(shared.config).plugin.empty();
  news_.free_mshrs = l1_.mshrs;
  empty(now);
}

WarpSet Lsu::step(uint64_t now, bool result_taken, const ToCore& port, ToPort& requests,
                  const TraceCycle& seen, TraceCycle& trace) {
  if (arriving_ && (seen.fill || !believes_bypass_))
    keep(arriving_->first, arriving_->second, seen.fill_way);
  arriving_.reset();
  const Pass* pass = front_.pass();
  trace.access = std::exchange(accessed_, std::nullopt);
  trace.fill = std::exchange(filled_, std::nullopt);
  requests.line = sending_ = std::exchange(to_send_, std::nullopt);
  if (phase_ == AtomicPhase::request) requests.atomic = request(AccessKind::atomic, *pass);
  Context& context = shared_.context;
  context.faults |= front_.faults();
  if (replays_failed_ && !replays_.empty()) context.faults |= only(replays_.front().op->slot);
  const bool must_flush = flush_due_;
  if (flush_due_ && mshrs_.empty() && replays_.empty() && now >= emptied_) {
    empty(now + 1);
    flush_due_ = false;
  }
  flush_due_ = flush_due_ || context.kernel_joins;
  news_.free_mshrs -= int{news_.miss};
  news_.evicts = evicted_.has_value();
  if (evicted_) {
    news_.evicted_warp = evicted_->fetched_by;
    news_.evicted_line = std::exchange(evicted_, std::nullopt)->line;
  }

  const bool answered = mshrs_.empty() && port.data_idle && !sending_;
  const bool returns = !result() || result_taken;
  const bool moves = returns && return_.takes_command();
  const bool atomic_under_way = phase_ == AtomicPhase::request || phase_ == AtomicPhase::await;
  requests.takes_line_beat = !line_waits_;
  Turn turn;
  news_.refused = false;
  if (moves && !replays_.empty()) {
    turn.command = replay();
  } else if (moves && line_waits_ && now >= fills_from_) {
    fill(now);
    // The next line's first beat can follow at once, unless it is its only one.
    requests.takes_line_beat = line_shift_ > beat_shift_;
  } else if (moves && !line_waits_ && pass != nullptr && now >= passes_from_ && !must_flush) {
    turn = serve(now, *pass, port);
    news_.refused = !turn.leaves && pass->op->kind <= Kind::store;
  }
  if (atomic_under_way) advance_atomic(port);
  if (port.line && requests.takes_line_beat) {
    line_waits_ = true;
    line_failed_ = port.line->failed;
  }
  all_answered_ = answered;

  report(pass, turn);
  news_.finished = returns ? return_.advance(std::move(turn.command)) : std::nullopt;
  tags_.end_cycle();
  return front_.step(turn.leaves, turn.certain, context.are.dying);
}

LineRequest Lsu::request(AccessKind kind, const Pass& pass) const {
  LineRequest made{kind, pass.line, UINT32_MAX, 0, pass.op->slot, shared_.core};
  for_each_lane(kind == AccessKind::miss ? 0 : pass.lanes, [&](size_t lane) {
    const uint32_t offset = pass.op->addresses[lane] - (pass.line << line_shift_);
    made.first_beat = std::min(made.first_beat, offset >> beat_shift_);
    made.last_beat =
        std::max(made.last_beat, (offset + pass.op->facts->access_bytes - 1) >> beat_shift_);
  });
  return made;
}

Lsu::Turn Lsu::serve(uint64_t now, const Pass& pass, const ToCore& port) {
  const MemoryOp& op = *pass.op;
  if (op.kind == Kind::fence) return fence(now, pass);
  if (op.kind == Kind::atomic) return atomic(now, pass);
  if (op.in_group) {
    return {true, true, AccessKind::group, {pass.op, pass.lanes, op.kind == Kind::load}};
  }
  const bool may_send = port.has_line_room && !sending_;
  return op.kind == Kind::load ? load(now, pass, may_send) : store(now, pass, may_send);
}

Lsu::Turn Lsu::load(uint64_t now, const Pass& pass, bool may_send) {
  Mshr* mshr = mshr_of(pass.line);
  const bool fresh = pass.op->facts->fresh;
  const bool could_miss = mshr != nullptr ? !fresh && std::ssize(mshr->loads) < l1_.merges
                                          : std::ssize(mshrs_) < l1_.mshrs && may_send;
  if (L1Tags::Way* way = tags_.find(pass.line)) {
    tags_.touch(*way);
    if (!fresh) return {true, could_miss, AccessKind::hit, {pass.op, pass.lanes, true}};
  }
  if (!could_miss) return {};
  if (fresh) drop(now, pass.line);
  const AccessKind kind = mshr != nullptr ? AccessKind::merge : AccessKind::miss;
  if (mshr == nullptr) {
    const bool bypasses = l1_.bypass_after > 0 && pass.index >= l1_.bypass_after;
    mshr = &mshrs_.emplace_back(Mshr{pass.line, bypasses});
    to_send_ = request(AccessKind::miss, pass);
  }
  mshr->loads.push_back({pass.op, pass.lanes, true});
  count_missing(pass.op->warp, 1);
  passes_from_ = fills_from_ = now + 2;
  return {true, true, kind};
}

Lsu::Turn Lsu::store(uint64_t now, const Pass& pass, bool may_send) {
  // Even a store that must wait counts as a use of its line.
  if (L1Tags::Way* way = tags_.find(pass.line); way != nullptr && !stores_evict_) tags_.touch(*way);
  if (!may_send || mshr_of(pass.line) != nullptr) return {};
  if (stores_evict_) drop(now, pass.line);
  to_send_ = request(AccessKind::store, pass);
  return {true, true, AccessKind::store, {pass.op, pass.lanes}};
}

Lsu::Turn Lsu::fence(uint64_t now, const Pass& pass) {
  if (!all_answered_ || sending_) return {};
  if (pass.op->facts->opcode == Opcode::memfence_scacq) empty(now + 1);
  return {true,
          true,
          pass.last ? std::optional(AccessKind::fence) : std::nullopt,
          {pass.op, pass.lanes}};
}

// An atomic has two turns. In group memory it reads in the first, and else in the second.
Lsu::Turn Lsu::atomic(uint64_t now, const Pass& pass) {
  const bool in_group = pass.op->in_group;
  const Command reading{pass.op, pass.lanes, true};
  if (phase_ == AtomicPhase::finish) {
    phase_ = AtomicPhase::begin;
    return {.leaves = true, .certain = true, .command = in_group ? Command{pass.op} : reading};
  }
  if (phase_ != AtomicPhase::begin) return {};
  if (in_group) {
    phase_ = AtomicPhase::await;
    return {.reported = AccessKind::group, .command = reading};
  }
  if (mshr_of(pass.line) != nullptr || sending_ || return_.holds_atomic_answer()) return {};
  phase_ = AtomicPhase::request;
  drop(now, pass.line);
  return {.reported = AccessKind::atomic};
}

void Lsu::advance_atomic(const ToCore& port) {
  if (phase_ == AtomicPhase::request) {
    if (port.takes_atomic) phase_ = AtomicPhase::await;
  } else if (front_.pass()->op->in_group ? return_.shows_old_group_word() : port.answers_atomic) {
    phase_ = AtomicPhase::finish;
  }
}

void Lsu::fill(uint64_t now) {
  Mshr& oldest = mshrs_.front();
  if (!oldest.bypasses && believes_way_) arriving_ = {oldest.line, oldest.loads.front().op->warp};
  if (!oldest.bypasses && !believes_way_) keep(oldest.line, oldest.loads.front().op->warp, {});
  std::ranges::move(oldest.loads, std::back_inserter(replays_));
  mshrs_.erase(mshrs_.begin());
  ++news_.free_mshrs;
  line_waits_ = false;
  replays_failed_ = line_failed_;
  flush_due_ = flush_due_ || (line_failed_ && shared_.context.slots > 1);
  passes_from_ = std::max(passes_from_, now + 2);
}

void Lsu::keep(uint32_t line, uint32_t warp, std::optional<size_t> way) {
  const L1Tags::Way old = tags_.fill(line, warp, way);
  if (old.was_filled) evicted_ = old;
  filled_ = line << line_shift_;
}

Command Lsu::replay() {
  Command load = std::move(replays_.front());
  replays_.pop_front();
  count_missing(load.op->warp, -1);
  return load;
}

void Lsu::report(const Pass* pass, const Turn& turn) {
  news_.hit = turn.reported == AccessKind::hit;
  news_.miss = turn.reported == AccessKind::miss;
  news_.merge = turn.reported == AccessKind::merge;
  news_.store = turn.reported == AccessKind::store;
  news_.last = turn.leaves && pass->last && !pass->op->in_group;
  news_.stall = pass != nullptr && !turn.leaves;
  if (pass == nullptr) return;
  news_.first = pass->index == 0;
  news_.warp = pass->op->warp;
  news_.line = pass->line;
  news_.slot = pass->op->slot;
  if (news_.stall) shared_.context.count(news_.slot, Counter::lsu_stall_cycles);
  if (!turn.reported) return;
  if (turn.reported != AccessKind::fence)
    shared_.context.count(news_.slot, counter_of(*turn.reported));
  const bool has_line = turn.reported != AccessKind::fence;
  accessed_ = {
      {.core = shared_.core, .warp = pass->op->warp, .mask = pass->lanes, .slot = news_.slot},
      pass->op->pc,
      *turn.reported,
      has_line ? pass->line << line_shift_ : 0};
}

void Lsu::count_missing(uint32_t warp, int change) {
  const auto schedulers = static_cast<uint32_t>(shared_.config.core.schedulers);
  place(news_.missing[warp % schedulers], warp / schedulers, (loads_missing_[warp] += change) > 0);
}

void Lsu::drop(uint64_t now, uint32_t line) {
  if (L1Tags::Way* way = tags_.find(line)) tags_.drop(*way);
  passes_from_ = now + 2;
}

// It takes a cycle for each set.
void Lsu::empty(uint64_t from) {
  tags_.empty();
  emptied_ = fills_from_ = from + tags_.sets();
  passes_from_ = fills_from_ + 1;
}

Lsu::Mshr* Lsu::mshr_of(uint32_t line) {
  const auto found = std::ranges::find(mshrs_, line, &Mshr::line);
  return found == mshrs_.end() ? nullptr : &*found;
}

}  // namespace heddle::timing
