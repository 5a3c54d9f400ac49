#include "host/devices/board/board.h"

#include <algorithm>

#include "host/devices/board/board_device.h"
#include "host/devices/board/self_test.h"
#include "support/error.h"

namespace heddle {
namespace {

Config read_config(Device& device) {
  const Target target = read_target(device);
  Config config;
  config.gpu.cores = static_cast<int>(device.read_register(Register::cores));
  if ((device.read_register(Register::features) & feature_shared) != 0) {
    config.gpu.queues = static_cast<int>(device.read_register(Register::queues));
    config.gpu.kernels = static_cast<int>(device.read_register(Register::kernel_slots));
  }
  config.core = {.lanes = target.lanes,
                 .warps = target.warps,
                 .schedulers = target.schedulers,
                 .groups = target.groups,
                 .floating_point = target.floating,
                 .native_functions = target.native,
                 .atomics = target.atomics,
                 .doubles = std::string(doubles_names.at(static_cast<size_t>(target.doubles)))};
  config.registers = {.count = target.register_rows * target.lanes * target.schedulers,
                      .banks = target.register_banks,
                      .read_ports = target.register_read_ports};
  config.group_memory.size = target.group_memory_bytes;
  config.lsu.vectors = target.vectors;
  config.gpu.device_queue = target.device_queue;
  config.scheduler.policies.clear();
  const uint32_t policies = device.read_register(Register::policies);
  for (const auto& policy : declarations().policies) {
    if ((policies >> policy.number & 1) != 0) config.scheduler.policies.push_back(policy.name);
  }
  return config;
}

std::string choose_policy(const std::vector<std::string>& built, const std::string& wanted) {
  static const Config::Scheduler usual;
  const bool replaced = wanted == usual.policy && std::ranges::count(built, wanted) == 0;
  return replaced && !built.empty() ? built.front() : wanted;
}

}  // namespace

std::string BoardFacts::describe() const {
  return fmt::format("{} lanes × {} warps, policy {}, {} KiB of RAM, {:g} MHz", config.core.lanes,
                     config.core.warps, config.scheduler.policy, memory_bytes >> 10,
                     clock_hz / 1e6);
}

OpenBoard open_board(const std::shared_ptr<BoardLink>& link, const Config::Scheduler& scheduler,
                     const DriverOptions& options, const SelfTest& self_test) {
  const std::unique_ptr<Device> device = make_board_device(link, options);
  BoardFacts board{.memory_bytes = link->memory_bytes(), .clock_hz = link->clock_hz()};
  Config::Scheduler& scheduling = board.config.scheduler;
  const auto stage = [&](std::string_view name, const std::function<std::string()>& test) {
    try {
      const std::string finding = test();
      if (self_test.passed) self_test.passed(name, finding);
    } catch (const Error& error) {
      // The self-test's kernel is known to be good.
      fail(error.status() == Status::kernel_failed ? Status::hardware_wrong : error.status(),
           "the board on {} failed its {} test: {}", link->name(), name, error.what());
    }
  };

  stage("register", [&] {
    test_registers(*device);
    board.config = read_config(*device);
    scheduling.policy = choose_policy(scheduling.policies, scheduler.policy);
    for (const Tuning& row : declarations().parameters) row.in(scheduling) = row.of(scheduler);
    board.plugins_checksum = device->read_register(Register::plugins);
    return board.describe();
  });
  if (const int phases = link->set_read_phase(0); phases > 0)
    stage("read phase", [&] { return find_read_phase(*link, phases); });
  // A kernel is far faster than the line, but cannot test the memory that holds its own code.
  const uint32_t by_line = std::min(self_test.thorough_bytes, 32U << 10);
  stage("memory", [&] {
    test_memory(*device, by_line);
    return "every address and data line works; " + link->describe();
  });
  // A Driver of its own keeps the test's launches out of the statistics.
  Driver tester(make_board_device(link),
                {.progress = options.progress, .interrupt = options.interrupt});
  tester.set_scheduling(scheduling);
  stage("kernel", [&] {
    const uint64_t cycles = test_kernel(tester);
    if (link->misses_interrupts()) fail(Status::hardware_wrong, "it ended, but no interrupt came");
    return fmt::format("correct, in {} cycles", cycles);
  });
  if (const uint32_t bytes = std::min(self_test.thorough_bytes, board.memory_bytes); bytes > 0) {
    stage("every bit", [&] {
      if (bytes > by_line) test_memory_by_kernel(tester, bytes);
      return fmt::format("holds 0 and 1, in {} of {} KiB", bytes >> 10, board.memory_bytes >> 10);
    });
  }
  return {std::move(board), Driver(make_board_device(link, options), options)};
}

}  // namespace heddle
