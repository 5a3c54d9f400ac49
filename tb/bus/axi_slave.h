// The slave's side of the core's AXI4 port: handshakes, the bus's rules and its bandwidth. A
// subclass says what each burst finds, and when.
//
// Read and write beats draw on one budget of bytes, and take turns when it is short.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tb/sim/model/model.h"

namespace heddle {

// Above 4 GiB, so that an address which lost its base or its upper half decodes to nothing.
inline constexpr uint64_t axi_memory_base = 0x48'8000'0000;

// Enough for a read beat and a write beat of the widest bus in every cycle.
inline constexpr int unlimited_bytes_per_cycle = 128;

struct AxiTiming {
  int latency = 1;
  int bytes_per_cycle = 8;
  // Unless it is 0: stall at random, vary the latency, and reorder and interleave between ids.
  uint64_t stress_seed = 0;
  // Unless it is 0: answer about one request in so many with SLVERR.
  uint32_t error_period = 0;
};

// The strobed bytes of a burst.
struct WrittenByte {
  uint32_t address;  // In device memory.
  uint8_t value;
};

struct AxiObserver {
  // At a burst's last beat.
  std::function<void(uint64_t address, const std::vector<WrittenByte>&)> write{};
  std::function<void(uint64_t address)> error{};        // Before the master learns of an error.
  std::function<void(const std::string&)> violation{};  // When the master breaks a rule.
  std::function<void(uint64_t address)> answer{};       // When a write has landed, or been refused.
};

class AxiSlave {
 public:
  // The master's ports start with `name`.
  AxiSlave(const Ports& ports, const std::string& name, const AxiTiming& timing,
           AxiObserver observer);
  AxiSlave(const AxiSlave&) = delete;
  AxiSlave& operator=(const AxiSlave&) = delete;
  virtual ~AxiSlave() = default;

  // Plays the slave's part in the cycle that the next tick ends.
  void step(uint64_t cycle) {
    if (busy_ || ar_.valid.get() || aw_.valid.get() || w_.valid.get()) serve(cycle);
  }
  // Whether every request has been answered.
  [[nodiscard]] bool idle() const;
  [[nodiscard]] uint64_t last_transfer() const { return last_transfer_; }
  // The longest that it keeps a master waiting without a transfer.
  [[nodiscard]] virtual uint64_t longest_wait() const;

 protected:
  enum class Outcome : uint8_t { okay = 0, slave_error = 2, decode_error = 3 };

  // It stays in one place until it has been answered.
  struct Burst {
    uint64_t id = 0;
    uint64_t address = 0;  // In device memory.
    uint32_t size = 0;
    uint32_t moved = 0;
    Outcome outcome = Outcome::okay;
    uint64_t due = UINT64_MAX;         // The first cycle in which it may be answered.
    const uint8_t* data = nullptr;     // A read's, by the time that it is due.
    std::vector<uint8_t> buffer{};     // For the subclass.
    std::vector<WrittenByte> bytes{};  // A write's.
  };

  // Comes first in each cycle in which there is anything to do.
  virtual void begin_cycle() {}
  // A burst's address has been taken.
  virtual void open(Burst& /*burst*/) {}
  // All of a request has been taken. Now or later, these make it due.
  virtual void begin_read(Burst& read) = 0;
  virtual void begin_write(Burst& write) = 0;
  // A write without an error is being answered.
  virtual void land(const Burst& write) = 0;

  void refuse(Burst& burst, Outcome outcome) const;
  bool chance(uint32_t one_in) { return timing_.stress_seed != 0 && random_() % one_in == 0; }
  uint64_t delay();
  [[nodiscard]] uint64_t cycle() const { return cycle_; }

  AxiTiming timing_;
  std::mt19937_64 random_;
  uint64_t base_ = axi_memory_base;  // The bus address of device address 0.
  bool due_in_order_ = true;         // Otherwise a burst may overtake those of other ids.

 private:
  // A channel from the master. It holds the master to an offer until it is taken.
  struct Request {
    Request(const Ports& ports, const std::string& channel, const std::vector<std::string>& fields);
    std::string name;
    Pin valid;
    Pin ready;
    std::vector<Port> payload;
    std::string held{};  // The payload of an offer that has not been taken.
  };
  struct Response {
    Response(const Ports& ports, const std::string& channel);
    Pin valid;
    Pin ready;
    Port id;
    Port resp;
    bool offered = false;
  };
  using Bursts = std::deque<std::unique_ptr<Burst>>;

  void serve(uint64_t cycle);
  bool handshake(Request& channel, bool ready);
  std::unique_ptr<Burst> open_burst(const Request& channel);
  std::optional<size_t> choose(const Bursts& bursts);
  void take_addresses();
  void move_data();
  void offer_read_beat(size_t which);
  void take_write_beat();
  void answer_write();
  void finish_offer(Response& channel);
  void violated(const std::string& rule) const;

  AxiObserver observer_;
  Request ar_;
  Request aw_;
  Request w_;
  Response r_;
  Response b_;
  Port rdata_;
  Pin rlast_;
  uint32_t beat_bytes_;

  Bursts reads_;
  Bursts arriving_writes_;
  Bursts complete_writes_;
  uint64_t cycle_ = 0;
  uint64_t budget_ = 0;
  bool reads_first_ = true;
  bool busy_ = true;
  uint64_t last_transfer_ = 0;
};

}  // namespace heddle
