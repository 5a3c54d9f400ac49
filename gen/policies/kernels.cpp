#include "gen/policies/kernels.h"

namespace heddle::gen {

Kernels::Kernels(Module& m, const Shape& s, const Ages& ages, const Signal& resident,
                 const Signal& at_barrier, const Signal& launched)
    : m_(m),
      out_of_quota_(m.reg("out_of_quota", {.width = s.slots, .reset = 0})),
      next_is_global_(m.let("next_is_global", m.input("next_needs_global", s.warps) &
                                                  m.wire("next_present", s.warps))) {
  const Signal slot = m.input("launch_slot", s.slot_bits);
  m.comment("The warps that last started for each kernel slot.");
  for (int k = 0; k < s.slots; ++k)
    warps_.push_back(m.reg({"warps_of_slot", k}, {.width = s.warps, .reset = 0}));
  m.when(any(launched), [&] {
    for (int k = 0; k < s.slots; ++k)
      warps(k).next((warps(k) & ~launched) | only_if(slot == k, launched));
  });
  present_ = m.let("slots_present", slots_of(resident));

  m.comment(
      "When the gate lets a kernel go, its oldest warp has the first chance for a while. Otherwise "
      "all would take turns, and each would find its lines evicted.");
  const Signal seniors = m.reg("seniors", {.width = s.warps, .reset = 0});
  m.when(several(present_), [&] {
    seniors.next(any_of(s.slots, [&](int k) {
      return ages.oldest({"senior", k}, m.let({"active", k}, warps(k) & resident & ~at_barrier));
    }));
  });
  const auto stopped = [&](const std::string& why) {
    return m.let(
        why, next_is_global_ & (warps_of(m.input("kernels_" + why, s.slots)) |
                                (warps_of(m.input("kernels_were_" + why, s.slots)) & ~seniors)));
  };
  blocking_ = s.predicts_blocking ? stopped("blocking") : zeros(s.warps);
  held_ = m.let("held", warps_of(out_of_quota_) | stopped("gated"));
}

Signal Kernels::warps_of(const Signal& slots) const {
  return any_of(count(), [&](int k) { return only_if(slots[k], warps(k)); });
}

Signal Kernels::slots_of(const Signal& set) const {
  return gather(count(), [&](int k) { return any(set & warps(k)); });
}

void Kernels::follow(const Signal& willing, const Signal& grant) const {
  m_.output("global_granted", m_.delay("global_granted", slots_of(grant & next_is_global_)));
  m_.output("global_wanted",
            m_.delay("global_wanted", slots_of(willing & next_is_global_) & ~out_of_quota_));

  const Signal quotas = m_.input("quota_issue", count() * issue_quota_bits);
  const auto quota = [&](int k) { return quotas.part(k, issue_quota_bits); };
  m_.comment(
      "Issue quotas bind while kernels share the scheduler. They start again with each epoch, and "
      "when all are used up.");
  const Signal epoch = m_.reg("quota_epoch", {.width = index_bits(issue_epoch_cycles), .reset = 0});
  std::vector<Signal> spent;
  spent.reserve(warps_.size());
  for (int k = 0; k < count(); ++k)
    spent.push_back(m_.reg({"quota_spent", k}, {.width = issue_quota_bits, .reset = 0}));
  const auto spent_by = [&](int k) { return spent[static_cast<size_t>(k)]; };
  m_.when(several(present_) & any(present_ & ~out_of_quota_) & ~all(epoch), [&] {
      epoch.next(epoch + 1);
      const Signal issued = m_.let("slot_issued", slots_of(grant));
      for (int k = 0; k < count(); ++k)
        spent_by(k).next(spent_by(k) + issued[k].resize(issue_quota_bits));
      out_of_quota_.next(
          gather(count(), [&](int k) { return any(quota(k)) & (spent_by(k) >= quota(k)); }));
    }).otherwise([&] {
    epoch.next(0);
    for (const Signal& used : spent) used.next(0);
    out_of_quota_.next(0);
  });
}

}  // namespace heddle::gen
