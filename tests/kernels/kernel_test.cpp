#include "tests/kernels/kernel_test.h"

#include <fmt/ranges.h>

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "isa/policies.h"
#include "support/files.h"
#include "tests/compiler/round_trip.h"

namespace heddle {

namespace {

// The preset that a machine starts from, and its overrides.
std::pair<std::string, std::vector<std::string>> describe(const std::string& machine) {
  const std::string every_policy =
      fmt::format("scheduler.policies={}", fmt::join(policy_names, ","));
  if (machine == "cramped") {
    return {"small",
            {"l1.ways=1", "l1.size=256", "l1.mshrs=2", "l1.merges=1", "core.lanes=4",
             "core.warps=7", "core.schedulers=2", "lsu.replay_queue=true", every_policy}};
  }
  if (machine == "contended")
    return {"small", {"l1.size=1024", "core.floating_point=false", every_policy}};
  if (machine == "narrow") {
    return {"small",
            {"lsu.lanes=2", "l1.replacement=fifo", "l1.on_write=evict", "l1.bypass_after=4",
             "lsu.vectors=true", "lsu.replay_queue=true", "l1.mshrs=3", "core.double=hardware",
             "core.floating_point=false"}};
  }
  if (machine == "uncoalesced") {
    return {"tiny",
            {"lsu.coalescing=false", "lsu.queue=16", "l1.mshrs=1", "l1.replacement=random",
             "core.floating_point=false"}};
  }
  if (machine == "shared") return {HEDDLE_SOURCE_DIR "/tests/host/sharing/shared.toml", {}};
  return {machine == "emulator" ? "small" : machine, {}};
}

}  // namespace

void KernelTest::reopen(const std::vector<std::string>& overrides, uint64_t memory_stress_seed) {
  auto [preset, settings] = describe(GetParam());
  settings.insert(settings.end(), overrides.begin(), overrides.end());
  const bool emulated = GetParam() == "emulator";
  config_ = load_config(preset, settings);
  driver_.emplace(open_driver(emulated ? DeviceKind::emulator : DeviceKind::rtl, config_,
                              {.max_cycles = 3'000'000, .memory_stress_seed = memory_stress_seed}));
}

Program KernelTest::compile(const std::string& source, const std::vector<std::string>& defines) {
  // The driver finalizes an object again for each machine, so clang need run only once.
  static std::map<std::pair<std::string, std::vector<std::string>>, CodeObject> objects;
  const std::pair key{source, defines};
  if (!objects.contains(key)) {
    const TemporaryFolder folder;
    const bool is_hsail = source.find(":$full:") != std::string::npos;
    const std::filesystem::path path = folder.path() / (is_hsail ? "test.hsail" : "test.cl");
    write_file(path, source);
    objects[key] = compile_file(path, {.defines = defines}, driver_->target());
    EXPECT_TRUE(is_hsail || survives_round_trip(objects[key])) << source;
  }
  return driver_->load(objects[key]);
}

Program KernelTest::example(const std::string& file, const std::vector<std::string>& defines) {
  return compile(read_file(HEDDLE_SOURCE_DIR "/firmware/examples/" + file, SIZE_MAX), defines);
}

LaunchStatistics KernelTest::run(const std::string& source, const Launch& launch) {
  Program program = compile(source);
  return driver_->launch(program, launch);
}

std::string KernelTest::failure(Program& program, const Launch& launch, Status status) {
  try {
    driver_->launch(program, launch);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "the launch succeeded";
  return "";
}

Words KernelTest::outputs(const std::string& source, uint32_t items, const Words& group) {
  const Buffer out = zeros(items);
  run(source, {.grid = {items}, .group = group, .arguments = {out}});
  return download(out);
}

Words KernelTest::random_words(size_t count) {
  Words words(count);
  for (uint32_t& word : words) word = static_cast<uint32_t>(random_());
  return words;
}

std::vector<float> KernelTest::random_floats(size_t count, float low, float high) {
  std::uniform_real_distribution<float> uniform(low, high);
  std::vector<float> floats(count);
  for (float& number : floats) number = uniform(random_);
  return floats;
}

}  // namespace heddle
