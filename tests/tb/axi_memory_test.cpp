#include "tb/bus/axi_memory.h"

#include <gmock/gmock.h>

namespace heddle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Plays the master of a 64-bit bus.
class Bus {
 public:
  struct Beat {
    uint64_t cycle, id, data, response;
  };

  explicit Bus(const AxiTiming& timing)
      : axi_(make_ports(), "m_axi", memory, timing,
             {.violation = [this](const std::string& rule) { violations.push_back(rule); }}) {
    wire("rready") = wire("bready") = 1;
  }

  uint64_t& wire(const std::string& name) { return wires_.at(name); }

  void offer(const std::string& channel, uint64_t address, uint64_t beats = 1, uint64_t id = 0) {
    wire(channel + "valid") = wire(channel + "burst") = 1;
    wire(channel + "addr") = axi_memory_base + address;
    wire(channel + "len") = beats - 1;
    wire(channel + "size") = 3;
    wire(channel + "id") = id;
  }

  void offer_data(uint64_t data, uint64_t strobes = 0xFF) {
    wire("wvalid") = wire("wlast") = 1;
    wire("wdata") = data;
    wire("wstrb") = strobes;
  }

  void run(int cycles) {
    for (; cycles > 0; --cycles, ++cycle_) {
      axi_.step(cycle_);
      if (wire("rvalid") != 0 && wire("rready") != 0) {
        reads.push_back({cycle_, wire("rid"), wire("rdata"), wire("rresp")});
      }
      if (wire("bvalid") != 0) writes.push_back({cycle_, wire("bid"), 0, wire("bresp")});
      for (const std::string channel : {"ar", "aw", "w"}) {
        if (wire(channel + "ready") != 0) wire(channel + "valid") = 0;
      }
    }
  }

  // Keeps the chosen directions busy with bursts of one beat.
  void flood(bool reading, bool writing, int cycles) {
    for (; cycles > 0; --cycles) {
      if (reading && wire("arvalid") == 0) offer("ar", 0);
      if (writing && wire("awvalid") == 0) offer("aw", 8);
      if (writing && wire("wvalid") == 0) offer_data(1);
      run(1);
    }
  }

  DeviceMemory memory{1};
  std::vector<Beat> reads;
  std::vector<Beat> writes;
  std::vector<std::string> violations;

 private:
  Ports make_ports() {
    Ports ports;
    const auto add = [&](const std::string& channel, const std::vector<std::string>& fields) {
      for (const std::string& field : fields) {
        ports["m_axi_" + channel + field] = {&wires_[channel + field], 64};
      }
    };
    for (const char* channel : {"ar", "aw", "w", "r", "b"}) {
      add(channel, {"valid", "ready", "id", "addr", "len", "size", "burst", "lock", "cache", "prot",
                    "data", "strb", "last", "resp"});
    }
    return ports;
  }

  std::map<std::string, uint64_t> wires_;
  AxiMemory axi_;
  uint64_t cycle_ = 1;
};

TEST(AxiMemory, AnswersAfterItsLatencyAndCommitsAWriteOnlyThen) {
  Bus bus({.latency = 10, .bytes_per_cycle = 16});
  bus.offer("aw", 64);
  bus.offer_data(0x1122334455667788, 0b0110);
  bus.run(9);
  bus.offer("ar", 64);
  bus.run(1);
  EXPECT_EQ(bus.memory.object_at<uint64_t>(64), 0);
  bus.run(1);
  EXPECT_EQ(bus.memory.object_at<uint64_t>(64), 0x667700);
  bus.offer("ar", 64);
  bus.run(20);
  ASSERT_EQ(bus.reads.size(), 2);
  EXPECT_EQ(bus.writes.at(0).cycle, 11);
  EXPECT_EQ(bus.reads[0].cycle, 20);
  EXPECT_EQ(bus.reads[0].data, 0) << "a read that was asked before the response sees the old data";
  EXPECT_EQ(bus.reads[1].data, 0x667700);
  EXPECT_THAT(bus.violations, testing::IsEmpty());
}

TEST(AxiMemory, SharesOneBudgetFairlyAndWastesNone) {
  for (const int rate : {1, 3, 8, 13, 16}) {
    Bus both({.latency = 1, .bytes_per_cycle = rate});
    both.flood(true, true, 800);
    EXPECT_NEAR(static_cast<double>(both.reads.size()), 50 * rate, 2) << rate;
    EXPECT_NEAR(static_cast<double>(both.writes.size()), 50 * rate, 2) << rate;
    Bus alone({.latency = 100, .bytes_per_cycle = rate});
    alone.flood(true, false, 900);
    EXPECT_NEAR(static_cast<double>(alone.reads.size()), 100 * std::min(rate, 8), 2) << rate;
  }
}

TEST(AxiMemory, DecodesOnlyItsOwnWindow) {
  Bus bus({});
  for (const uint64_t address : {0 - axi_memory_base, uint64_t{1} << 20, (uint64_t{1} << 20) - 8}) {
    bus.offer("ar", address);
    bus.offer("aw", address);
    bus.offer_data(1);
    bus.run(10);
  }
  const auto response = [](int code) { return testing::Field(&Bus::Beat::response, code); };
  EXPECT_THAT(bus.reads, ElementsAre(response(3), response(3), response(0)));
  EXPECT_THAT(bus.writes, ElementsAre(response(3), response(3), response(0)));
}

TEST(AxiMemory, HoldsABeatUntilItIsTaken) {
  Bus bus({});
  bus.memory.write(8, std::vector<uint8_t>{42});
  bus.wire("rready") = 0;
  bus.offer("ar", 8, 2);
  bus.run(10);
  bus.wire("rready") = 1;
  bus.run(10);
  ASSERT_EQ(bus.reads.size(), 2);
  EXPECT_EQ(bus.reads[0].data, 42);
}

TEST(AxiMemory, ReportsEachBrokenRule) {
  const auto broken = [](const std::function<void(Bus&)>& misbehave) {
    Bus bus({});
    misbehave(bus);
    bus.run(3);
    return bus.violations.empty() ? "" : bus.violations[0];
  };
  EXPECT_THAT(broken([](Bus& bus) { bus.offer("ar", 4088, 2); }), HasSubstr("4 KiB"));
  for (const std::string field : {"arburst", "arsize", "arlock"}) {
    EXPECT_THAT(broken([&](Bus& bus) {
                  bus.offer("ar", 0);
                  bus.wire(field) ^= 1;
                }),
                HasSubstr("INCR"));
  }
  EXPECT_THAT(broken([](Bus& bus) {
                bus.offer("aw", 0, 2);
                bus.offer_data(1);
              }),
              HasSubstr("wlast"));
  for (const std::string field : {"wvalid", "wdata", "wstrb"}) {
    EXPECT_THAT(broken([&](Bus& bus) {
                  bus.offer_data(1);
                  bus.run(2);
                  bus.wire(field) ^= 1;
                }),
                HasSubstr("changed before m_axi_wready"));
  }
}

TEST(AxiMemory, StressInterleavesIdsButKeepsEachInOrder) {
  Bus bus({.latency = 5, .stress_seed = 3, .error_period = 10});
  constexpr uint64_t bursts = 100;
  for (uint64_t word = 0; word < 4 * bursts; ++word) std::memcpy(bus.memory.at(8 * word), &word, 8);
  for (uint64_t burst = 0; burst < bursts; ++burst) {
    bus.offer("ar", 32 * burst, 4, burst % 4);
    while (bus.wire("arvalid") != 0) bus.run(1);
  }
  bus.run(2000);
  ASSERT_EQ(bus.reads.size(), 4 * bursts);
  std::array<uint64_t, 4> seen{};
  int switches = 0;
  int errors = 0;
  for (size_t i = 0; i < bus.reads.size(); ++i) {
    const Bus::Beat& beat = bus.reads[i];
    const uint64_t nth = seen.at(beat.id)++;
    if (i > 0 && beat.id != bus.reads[i - 1].id) ++switches;
    if (beat.response != 0) {
      ++errors;
    } else {
      EXPECT_EQ(beat.data, nth / 4 * 16 + beat.id * 4 + nth % 4);
    }
  }
  EXPECT_GT(switches, bursts);
  EXPECT_GT(errors, 0);
}

}  // namespace
}  // namespace heddle
