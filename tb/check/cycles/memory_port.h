#pragma once

#include <deque>

#include "tb/check/cycles/context.h"
#include "tb/check/cycles/port_links.h"
#include "tb/check/cycles/queues.h"

namespace heddle::timing {

// A burst's address channel.
struct BusRequest {
  bool write = false;
  uint32_t id = 0;
  uint64_t address = 0;  // In device memory.
  uint32_t beats = 1;

  bool operator==(const BusRequest&) const = default;
};

// What the core drives on m_axi.
struct MasterPins {
  std::optional<BusRequest> request;  // It never offers a read and a write at once.
  std::optional<bool> write_beat;     // Whether it is the last.
  bool takes_read_beat = true;

  bool operator==(const MasterPins&) const = default;
};

// What memory drives.
struct SlavePins {
  bool takes_read = false;
  bool takes_write = false;
  bool takes_write_beat = false;
  bool answers_write = false;
  bool write_failed = false;
  std::optional<ReadBeat> read_beat;
};

// Everything between the GPU and AXI4. It counts each kernel's bytes, and raises its bus errors.
class MemoryPort {
 public:
  explicit MemoryPort(Context& context);

  [[nodiscard]] const MasterPins& pins() const { return pins_; }
  [[nodiscard]] FromPort signals(bool packet_is_wanted) const;
  // Whose the beat of code is, and the write that is being answered.
  [[nodiscard]] uint32_t fetching_core() const {
    return fetches_.empty() ? 0 : fetches_.front().core;
  }
  [[nodiscard]] const LineRequest* answered_write() const {
    return write_answered_ && !unanswered_writes_.empty() ? &unanswered_writes_.front() : nullptr;
  }
  // Whether the answer to an atomic is followed by a write.
  [[nodiscard]] bool atomic_writes() const { return atomic_ == Atomic::update; }

  void step(const ToPort& in, std::optional<uint32_t> packet, const SlavePins& memory);

 private:
  enum class Atomic : uint8_t { idle, look, fetch, collect, read, update, write };

  // An access that is next for the address channel.
  struct Order : LineRequest {
    bool write = false;
  };

  [[nodiscard]] bool all_sent() const { return requests_.empty() && stores_ == 0 && !order_; }
  [[nodiscard]] bool arrives(Reader reader) const {
    return beat_ && beat_->reader == reader && beat_->last;
  }
  [[nodiscard]] bool data_idle() const {
    return all_sent() && unanswered_writes_.empty() && atomic_ == Atomic::idle;
  }

  std::optional<Order> step_atomic(const ToPort& in);
  void send_address(const ToPort& in, std::optional<uint32_t> packet, const SlavePins& memory);
  void send_data(bool atomic_writes, bool beat_taken);
  void receive(bool line_beat_taken, const SlavePins& memory);

  Context& context_;
  uint32_t line_bytes_;
  uint32_t code_line_bytes_;
  uint32_t beat_bytes_;
  size_t most_writes_;
  MasterPins pins_;

  Ring<LineRequest, 4> requests_;
  std::optional<Order> order_;
  bool order_is_clear_ = false;  // Of writes to its line, as of the previous cycle.
  std::deque<LineRequest> unanswered_writes_;
  bool write_answered_ = false;
  bool write_failed_ = false;

  Ring<uint32_t, 4> store_lengths_;
  size_t stores_ = 0;  // Whose last beat has yet to be offered.
  uint32_t beats_left_ = 0;

  Ring<ReadBeat, 2> received_;
  std::optional<ReadBeat> beat_;
  std::array<bool, 4> spoilt_{};  // By reader.
  std::deque<CodeRequest> fetches_;

  Atomic atomic_ = Atomic::idle;
  bool atomic_was_busy_ = false;
  LineRequest atomic_request_;
  std::optional<uint32_t> kept_line_;
};

}  // namespace heddle::timing
