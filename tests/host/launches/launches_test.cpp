// Kernels that launch kernels.
#include <nlohmann/json.hpp>

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "host/driver/driver.h"
#include "tests/host/sharing/shared_gpu.h"
#include "tests/support/expect_error.h"
#include "tests/support/program.h"

namespace heddle {
namespace {

using testing::HasSubstr;
using Numbers = std::vector<uint32_t>;

const std::string family_file = HEDDLE_SOURCE_DIR "/tests/host/launches/family.cl";
constexpr uint32_t smallest_queue = 1;

uint32_t mixed(uint32_t x) {
  x = (x ^ x >> 16) * 0x45D9F3B;
  return x ^ x >> 13;
}

// What `member` of family.cl and its descendants add to the totals.
void add_member(uint32_t name, int depth, uint32_t width, uint32_t height, uint32_t group,
                uint32_t offset, Numbers& totals) {
  ++totals[0];
  for (uint32_t id = 0; id < width * height; ++id) {
    const uint32_t x = id % width;
    ++totals[1];
    totals[2] += mixed(name + offset + x + 7 * std::min(group, width - x / group * group));
    const uint32_t child = mixed(name + id);
    if (depth == 0 || id >= 3 || child % 4 == 0) continue;
    const bool has_locals = child / 2048 % 2 != 0;
    add_member(child, depth - 1, 1 + child / 16 % 9, has_locals ? 1 : 1 + child / 256 % 2,
               1 + child / 512 % 4, has_locals ? 5 : 0, totals);
  }
}

struct Gpu {
  const char* name;
  DeviceKind kind;
  std::string config;
};

void PrintTo(const Gpu& gpu, std::ostream* out) { *out << gpu.name; }

class Launches : public testing::TestWithParam<Gpu> {
 protected:
  Numbers read(const Buffer& buffer) {
    Numbers words(buffer.size / 4);
    std::memcpy(words.data(), driver.read(buffer).data(), buffer.size);
    return words;
  }

  Launch line(int length, int ending, uint32_t queue_bytes = smallest_queue) {
    out = driver.allocate("out", 4);
    return {.kernel = "line",
            .grid = {1},
            .arguments = {value(length), value(ending), out},
            .device_queue_bytes = queue_bytes};
  }

  std::string printed;
  Driver driver = open_driver(GetParam().kind, load_config(GetParam().config),
                              {.memory_stress_seed = 5,
                               .print = [this](const std::string& text) { printed += text; },
                               .patience = 100'000});
  Program program = driver.load(compile_file(family_file, {}, driver.target()));
  Buffer out;
};

// On the shared GPU, three families run at once.
TEST_P(Launches, RandomTreesRunEachChildOnceAndAfterItsParent) {
  constexpr int depth = 4;
  std::map<Ticket, std::pair<Buffer, Numbers>> expected;
  for (uint32_t name = 1; name <= 6; ++name) {
    const Buffer totals = driver.allocate("totals", 20);
    Numbers sums(5);
    add_member(name, depth, 5, 1, 4, 0, sums);
    const Buffer written = driver.allocate("written", uint64_t{4} * (depth + 2));
    expected[driver.submit(program, {.kernel = "tree",
                                     .grid = {5},
                                     .group = {4},
                                     .arguments = {value(name), value(depth), written, totals},
                                     .queue = name,
                                     .device_queue_bytes = 1 << 15})] = {totals, sums};
  }
  size_t all = 0;
  while (!expected.empty()) {
    const Ending ending = driver.wait_for_any();
    ASSERT_FALSE(ending.error) << ending.error->what();
    const auto [totals, sums] = expected.extract(ending.ticket).mapped();
    EXPECT_EQ(read(totals), sums);
    const LaunchStatistics& family = ending.statistics;
    ASSERT_EQ(family.children.size(), sums[0] - 1);
    EXPECT_EQ(family.descendants, sums[0] - 1);
    uint64_t instructions = 0;
    for (const ChildLaunch& child : family.children) {
      EXPECT_LT(child.parent, child.number);
      EXPECT_GT(child.warp_instructions, 0);
      EXPECT_LE(child.start_cycle + child.cycles, family.start_cycle + family[Counter::cycles]);
      instructions += child.warp_instructions;
    }
    EXPECT_LT(instructions, family[Counter::issued]);
    all += family.children.size();
  }
  EXPECT_GT(all, 60);
}

TEST_P(Launches, ALineLongerThanTheQueueRunsToItsEnd) {
  const LaunchStatistics family = driver.launch(program, line(9, 4));
  EXPECT_EQ(printed, "9\n");
  ASSERT_EQ(family.children.size(), 9);
  EXPECT_EQ(family.children[8].parent, 8);
  EXPECT_THAT(family.children[8].kernel, testing::MatchesRegex("line@[0-9]+"));
}

TEST_P(Launches, AFullQueueOrAWrongRangeIsAnError) {
  const auto flood = [&](uint32_t group) {
    const Buffer errors = driver.allocate("errors", 68);
    driver.launch(program, {.kernel = "flood",
                            .grid = {16},
                            .arguments = {errors, value(group)},
                            .device_queue_bytes = 800});
    const Numbers words = read(errors);
    EXPECT_EQ(std::ranges::count(words, static_cast<uint32_t>(-101)), 16 - words[16]);
    return words[16];
  };
  EXPECT_EQ(flood(1), 4);
  EXPECT_EQ(flood(17), 0);
}

TEST_P(Launches, ADescendantsFailureIsNamedAndLeavesTheGpuClean) {
  for (const int length : {1, 4}) {
    expect_error(Status::kernel_failed, {"kernel line@", "faulted", "misaligned"},
                 [&] { driver.launch(program, line(length, 1)); });
    expect_error(Status::kernel_failed, {"kernel line@", "hung"},
                 [&] { driver.launch(program, line(length, 2)); });
    expect_error(Status::kernel_failed, {"kernel line@", "outside every buffer"},
                 [&] { driver.launch(program, line(length, 3)); });
  }
  expect_error(Status::kernel_failed, {"kernel line faulted"},
               [&] { driver.launch(program, line(0, 1)); });
  driver.launch(program, line(3, 0));
  EXPECT_EQ(read(out), Numbers{3});
}

INSTANTIATE_TEST_SUITE_P(, Launches,
                         testing::Values(Gpu{"emulator", DeviceKind::emulator, "tiny"},
                                         Gpu{"one_slot", DeviceKind::rtl, "tiny"},
                                         Gpu{"shared", DeviceKind::rtl, shared_gpu_file}),
                         testing::PrintToStringParamName());

class LaunchCommand : public ProgramTest {
 protected:
  const Words line{"run",   family_file,       "--kernel", "line",  "--grid",
                   "1",     "--arg",           "left=3",   "--arg", "ending=0",
                   "--arg", "out=zeros:i32:1", "--print",  "out"};
};

TEST_F(LaunchCommand, StatisticsAndTheReportShowWhoLaunchedWhom) {
  const ProcessResult result =
      heddle(line + Words{"-c", "tiny", "--stats", "s.json", "--report", "r.html"});
  EXPECT_EQ(result.out, "3\n") << result.err;
  EXPECT_THAT(result.err,
              testing::ContainsRegex("children +line@[0-9]+ launched line@[0-9]+: 2 launches"));
  const auto launch = nlohmann::json::parse(read("s.json")).at("launches").at(0);
  EXPECT_EQ(launch.at("descendants"), 3);
  EXPECT_EQ(launch.at("children").at(2).at("parent"), 2);
  EXPECT_GT(launch.at("children").at(2).at("cycles"), 100);
  EXPECT_THAT(read("r.html"), testing::AllOf(HasSubstr(R"("child":3,"parent":2)"),
                                             HasSubstr(R"("generations":3)")));
}

TEST_F(LaunchCommand, WorksOnABoard) {
  EXPECT_EQ(succeed(line + Words{"--device", "board-model:ulx3s-25f", "--set", "gpu.queues=2",
                                 "--set", "core.floating_point=false", "--stats", "s.json"}),
            "3\n");
  EXPECT_EQ(nlohmann::json::parse(read("s.json")).at("launches").at(0).at("children").size(), 3);
}

TEST_F(LaunchCommand, RefusesWhatTheGpuLacks) {
  expect_failure(line + Words{"--device", "emulator", "--set", "gpu.device_queue=false"}, 2,
                 "set gpu.device_queue=true");
  write("k.cl",
        "kernel void k() {\n clk_event_t done;\n enqueue_kernel(get_default_queue(), 0, "
        "ndrange_1D(1), 0, NULL, &done, ^{}); }");
  expect_failure({"compile", "k.cl"}, 2,
                 "k.cl:3: error: Heddle does not support events in enqueue_kernel");
  succeed({"generate", "-c", "tiny", "--set", "gpu.device_queue=false", "-o", "out"});
  EXPECT_THAT(read("out/heddle_command_processor.v"), testing::Not(HasSubstr("chain")));
}

TEST_F(LaunchCommand, OpenclC2HasGenericPointersAtomicsAndVariables) {
  write("k.cl", R"(
    global int calls = 10;
    __attribute__((noinline)) void add(int* place, int x) { *place += x; }
    kernel void k(global int* out) {
      local atomic_int count;
      local int shared[4];
      int own = 0, expected = 0, id = get_local_linear_id();
      shared[id] = 0;
      atomic_store(&count, 0);
      work_group_barrier(CLK_LOCAL_MEM_FENCE);
      add(id == 0 ? (int*)&own : id == 1 ? (int*)&shared[1] : (int*)&out[id], 5);
      atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
      work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
      if (id < 2) out[id] = own + shared[id] + atomic_load(&count);
      if (id == 0 && !atomic_compare_exchange_strong(&count, &expected, 1))
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ out[4] = expected + ++calls; });
    })");
  EXPECT_EQ(succeed({"run", "k.cl", "--device", "emulator", "--grid", "4", "--arg",
                     "out=zeros:i32:5", "--print", "out"}),
            "9\n9\n5\n5\n15\n");
}

}  // namespace
}  // namespace heddle
