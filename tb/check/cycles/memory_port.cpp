#include "tb/check/cycles/memory_port.h"

#include <algorithm>

#include "isa/dispatch.h"

namespace heddle::timing {

MemoryPort::MemoryPort(const Config& config)
    : line_bytes_(static_cast<uint32_t>(config.l1.line)),
      code_line_bytes_(static_cast<uint32_t>(config.icache.line)),
      beat_bytes_(static_cast<uint32_t>(config.axi.data_width / 8)),
      most_writes_(static_cast<size_t>(config.axi.writes)) {}

FromPort MemoryPort::signals() const {
  constexpr size_t places = 4;
  return {.has_line_room = requests_.size() < places && stores_ < places && !atomic_was_busy_,
          .takes_atomic = atomic_ == Atomic::idle && all_sent(),
          .answers_atomic = atomic_ == Atomic::update,
          .takes_block = !pins_.request,
          .line_arrives = arrives(l1),
          .code_arrives = arrives(code),
          .packet_arrives = arrives(packet),
          .data_idle = data_idle(),
          .idle = data_idle() && unanswered_reads_ == 0};
}

void MemoryPort::step(uint64_t now, const ToPort& in, const SlavePins& memory) {
  const bool had_order = order_.has_value();
  const std::optional<Order> own = step_atomic(in);
  send_address(in, memory);
  if (!had_order && !requests_.empty()) {
    order_ = Order{requests_.pop()};
  } else if (own) {
    order_ = own;
  }
  send_data(own && own->write, memory.takes_write_beat);
  if (in.line) requests_.push(*in.line);
  if (in.line && in.line->write) {
    store_lengths_.push(in.line->last_beat - in.line->first_beat + 1);
    ++stores_;
  }
  if (std::exchange(write_answered_, memory.answers_write) && !unanswered_writes_.empty()) {
    unanswered_writes_.pop_front();
  }
  receive(now, in.takes_line_beat, memory);
}

// Returns the read or write that the atomic unit gets to make.
std::optional<MemoryPort::Order> MemoryPort::step_atomic(const ToPort& in) {
  atomic_was_busy_ = atomic_ != Atomic::idle;
  if (atomic_ == Atomic::idle) {
    const bool stored_to = order_ && order_->write && !order_->atomic && order_->line == kept_line_;
    if (stored_to || data_idle()) kept_line_.reset();
    if (in.atomic && all_sent()) {
      atomic_address_ = *in.atomic;
      atomic_ = Atomic::look;
    }
    return std::nullopt;
  }
  const uint32_t line = atomic_address_ / line_bytes_;
  const uint32_t beat = atomic_address_ % line_bytes_ / beat_bytes_;
  if (atomic_ == Atomic::look) {
    atomic_ = std::exchange(kept_line_, line) == line ? Atomic::read : Atomic::fetch;
  } else if (atomic_ == Atomic::collect) {
    if (arrives(atomics)) atomic_ = Atomic::read;
  } else if (atomic_ == Atomic::read || atomic_ == Atomic::update) {
    atomic_ = atomic_ == Atomic::read ? Atomic::update : Atomic::write;
  } else if (!order_ && !pins_.write_beat) {
    const bool writes = atomic_ == Atomic::write;
    atomic_ = writes ? Atomic::idle : Atomic::collect;
    return Order{{writes, line, beat, beat}, true};
  }
  return std::nullopt;
}

// Packets go first, then code, then data; and the channel rests for a cycle after each.
void MemoryPort::send_address(const ToPort& in, const SlavePins& memory) {
  const bool was_clear = std::exchange(
      order_is_clear_, order_ && std::ranges::count(unanswered_writes_, order_->line) == 0);
  std::optional<BusRequest>& request = pins_.request;
  if (request) {
    if (request->write ? memory.takes_write : memory.takes_read) request.reset();
    return;
  }
  if (in.packet) {
    request = {false, packet, *in.packet, uint32_t{sizeof(DispatchPacket)} / beat_bytes_};
  } else if (in.code) {
    request = {false, code, *in.code, code_line_bytes_ / beat_bytes_};
  } else if (order_ && order_->write && unanswered_writes_.size() < most_writes_) {
    request = {true, 0, order_->line * line_bytes_ + order_->first_beat * beat_bytes_,
               order_->last_beat - order_->first_beat + 1};
    unanswered_writes_.push_back(std::exchange(order_, std::nullopt)->line);
  } else if (order_ && !order_->write && was_clear) {
    request = {false, order_->atomic ? atomics : l1, order_->line * line_bytes_,
               line_bytes_ / beat_bytes_};
    order_.reset();
  }
  if (request && !request->write) ++unanswered_reads_;
}

// A store's beats do not wait for its address.
void MemoryPort::send_data(bool atomic_writes, bool beat_taken) {
  if (pins_.write_beat && beat_taken) {
    pins_.write_beat.reset();
    ++beats_written_;
  }
  if (beats_left_ > 0 && !pins_.write_beat) {
    pins_.write_beat = --beats_left_ == 0;
    if (beats_left_ == 0) --stores_;
  } else if (atomic_writes) {
    pins_.write_beat = true;
  }
  if (beats_left_ == 0 && !store_lengths_.empty()) beats_left_ = store_lengths_.pop();
}

// Two beats can wait behind the one that its reader is shown.
void MemoryPort::receive(uint64_t now, bool line_beat_taken, const SlavePins& memory) {
  if (reads_ending_.has(now)) unanswered_reads_ -= int{reads_ending_.take()};
  if (!beat_ || beat_->id != l1 || line_beat_taken) {
    beat_.reset();
    if (!received_.empty()) {
      beat_ = received_.pop();
      ++beats_read_;
      if (beat_->last) reads_ending_.put(now + 2, true);
    }
  }
  if (memory.read_beat && pins_.takes_read_beat) received_.push(*memory.read_beat);
  pins_.takes_read_beat = received_.size() < 2;
}

}  // namespace heddle::timing
