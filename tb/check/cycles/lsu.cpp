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
      replay_queue_(shared.config),
      hits_may_pass_(shared.context.settings.tuning.policy == "mascar"),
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
  news_.free_mshrs -= int{news_.miss || news_.update};
  news_.loads_wait = replay_queue_.oldest() != nullptr;
  news_.is_crowded = replay_queue_.is_crowded();
  std::optional<Pass> retry;
  if (const Pass* waiting = replay_queue_.retry(pass)) retry = *waiting;
  const bool holds_next =
      front_.next() != nullptr && replay_queue_.holds_back(pass, *front_.next());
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
    news_.refused = (!turn.leaves || turn.is_set_aside) && pass->op->kind <= Kind::update;
  }
  if (atomic_under_way) advance_atomic(port);
  if (port.line && requests.takes_line_beat) {
    line_waits_ = true;
    line_failed_ = port.line->failed;
  }
  all_answered_ = answered;

  report(pass, turn);
  if (turn.leaves) replay_queue_.note_leaving(*pass, turn.is_set_aside);
  news_.finished = returns ? return_.advance(std::move(turn.command)) : std::nullopt;
  tags_.end_cycle();
  return front_.step(turn.leaves, turn.certain, context.are.dying, std::move(retry), holds_next);
}

LineRequest Lsu::request(AccessKind kind, const Pass& pass) const {
  LineRequest made{kind, pass.line, UINT32_MAX, 0, pass.op->slot, shared_.core};
  for_each_lane(kind == AccessKind::miss ? 0 : pass.lanes, [&](size_t lane) {
    const uint32_t offset = pass.op->addresses[lane] - (pass.line << line_shift_);
    made.first_beat = std::min(made.first_beat, offset >> beat_shift_);
    made.last_beat =
        std::max(made.last_beat, (offset + pass.op->facts->access_bytes - 1) >> beat_shift_);
  });
  if (kind != AccessKind::miss && shared_.config.l2.enabled) {
    std::bitset<256> starts;
    for_each_lane(pass.lanes, [&](size_t lane) { starts.set(pass.op->addresses[lane] % 256); });
    made.is_whole = starts.count() * pass.op->facts->access_bytes == static_cast<size_t>(l1_.line);
  }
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
  if (op.kind == Kind::update) return update(now, pass, may_send);
  return op.kind == Kind::load ? load(now, pass, may_send) : store(now, pass, may_send);
}

Lsu::Turn Lsu::load(uint64_t now, const Pass& pass, bool may_send) {
  Mshr* mshr = mshr_of(pass.line);
  const bool fresh = pass.op->facts->fresh;
  const bool has_room =
      mshr != nullptr ? std::ssize(mshr->loads) < l1_.merges : std::ssize(mshrs_) < l1_.mshrs;
  const bool could_miss = has_room && (mshr != nullptr ? !fresh : may_send);
  const bool is_behind = replay_queue_.is_ahead_of(pass);
  if (L1Tags::Way* way = !is_behind || hits_may_pass_ ? tags_.find(pass.line) : nullptr) {
    tags_.touch(*way);
    if (!fresh)
      return {true, could_miss || is_behind, AccessKind::hit, {pass.op, pass.lanes, true}};
  }
  if (is_behind || (shared_.config.lsu.replay_queue && !fresh && !has_room))
    return {.leaves = true, .certain = is_behind, .is_set_aside = true};
  if (!could_miss) return {};
  if (fresh) drop(now, pass.line);
  const AccessKind kind = mshr != nullptr ? AccessKind::merge : AccessKind::miss;
  if (mshr == nullptr) {
    const bool bypasses = l1_.bypass_after > 0 && pass.index >= l1_.bypass_after;
    mshr = &mshrs_.emplace_back(Mshr{pass.line, bypasses});
    to_send_ = request(AccessKind::miss, pass);
  }
  await(now, *mshr, pass);
  return {true, true, kind};
}

void Lsu::await(uint64_t now, Mshr& mshr, const Pass& pass) {
  mshr.loads.push_back({pass.op, pass.lanes, true});
  count_missing(pass.op->warp, 1);
  passes_from_ = fills_from_ = now + 2;
}

Lsu::Turn Lsu::update(uint64_t now, const Pass& pass, bool may_send) {
  if (!may_send || mshr_of(pass.line) != nullptr || std::ssize(mshrs_) == l1_.mshrs) return {};
  drop(now, pass.line);
  to_send_ = request(AccessKind::atomic, pass);
  await(now, mshrs_.emplace_back(Mshr{.line = pass.line, .bypasses = true, .is_update = true}),
        pass);
  return {true, true, AccessKind::atomic};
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
  replay_queue_.note_fill();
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
  news_.update = turn.reported == AccessKind::atomic && pass->op->kind == Kind::update;
  const bool is_served = turn.leaves && !turn.is_set_aside;
  news_.last = is_served && pass->last && !pass->op->in_group;
  news_.passed_load.reset();
  if (turn.leaves && pass->last && !pass->again && pass->op->facts->reads_l1)
    news_.passed_load = pass->op->warp;
  const Pass* stalling = pass != nullptr ? pass : replay_queue_.oldest();
  news_.stall = stalling != nullptr && !is_served;
  if (stalling == nullptr) return;
  news_.slot = stalling->op->slot;
  if (news_.stall) shared_.context.count(news_.slot, Counter::lsu_stall_cycles);
  news_.refused = news_.refused || pass == nullptr;
  if (pass == nullptr) return;
  news_.first = pass->index == 0;
  news_.warp = pass->op->warp;
  news_.line = pass->line;
  if (!turn.reported) return;
  if (turn.reported != AccessKind::fence)
    shared_.context.count(news_.slot, counter_of(*turn.reported),
                          amount_of(*turn.reported, pass->lanes));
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
  const auto found = std::ranges::find_if(
      mshrs_, [&](const Mshr& mshr) { return mshr.line == line && !mshr.is_update; });
  return found == mshrs_.end() ? nullptr : &*found;
}

}  // namespace heddle::timing
