#include "tb/check/cycles/l2_bank.h"

namespace heddle::timing {

L2Place place_in_l2(const Config& config, uint32_t line) {
  const auto masters = static_cast<uint32_t>(config.axi.masters);
  const uint32_t banks = static_cast<uint32_t>(config.l2.banks) / masters;
  const auto in_piece = static_cast<uint32_t>(master_interleave / config.l1.line);
  const uint32_t piece = line / in_piece;
  const uint32_t own = piece / masters * in_piece + line % in_piece;
  const uint32_t mixed = own ^ own >> 3 ^ own >> 7 ^ own >> 12;
  return {piece % masters * banks + mixed % banks,
          mixed / banks % static_cast<uint32_t>(config.l2_sets())};
}

L2Bank::L2Bank(Context& context, bool after_reset)
    : context_(context),
      ways_(static_cast<size_t>(context.config.l2.ways)),
      sets_(static_cast<size_t>(context.config.l2_sets())),
      lines_(ways_ * sets_) {
  if (after_reset) cursor_ = 0;
}

bool L2Bank::can_look() const {
  const auto mshrs = static_cast<size_t>(context_.config.l2.mshrs);
  const std::span ways(&lines_[looked_set_ * ways_], ways_);
  return !fills() && !resumes() && waiting_.size() < mshrs && operands_ < queue_places &&
         answers_.size() < queue_places && for_memory_.size() < queue_places &&
         std::ranges::count(ways, 0, &Way::waiting) > 0;
}

std::optional<L2Bank::Answer> L2Bank::take_beat() {
  beats_taken_ = (beats_taken_ + 1) % beats_of_line(context_.config);
  answer_ends_ = beats_taken_ == 0;
  return answer_ends_ ? std::optional(answers_.front()) : std::nullopt;
}

LineRequest L2Bank::take_request() {
  ForMemory& oldest = for_memory_.front();
  return std::exchange(oldest.read ? oldest.read : oldest.write, std::nullopt)
      .value_or(LineRequest{});
}

std::optional<uint32_t> L2Bank::step(uint64_t now, const Sweep& sweep, bool begins_sweep,
                                     std::optional<bool> line) {
  ForMemory asked{.read = {}, .write = {}, .due = now + 3};
  if (fills()) {
    waiting_.front().needs_line = false;
    waiting_.front().way->failed = std::exchange(arrived_, std::nullopt).value_or(false);
  } else if (resumes()) {
    resume(now);
  } else if (looking_ && can_look()) {
    look(now, *looking_, asked);
    looking_.reset();
  } else if (cursor_ && for_memory_.size() < queue_places) {
    sweep_set(*cursor_, sweep, asked);
  }
  if (begins_sweep) cursor_ = 0;
  if (line) arrived_ = line;
  if (entering_) {
    looked_set_ = place_in_l2(context_.config, entering_->line).set;
    looking_ = std::exchange(entering_, std::nullopt);
  }
  if (std::exchange(answer_ends_, false)) answers_.pop_front();
  if (!for_memory_.empty() && !for_memory_.front().read && !for_memory_.front().write)
    for_memory_.pop_front();
  if (asked.read || asked.write) for_memory_.push_back(asked);
  return asked.write ? std::optional(asked.write->line) : std::nullopt;
}

void L2Bank::look(uint64_t now, const LineRequest& request, ForMemory& asked) {
  const std::span ways = ways_of(looked_set_);
  auto way = std::ranges::find_if(
      ways, [&](const Way& one) { return one.is_used() && one.line == request.line; });
  if (way == ways.end()) {
    way = std::ranges::min_element(ways, {}, [](const Way& one) {
      return !one.is_used() ? 0 : one.waiting > 0 ? 3 : one.is_recent ? 2 : 1;
    });
    if (way->is_dirty) asked.write = write_back(*way);
    *way = {request.line};
  }
  way->is_recent = true;
  if (std::ranges::all_of(ways, &Way::is_recent)) {
    for (Way& one : ways) one.is_recent = &one == &*way;
  }

  const bool reads = request.kind == AccessKind::miss;
  const bool fetches = request.kind != AccessKind::store && !way->is_whole;
  if (reads) context_.count(request.slot, fetches ? Counter::l2_misses : Counter::l2_hits);
  if (fetches) asked.read = {.line = request.line, .slot = request.slot};
  way->is_whole = way->is_whole || fetches || request.is_whole;
  way->is_dirty = way->is_dirty || !reads;
  if (!fetches && (reads ? way->changing : way->waiting) == 0) return perform(now, request, *way);
  waiting_.push_back({request, &*way, fetches || !reads, fetches});
  ++way->waiting;
  way->changing += int{waiting_.back().changes};
  if (!reads) ++operands_;
}

void L2Bank::resume(uint64_t now) {
  const Waiting oldest = waiting_.front();
  waiting_.pop_front();
  --oldest.way->waiting;
  oldest.way->changing -= int{oldest.changes};
  if (oldest.request.kind != AccessKind::miss) --operands_;
  perform(now, oldest.request, *oldest.way);
}

void L2Bank::perform(uint64_t now, const LineRequest& request, Way& way) {
  if (request.kind != AccessKind::store)
    answers_.push_back({request.core, request.ticket, way.failed, now + 3});
  if (request.kind == AccessKind::miss) return;
  LineRequest& all =
      way.written ? *way.written : way.written.emplace(LineRequest{.first_beat = UINT32_MAX});
  all.slot = request.slot;
  // An atomic writes nothing to a line that failed.
  if (request.kind == AccessKind::atomic && way.failed) return;
  all.first_beat = std::min(all.first_beat, request.first_beat);
  all.last_beat = std::max(all.last_beat, request.last_beat);
  way.failed = way.failed && !request.is_whole;
}

LineRequest L2Bank::write_back(Way& way) {
  const LineRequest all = std::exchange(way.written, std::nullopt).value_or(LineRequest{});
  way.is_dirty = false;
  return {AccessKind::store, way.line, std::min(all.first_beat, all.last_beat), all.last_beat,
          all.slot};
}

void L2Bank::sweep_set(size_t set, const Sweep& sweep, ForMemory& asked) {
  const std::span ways = ways_of(set);
  if (const auto dirty = std::ranges::find_if(ways, &Way::is_dirty);
      sweep.cleans && dirty != ways.end()) {
    asked.write = write_back(*dirty);
  } else {
    cursor_ = set + 1 < sets_ ? std::optional(set + 1) : std::nullopt;
  }
  const Settings& host = context_.settings;
  for (Way& way : ways) {
    const bool is_stale =
        sweep.drops_range && way.line >= host.stale_first && way.line <= host.stale_last;
    way.is_whole = way.is_whole && !sweep.drops_all && !is_stale;
    way.is_recent = way.is_recent && way.is_used();
  }
}

}  // namespace heddle::timing
