#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

enum class Round : uint8_t { none, begin, sweep };

}  // namespace

void l2_control(Module& m, const Shape& s) {
  m.describe(
      "L2 control: has all banks sweep their sets. A packet's end writes every dirty line back. "
      "The host may name a range of lines to drop. A packet that does not ask to keep the L2 drops "
      "all, and so does an error from memory, after which a line may differ from memory's.\n\n"
      "Latency: a cycle for each set and each dirty line, and then until memory has answered.\n"
      "Hazards: the banks take no request from when a sweep is due until its end, so other "
      "kernels wait.");
  const auto of_channels = [&](const char* name) {
    return gather(s.channels, [&](int c) { return m.input(channel_prefix(s, c) + name); });
  };
  const Signal quiet = m.let("quiet", all(of_channels("quiet")));
  const Signal failed = m.let("failed", any(of_channels("failed")));
  const Signal all_due = m.reg("all_due", {.reset = 0});
  const Signal range_due = m.reg("range_due", {.reset = 0});
  const Signal ending = m.reg("ending_slots", {.width = s.slots, .reset = 0});
  const Signal is_due = m.let("is_due", all_due | range_due | any(ending));

  const State<Round> round(m, "round");
  const Signal starts = m.let("starts", round.is(Round::none) & is_due & quiet);
  const Bundle sweep = m.stage(
      "current", starts, {{"slots", ending}, {"drops_all", all_due}, {"drops_range", range_due}});
  all_due.next(m.input("all_stale") | failed | (all_due & ~starts));
  range_due.next(m.input("range_stale") | (range_due & ~starts));
  round.cases({{Round::none, [&] { round.go_if(starts, Round::begin); }},
               {Round::begin, [&] { round.go(Round::sweep); }},
               {Round::sweep, [&] { round.go_if(quiet, Round::none); }}});

  m.comment("If another sweep must follow, they wait for it, so that an idle GPU has none due.");
  const Signal done =
      m.output("slots_written_back",
               only_if(round.is(Round::sweep) & quiet & ~failed & ~all_due, sweep["slots"]));
  ending.next(~done &
              gather(s.slots, [&](int k) { return m.input(slot_prefix(k) + "wants_write_back"); }));
  m.output("range_pending", range_due | (~round.is(Round::none) & sweep["drops_range"]));
  m.output("sweep", sweep_link(),
           sweep.with({{"pauses", is_due | ~round.is(Round::none)},
                       {"begins", round.is(Round::begin)},
                       {"cleans", any(sweep["slots"])}}));
}

}  // namespace heddle::gen
