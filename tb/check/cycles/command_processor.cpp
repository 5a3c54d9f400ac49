#include "tb/check/cycles/command_processor.h"

namespace heddle::timing {

CommandProcessor::CommandProcessor(Context& context, const DeviceMemory& memory, bool knows_l2)
    : context_(context),
      memory_(memory),
      is_shared_(context.config.is_shared()),
      knows_l2_(knows_l2) {
  for (const Settings::Queue& queue : context.settings.queues) taken_.push_back(queue.doorbell);
  ended_ = taken_;
}

WarpSet CommandProcessor::queues_of(WarpSet slots) const {
  WarpSet queues = 0;
  for_each_lane(slots, [&](size_t slot) { queues |= only(context_.queue_of[slot]); });
  return queues;
}

WarpSet CommandProcessor::nonempty() const {
  WarpSet queues = 0;
  for (size_t q = 0; q < taken_.size(); ++q)
    place(queues, q, taken_[q] != context_.settings.queues[q].doorbell);
  return queues;
}

WarpSet CommandProcessor::free_slots() const {
  if (context_.slots == 1 && !idle_reset_) return 0;
  return (only(context_.slots) - 1) & ~(context_.are.running | context_.are.following |
                                        context_.are.faulted | context_.settings.held_slots);
}

// The slot whose chain it resumes in this cycle.
WarpSet CommandProcessor::next_chain() const {
  if (stage_ != Stage::idle || (context_.slots == 1 && !idle_reset_)) return 0;
  return next_in_turn(context_.are.following, 0);
}

// The one whose packet it begins to read in this cycle.
WarpSet CommandProcessor::next_queue() const {
  if (next_chain() != 0) return queues_of(next_chain());
  if (stage_ != Stage::idle || free_slots() == 0) return 0;
  return next_in_turn(nonempty() & ~stopped() & ~ordered_, visited_);
}

CommandProcessor::Acts CommandProcessor::acts() const {
  Acts acts{.ending = next_in_turn(context_.are.settled, 0),
            .is_quiet = context_.slots == 1 ? stage_ == Stage::idle : was_quiet_};
  if (stage_ == Stage::admit && (!is_shared_ || resumed_ != 0)) {
    acts.admitted = is_shared_ ? resumed_ : 1;
  } else if (stage_ == Stage::admit && (visited_ & stopped()) == 0) {
    acts.admitted = next_in_turn(free_slots(), 0);
  }
  acts.refuses = !code_ && !is_absent_;
  acts.claimed = is_shared_ ? acts.admitted : next_queue();
  if (acts.claimed == 0) return acts;
  const size_t queue = is_shared_ ? first_of(visited_) : 0;
  acts.record = {static_cast<uint32_t>(first_of(acts.claimed)), static_cast<uint32_t>(queue),
                 context_.slots == 1 ? ended_[queue] : taken_[queue]};
  return acts;
}

void CommandProcessor::step(uint64_t now, const Acts& acts, const FromPort& port) {
  const WarpSet running = running_queues();
  const WarpSet dropped = aborting_ & ~running & ~(stage_ == Stage::idle ? 0 : visited_);
  advance(now, acts, port);
  ordered_ &= running;
  const auto count = [](uint32_t& packets) { packets = (packets + 1) & 0xFFFF; };
  if (acts.admitted != 0)
    context_.packets[first_of(acts.admitted)] =
        acts.refuses || is_absent_ ? DispatchPacket{} : packet_;
  if ((acts.claimed & ~context_.are.following) != 0) count(taken_[acts.record.queue]);
  if (acts.ending != 0) count(ended_[context_.queue_of[first_of(acts.ending)]]);
  for_each_lane(dropped,
                [&](size_t q) { taken_[q] = ended_[q] = context_.settings.queues[q].doorbell; });
  aborting_ = context_.settings.aborted_queues | (aborting_ & ~dropped);
  context_.kernel_joins = context_.slots > 1 && acts.claimed != 0 && !idle_reset_;
  idle_reset_ = context_.are.running == 0 && acts.claimed == 0;
  context_.all_is_stale = acts.admitted != 0 && !keeps_l2_;
  knows_l2_ = knows_l2_ || context_.all_is_stale;
  if (acts.admitted != 0 && context_.config.l2.enabled && !knows_l2_) meets_unknown_ = true;
}

void CommandProcessor::advance(uint64_t now, const Acts& acts, const FromPort& port) {
  const WarpSet next = next_queue();
  was_quiet_ = stage_ == Stage::idle && next == 0;
  if (port.takes_packet_request) request_.reset();
  const std::optional<ReadBeat> arrival = port.last_beat_for(Reader::packet);
  if (next != 0) {
    const Settings::Queue& ring = context_.settings.queues[first_of(next)];
    request_ = address_ =
        ring.base + (taken_[first_of(next)] & (ring.size - 1)) * uint32_t{sizeof packet_};
    resumed_ = next_chain();
    if (resumed_ != 0) request_ = address_ = context_.packets[first_of(resumed_)].next_address();
    visited_ = next;
    keeps_l2_ = resumed_ != 0;
    is_absent_ = false;
    code_.reset();
    stage_ = Stage::packet;
  } else if (stage_ == Stage::idle) {
    if (idle_reset_ && nonempty() == 0) visited_ = 0;
  } else if (arrival && arrival->failed) {
    stage_ = Stage::admit;
  } else if (arrival && stage_ == Stage::packet) {
    packet_ = memory_.object_at<DispatchPacket>(address_);
    meets_unknown_ =
        is_shared_ && resumed_ == 0 &&
        (packet_.completion_signal != 0 || (packet_.header & 0xFF) == barrier_and_packet_type);
    stage_ = Stage::sort;
    if (!is_shared_ && resumed_ == 0) read_descriptor();
  } else if (arrival) {
    // Checking that a group fits takes four cycles, and one for each warp that has registers.
    code_ = std::make_unique<Code>(context_.config,
                                   RunningKernel(context_.config.target(), memory_, packet_, 0));
    measured_ = now + 4 + static_cast<uint64_t>(code_->warps_with_registers) + uint64_t{is_shared_};
    if (code_->kernel().refusal() != Fault::none) code_.reset();
    stage_ = Stage::measure;
  } else if (stage_ == Stage::sort && resumed_ != 0) {
    is_absent_ = !context_.packets[first_of(resumed_)].is_followed_by(packet_);
    stage_ = Stage::admit;
    if (!is_absent_) read_descriptor();
  } else if (stage_ == Stage::sort) {
    stage_ = Stage::admit;
    if ((packet_.header & packet_barrier_bit) != 0 && (visited_ & running_queues()) != 0) {
      ordered_ |= visited_;
      stage_ = Stage::idle;
    } else if ((packet_.header & 0xFF) == kernel_dispatch_packet_type) {
      keeps_l2_ = (packet_.header & packet_keeps_l2_bit) != 0;
      read_descriptor();
    }
  } else if (stage_ == Stage::measure && now == measured_) {
    stage_ = Stage::admit;
  } else if (stage_ == Stage::admit && (acts.admitted != 0 || (visited_ & stopped()) != 0)) {
    stage_ = Stage::idle;
  }
}

void CommandProcessor::read_descriptor() {
  request_ = static_cast<uint32_t>(packet_.kernel_object) & ~(code_alignment - 1);
  stage_ = Stage::descriptor;
}

}  // namespace heddle::timing
