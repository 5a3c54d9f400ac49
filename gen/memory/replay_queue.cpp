#include "gen/memory/units.h"

namespace heddle::gen {
namespace {

// The warps that have a pass in the queue. One comes or goes in a cycle, not both.
Signal track_warps(Module& m, const Shape& s, int depth, const Signal& warp, const Signal& comes,
                   const Signal& goes) {
  Signal warps = m.reg("warps", {.width = s.core_warps, .reset = 0});
  const Ram counts = m.ram("counts", {.width = count_bits(depth), .depth = s.core_warps});
  m.when(comes | goes, [&] {
    const Signal member = m.let("member", one_hot(warp, s.core_warps));
    const Signal count =
        m.let("count", count_step(only_if(any(warps & member), counts[warp]), comes, goes));
    counts[warp].next(count);
    warps.next((warps & ~member) | only_if(any(count), member));
  });
  return warps;
}

Signal uses_mascar(Module& m, const Shape& s) {
  const std::vector<std::string>& built = s.config.scheduler.policies;
  if (std::ranges::count(built, "mascar") == 0) return zeros(1);
  const Signal policy = m.input("tuning_policy", 8);
  // A number that is not built in acts as the first.
  Signal uses = constant(1, built.front() == "mascar");
  for (const std::string& name : built)
    uses = mux(policy == policy_number(name), constant(1, name == "mascar"), uses);
  return m.delay("uses_mascar", uses);
}

}  // namespace

void replay_queue(Module& m, const Shape& s) {
  m.describe(
      "Replay queue: holds the global loads that found no MSHR, and those that came after them, so "
      "that access control is free for others. Loads from group memory pass them, and so do other "
      "warps' stores and atomics. Under mascar, hits pass too.\n\n"
      "Latency: after each fill the oldest is offered again, and the others follow, one a cycle, "
      "until one fails.\n"
      "Hazards: only loads may pass the loads of their own warp. The schedulers issue global loads "
      "sparingly while this queue is in use, since a full one would hold everything up again.");
  const int spare = s.partitions * s.lanes;  // For a load of each scheduler.
  const int depth = std::max(4, 2 * spare);
  const Bundle pass = m.input("pass", pass_link(s));
  const Bundle request = m.input("request", memory_operation(s));
  const Signal leaves = m.input("pass_leaves");
  const Signal is_set_aside = m.input("pass_set_aside");
  const Signal enters = m.input("retry_enters");

  m.comment("A pass keeps its place while it is tried again.");
  const Signal level = m.reg("level", {.width = count_bits(depth), .reset = 0});
  const Signal write_at = m.reg("write_at", {.width = index_bits(depth), .reset = 0});
  const Signal retry_at = m.reg("retry_at", {.width = index_bits(depth), .reset = 0});
  const Signal comes = m.let("comes", is_set_aside & ~pass["again"]);
  const Signal fails = m.let("fails", is_set_aside & pass["again"]);
  const Signal goes = m.let("goes", leaves & pass["again"] & ~is_set_aside);
  level.next(count_step(level, comes, goes));
  retry_at.next(count_step(retry_at, enters, fails));
  const Signal holds_any = m.output("loads_wait", any(level));
  m.comment("Only a fill can make room in the MSHRs.");
  const Signal blocked = m.reg("blocked", {.reset = 0});
  blocked.next(fails | (comes & ~holds_any) | (blocked & ~m.input("fill_starts")));

  const auto offsets = [&](const Signal& all, int from, int to) {
    return gather(s.beat_lanes, [&](int lane) { return all.part(lane, from).resize(to); });
  };
  Bundle kept{{"offsets", offsets(pass["offsets"], lane_offset_bits(s), s.line_offset_bits)},
              {"late", m.input("pass_is_late", pass["late"].width())}};
  for (const char* name : {"slot", "warp", "pc", "d", "entry", "size", "is_signed", "span", "beat",
                           "lanes", "first", "last", "line"})
    kept.set(name, pass[name]);
  const Table passes(m, "passes", kept.layout(), depth);
  m.when(comes, [&] {
    passes.write(write_at, kept);
    write_at.next(write_at + 1);
  });
  const Bundle next = passes.read("next", retry_at);
  const Signal is_being_tried = pass["valid"] & pass["again"];
  m.output(
      "retry", pass_link(s),
      blank(pass_link(s))
          .with(next)
          .with({{"valid", ~blocked & (level != is_being_tried.resize(level.width()))},
                 {"again", ones(1)},
                 {"offsets", offsets(next["offsets"], s.line_offset_bits, lane_offset_bits(s))}}));

  const Signal is_behind =
      m.output("pass_is_behind", holds_any & is_plain_global_load(pass) & ~pass["again"]);
  m.output("hits_may_pass", uses_mascar(m, s));
  const Signal warps = track_warps(m, s, depth, pass["warp"], comes, goes);
  const Signal follows_own_load = m.let(
      "follows_own_load", any(warps & one_hot(request["warp"], s.core_warps)) |
                              (pass["valid"] & is_behind & (pass["warp"] == request["warp"])));
  const Signal loads_group =
      m.let("loads_group", request["in_group"] &
                               ~(request["is_store"] | request["is_atomic"] | request["is_fence"]));
  m.output("request_held",
           mux(is_plain_global_load(request), level >= depth - 1, follows_own_load & ~loads_group));

  m.output("replay_queue_in_use", m.delay("replay_queue_in_use", holds_any));
  m.output("replay_queue_crowded", m.delay("replay_queue_crowded", level > depth - spare));
  for (int k = 0; k < s.partitions; ++k) {
    const std::string name = partition_prefix(k) + "load_passed";
    m.output(name, m.delay(name, leaves & pass["last"] & pass["is_read"] &
                                     (pass["warp"].slice(0, s.partition_bits) == k)));
  }
}

}  // namespace heddle::gen
