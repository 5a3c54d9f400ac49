// What lockstep expects of memory across cores, and that it objects to anything else.
#include "tb/check/lockstep/global_memory.h"

#include "tests/support/expect_error.h"

namespace heddle {
namespace {

Config two_cores(bool has_l2) {
  Config config;
  config.gpu.cores = 2;
  config.l2.enabled = has_l2;
  return config;
}

// Two cores use one line for the kernel of slot 0.
class AcrossCores : public testing::Test {
 protected:
  static constexpr uint32_t line = 0x1000;

  explicit AcrossCores(bool has_l2 = false) : shared(memory, two_cores(has_l2)) {
    shared.begin_kernel(0, cycle, nullptr);
  }

  AccessRecord by(uint32_t core, AccessKind kind) { return {{++cycle, core}, 0, kind, line}; }
  void order(uint32_t core, AccessKind kind) {
    shared.order(++cycle, {.core = core, .kind = kind, .address = line});
  }
  void miss(uint32_t core) {
    shared.load(by(core, AccessKind::miss));
    order(core, AccessKind::miss);
  }
  void store(uint32_t core, uint8_t byte) {
    OwedBusWrite write{};
    write.bytes = {{line, byte, 0}};
    shared.store(by(core, AccessKind::store), write);
  }
  int hit(uint32_t core) { return shared.load(by(core, AccessKind::hit))[0]; }
  static void expect_wrong(const std::string& what, const std::function<void()>& action) {
    expect_error(Status::hardware_wrong, {what}, action);
  }

  uint64_t cycle = 0;
  DeviceMemory memory{1};
  GlobalMemory shared;
};

TEST_F(AcrossCores, AStoreReachesAnotherCoreByAMissThatIsOrderedAfterIt) {
  miss(0);
  store(0, 7);
  miss(1);
  order(0, AccessKind::store);
  EXPECT_EQ(hit(0), 7);
  EXPECT_EQ(hit(1), 0);
  miss(1);
  EXPECT_EQ(hit(1), 7);
}

TEST_F(AcrossCores, NoLineOutlivesAnAcquireOrAKernelsStart) {
  expect_wrong("cannot have the line", [&] { hit(0); });
  miss(0);
  miss(1);
  shared.fence(by(0, AccessKind::fence), true);
  expect_wrong("has kept the line", [&] { hit(0); });
  EXPECT_EQ(hit(1), 0);
  shared.begin_kernel(0, ++cycle, nullptr);
  expect_wrong("has kept the line", [&] { hit(1); });
}

TEST_F(AcrossCores, NothingOvertakesAStore) {
  store(0, 7);
  expect_wrong("not the next of core 0", [&] { order(0, AccessKind::atomic); });
  expect_wrong("the fence passed", [&] { shared.fence(by(0, AccessKind::fence), false); });
  expect_wrong("ended before this access", [&] { shared.end_kernel(0, cycle); });
  expect_wrong("belongs to no store", [&] { shared.bus_write(cycle, line, {{line, 7}}); });
  order(0, AccessKind::store);
  shared.bus_write(cycle, line, {{line, 7}});
  expect_wrong("before memory had answered", [&] { shared.end_kernel(0, cycle); });
}

TEST_F(AcrossCores, AnAtomicWhoseReadFailedOwesNoWrite) {
  for (const AccessKind kind : {AccessKind::atomic, AccessKind::store}) {
    shared.unknown_access(by(0, kind));
    order(0, kind);
  }
  shared.bus_write(cycle, line, {{line, 7}});
  shared.bus_answer(line);
  EXPECT_NO_THROW(shared.end_kernel(0, cycle));
}

class ThroughAnL2 : public AcrossCores {
 protected:
  ThroughAnL2() : AcrossCores(true) {}
};

TEST_F(ThroughAnL2, StoresBecomeOneWriteThatMustLandBeforeTheEnd) {
  expect_wrong("nobody wrote", [&] { shared.write_back(cycle, line); });
  for (const uint32_t core : {0U, 1U}) {
    store(core, static_cast<uint8_t>(7 + core));
    order(core, AccessKind::store);
  }
  miss(0);
  EXPECT_EQ(hit(0), 8);
  expect_wrong("still held", [&] { shared.end_kernel(0, cycle); });
  expect_wrong("belongs to no store", [&] { shared.bus_write(cycle, line, {{line, 8}}); });
  shared.write_back(cycle, line);
  shared.bus_write(cycle, line, {{line, 8}});
  expect_wrong("belongs to no store", [&] { shared.bus_write(cycle, line, {{line, 8}}); });
  expect_wrong("before memory had answered", [&] { shared.end_kernel(0, cycle); });
  shared.bus_answer(line);
  EXPECT_NO_THROW(shared.end_kernel(0, cycle));
}

}  // namespace
}  // namespace heddle
