#include "tools/benchmark/whole_gpu.h"

#include <cstdlib>

#include "gen/config/load.h"
#include "support/files.h"
#include "tools/benchmark/figures.h"

namespace heddle::benchmark {
namespace {

Driver open_unchecked(const std::string& preset, const std::vector<std::string>& overrides = {},
                      int threads = 1) {
  return open_driver(DeviceKind::rtl, load_config(preset, overrides),
                     {.check = false, .threads = threads});
}

double cycles_of(const Run& run) { return static_cast<double>(run.statistics[Counter::cycles]); }

void memory_system() {
  Driver gpu = open_unchecked("gtx480");
  const Latencies latencies = chase_pointers(gpu, 256, 4224);
  report("gtx480, a load that hits the L2", latencies.warm, "cycles", Bound::at_most, 185);
  report("gtx480, a load from DRAM", latencies.cold, "cycles", Bound::at_most, 340);
  constexpr uint32_t words = 1 << 21;
  report("gtx480, copy of 8 MiB at 700 MHz", 0.7 * 8 * words / cycles_of(copy(gpu, words)), "GB/s",
         Bound::at_least, 124);

  const Run whole = accumulate(gpu, 128);
  report("gtx480, sums in global memory, bytes written over the result's",
         static_cast<double>(whole.statistics[Counter::bytes_written]) / (4 * 128 * 128), "x",
         Bound::at_most, 2);
  Driver fermi = open_unchecked("fermi");
  report("  speed-up over fermi", cycles_of(accumulate(fermi, 128)) / cycles_of(whole), "x",
         Bound::at_least, 10);
  Driver lone = open_unchecked("gtx480", {"gpu.cores=1"});
  report("  over gtx480 with one core", cycles_of(accumulate(lone, 128)) / cycles_of(whole), "x",
         Bound::at_least, 10);
}

void speeds() {
  const auto rate_with = [](int threads) {
    Driver gpu = open_unchecked("gtx480", {}, threads);
    double best = 0;
    for (int i = 0; i < 2 * repeats; ++i) {
      const LaunchStatistics run = register_loop(gpu, Arithmetic::integer, 768, 20, 30).statistics;
      best = std::max(best, static_cast<double>(run[Counter::issued]) / run.simulation_seconds);
    }
    return best;
  };
  const double rate = rate_with(1);
  fmt::print("{:<58} {:>8.0f} a second\n", "gtx480, all cores busy, warp instructions", rate);
  report("  on two threads", rate_with(2) / rate, "x", Bound::at_least, 1.6);
  if (const std::optional<double> y = yardstick())
    report("  on one, in Y", rate / *y, "Y", Bound::at_least, 0.8);
}

void model_costs() {
  const TemporaryFolder scratch;
  setenv("HEDDLE_CACHE", scratch.path().c_str(), 1);
  const std::string source = HEDDLE_SOURCE_DIR "/firmware/examples/saxpy.cl";
  const auto saxpy = [&](const std::string& preset) {
    return cost_of({"run", source, "-c", preset, "--grid", "65536", "--arg", "a=2", "--arg",
                    "x=iota:f32:65536", "--arg", "y=iota:f32:65536"});
  };
  const auto build = [&](const std::string& preset) {
    const Cost first = saxpy(preset);
    const Cost again = saxpy(preset);
    fmt::print("building {}: {:.0f} s, {:.0f} CPU s; a run takes {:.0f} MB\n", preset,
               first.seconds - again.seconds, first.cpu_seconds - again.cpu_seconds,
               again.megabytes);
    return first.seconds - again.seconds;
  };
  saxpy("tiny");  // Builds Verilator's runtime.
  const double of_fermi = build("fermi");
  report("gtx480's build over fermi's", build("gtx480") / of_fermi, "x", Bound::at_most, 2);
}

}  // namespace

void whole_gpu() {
  memory_system();
  speeds();
  model_costs();
}

}  // namespace heddle::benchmark
