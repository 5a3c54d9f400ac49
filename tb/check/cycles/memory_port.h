#pragma once

#include <deque>

#include "gen/config/config.h"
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

struct ReadBeat {
  uint32_t id = 0;
  bool last = false;
};

// What memory drives.
struct SlavePins {
  bool takes_read = false;
  bool takes_write = false;
  bool takes_write_beat = false;
  bool answers_write = false;
  std::optional<ReadBeat> read_beat;
};

// Everything between the core and AXI4, as long as memory answers with no error.
class MemoryPort {
 public:
  explicit MemoryPort(const Config& config);

  [[nodiscard]] const MasterPins& pins() const { return pins_; }
  [[nodiscard]] FromPort signals() const;
  [[nodiscard]] uint64_t bytes_read() const { return beats_read_ * beat_bytes_; }
  [[nodiscard]] uint64_t bytes_written() const { return beats_written_ * beat_bytes_; }

  void step(uint64_t now, const ToPort& in, const SlavePins& memory);

 private:
  enum Reader : uint8_t { l1, code, packet, atomics };
  enum class Atomic : uint8_t { idle, look, fetch, collect, read, update, write };

  // An access that is next for the address channel.
  struct Order : LineRequest {
    bool atomic = false;
  };

  [[nodiscard]] bool all_sent() const { return requests_.empty() && stores_ == 0 && !order_; }
  [[nodiscard]] bool arrives(Reader reader) const {
    return beat_ && beat_->id == reader && beat_->last;
  }
  [[nodiscard]] bool data_idle() const {
    return all_sent() && unanswered_writes_.empty() && atomic_ == Atomic::idle;
  }

  std::optional<Order> step_atomic(const ToPort& in);
  void send_address(const ToPort& in, const SlavePins& memory);
  void send_data(bool atomic_writes, bool beat_taken);
  void receive(uint64_t now, bool line_beat_taken, const SlavePins& memory);

  uint32_t line_bytes_;
  uint32_t code_line_bytes_;
  uint32_t beat_bytes_;
  size_t most_writes_;
  MasterPins pins_;

  Ring<LineRequest, 4> requests_;
  std::optional<Order> order_;
  bool order_is_clear_ = false;  // Of writes to its line, as of the previous cycle.
  std::deque<uint32_t> unanswered_writes_;
  bool write_answered_ = false;

  Ring<uint32_t, 4> store_lengths_;
  size_t stores_ = 0;  // Whose last beat has yet to be offered.
  uint32_t beats_left_ = 0;

  Ring<ReadBeat, 2> received_;
  std::optional<ReadBeat> beat_;
  int unanswered_reads_ = 0;
  Pipe<bool> reads_ending_;

  Atomic atomic_ = Atomic::idle;
  bool atomic_was_busy_ = false;
  uint32_t atomic_address_ = 0;
  std::optional<uint32_t> kept_line_;

  uint64_t beats_read_ = 0;
  uint64_t beats_written_ = 0;
};

}  // namespace heddle::timing
