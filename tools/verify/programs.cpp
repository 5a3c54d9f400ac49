#include <fmt/ranges.h>

#include "isa/disassembler.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "tb/stimulus/random/configurations.h"
#include "tools/verify/campaigns.h"
#include "tools/verify/line_coverage.h"

namespace heddle {
namespace {

// Without the padding that far jumps cross.
std::string listing(const CodeObject& object) {
  const Kernel& kernel = object.kernels.front();
  std::string text;
  for (size_t pc = 0; pc < kernel.code.size(); ++pc) {
    if (pc > 0 && kernel.code[pc] == 0 && kernel.code[pc - 1] == 0) continue;
    text += fmt::format("{:>7}  {:<52} {}\n", pc, disassemble(decode(kernel.code[pc])),
                        source_location(object, kernel, pc));
  }
  return text;
}

std::string replay_command(const Bench& bench, uint64_t seed, const Selection& selection,
                           uint64_t cycle) {
  const uint64_t lead = std::min<uint64_t>(cycle, 300);
  std::vector<std::string> words = options_for(bench.config);
  if (!bench.check_cycles) words.emplace_back("--no-cycle-check");
  words.insert(words.begin(), {"heddle", "verify"});
  words.insert(words.end(), {"--seed", std::to_string(seed), "--programs", "1", "--only",
                             selection.text(), "--wave", fmt::format("verify-{}.fst", seed),
                             "--wave-cycles", fmt::format("{}:{}", cycle - lead, cycle + lead)});
  return shell_command(words);
}

}  // namespace

void run_or_shrink(Bench& bench, uint64_t seed, const std::optional<Selection>& only) {
  const Trial trial(bench.config, seed);
  const Selection start = only.value_or(trial.whole());
  std::optional<Failure> failure = trial.run(bench, start);
  if (!failure) return;
  const Selection least = only ? start : trial.shrink(bench);
  if (!only) failure = trial.run(bench, least).value_or(*failure);
  std::string message =
      fmt::format("{}\nThat was program {}, with {} of its {} statements ({}):\n{}",
                  failure->message, seed, least.statements.size(), trial.whole().statements.size(),
                  trial.setting(), listing(trial.object(least)));
  message.pop_back();
  if (!only) {
    message +=
        "\nTo replay it with a short wave: " + replay_command(bench, seed, least, failure->cycle);
  }
  throw Error(Status::hardware_wrong, message);
}

std::string run_programs(const std::vector<Config>& configs, const Campaign& campaign,
                         const std::optional<Selection>& only) {
  Coverage coverage;
  LineCoverage lines;
  const TemporaryFolder scratch;
  ModelOptions options = campaign.model;
  if (!options.coverage.empty()) options.coverage = scratch.path() / "coverage.dat";
  uint64_t done = 0;
  uint64_t cycles = 0;
  for (size_t number = 0; number < configs.size(); ++number) {
    const std::vector<VerilogFile> verilog = generate_verilog(configs[number]);
    // Other commands share the first one's model. The rest serve only here.
    options.quick_build = number > 0;
    const auto open_model = [&](uint64_t seed) {
      options.initial_state_seed = seed;
      return load_model(verilog, "heddle_gpu", options);
    };
    Bench bench{configs[number], open_model, coverage, options.interrupt, campaign.check_cycles};
    coverage.set_config(bench.config);
    for (const uint64_t end = done + (campaign.programs - done) / (configs.size() - number);
         done < end; ++done) {
      campaign.progress(fmt::format("program {} of {}, configuration {} of {}", done + 1,
                                    campaign.programs, number + 1, configs.size()));
      run_or_shrink(bench, campaign.seed + done, only);
      if (!options.coverage.empty()) lines.add(read_file(options.coverage, SIZE_MAX));
    }
    cycles += bench.cycles;
  }
  std::string report =
      fmt::format("Passed: {} random programs on {} configuration{}, {} cycles\n{}", done,
                  configs.size(), configs.size() == 1 ? "" : "s", cycles, coverage.report());
  if (options.coverage.empty()) return report;
  write_file(campaign.model.coverage, lines.file_text());
  return report + lines.report();
}

}  // namespace heddle
