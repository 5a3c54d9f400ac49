// The campaigns of `heddle verify`. Each returns its report, and throws what it finds wrong.
#pragma once

#include "tools/verify/trial.h"

namespace heddle {

struct Campaign {
  uint64_t seed = 1;  // Of the first program; the others count on from it.
  uint64_t programs = 0;
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  bool check_cycles = true;
  ModelOptions model{};  // Its `coverage` receives the sum of all programs'.
};

// Deals the programs out evenly. The first that fails is shrunk, and thrown as hardware_wrong with
// the command that replays it. With a selection, each is cut to that, and none is shrunk.
std::string run_programs(const std::vector<Config>& configs, const Campaign& campaign,
                         const std::optional<Selection>& only = {});
// One program, in that way.
void run_or_shrink(Bench& bench, uint64_t seed, const std::optional<Selection>& only = {});

struct MutationResult {
  size_t caught = 0;
  size_t escaped = 0;  // Changed what the ports do, and no checker objected.
  size_t silent = 0;   // Changed nothing there.
  std::string report;
};

// Gives each fault up to all of the programs.
MutationResult run_mutants(const Config& config, const Campaign& campaign, size_t faults,
                           std::string_view module = {});

}  // namespace heddle
