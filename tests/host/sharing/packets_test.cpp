// The hardware queues as docs/guides/sharing.md describes them, driven through registers alone.
#include <gmock/gmock.h>

#include "gen/config/load.h"
#include "host/driver/device_control.h"
#include "host/driver/driver.h"
#include "tb/sim/device/simulated_device.h"
#include "tb/sim/model/verilated_model.h"
#include "tests/host/sharing/shared_gpu.h"
#include "tests/isa/emulator/machine_code.h"

namespace heddle {
namespace {

using namespace machine;
using enum Opcode;

// A kernel's words in memory, which start with its argument.
struct Record {
  uint32_t address = 0;
  uint32_t turns = 0;  // Of its loop.
  uint32_t began = 0;  // The clock.
  uint32_t ended = 0;
};

class Packets : public testing::Test {
 protected:
  static constexpr uint32_t rings = 0x1000, timed = 0x4000, faulting = 0x5000, records = 0x6000,
                            signals = 0x8000;

  Packets() {
    const auto at = [](Opcode opcode, uint8_t r, uint32_t offset) {
      return memory(opcode, Segment::global, opcode == ld_u32 ? r : 0, 1, opcode == ld_u32 ? 0 : r,
                    offset);
    };
    place(timed, {argument(1), at(ld_u32, 2, 4), op(clock_u32, 3), at(st_u32, 3, 8),
                  with_immediate(sub_u32, 2, 2, 1), branch(cbr, 2, 4, 6), op(clock_u32, 3),
                  at(st_u32, 3, 12), op(ret)});
    place(faulting, {argument(1), at(ld_u32, 2, 1), op(ret)});
    for (uint32_t queue = 0; queue < 3; ++queue) {
      set(Register::queue_select, queue);
      set_up_ring(*device, rings + queue * ring_bytes);
    }
    set(Register::interrupt_enable, 0);
  }

  void place(uint32_t address, const std::vector<Instruction>& code) const {
    device->write_memory(address, object_of(code, config.target()).kernels[0].image());
  }
  void set(Register offset, uint32_t word) const { device->write_register(offset, word); }
  [[nodiscard]] uint32_t get(Register offset) const { return device->read_register(offset); }

  template <typename T>
  [[nodiscard]] T at(uint32_t address) const {
    T object{};
    device->read_memory(address, {reinterpret_cast<uint8_t*>(&object), sizeof object});
    return object;
  }
  [[nodiscard]] Record record(uint32_t number) const { return at<Record>(records + 256 * number); }
  [[nodiscard]] uint32_t signal(uint32_t address, uint32_t start) const {
    device->write_memory(address, value(start));
    return address;
  }

  // Kernel `number` has one work-item.
  [[nodiscard]] DispatchPacket kernel(uint32_t number, uint32_t turns, uint16_t bits = 0,
                                      uint32_t completion = 0) const {
    const uint32_t address = records + 256 * number;
    device->write_memory(address, value(Record{address, turns}));
    DispatchPacket packet;
    packet.header |= bits;
    packet.kernel_object = timed;
    packet.kernarg_address = address;
    packet.completion_signal = completion;
    return packet;
  }

  template <typename Packet>
  void send(uint32_t queue, const Packet& packet) const {
    set(Register::queue_select, queue);
    const uint32_t number = get(Register::doorbell);
    device->write_memory(rings + queue * ring_bytes + number % ring_packets * 64, value(packet));
    set(Register::doorbell, number + 1);
  }

  [[nodiscard]] uint32_t ended(uint32_t queue) const {
    set(Register::queue_select, queue);
    return get(Register::read_index);
  }

  // Returns the queues that are still busy.
  uint32_t settle() const {
    device->run(15'000);
    return get(Register::queues_busy);
  }

  const Config config = load_config(shared_gpu_file);
  const std::unique_ptr<Device> device =
      make_simulated_device(load_model(generate_verilog(config), "heddle_gpu", {}), config, {});
};

TEST_F(Packets, OfOneQueueOverlapUnlessTheyHaveTheBarrierBit) {
  send(0, kernel(0, 200));
  send(0, kernel(1, 20));
  send(0, kernel(2, 20, packet_barrier_bit));
  EXPECT_EQ(settle(), 0U);
  EXPECT_EQ(ended(0), 3U);
  EXPECT_LT(record(1).ended, record(0).ended);
  EXPECT_GT(record(2).began, record(0).ended);
}

TEST_F(Packets, ThatWaitHoldUpNoOtherQueue) {
  send(0, kernel(0, 200));
  send(0, kernel(1, 1, packet_barrier_bit));
  for (uint32_t number = 2; number < 5; ++number) send(1, kernel(number, 1, packet_barrier_bit));
  EXPECT_EQ(settle(), 0U);
  EXPECT_GT(record(4).began, record(3).ended);
  EXPECT_LT(record(4).ended, record(0).ended);
  EXPECT_GT(record(1).began, record(0).ended);
}

TEST_F(Packets, LowerTheirSignalOnlyOnceTheirResultsAreInMemory) {
  const uint32_t both = signal(signals, 2);
  send(0, kernel(0, 10, 0, both));
  send(1, kernel(1, 100, 0, both));
  std::vector<uint32_t> seen{2};
  for (int cycle = 0; cycle < 10'000 && seen.back() != 0; ++cycle) {
    device->run(1);
    if (at<uint32_t>(both) == seen.back()) continue;
    EXPECT_NE(record(static_cast<uint32_t>(seen.size()) - 1).ended, 0U);
    seen.push_back(at<uint32_t>(both));
  }
  EXPECT_THAT(seen, testing::ElementsAre(2, 1, 0));
}

TEST_F(Packets, BarrierAndWaitsForEachSignalOfOtherQueuesAndOfTheHost) {
  for (size_t last = 0; last < 5; ++last) {
    BarrierPacket barrier{.completion_signal = signal(signals, 1)};
    barrier.dep_signal[(last + 1) % 5] = signal(signals + 0x104, 1);
    barrier.dep_signal[(last + 3) % 5] = signal(signals + 0x238, 0);
    barrier.dep_signal[last] = signal(signals + 0x33C, 0x100);
    send(0, barrier);
    send(0, kernel(0, 1));
    send(1, kernel(1, 50, 0, signals + 0x104));
    EXPECT_EQ(settle(), 0b001U);
    EXPECT_NE(record(1).ended, 0U);
    EXPECT_EQ(record(0).began, 0U);
    EXPECT_EQ(at<uint32_t>(signals), 1U);

    device->write_memory(signals + 0x33C, value(0U));
    EXPECT_EQ(settle(), 0U);
    EXPECT_NE(record(0).ended, 0U);
    EXPECT_EQ(at<uint32_t>(signals), 0U);
  }
}

TEST_F(Packets, AFaultStopsItsOwnQueueUntilItIsCleared) {
  DispatchPacket bad = kernel(0, 1);
  bad.kernel_object = faulting;
  send(1, kernel(1, 100));
  send(0, bad);
  send(0, kernel(2, 1, packet_barrier_bit));
  send(1, kernel(3, 1, packet_barrier_bit));
  EXPECT_EQ(settle(), 0b001U);
  EXPECT_EQ(ended(1), 2U);
  EXPECT_NE(record(3).ended, 0U);
  EXPECT_EQ(record(2).began, 0U);

  set(Register::slot_select, 1);
  EXPECT_EQ(get(Register::slot_packet), 0U) << "the first packet of queue 0";
  EXPECT_EQ(get(Register::fault_cause), static_cast<uint32_t>(Fault::misaligned));
  EXPECT_EQ(get(Register::fault_source) >> 24, 1U);
  set(Register::fault_cause, 0);
  EXPECT_EQ(settle(), 0U);
  EXPECT_NE(record(2).ended, 0U);
}

TEST_F(Packets, AnAbortEmptiesOnlyItsQueues) {
  send(0, kernel(0, 1'000'000));
  send(0, kernel(1, 1, packet_barrier_bit));
  send(1, BarrierPacket{.dep_signal = {signal(signals, 1)}});
  send(2, kernel(2, 300));
  device->run(1000);
  set(Register::queues_abort, 0b011);
  EXPECT_EQ(settle(), 0U);
  EXPECT_EQ(ended(0), 2U);
  EXPECT_EQ(ended(1), 1U);
  EXPECT_EQ(record(0).ended, 0U);
  EXPECT_EQ(record(1).began, 0U);
  EXPECT_NE(record(2).ended, 0U);
}

TEST_F(Packets, OutnumberTheSlotsAndGoRoundTheRing) {
  const uint32_t all = signal(signals, 6 * ring_packets);
  for (int round = 0; round < 2; ++round) {
    for (uint32_t number = 0; number < 3 * ring_packets; ++number)
      send(number % 3, kernel(number % 32, 1 + number % 7, 0, all));
    for (int patience = 20; patience > 0 && settle() != 0;) --patience;
  }
  EXPECT_EQ(at<uint32_t>(all), 0U);
  for (uint32_t queue = 0; queue < 3; ++queue) EXPECT_EQ(ended(queue), 2 * ring_packets);
}

}  // namespace
}  // namespace heddle
