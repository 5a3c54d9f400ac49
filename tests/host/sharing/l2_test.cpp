// What the L2 keeps and what it spares memory, under every checker.

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "host/driver/driver.h"
#include "tb/trace/observer.h"
#include "tests/host/sharing/shared_gpu.h"
#include "tests/support/program.h"

namespace heddle {
namespace {

class SharedL2 : public ProgramTest {
 protected:
  static constexpr uint32_t words = 32, lines = 8;

  void open(DriverOptions options = {}, const Words& settings = {}) {
    write("k.cl", R"(
        kernel void sum(global uint* data, global uint* out) { atomic_add(out, data[get_global_id(0)]); }
        kernel void add(global uint* data, global uint* out) { atomic_add(out + get_global_id(0), 1); }
        kernel void poke(global uchar* data, global uint* out) {
          for (int turn = 0; turn < 20; ++turn) ((volatile global uchar*)data)[4 * get_global_id(0)] += 1;
        })");
    driver.emplace(
        open_driver(DeviceKind::rtl, load_config(shared_gpu_file, settings), std::move(options)));
    program = driver->load(compile_file(folder / "k.cl", {}, driver->target()));
    data = driver->allocate("data", 1024);
    out = driver->allocate("out", 1024);
  }

  LaunchStatistics launch(const std::string& kernel, uint32_t items = words) {
    return driver->launch(
        program, {.kernel = kernel, .grid = {items}, .group = {4}, .arguments = {data, out}});
  }
  uint32_t word(const Buffer& buffer, uint32_t index = 0) {
    uint32_t result = 0;
    driver->read(buffer, {reinterpret_cast<uint8_t*>(&result), 4}, 4 * index);
    return result;
  }

  std::optional<Driver> driver;
  Program program;
  Buffer data, out;
};

TEST_F(SharedL2, KeepsItsLinesButThoseThatTheHostWrote) {
  open();
  const uint64_t cold = launch("sum")[Counter::l2_misses];
  const uint64_t warm = launch("sum")[Counter::l2_misses];
  EXPECT_EQ(cold - warm, lines);

  driver->write(data, value(5U), 20);
  EXPECT_EQ(launch("sum")[Counter::l2_misses], warm + 1);
  EXPECT_EQ(word(out), 5U);
  // More ranges than the driver keeps apart.
  for (uint32_t index = 0; index < words; ++index) driver->write(data, value(index), 4 * index);
  launch("sum");
  EXPECT_EQ(word(out), 5 + words * (words - 1) / 2);
}

TEST_F(SharedL2, ForgetsWhatTheEmulatorMayHaveWritten) {
  open({.timed_part = {.sample_groups = 4}});
  launch("poke");
  launch("poke", 16);
  launch("sum", 16);
  launch("add");
  launch("add");
  EXPECT_EQ(word(out), 16 * 40 + 2);
  EXPECT_EQ(word(data, words - 1), 20U);
}

TEST_F(SharedL2, WritesALineBackOnceAndOnlyItsDirtyBytes) {
  open();
  driver->write(data, std::vector<uint8_t>(data.size, 0x10));
  const LaunchStatistics statistics = launch("poke");
  EXPECT_EQ(statistics[Counter::l1_writes], 20 * lines);
  EXPECT_EQ(statistics[Counter::bytes_written], 4 * words);
  for (uint32_t index = 0; index < words; ++index) EXPECT_EQ(word(data, index), 0x10101024U);
}

TEST_F(SharedL2, PerformsAWarpsAtomicsALineAtATime) {
  struct : TraceObserver {
    void begin_kernel(uint32_t /*slot*/, const LaunchHints& /*hints*/,
                      const Ports& /*ports*/) override {}
    void end_kernel(uint32_t /*slot*/) override {}
    void observe(const GpuTrace& trace) override {
      requests += std::ranges::count(trace.orders, AccessKind::atomic, &OrderRecord::kind);
    }
    int64_t requests = 0;
  } atomics;
  open({.observer = &atomics});
  EXPECT_EQ(launch("add")[Counter::global_atomics], words);
  EXPECT_EQ(atomics.requests, lines);
  driver.reset();
}

TEST_F(SharedL2, SpreadsABufferOverItsChannels) {
  open({}, {"memory.model=dram", "dram.channels=3"});
  for (const DramCounts::Channel& channel : launch("add", 192).dram.channels)
    EXPECT_GE(channel.bytes, 2U * 256);
  for (uint32_t index = 0; index < 192; ++index) EXPECT_EQ(word(out, index), 1U);
}

TEST_F(SharedL2, ThreadsChangeNoCounter) {
  open();
  const CounterValues alone = launch("poke", 256).counters;
  open({.threads = 2});
  EXPECT_EQ(launch("poke", 256).counters, alone);
}

}  // namespace
}  // namespace heddle
