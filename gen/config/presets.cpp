#include <fmt/ranges.h>

#include "gen/config/load.h"
#include "support/error.h"

namespace heddle {
namespace {

Config tiny() {
  Config config;
  config.preset = "tiny";
  config.core = {.lanes = 4, .warps = 4, .groups = 4, .scoreboard = 8, .sfu_lanes = 1};
  config.registers.count = 2048;
  config.icache = {.size = 2048, .line = 64};
  config.lsu.queue = 4;
  config.l1 = {.size = 2048, .ways = 2, .line = 16, .mshrs = 4, .merges = 2};
  config.group_memory = {.size = 4096, .banks = 4};
  config.axi = {.data_width = 32, .writes = 4};
  config.memory = {.latency = 10, .bytes_per_cycle = 4};
  return config;
}

// One core of a GTX480.
Config fermi() {
  Config config;
  config.preset = "fermi";
  config.core = {.lanes = 32,
                 .warps = 48,
                 .schedulers = 2,
                 .groups = 8,
                 .ibuffer = 2,
                 .scoreboard = 12,
                 .sfu_lanes = 4,
                 .doubles = "hardware",
                 .double_lanes = 4};
  config.lsu.vectors = true;
  config.lsu.replay_queue = true;
  config.registers.count = 32768;
  config.icache = {.size = 8192, .line = 128};

  config.l1 = {.size = 16384, .ways = 4, .line = 128, .mshrs = 32, .merges = 8, .index = "hashed"};
  config.group_memory = {.size = 49152, .banks = 32};
  config.axi = {.data_width = 128, .writes = 32};
  config.memory = {.latency = 220, .bytes_per_cycle = 16};
  return config;
}

// The two latencies make up for what is slower in the chip than here.
Config gtx480() {
  Config config = fermi();
  config.preset = "gtx480";
  config.gpu.cores = 15;
  config.l2 = {
      .enabled = true, .size = 768 << 10, .ways = 8, .banks = 12, .mshrs = 64, .latency = 128};
  config.axi = {.data_width = 256, .writes = 64, .masters = 6};
  config.memory = {.latency = 80, .bytes_per_cycle = 42, .size_mib = 1536, .model = "dram"};
  config.dram.channels = 6;
  return config;
}

}  // namespace

Config preset(std::string_view name) {
  if (name == "tiny") return tiny();
  if (name == "small") return {};
  if (name == "fermi") return fermi();
  if (name == "gtx480") return gtx480();
  fail(Status::bad_input, "there is no preset \"{}\"; the presets are {}", name,
       fmt::join(preset_names, ", "));
}

}  // namespace heddle
