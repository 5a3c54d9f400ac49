#include "tb/check/cycles/sharing_control.h"

namespace heddle::timing {

void SharingControl::step(const CommandProcessor::Acts& acts, const Ages& ages) {
  const WarpSet claiming = context_.are.claiming;
  const WarpSet counted = claiming | lingering_;
  const bool restarts = context_.kernel_joins || context_.settings.sharing_changed ||
                        counted != was_counted_ || claiming != was_claiming_;
  was_counted_ = counted;
  was_claiming_ = claiming;
  permit(open_ == 0 && !restarts, ages);
  if (restarts) {
    for (size_t k = 0; k < context_.slots; ++k)
      context_.quotas[k] = context_.settings.queues[context_.queue_of[k]].quotas;
    open_ = counted;
    chosen_.reset();
    groups_ = {};
    left_ = capacities(context_.config);
    places_left_ = context_.config.target().groups;
  } else if (open_ != 0) {
    fill();
  }
  linger(acts);
}

// In one cycle it finds the kernel with the smallest share, and in the next gives it a group.
void SharingControl::fill() {
  const std::array<int, 3> all = capacities(context_.config);
  if (!chosen_) {
    const auto share = [&](size_t k) {
      int each = 65536 / context_.config.target().groups;
      for (size_t i = 0; groups_[k] > 0 && i < all.size(); ++i)
        each = std::max(each, 65536 / all[i] * context_.code[k]->needs[i]);
      return each * groups_[k];
    };
    size_t least = first_of(open_);
    for_each_lane(open_, [&](size_t k) { least = share(k) < share(least) ? k : least; });
    chosen_ = least;
    return;
  }
  const size_t k = *chosen_;
  chosen_.reset();
  const std::array<int, 3>& needs = context_.code[k]->needs;
  const int cap = context_.quotas[k].groups;
  if (places_left_ == 0 || (cap != 0 && groups_[k] >= cap) ||
      !std::ranges::equal(needs, left_, std::less_equal())) {
    open_ &= ~only(k);
    return;
  }
  for (size_t i = 0; i < all.size(); ++i) left_[i] -= needs[i];
  --places_left_;
  ++groups_[k];
}

void SharingControl::permit(bool is_filled, const Ages& ages) {
  const SlotSets& are = context_.are;
  if (!is_filled || are.has_groups == 0) return void(std::ranges::fill(permitted_, 0));
  bool divides = context_.settings.sharing == Sharing::spatial;
  for_each_lane(are.claiming, [&](size_t k) { divides = divides || groups_[k] == 0; });
  limits_.fill(context_.config.target().groups);
  if (context_.settings.sharing == Sharing::leftover) {
    std::ranges::fill(permitted_, ages.oldest(are.has_groups));
    granted_ = limits_;
  } else if (divides) {
    WarpSet oldest = 0;
    for (size_t c = 0; c < permitted_.size(); ++c) oldest |= ages.oldest(are.claiming & ~oldest);
    std::vector<WarpSet> owners;
    for_each_lane(oldest, [&](size_t k) { owners.push_back(only(k)); });
    for (size_t c = 0; c < permitted_.size(); ++c)
      permitted_[c] = owners[c * owners.size() / permitted_.size()];
    granted_ = {};
  } else {
    std::ranges::fill(permitted_, are.claiming);
    granted_ = limits_ = groups_;
  }
}

// A kernel that has ended keeps its share for a while, or until its queue's next one comes.
void SharingControl::linger(const CommandProcessor::Acts& acts) {
  constexpr int grace = 4095;
  const WarpSet ended = acts.ending & context_.are.claiming;
  if ((lingering_ | ended) == 0) return;
  lingering_ = ((lingered_ == grace ? 0 : lingering_) | ended) & ~acts.admitted;
  for_each_lane(acts.admitted != 0 ? lingering_ : 0,
                [&](size_t k) { place(lingering_, k, context_.queue_of[k] != acts.record.queue); });
  if ((context_.are.claiming & ~ended) == 0) lingering_ = 0;
  lingered_ = ended != 0 || lingered_ == grace ? 0 : lingered_ + 1;
}

}  // namespace heddle::timing
