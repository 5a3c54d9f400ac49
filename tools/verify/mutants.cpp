#include "support/error.h"
#include "tb/sim/device/monitors.h"
#include "tb/stimulus/mutation/fingerprint.h"
#include "tb/stimulus/mutation/mutate.h"
#include "tools/verify/campaigns.h"

namespace heddle {
namespace {

std::string describe(const Mutation& mutation) {
  return fmt::format("{}:{} {}: {} -> {}", mutation.file, mutation.line, mutation.subject,
                     mutation.before, mutation.after);
}

}  // namespace

MutationResult run_mutants(const Config& config, const Campaign& campaign, size_t faults,
                           std::string_view module) {
  std::vector<VerilogFile> verilog = generate_verilog(config);
  const std::vector<Mutation> mutations = plant_faults(verilog, faults, campaign.seed, module);
  size_t fault = 0;
  uint64_t fingerprint = 0;
  Coverage coverage;
  coverage.set_config(config);
  const auto open_model = [&](uint64_t seed) {
    ModelOptions options = campaign.model;
    options.initial_state_seed = seed;
    std::unique_ptr<Model> model = load_model(verilog, "heddle_gpu", options);
    port_named(model->ports(), fault_port).set(fault);
    // The number takes a cycle to reach its register, and reset must not do its work before that.
    port_named(model->ports(), "rst").set(0);
    model->tick();
    fingerprint = 0;
    return std::make_unique<FingerprintedModel>(std::move(model), fingerprint);
  };
  Bench bench{config, open_model, coverage, campaign.model.interrupt, campaign.check_cycles};

  std::vector<Trial> trials;
  std::vector<uint64_t> sound;
  std::vector<uint64_t> sound_cycles;
  for (uint64_t i = 0; i < campaign.programs; ++i) {
    campaign.progress(fmt::format("no fault, program {} of {}", i + 1, campaign.programs));
    bench.cycles = 0;
    run_or_shrink(bench, campaign.seed + i);
    sound_cycles.push_back(bench.cycles);
    trials.emplace_back(config, campaign.seed + i);
    sound.push_back(fingerprint);
  }

  MutationResult result;
  size_t in_timing = 0;
  size_t at_once = 0;
  std::string survivors;
  for (fault = 1; fault <= faults; ++fault) {
    std::optional<Failure> failure;
    std::optional<uint64_t> changed_in;
    size_t i = 0;
    for (; i < trials.size() && !failure; ++i) {
      campaign.progress(fmt::format("fault {} of {}, program {}", fault, faults, i + 1));
      // A fault can keep warps issuing for ever, and the usual limit would take minutes.
      bench.most_cycles = 10 * sound_cycles[i] + 200'000;
      failure = trials[i].run(bench, trials[i].whole());
      if (!changed_in && fingerprint != sound[i]) changed_in = campaign.seed + i;
    }
    if (failure) {
      ++result.caught;
      if (failure->message.ends_with(cycle_model_note)) ++in_timing;
      if (i == 1) ++at_once;
    } else {
      ++(changed_in ? result.escaped : result.silent);
      survivors += fmt::format(
          "  {:<7}  {}{}\n", changed_in ? "escaped" : "silent", describe(mutations[fault - 1]),
          changed_in ? fmt::format(" (first in program {})", *changed_in) : "");
    }
  }
  const size_t visible = result.caught + result.escaped;
  result.report = fmt::format(
      "{} faults, each given up to {} random programs\n"
      "  caught   {:>4}   {:.1f}% of the {} that change behaviour; {} by the first program, {} by "
      "the cycle models\n"
      "  escaped  {:>4}   changed what the ports do, unnoticed\n"
      "  silent   {:>4}   changed no port in any cycle\n{}{}",
      faults, trials.size(), result.caught,
      100.0 * static_cast<double>(result.caught) /
          static_cast<double>(std::max<size_t>(visible, 1)),
      visible, at_once, in_timing, result.escaped, result.silent,
      survivors.empty() ? "" : "Survivors:\n", survivors);
  return result;
}

}  // namespace heddle
