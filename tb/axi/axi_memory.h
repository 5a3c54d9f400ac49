// The memory behind the core's AXI4 master port.
//
// A read's first beat, and a write's response, come `latency` cycles after the request. Read and
// write beats draw on one budget of bytes, and take turns when it is short. A read sees the memory
// as it was when it was asked, and a write lands only when it is answered, so a master that relies
// on any order between the two reads stale data.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "isa/emulator/device_memory.h"
#include "tb/model/model.h"

namespace heddle {

// Above 4 GiB, so that an address which lost its base or its upper half decodes to nothing.
inline constexpr uint64_t axi_memory_base = 0x48'8000'0000;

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
  std::function<void(const std::vector<WrittenByte>&)> write{};  // At a burst's last beat.
  std::function<void()> error{};                        // At a request that will get an error.
  std::function<void(const std::string&)> violation{};  // When the master breaks a rule.
};

class AxiMemory {
 public:
  AxiMemory(const Ports& ports, DeviceMemory& memory, const AxiTiming& timing,
            AxiObserver observer);

  // Plays the slave's part in the cycle that the next tick ends.
  void step(uint64_t cycle) {
    if (busy_ || ar_.valid.get() || aw_.valid.get() || w_.valid.get()) serve(cycle);
  }
  // Whether every request has been answered.
  [[nodiscard]] bool idle() const;
  [[nodiscard]] uint64_t last_transfer() const { return last_transfer_; }
  // The longest that it keeps a master waiting without a transfer.
  [[nodiscard]] uint64_t longest_wait() const;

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
  struct Burst {
    uint64_t id = 0;
    uint64_t address = 0;  // Of the next beat, in device memory.
    uint32_t beats = 0;    // Left.
    uint8_t response = 0;
    uint64_t due = 0;
    std::vector<uint8_t> snapshot{};  // A read's data, unless each beat reads the memory.
    std::vector<WrittenByte> bytes{};
  };

  void serve(uint64_t cycle);
  bool chance(uint32_t one_in) { return timing_.stress_seed != 0 && random_() % one_in == 0; }
  uint64_t delay();
  bool handshake(Request& channel, bool ready);
  Burst open_burst(const Request& channel);
  std::optional<size_t> choose(const std::deque<Burst>& bursts);
  void take_addresses();
  void move_data();
  void offer_read_beat(size_t which);
  void take_write_beat();
  void answer_write();
  void finish_offer(Response& channel);
  void violated(const std::string& rule) const;

  DeviceMemory& memory_;
  AxiTiming timing_;
  AxiObserver observer_;
  Request ar_;
  Request aw_;
  Request w_;
  Response r_;
  Response b_;
  Port rdata_;
  Pin rlast_;
  uint32_t beat_bytes_;
  std::mt19937_64 random_;

  std::deque<Burst> reads_;
  std::deque<Burst> arriving_writes_;
  std::deque<Burst> complete_writes_;
  uint64_t cycle_ = 0;
  uint64_t budget_ = 0;
  bool reads_first_ = true;
  bool busy_ = true;
  uint64_t last_transfer_ = 0;
};

}  // namespace heddle
