#include "tb/check/cycles/memory_port.h"

#include <algorithm>

#include "isa/dispatch.h"

namespace heddle::timing {

MemoryPort::MemoryPort(Context& context)
    : context_(context),
      line_bytes_(static_cast<uint32_t>(context.config.l1.line)),
      code_line_bytes_(static_cast<uint32_t>(context.config.icache.line)),
      beat_bytes_(static_cast<uint32_t>(context.config.axi.data_width / 8)),
      most_writes_(static_cast<size_t>(context.config.axi.writes)) {}

FromPort MemoryPort::signals(bool packet_is_wanted) const {
  constexpr size_t places = 4;
  return {.has_line_room = requests_.size() < places && stores_ < places && !atomic_was_busy_,
          .takes_atomic = atomic_ == Atomic::idle && all_sent(),
          .answers_atomic =
              atomic_ == Atomic::update || (arrives(Reader::atomics) && beat_ && beat_->failed),
          .takes_code_request = !pins_.request && !packet_is_wanted,
          .takes_packet_request = !pins_.request,
          .data_idle = data_idle(),
          .write_failed = write_answered_ && write_failed_,
          .beat = beat_};
}

void MemoryPort::step(const ToPort& in, std::optional<uint32_t> packet, const SlavePins& memory) {
  const bool had_order = order_.has_value();
  const std::optional<Order> own = step_atomic(in);
  if (context_.kernel_joins) kept_line_.reset();
  const LineRequest* answered = answered_write();
  if (answered != nullptr && write_failed_) context_.faults |= only(answered->slot);
  send_address(in, packet, memory);
  if (!had_order && !requests_.empty()) {
    const LineRequest next = requests_.pop();
    order_ = {next, next.kind == AccessKind::store};
  } else if (own) {
    order_ = own;
  }
  send_data(own && own->write, memory.takes_write_beat);
  if (in.line) requests_.push(*in.line);
  if (in.line && in.line->kind == AccessKind::store) {
    store_lengths_.push(in.line->last_beat - in.line->first_beat + 1);
    ++stores_;
  }
  if (answered != nullptr) unanswered_writes_.pop_front();
  write_answered_ = memory.answers_write;
  write_failed_ = memory.write_failed;
  receive(in.takes_line_beat, memory);
}

// Returns the read or write that the atomic unit gets to make.
std::optional<MemoryPort::Order> MemoryPort::step_atomic(const ToPort& in) {
  atomic_was_busy_ = atomic_ != Atomic::idle;
  if (atomic_ == Atomic::idle) {
    const bool stored_to =
        order_ && order_->kind == AccessKind::store && order_->line == kept_line_;
    if (stored_to || data_idle()) kept_line_.reset();
    if (in.atomic && all_sent()) {
      atomic_request_ = *in.atomic;
      atomic_ = Atomic::look;
    }
  } else if (atomic_ == Atomic::look) {
    const uint32_t line = atomic_request_.line;
    atomic_ = std::exchange(kept_line_, line) == line ? Atomic::read : Atomic::fetch;
  } else if (atomic_ == Atomic::collect) {
    if (!beat_ || !arrives(Reader::atomics)) return std::nullopt;
    atomic_ = beat_->failed ? Atomic::idle : Atomic::read;
    if (beat_->failed) kept_line_.reset();
    if (beat_->failed) context_.faults |= only(atomic_request_.slot);
  } else if (atomic_ == Atomic::read || atomic_ == Atomic::update) {
    atomic_ = atomic_ == Atomic::read ? Atomic::update : Atomic::write;
  } else if (!order_ && !pins_.write_beat) {
    const bool writes = atomic_ == Atomic::write;
    atomic_ = writes ? Atomic::idle : Atomic::collect;
    return Order{atomic_request_, writes};
  }
  return std::nullopt;
}

// Packets go first, then code, then data; and the channel pauses for a cycle after each.
void MemoryPort::send_address(const ToPort& in, std::optional<uint32_t> packet,
                              const SlavePins& memory) {
  const bool was_clear = std::exchange(
      order_is_clear_,
      order_ && std::ranges::count(unanswered_writes_, order_->line, &LineRequest::line) == 0);
  std::optional<BusRequest>& request = pins_.request;
  if (request) {
    if (request->write ? memory.takes_write : memory.takes_read) request.reset();
    return;
  }
  const auto read = [&](Reader reader, uint32_t address, uint32_t bytes, uint32_t slot) {
    request = {false, static_cast<uint32_t>(reader), address, bytes / beat_bytes_};
    if (reader != Reader::packet || !context_.config.is_shared())
      context_.count(slot, Counter::bytes_read, bytes);
  };
  if (packet) {
    read(Reader::packet, *packet, sizeof(DispatchPacket), 0);
  } else if (in.code) {
    read(Reader::code, in.code->address, code_line_bytes_, in.code->slot);
    fetches_.push_back(*in.code);
  } else if (order_ && order_->write && unanswered_writes_.size() < most_writes_) {
    request = {true, 0, order_->line * line_bytes_ + order_->first_beat * beat_bytes_,
               order_->last_beat - order_->first_beat + 1};
    context_.count(order_->slot, Counter::bytes_written, uint64_t{request->beats} * beat_bytes_);
    unanswered_writes_.push_back(*order_);
    order_.reset();
  } else if (order_ && !order_->write && was_clear) {
    read(order_->kind == AccessKind::atomic ? Reader::atomics : Reader::l1,
         order_->line * line_bytes_, line_bytes_, order_->slot);
    order_.reset();
  }
}

// A store's beats do not wait for its address.
void MemoryPort::send_data(bool atomic_writes, bool beat_taken) {
  if (beat_taken) pins_.write_beat.reset();
  if (beats_left_ > 0 && !pins_.write_beat) {
    pins_.write_beat = --beats_left_ == 0;
    if (beats_left_ == 0) --stores_;
  } else if (atomic_writes) {
    pins_.write_beat = true;
  }
  if (beats_left_ == 0 && !store_lengths_.empty()) beats_left_ = store_lengths_.pop();
}

// Two beats can wait behind the one that its reader is shown.
void MemoryPort::receive(bool line_beat_taken, const SlavePins& memory) {
  if (beat_ && beat_->reader == Reader::code && !fetches_.empty()) {
    if (beat_->failed) context_.faults |= only(fetches_.front().slot);
    if (beat_->last) fetches_.pop_front();
  }
  if (!beat_ || beat_->reader != Reader::l1 || line_beat_taken) {
    beat_.reset();
    if (!received_.empty()) {
      beat_ = received_.pop();
      bool& spoilt = spoilt_[static_cast<size_t>(beat_->reader)];
      beat_->failed = beat_->failed || spoilt;
      spoilt = beat_->failed && !beat_->last;
    }
  }
  if (memory.read_beat && pins_.takes_read_beat) received_.push(*memory.read_beat);
  pins_.takes_read_beat = received_.size() < 2;
}

}  // namespace heddle::timing
