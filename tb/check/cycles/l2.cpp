#include "tb/check/cycles/l2.h"

namespace heddle::timing {

L2::L2(Context& context, bool after_reset) : context_(context) {
  const Config& config = context.config;
  banks_.reserve(static_cast<size_t>(config.l2.banks));
  for (int bank = 0; bank < config.l2.banks; ++bank) banks_.emplace_back(context, after_reset);
  arbiters_.assign(static_cast<size_t>(config.axi.masters),
                   {config.l2.banks / config.axi.masters * config.l2.mshrs, false});
}

void L2::reset_arbiters() {
  for (MemoryArbiter& arbiter : arbiters_) arbiter.reset();
}

WarpSet L2::step(uint64_t now, WarpSet ending, std::span<const FromPort> from,
                 std::span<ToPort> out) {
  const bool quiet = (is_due() || round_ != Round::none) &&
                     std::ranges::all_of(banks_, &L2Bank::is_quiet) &&
                     std::ranges::all_of(arbiters_, &MemoryArbiter::is_idle) &&
                     std::ranges::all_of(from, &FromPort::data_idle);
  const bool failed = std::exchange(failed_, false);
  write_backs_.clear();
  for (size_t channel = 0; channel < arbiters_.size(); ++channel)
    step_channel(now, channel, from[channel], out[channel]);

  WarpSet done = 0;
  if (round_ == Round::none && quiet) {
    served_ = ending_;
    sweep_ = {served_ != 0, std::exchange(all_due_, false), std::exchange(range_due_, false)};
    round_ = Round::begin;
  } else if (round_ == Round::begin) {
    round_ = Round::sweep;
  } else if (quiet) {
    done = failed || all_due_ ? 0 : served_;
    round_ = Round::none;
  }
  all_due_ = all_due_ || failed || context_.all_is_stale;
  range_due_ = range_due_ || context_.settings.range_is_stale;
  ending_ = ending & ~done;
  return done;
}

void L2::step_channel(uint64_t now, size_t channel, const FromPort& from, ToPort& out) {
  const size_t count = banks_.size() / arbiters_.size();
  const std::span banks(&banks_[channel * count], count);
  MemoryArbiter& arbiter = arbiters_[channel];
  const WarpSet reader = arbiter.reader(from);
  const ReadBeat beat = reader != 0 ? from.beat.value_or(ReadBeat{}) : ReadBeat{};
  failed_ = failed_ || from.write_failed || beat.failed;
  out.takes_line_beat = reader != 0 && banks[first_of(reader)].takes_beat();
  WarpSet asking = 0;
  for (size_t b = 0; b < count; ++b) place(asking, b, banks[b].asks_memory(now));
  arbiter.step(asking, [&](size_t b) { return banks[b].take_request(); }, from, out);
  for (size_t b = 0; b < count; ++b) {
    const bool ends_line = holds(reader, b) && out.takes_line_beat && beat.last;
    const std::optional<uint32_t> written = banks[b].step(
        now, sweep_, round_ == Round::begin, ends_line ? std::optional(beat.failed) : std::nullopt);
    if (written) write_backs_.push_back(*written * static_cast<uint32_t>(context_.config.l1.line));
  }
}

}  // namespace heddle::timing
