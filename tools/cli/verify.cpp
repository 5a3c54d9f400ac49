// heddle verify: random programs, random kernels against PoCL, and planted faults.
#include <fmt/ranges.h>

#include <cstdio>
#include <numeric>

#include "gen/config/plugins.h"
#include "support/error.h"
#include "support/process.h"
#include "tb/sim/device/simulated_device.h"
#include "tb/stimulus/random/configurations.h"
#include "tools/cli/chosen_device.h"
#include "tools/cli/wave_option.h"
#include "tools/verify/campaigns.h"
#include "tools/verify/opencl/verify_kernels.h"
#include "tools/waves/save_file.h"

namespace heddle {
namespace {

constexpr uint64_t usual_programs = 200;

std::vector<Config> configs_of(const Config& config, const VerifyRequest& request) {
  std::vector<Config> configs{config};
  for (uint64_t i = 0; i < request.configs; ++i) configs.push_back(random_config(request.seed + i));
  for (uint64_t i = 0; i < request.shared; ++i)
    configs.push_back(random_shared_config(request.seed + i));
  if (request.extremes) configs.insert(configs.end(), {smallest_config(), largest_config()});
  // What plugins add is checked in every shape of core.
  for (Config& other : std::span(configs).subspan(1)) {
    other.plugins = config.plugins;
    if (!replacement_of(config).plugin.empty()) other.l1.replacement = config.l1.replacement;
    for (const std::string& name : config.scheduler.policies) {
      if (!policy_named(name).plugin.empty()) other.scheduler.policies.push_back(name);
    }
  }
  return configs;
}

// Where a replay's failure lies.
uint64_t middle_of(const DriverOptions& options) {
  return options.wave_last == UINT64_MAX ? options.wave_first
                                         : std::midpoint(options.wave_first, options.wave_last);
}

void plan_files(const Config& config, const VerifyRequest& request, ModelOptions& model) {
  OutputPlan outputs;
  outputs.add(request.line_coverage, "--line-coverage");
  model.coverage = request.line_coverage;
  DriverOptions options;
  plan_wave(request.device, DeviceKind::rtl, options, outputs);
  model.wave = options.wave;
  model.file_failed = options.wave_failed;
  model.wave_ticks = ticks_of(options.wave_first, options.wave_last);
  if (!options.wave.empty()) write_save_file(config, options.wave, middle_of(options));
}

std::string compare_with_pocl(const Config& config, const VerifyRequest& request,
                              const std::function<void(const std::string&)>& show) {
  // A miscompiled loop must end soon, or shrinking it would not.
  Driver driver = open_driver(DeviceKind::rtl, config,
                              {.check_cycles = !request.device.no_cycle_check,
                               .max_cycles = 10'000'000,
                               .announce = show,
                               .interrupt = &interrupted});
  const KernelSummary summary = verify_kernels(
      driver,
      {.seed = request.seed,
       .count = request.kernels,
       .device_options = shell_command(options_for(config)),
       .note = [](const std::string& text) { fmt::print(stderr, "heddle: {}\n", text); },
       .progress =
           [&](uint64_t done) { show(fmt::format("{} of {} kernels", done, request.kernels)); },
       .interrupt = &interrupted});
  return fmt::format(
      "Passed: {} random OpenCL C kernels agree with PoCL, which could not judge {} more\n",
      summary.agreed, summary.unjudged);
}

}  // namespace

void verify_command(const Config& config, const VerifyRequest& request) {
  catch_interrupts([](int, siginfo_t*, void*) { interrupted = true; });
  std::optional<StatusLine> status(std::in_place);
  const auto show = [&](const std::string& text) { status->show(text); };
  const auto print = [&](const std::string& report) {
    status.emplace();
    fmt::print("{}", report);
    std::fflush(stdout);
  };
  Campaign campaign{.seed = request.seed,
                    .programs = request.programs.value_or(request.kernels > 0 ? 0 : usual_programs),
                    .progress = show,
                    .check_cycles = !request.device.no_cycle_check,
                    .model = {.announce = show, .interrupt = &interrupted}};
  const std::vector<Config> configs = configs_of(config, request);
  if (campaign.programs < configs.size() && (campaign.programs > 0 || request.kernels == 0)) {
    fail(Status::bad_input, "--programs {} is fewer than the {} configurations to run them on",
         campaign.programs, configs.size());
  }
  if (campaign.programs != 1 && !(request.only.empty() && request.device.wave.empty())) {
    fail(Status::bad_input, "--only and --wave are for one program: add --programs 1");
  }
  std::optional<Selection> only;
  if (!request.only.empty()) only = Selection::parse(request.only);
  plan_files(config, request, campaign.model);

  if (request.mutants > 0) {
    const MutationResult result =
        run_mutants(config, campaign, request.mutants, request.mutants_in);
    print(result.report);
    if (result.escaped > 0) {
      fail(Status::failure, "{} of the faults escaped the checkers", result.escaped);
    }
  } else if (campaign.programs > 0) {
    print(run_programs(configs, campaign, only));
  }
  if (request.kernels > 0) print(compare_with_pocl(config, request, show));
}

}  // namespace heddle
