// Known kinds of fault that a compiled kernel alone cannot expose, and the list of them all.
#include <gmock/gmock.h>

#include <regex>

#include "support/files.h"
#include "tb/sim/device/simulated_device.h"
#include "tests/isa/emulator/machine_code.h"
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using namespace machine;
using enum Opcode;
using testing::HasSubstr;

// Stands between the driver and the Verilog.
class Meddler final : public Device {
 public:
  explicit Meddler(const Config& config)
      : core_(make_simulated_device(load_model(generate_verilog(config), "heddle_gpu"), config)) {}

  // The driver thinks the core twice as large as it is, and so leaves the refusing to it.
  uint32_t read_register(Register offset) override {
    const bool is_capacity = offset == Register::warps || offset == Register::register_rows ||
                             offset == Register::group_memory_bytes;
    return core_->read_register(offset) * (is_capacity ? 2 : 1);
  }
  Activity run(uint64_t cycles) override {
    const Activity activity = core_->run(cycles);
    if (activity == Activity::interrupt) core_->read_memory(watched.address, at_interrupt);
    return activity;
  }

  void write_register(Register offset, uint32_t value) override {
    core_->write_register(offset, value);
  }
  [[nodiscard]] uint64_t memory_base() const override { return core_->memory_base(); }
  [[nodiscard]] uint32_t memory_bytes() const override { return core_->memory_bytes(); }
  void read_memory(uint32_t address, std::span<uint8_t> bytes) override {
    core_->read_memory(address, bytes);
  }
  void write_memory(uint32_t address, std::span<const uint8_t> bytes) override {
    core_->write_memory(address, bytes);
  }
  void clear_memory(uint32_t address, uint32_t size) override {
    core_->clear_memory(address, size);
  }
  void begin_launch(const LaunchHints& hints) override { core_->begin_launch(hints); }
  void finish_launch() override { core_->finish_launch(); }
  void abandon_launch() override { core_->abandon_launch(); }

  Buffer watched;
  std::vector<uint8_t> at_interrupt;  // Its bytes in the cycle in which `irq` rose.

 private:
  std::unique_ptr<Device> core_;
};

class Hardware : public KernelTest {
 protected:
  Meddler& meddle() {
    auto device = std::make_unique<Meddler>(config_);
    Meddler& meddler = *device;
    driver_.emplace(std::move(device), DriverOptions{});
    return meddler;
  }

  Program storing_ids(uint32_t registers = 8, uint32_t group_bytes = 0) {
    CodeObject object =
        object_of(addressed({store(2, 0), op(ret)}), driver_->target(), group_bytes);
    object.kernels[0].descriptor.registers = registers;
    return driver_->load(object);
  }
  void expect_ids(Program program, uint32_t items) {
    const Buffer out = zeros(items);
    driver_->launch(program, {.grid = {items}, .group = {items}, .arguments = {out}});
    EXPECT_EQ(download(out), tabulate(items, [](uint32_t i) { return i; }));
  }
};
RUN_ON(Hardware, "small", "narrow");

TEST_P(Hardware, RefusesAGroupThatIsOneTooLargeInAnyWay) {
  const auto registers =
      static_cast<uint32_t>(driver_->target().register_budget(static_cast<int>(capacity())));
  const auto bytes = static_cast<uint32_t>(config_.group_memory.size);
  meddle();
  const auto expect_refused = [&](Program program, uint32_t items) {
    EXPECT_THAT(failure(program, {.grid = {items}, .group = {items}, .arguments = {zeros(items)}},
                        Status::kernel_failed),
                HasSubstr("a group is too large for it"));
    expect_ids(storing_ids(registers, bytes), capacity());
  };
  expect_refused(storing_ids(), capacity() + 1);
  expect_refused(storing_ids(registers + 1), capacity());
  expect_refused(storing_ids(8, bytes + 1), 1);
}

TEST_P(Hardware, HasStoredItsResultsInTheCycleOfItsInterrupt) {
  for (const int latency : {1, 2, 3, 40, 300}) {
    config_.memory.latency = latency;
    Meddler& meddler = meddle();
    const uint32_t items = 3 * lanes();
    const Buffer out = meddler.watched = upload(Words(items, ~0U));
    meddler.at_interrupt.resize(out.size);
    Program program = storing_ids();
    driver_->launch(program, {.grid = {items}, .arguments = {out}});
    EXPECT_EQ(download(out), tabulate(items, [](uint32_t i) { return i; }));
    EXPECT_EQ(meddler.at_interrupt, driver_->read(out)) << "latency " << latency;
  }
}

// The finalizer would put its work on ids before the barrier.
TEST_P(Hardware, ABarrierAtAddressZeroWaitsForTheLargestGroup) {
  const uint32_t items = capacity();
  Program program = driver_->load(object_of(
      {op(barrier), with_immediate(shl_u32, 2, 0, 2), store(2, 0, Segment::group), op(barrier),
       with_immediate(xor_b32, 3, 2, 4 * (items - 1)), load(3, 3, Segment::group), argument(1),
       op(add_u32, 2, 2, 1), store(2, 3), op(ret)},
      driver_->target(), 4 * items));
  const Buffer out = zeros(items);
  driver_->launch(program, {.grid = {items}, .group = {items}, .arguments = {out}});
  EXPECT_EQ(download(out), tabulate(items, [&](uint32_t i) { return items - 1 - i; }));
}

using EveryCounter = KernelTest;
RUN_ON(EveryCounter, "contended");

TEST_P(EveryCounter, CountsSomething) {
  // Loads of a line for each lane, which fill the LSU's queue and return while the SP is busy.
  std::vector<Instruction> code = addressed({with_immediate(shl_u32, 3, 0, 6), op(add_u32, 3, 3, 1),
                                             load(4, 3), load(5, 3), load(6, 1), load(7, 2)});
  code.insert(code.end(), 24, op(cmp_eq_b32, 1, 0, 0));
  code.insert(code.end(), {op(mad_u32, 5, 2, 4, 6),  // Three sources in one bank.
                           op(div_u32, 6, 0, 0), memory(atomic_add_u32, Segment::global, 7, 2, 0),
                           store(3, 5), constant(4, 0), store(4, 0, Segment::group), op(barrier)});
  const auto end = static_cast<uint32_t>(code.size() + 2);
  code.insert(code.end(), {branch(cbr, 0, end, end), load(4, 3), op(ret)});
  Program program = driver_->load(object_of(code, driver_->target(), 4));
  for (const char* policy : {"lrr", "swl"}) {
    driver_->set_scheduling({.policy = policy, .warp_limit = 2});
    driver_->launch(program, {.grid = {capacity()}, .arguments = {zeros(16 * capacity())}});
  }
  const std::vector<LaunchStatistics>& both = driver_->launches();
  for (const CounterRow& row : counter_table)
    EXPECT_EQ(both[0][row.counter] + both[1][row.counter] > 0, Config{}.has(row.counter))
        << row.name;
  EXPECT_EQ(both[0][Counter::throttled], 0U);
}

class Timing : public KernelTest {
 protected:
  // Each work-item chases through four times as much memory as the L1 holds, and comes back to
  // lines that it has read, so the order of replacement shows in the counters.
  LaunchStatistics chase() {
    constexpr uint32_t items = 45;
    constexpr uint32_t group = 15;
    random_.seed(1);
    const Words in = random_words(static_cast<size_t>(config_.l1.size));
    const auto mask = static_cast<uint32_t>(in.size() - 1);
    const Buffer out = zeros(items);
    const LaunchStatistics statistics =
        run(R"(
        kernel void k(global const uint* in, uint mask, global uint* out) {
          local uint sums[15];
          const uint i = get_global_id(0), me = get_local_id(0);
          uint sum = i;
          for (uint j = 0; j < 12 + i % 3; ++j) sum += in[sum & mask] + in[i * 67 & mask] / (j + 1);
          sums[me] = sum;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[i] = sums[14 - me];
        })",
            {.grid = {items}, .group = {group}, .arguments = {upload(in), value(mask), out}});
    EXPECT_EQ(download(out), tabulate(items, [&](uint32_t item) {
                const uint32_t i = item / group * group + group - 1 - item % group;
                uint32_t sum = i;
                for (uint32_t j = 0; j < 12 + i % 3; ++j)
                  sum += in[sum & mask] + in[i * 67 & mask] / (j + 1);
                return sum;
              }));
    return statistics;
  }
};
RUN_ON(Timing, "tiny", "small", "cramped", "narrow", "uncoalesced");

TEST_P(Timing, NoPolicyOrMemoryChangesAResult) {
  uint64_t seed = 0;
  for (const std::string& policy : std::vector(config_.scheduler.policies)) {
    SCOPED_TRACE(policy);
    reopen({fmt::format("memory.latency={}", 1 + 7 * seed)}, seed);
    ++seed;
    driver_->set_scheduling({.policy = policy, .warp_limit = 1, .active_warps = 1});
    chase();
  }
}

TEST_P(Timing, TheStateBeforeResetChangesNoCycleOfAThrashingKernel) {
  const LaunchStatistics plain = chase();
  EXPECT_GT(plain[Counter::l1_misses], static_cast<uint64_t>(config_.l1.size / config_.l1.line));
  for (uint64_t seed = 1; seed <= 2; ++seed) {
    driver_.emplace(open_driver(DeviceKind::rtl, config_, {.initial_state_seed = seed}));
    EXPECT_EQ(chase().counters, plain.counters) << "seed " << seed;
  }
}

TEST(KnownFaults, EachRowNamesTestsThatExist) {
  const std::filesystem::path root = HEDDLE_SOURCE_DIR;
  std::string sources;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root / "tests")) {
    if (entry.path().extension() == ".cpp") sources += read_file(entry.path(), SIZE_MAX);
  }
  std::istringstream page(read_file(root / "docs/internals/known-faults.md", SIZE_MAX));
  const std::regex test_name(R"(`([A-Z]\w+)\.([A-Z]\w+)`)");
  int rows = 0;
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| ") || line.starts_with("| Fault |")) continue;
    ++rows;
    std::sregex_iterator name(line.begin(), line.end(), test_name);
    EXPECT_TRUE(name != std::sregex_iterator()) << line;
    for (; name != std::sregex_iterator(); ++name)
      EXPECT_NE(sources.find(name->format("($1, $2) {")), std::string::npos) << name->str();
  }
  EXPECT_GE(rows, 30);
}

}  // namespace
}  // namespace heddle
