#include "gen/policies/watch.h"

namespace heddle::gen {

Watched watch(Module& m, const Shape& s, const Bundle& l1, const Signal& dependent) {
  if (!s.policies_watch) return {};
  const Signal id = m.input("scheduler_id", s.partition_bits);
  const auto as_set = [&](const Signal& valid, const Signal& core_warp) {
    return only_if(valid & (core_warp.slice(0, s.partition_bits) == id),
                   one_hot(core_warp.from(s.partition_bits), s.warps));
  };
  const Signal missing =
      choose(id, s.partitions, [&](int k) { return l1["awaited_by"].part(k, s.warps); });
  Watched watched{
      .next_is_load = s.has_replay_queue ? m.wire("next_needs_l1_read", s.warps)
                                         : m.input("next_needs_l1_read", s.warps),
      .awaits_memory = m.let("awaits_memory", dependent & missing),
      .reader = m.let("reader", as_set(l1["hit"] | l1["miss"] | l1["merge"], l1["warp"])),
      .loser = m.let("loser", as_set(l1["evicts"], l1["evicted_warp"])),
      .issue = m.input("issue", Layout{{"warp", s.warp_bits}, {"pc", pc_bits}})
                   .with({{"valid", m.input("collector_takes")}}),
      .launched_group = m.input("start_group", s.group_bits),
      .scheduler_id = id};
  const Signal reports = m.input("reports", s.partitions * report_bits);
  for (int k = 0; k < s.partitions; ++k) watched.reports.push_back(reports.part(k, report_bits));
  return watched;
}

}  // namespace heddle::gen
