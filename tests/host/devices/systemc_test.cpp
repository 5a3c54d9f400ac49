// The Gpu and the Host against the kinds of target that users write.
#include <heddle/systemc.h>
#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <random>

#include "tests/isa/emulator/machine_code.h"
#include "tests/support/expect_error.h"
#include "tests/tb/simulators/every_unit.h"

namespace heddle::systemc {
namespace {

using namespace machine;
using sc_core::sc_time;
using Payload = tlm::tlm_generic_payload;

constexpr uint64_t base = 0x2'0000'0000;
constexpr uint32_t memory_bytes = 1 << 18;

sc_time nanoseconds(uint64_t count) { return {static_cast<double>(count), sc_core::SC_NS}; }

enum class Style : uint8_t {
  annotating,  // Adds its latency to the delay.
  shuffling,   // Waits for a random time, and only then reads or writes.
  words_only,  // Refuses bursts and byte enables.
  phased,      // Has nb_transport alone.
};

class Memory : public sc_core::sc_module {
 public:
  Memory(const sc_core::sc_module_name& name, Style style) : sc_module(name), style_(style) {
    if (style == Style::phased) {
      for_gpu.register_nb_transport_fw(this, &Memory::nb_transport);
      sc_core::sc_spawn([this] { respond(); });
    } else {
      for_gpu.register_b_transport(this, &Memory::b_transport);
    }
    for_host.register_b_transport(this, &Memory::host_transport);
  }

  tlm_utils::simple_target_socket<Memory> for_gpu{"for_gpu"};
  tlm_utils::simple_target_socket<Memory> for_host{"for_host"};
  std::vector<uint8_t> bytes = std::vector<uint8_t>(memory_bytes);
  size_t most_reads_in_flight = 0;

 private:
  void host_transport(Payload& payload, sc_time& /*delay*/) { perform(payload); }

  void b_transport(Payload& payload, sc_time& delay) {
    const sc_time latency = nanoseconds(style_ == Style::shuffling ? random_() % 700 : 205);
    count(payload, latency);
    if (style_ == Style::shuffling) {
      wait(latency);
    } else {
      delay += latency;
    }
    perform(payload);
  }

  tlm::tlm_sync_enum nb_transport(Payload& payload, tlm::tlm_phase& phase, sc_time& /*delay*/) {
    EXPECT_EQ(phase, tlm::BEGIN_REQ);
    count(payload, nanoseconds(205));
    requests_.notify(payload, nanoseconds(205));
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void respond() {
    for (;; wait(requests_.get_event())) {
      while (Payload* payload = requests_.get_next_transaction()) {
        perform(*payload);
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_time delay;
        EXPECT_EQ(for_gpu->nb_transport_bw(*payload, phase, delay), tlm::TLM_COMPLETED);
      }
    }
  }

  void count(const Payload& payload, const sc_time& latency) {
    std::erase_if(read_ends_, [](const sc_time& end) { return end <= sc_core::sc_time_stamp(); });
    if (payload.is_read()) read_ends_.push_back(sc_core::sc_time_stamp() + latency);
    most_reads_in_flight = std::max(most_reads_in_flight, read_ends_.size());
  }

  void perform(Payload& payload) {
    const uint64_t address = payload.get_address() - base;
    const unsigned size = payload.get_data_length();
    const uint8_t* enabled = payload.get_byte_enable_ptr();
    EXPECT_EQ(payload.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
    EXPECT_EQ(payload.get_streaming_width(), size);
    EXPECT_TRUE(address % 4 + size <= 4 || (address % 4 == 0 && size % 4 == 0));
    const bool picky = style_ == Style::words_only;
    payload.set_response_status(address >= bytes.size()       ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                : picky && enabled != nullptr ? tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE
                                : picky && size > 4           ? tlm::TLM_BURST_ERROR_RESPONSE
                                                              : tlm::TLM_OK_RESPONSE);
    for (unsigned i = 0; payload.is_response_ok() && i < size; ++i) {
      if (payload.is_read()) {
        payload.get_data_ptr()[i] = bytes[address + i];
      } else if (enabled == nullptr || enabled[i] == TLM_BYTE_ENABLED) {
        bytes[address + i] = payload.get_data_ptr()[i];
      }
    }
  }

  Style style_;
  std::mt19937 random_{1};
  std::vector<sc_time> read_ends_;
  tlm_utils::peq_with_get<Payload> requests_{"requests"};
};

// A process elaborates only once, unless it begins another simulation.
struct NewSimulation {
  NewSimulation() { sc_core::sc_curr_simcontext = new sc_core::sc_simcontext; }
};

const Config& tiny() {
  static const Config config = preset("tiny");
  return config;
}

struct Platform : NewSimulation {
  explicit Platform(Style style, const GpuOptions& options = {})
      : memory("memory", style), gpu("gpu", tiny(), options) {
    gpu.memory.bind(memory.for_gpu);
    gpu.irq.bind(irq);
  }

  void run(const std::function<void(Driver&)>& program) {
    Host host("host", gpu, {.memory = base, .memory_bytes = memory_bytes}, [&](Driver& driver) {
      program(driver);
      sc_core::sc_pause();
    });
    host.registers.bind(gpu.registers);
    host.memory.bind(memory.for_host);
    sc_core::sc_start(nanoseconds(10'000'000));
    EXPECT_LT(sc_core::sc_time_stamp(), nanoseconds(10'000'000));
  }

  Memory memory;
  Gpu gpu;
  sc_core::sc_signal<bool> irq{"irq"};
};

void launch(Driver& driver, const std::vector<Instruction>& code, const Buffer& data) {
  Program program = driver.load(object_of(code, driver.target()));
  driver.launch(program, {.grid = {16}, .arguments = {data}});
}

using EachTarget = testing::TestWithParam<Style>;
INSTANTIATE_TEST_SUITE_P(, EachTarget,
                         testing::Values(Style::annotating, Style::shuffling, Style::words_only,
                                         Style::phased));

TEST_P(EachTarget, GivesTheTestbenchsResultsWithSeveralReadsInFlight) {
  Driver testbench = open_driver(DeviceKind::rtl, tiny());
  const Outcome expected = run_every_unit(testbench, 64);
  Platform platform(GetParam());
  platform.run(
      [&](Driver& driver) { EXPECT_EQ(run_every_unit(driver, 64).results, expected.results); });
  EXPECT_GE(platform.memory.most_reads_in_flight, 3);
}

TEST_P(EachTarget, KeepsTheLastOfManyStoresAndTheBytesBetweenThem) {
  std::vector<Instruction> code;
  for (uint32_t value = 1; value <= 12; ++value) {
    code.push_back(constant(3, value));
    code.push_back(memory(Opcode::st_u8, Segment::global, 0, 2, 3, 1));
  }
  code.push_back(op(Opcode::ret));
  Platform(GetParam()).run([&](Driver& driver) {
    const Buffer data = driver.allocate("data", 64);
    driver.write(data, std::vector<uint8_t>(63, 0xEE), 1);
    launch(driver, addressed(code), data);
    const std::vector<uint8_t> bytes = driver.read(data);
    for (size_t i = 1; i < bytes.size(); ++i) EXPECT_EQ(bytes[i], i % 4 == 1 ? 12 : 0xEE) << i;
  });
}

TEST(Gpu, CountsLatencyInWholeCyclesAndOneMore) {
  Config config = tiny();
  config.memory.latency = 205 / 10 + 1;
  Driver testbench = open_driver(DeviceKind::rtl, config);
  const Outcome expected = run_every_unit(testbench, 64);
  Platform(Style::annotating,
           {.bytes_per_cycle = config.memory.bytes_per_cycle, .ordered_writes = true})
      .run([&](Driver& driver) {
        EXPECT_EQ(run_every_unit(driver, 64).statistics.counters, expected.statistics.counters);
      });
}

TEST(Gpu, LockstepSeesAMemoryThatLosesDataAndTheIrqRises) {
  Platform platform(Style::annotating);
  int interrupts = 0;
  sc_core::sc_spawn([&] {
    for (;; ++interrupts) sc_core::wait(platform.irq.posedge_event());
  });
  platform.run([&](Driver& driver) {
    const Buffer data = driver.allocate("data", 64);
    const std::vector copy = addressed({load(3, 2), store(2, 3), op(Opcode::ret)});
    launch(driver, copy, data);
    EXPECT_EQ(interrupts, 1);
    platform.memory.bytes[data.address + 20] = 7;
    expect_error(Status::hardware_wrong, {"k.cl:103"}, [&] { launch(driver, copy, data); });
  });
}

TEST(Gpu, ATargetsErrorIsABusFault) {
  Platform(Style::annotating, {.check = false}).run([](Driver& driver) {
    expect_error(Status::kernel_failed, {"bus error"}, [&] {
      launch(driver, {constant(1, memory_bytes), store(1, 0), op(Opcode::ret)}, {});
    });
  });
}

struct Processor : sc_core::sc_module {
  explicit Processor(const sc_core::sc_module_name& name) : sc_module(name) {}

  tlm::tlm_response_status read(uint64_t address, unsigned size, uint8_t* enabled = nullptr) {
    Payload payload;
    payload.set_read();
    payload.set_data_length(size);
    payload.set_data_ptr(reinterpret_cast<uint8_t*>(&value));
    payload.set_address(address);
    payload.set_byte_enable_ptr(enabled);
    payload.set_byte_enable_length(1);
    payload.set_streaming_width(size);
    sc_time delay = nanoseconds(3);
    socket->b_transport(payload, delay);
    return payload.get_response_status();
  }

  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  tlm_utils::simple_initiator_socket<Processor> unused{"unused"};
  uint64_t value = 0;
};

TEST(Gpu, ItsRegistersTakeWholeWordsFromSeveralThreads) {
  Platform platform(Style::annotating);
  Processor processor("processor");
  processor.socket.bind(platform.gpu.registers);
  processor.unused.bind(platform.memory.for_host);
  int finished = 0;
  for (int thread = 0; thread < 2; ++thread) {
    sc_core::sc_spawn([&] {
      uint8_t disabled = TLM_BYTE_DISABLED;
      EXPECT_EQ(processor.read(4096, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
      EXPECT_EQ(processor.read(2, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
      EXPECT_EQ(processor.read(0, 8), tlm::TLM_BURST_ERROR_RESPONSE);
      EXPECT_EQ(processor.read(0, 4, &disabled), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
      EXPECT_EQ(processor.read(0, 4), tlm::TLM_OK_RESPONSE);
      EXPECT_EQ(std::exchange(processor.value, 0), heddle_magic);
      ++finished;
    });
  }
  sc_core::sc_start(nanoseconds(1000));
  EXPECT_EQ(finished, 2);
}

TEST(Host, RefusesAMapThatTheCoreCannotUse) {
  Platform platform(Style::annotating);
  for (const AddressMap& map : {AddressMap{}, {0, 64, 4096}, {0, 0, UINT32_MAX}}) {
    expect_error(Status::bad_input, {"multiple of 4096"},
                 [&] { const Host host("host", platform.gpu, map, {}); });
  }
}

}  // namespace
}  // namespace heddle::systemc

int sc_main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
