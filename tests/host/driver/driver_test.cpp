#include <random>

#include "host/driver/compile.h"
#include "host/driver/launch_plan.h"
#include "support/files.h"
#include "support/process.h"
#include "tests/host/driver/fixture.h"

namespace heddle {
namespace {

using testing::ElementsAre;

TEST(Allocator, KeepsAGapAroundEveryBlockAndReusesFreedOnes) {
  constexpr uint32_t size = 1 << 20;
  Allocator allocator(size);
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    allocator.allocate("b", random() % 20000, Allocator::Use::kernel);
    const std::vector<Buffer> buffers = allocator.kernel_buffers();
    uint32_t end = 0;
    for (const Buffer& buffer : buffers) {
      ASSERT_GE(buffer.address, end + Allocator::guard_bytes);
      ASSERT_EQ(buffer.address % Allocator::alignment, 0);
      end = buffer.address + buffer.size;
    }
    if (buffers.size() > 20) allocator.release(buffers[random() % buffers.size()].address);
  }
  for (const uint64_t bytes : {uint64_t{size}, UINT64_MAX}) {
    expect_error(Status::bad_input, {"'huge'", "memory.size_mib"},
                 [&] { allocator.allocate("huge", bytes, Allocator::Use::kernel); });
  }
}

class Planning : public testing::Test {
 protected:
  void expect_refused(const std::vector<std::string>& parts, const Launch& launch) {
    expect_error(Status::bad_input, parts, [&] { check_launch(kernel, launch, target); });
  }
  std::array<uint16_t, 3> group_for(const std::vector<uint32_t>& grid) {
    return plan_grid(target, kernel, {.grid = grid}).workgroup_size;
  }

  Target target;
  Kernel kernel;
};

TEST_F(Planning, TheDefaultGroupIsTheLargestThatFitsAndDivides) {
  EXPECT_THAT(group_for({1000}), ElementsAre(250, 1, 1));
  EXPECT_THAT(group_for({10}), ElementsAre(10, 1, 1));
  EXPECT_THAT(group_for({16, 8, 8}), ElementsAre(16, 8, 2));
  target.warps = 3;
  EXPECT_THAT(group_for({1000}), ElementsAre(20, 1, 1));
  target.register_rows = 40;
  kernel.descriptor.registers = 20;
  EXPECT_THAT(group_for({1000}), ElementsAre(10, 1, 1));
  kernel.required_group_size = {2, 3, 1};
  EXPECT_THAT(group_for({8, 9}), ElementsAre(2, 3, 1));
}

TEST_F(Planning, CapacityPassesAndOneMoreIsRefused) {
  kernel.descriptor = {.registers = 8, .group_bytes = 32768, .private_bytes = max_private_bytes};
  check_launch(kernel, {.grid = {1}, .group = {256}, .offset = {UINT32_MAX}}, target);
  expect_refused({"257", "256 work-items"}, {.grid = {1}, .group = {257}});
  expect_refused({"65536,65536"}, {.grid = {1, 1}, .group = {65536, 65536}});
  expect_refused({"grid has a size of 0"}, {.grid = {4, 0}});
  expect_refused({"group has a size of 0"}, {.grid = {4}, .group = {0}});
  expect_refused({"4 dimensions"}, {.grid = {1, 1, 1, 1}});
  expect_refused({"32 bits"}, {.grid = {2}, .offset = {UINT32_MAX}});
  ++kernel.descriptor.group_bytes;
  expect_refused({"32769", "group_memory.size"}, {.grid = {1}});
  ++kernel.descriptor.private_bytes;
  expect_refused({"private memory"}, {.grid = {1}});
  target.register_rows = 64;
  expect_refused({"registers for 64 work-items"}, {.grid = {1}, .group = {65}});
  kernel.required_group_size = {4, 2, 1};
  expect_refused({"requires a group of 4,2, not 8"}, {.grid = {8}, .group = {8}});
}

TEST_F(Planning, ArgumentsLieWhereTheirParametersSay) {
  using enum ParameterKind;
  kernel.descriptor = {.kernarg_bytes = 28, .group_bytes = 2};
  kernel.parameters = {{.name = "__global_offset_1", .kind = hidden, .offset = 0, .size = 4},
                       {.name = "a", .kind = local, .offset = 4, .size = 4},
                       {.name = "v", .count = 3, .offset = 8, .size = 8},
                       {.name = "b", .kind = local, .offset = 16, .size = 4},
                       {.name = "p", .kind = buffer, .offset = 20, .size = 8}};
  Launch launch{.grid = {1, 1},
                .arguments = {LocalArgument{5}, ValueArgument{1, 2, 3, 4, 5, 6}, LocalArgument{32},
                              Buffer{"p", 0x1100, 4}}};
  const KernelArguments planned = plan_arguments(target, kernel, launch, {.global_offset = {5, 6}});
  EXPECT_EQ(planned.kernarg,
            heddle::value(std::array<uint32_t, 7>{6, 4, 0x04030201, 0x0605, 32, 0x1100, 0}));
  EXPECT_EQ(planned.group_bytes, 64);

  launch.arguments.emplace_back(Buffer{});
  expect_refused({"takes 4 arguments, not 5"}, launch);
  launch.arguments.resize(3);
  expect_refused({"no argument", "'p'"}, launch);
  launch.arguments.emplace_back(heddle::value(1));
  expect_refused({"'p'", "takes a buffer"}, launch);
  launch.arguments[1] = heddle::value(1);
  expect_refused({"'v'", "8 bytes, not 4"}, launch);
  launch.arguments[0] = LocalArgument{UINT32_MAX};
  launch.arguments[1] = heddle::value(uint64_t{1});
  launch.arguments[3] = Buffer{};
  expect_refused({"group (__local) memory"}, launch);
}

class Compiled : public DriverFixture {
 protected:
  Compiled() { adopt(open_driver(DeviceKind::emulator, config)); }

  std::filesystem::path file(const std::string& name, const std::string& text) {
    write_file(folder.path() / name, text);
    return folder.path() / name;
  }
  uint32_t fourth_word(CodeObject object, const std::vector<uint32_t>& offset = {}) {
    driver->write(data, std::vector<uint8_t>(data.size));
    Program program = driver->load(std::move(object));
    driver->launch(program, {.grid = {4}, .offset = offset, .arguments = {data}});
    return result()[3];
  }

  TemporaryFolder folder;
};

TEST_F(Compiled, EveryKindOfFileRuns) {
  const CodeObject object = compile_file(
      file("a kernel.cl",
           "kernel void k(global int* p) { p[get_global_id(0)] = N + get_local_id(0); }"),
      {.defines = {"N=70"}}, Target{});
  EXPECT_EQ(fourth_word(object), 73);
  EXPECT_EQ(fourth_word(object, {2}), 71);
  EXPECT_EQ(fourth_word(compile_file(file("k.bin", serialize(object)), {}, driver->target())), 73);
  EXPECT_EQ(fourth_word(compile_file(file("k.hsail", object.hsail), {}, driver->target())), 73);
  ASSERT_EQ(run_process({"HSAILasm", "k.hsail", "-o", "k.brig"}, folder.path()).status, 0);
  EXPECT_EQ(fourth_word(compile_file(folder.path() / "k.brig", {}, driver->target())), 73);
}

TEST_F(Compiled, OtherFilesAreRefused) {
  const auto expect_refused = [&](const std::string& part, const std::filesystem::path& path,
                                  const CompileOptions& options = {}) {
    expect_error(Status::bad_input, {part, path.filename()},
                 [&] { compile_file(path, options, {}); });
  };
  expect_refused("not valid BRIG", file("k.brig", "text"));
  expect_refused(".cl, .cu, .hsail or .brig", file("k.c", ""));
  expect_refused("only to OpenCL C", file("k.hsail", ""), {.defines = {"N"}});
  expect_refused("cannot read", folder.path() / "missing.cl");
}

TEST_F(Compiled, ALargeGroupGetsAKernelWithFewerRegisters) {
  const std::filesystem::path source = file("k.cl", R"(
    kernel void other() {}
    kernel void k(global volatile uint* p) {
      uint v[40], sum = 0;
      _Pragma("unroll") for (int i = 0; i < 40; ++i) v[i] = p[i];
      barrier(CLK_GLOBAL_MEM_FENCE);
      _Pragma("unroll") for (int i = 0; i < 40; ++i) sum += v[i] * p[40];
      p[48 + get_global_id(0)] = sum;
    })");
  config.registers.count = 4 * 4 * 16;
  adopt(open_driver(DeviceKind::emulator, config));
  expect_clean_launch();
  Program program = driver->load(compile_file(source, {}, driver->target()));
  Launch launch{.kernel = "k", .grid = {16}, .group = {4}, .arguments = {data}};
  EXPECT_GT(driver->launch(program, launch).registers, 16);
  driver->write(data, value(0), 4 * 63);
  launch.group = {16};
  EXPECT_LE(driver->launch(program, launch).registers, 16);
  EXPECT_EQ(result()[63], 40 * (39 * 40 / 2));

  expect_error(Status::bad_input, {"several kernels", "other, k"},
               [&] { driver->launch(program, {}); });
  expect_error(Status::bad_input, {"no kernel 'kk'"},
               [&] { driver->launch(program, {.kernel = "kk"}); });
}

TEST_F(Compiled, ABufferStartsAsZerosAndKeepsItsBounds) {
  expect_clean_launch();
  expect_error(Status::bad_input, {"'data'"},
               [&] { driver->write(data, value(1), data.size - 3); });
  driver->release(data);
  EXPECT_EQ(driver->allocate("again", data.size).address, data.address);
  EXPECT_THAT(result(), testing::Each(0));
}

}  // namespace
}  // namespace heddle
