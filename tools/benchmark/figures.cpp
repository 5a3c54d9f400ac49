#include "tools/benchmark/figures.h"

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "support/process.h"

namespace heddle::benchmark {

void report(const std::string& what, double figure, const std::string& unit, Bound bound,
            double target) {
  const bool met = bound == Bound::at_least ? figure >= target : figure <= target;
  fmt::print("{:<58} {:>8.2f} {:<5} {} {:<5} {}\n", what, figure, unit,
             bound == Bound::at_least ? ">=" : "<=", target, met ? "met" : "MISSED");
  std::fflush(stdout);
}

Run fastest(const std::function<Run()>& workload) {
  Run best = workload();
  for (int i = 1; i < repeats; ++i)
    best.cpu_seconds = std::min(best.cpu_seconds, workload().cpu_seconds);
  return best;
}

std::optional<double> yardstick() {
  const char* chosen = std::getenv("HEDDLE_YARDSTICK");
  const std::string script =
      chosen != nullptr ? chosen : HEDDLE_SOURCE_DIR "/../shared/yardstick/run";
  if (!std::filesystem::exists(script)) return std::nullopt;
  double best = 0;
  for (int i = 0; i < repeats; ++i)
    best = std::max(best, std::stod(run_process({"sh", script}).out));
  return best;
}

Cost cost_of(const std::vector<std::string>& arguments) {
  std::vector<std::string> command{"time", "-f", "\n%e %U %S %M", HEDDLE_PROGRAM};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const ProcessResult result = run_process(command);
  std::istringstream figures(result.err.substr(result.err.rfind('\n', result.err.size() - 2)));
  Cost cost;
  double system_seconds = 0;
  if (result.status != 0 ||
      !(figures >> cost.seconds >> cost.cpu_seconds >> system_seconds >> cost.megabytes)) {
    fail(Status::failure, "heddle {} failed: {}", arguments[0], result.err);
  }
  cost.cpu_seconds += system_seconds;
  cost.megabytes *= 1024 / 1e6;
  return cost;
}

}  // namespace heddle::benchmark
