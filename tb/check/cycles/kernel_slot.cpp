#include "tb/check/cycles/kernel_slot.h"

namespace heddle::timing {

uint64_t KernelSlot::counter(Counter which) const {
  const CounterValues& values = context_.counters[number_];
  if (which != Counter::no_warp) return values[static_cast<size_t>(which)];
  const Config& config = context_.config;
  uint64_t left =
      counter(Counter::cycles) * static_cast<uint64_t>(config.gpu.cores * config.core.schedulers);
  for (const CounterRow& row : counter_table) {
    if (row.kind == CounterKind::issue_slot && row.counter != which) left -= counter(row.counter);
  }
  return left;
}

std::optional<uint32_t> KernelSlot::next_packet() const {
  const DispatchPacket& packet = context_.packets[number_];
  if (!context_.config.gpu.device_queue || !packet.continues()) return std::nullopt;
  return packet.next_address() | (packet.next() & 1);
}

void KernelSlot::show(SlotSets& are) const {
  const bool running = life_ != Life::idle;
  const bool walking = life_ == Life::cut || life_ == Life::offer;
  place(are.running, number_, running);
  place(are.following, number_, following_);
  place(are.dying, number_, dying_);
  place(are.faulted, number_, faulted_);
  place(are.claiming, number_, is_kernel_ && running);
  place(are.has_groups, number_, is_kernel_ && (walking || life_ == Life::claimed));
  place(are.dispatching, number_, walking);
  place(are.offering, number_, life_ == Life::offer && !dying_);
  place(are.settled, number_, life_ == Life::settle && turns_.settled());
}

void KernelSlot::step(uint64_t now, const Inputs& in) {
  const bool begins = holds(in.acts.claimed, number_) && !following_;
  const bool running = life_ != Life::idle;
  const bool counting = (running && life_ != Life::settle) || following_;
  turns_.step(begins, counting, counter(Counter::cycles), in.asked_counter);
  if (counting) {
    context_.count(number_, Counter::cycles);
    context_.count(number_, Counter::other_kernel, on_the_way_[1]);
  }
  if (running) on_the_way_ = {std::exchange(context_.lost_to_others[number_], 0), on_the_way_[0]};
  live(in);

  const bool is_refused = holds(in.acts.admitted, number_) && in.acts.refuses;
  faults_now_ =
      (std::exchange(hears_fault_, holds(context_.faults, number_)) || is_refused) && !dying_;
  faulted_ = faulted_ || faults_now_;
  const bool is_aborted = running && holds(in.aborting_queues, context_.queue_of[number_]);
  dying_ = (dying_ || faults_now_ || is_aborted) && !holds(in.acts.ending, number_);
  if (holds(in.acts.admitted, number_)) is_kernel_ = context_.code[number_] != nullptr;
  if (!begins) return;
  record_ = in.acts.record;
  context_.queue_of[number_] = in.acts.record.queue;
  context_.counters[number_] = {};
  start_ = now;
}

void KernelSlot::live(const Inputs& in) {
  if (holds(in.acts.claimed, number_)) {
    life_ = Life::claimed;
    following_ = false;
  } else if (life_ == Life::claimed && in.acts.is_quiet) {
    context_.offered[number_] = {};
    served_ = 0;
    life_ = is_kernel_ && !dying_ ? Life::cut : Life::drain;
  } else if (life_ == Life::cut) {
    life_ = Life::offer;
  } else if (in.granted != 0) {
    served_ = in.granted;
    context_.count(number_, Counter::groups);
    life_ = context_.code[number_]->kernel().next_group(context_.offered[number_]) ? Life::cut
                                                                                   : Life::drain;
  } else if (life_ == Life::offer && dying_) {
    life_ = Life::drain;
  } else if (life_ == Life::drain && in.is_drained) {
    following_ = next_packet() && !dying_;
    life_ = following_ ? Life::idle : Life::settle;
  } else if (holds(in.acts.ending, number_)) {
    life_ = Life::idle;
  }
}

}  // namespace heddle::timing
