// How the benchmark takes and prints its figures.
#pragma once

#include "tools/benchmark/workloads.h"

namespace heddle::benchmark {

enum class Bound : uint8_t { at_least, at_most };

// Other work on the machine only ever slows a run, so each timing is the best of a few.
inline constexpr int repeats = 3;

void report(const std::string& what, double figure, const std::string& unit, Bound bound,
            double target);

Run fastest(const std::function<Run()>& workload);

// Y: the cycles per CPU second of a fixed Verilog load, which makes machines comparable.
std::optional<double> yardstick();

struct Cost {
  double seconds = 0;
  double cpu_seconds = 0;
  double megabytes = 0;  // The largest of the program and its children.
};

// Of running heddle.
Cost cost_of(const std::vector<std::string>& arguments);

}  // namespace heddle::benchmark
