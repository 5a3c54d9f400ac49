// heddle-benchmark [PART]...: measures the figures of docs/results/performance.md.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>

#include "gen/config/load.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "tools/benchmark/figures.h"
#include "tools/benchmark/generated_kernels.h"
#include "tools/benchmark/language.h"
#include "tools/benchmark/whole_gpu.h"

namespace heddle::benchmark {
namespace {

Driver open(const std::string& preset, const std::vector<std::string>& overrides, bool check) {
  return open_driver(DeviceKind::rtl, load_config(preset, overrides), {.check = check});
}

double count(const Run& run, Counter counter) {
  return static_cast<double>(run.statistics[counter]);
}

const char* name_of(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::fma ? "FMA" : "integer";
}

void issue_rates() {
  for (const auto& [preset, each] : {std::pair{"tiny", 4},
                                     {"small", 4},
                                     {"small", 8},
                                     {"small", 32},
                                     {"fermi", 4},
                                     {"fermi", 24}}) {
    Driver driver = open(preset, {"scheduler.policy=gto"}, false);
    const Target& target = driver.target();
    for (const Arithmetic arithmetic : {Arithmetic::integer, Arithmetic::fma}) {
      const auto items = static_cast<uint32_t>(each * target.schedulers * target.lanes);
      const Run run = register_loop(driver, arithmetic, items, 2000);
      report(fmt::format("issue rate, {}, {} warps per scheduler, {}", preset, each,
                         name_of(arithmetic)),
             100 * count(run, Counter::issued) / count(run, Counter::cycles) / target.schedulers,
             "%", Bound::at_least, 95);
    }
  }
}

void copy_rates() {
  constexpr uint32_t words = 1 << 18;
  for (const char* preset : {"small", "fermi"}) {
    Driver driver = open(preset, {}, false);
    const double bytes_per_cycle = 2.0 * 4 * words / count(copy(driver, words), Counter::cycles);
    report(fmt::format("copy of 1 MiB, {}, share of the bandwidth", preset),
           100 * bytes_per_cycle / load_config(preset).memory.bytes_per_cycle, "%", Bound::at_least,
           80);
  }
}

void simulation_speeds() {
  const std::optional<double> y = yardstick();
  fmt::print("{}\n", y ? fmt::format("Y = {:.0f} cycles a second", *y)
                       : "skipped: the multiples of Y, as there is no yardstick");
  const auto report_speed = [&](const std::string& what, double rate, double target) {
    fmt::print("{:<58} {:>8.0f} a second\n", what, rate);
    if (y) report("  in Y", rate / *y, "Y", Bound::at_least, target);
  };
  const std::vector<std::string> shape{"core.lanes=16", "core.warps=4"};
  Driver unchecked = open("small", shape, false);
  for (const auto& [arithmetic, target] :
       {std::pair{Arithmetic::integer, 11}, {Arithmetic::fma, 8}}) {
    const Run run =
        fastest([&, kind = arithmetic] { return register_loop(unchecked, kind, 64, 1500); });
    report_speed(fmt::format("16 lanes x 4 warps, {} lane instructions", name_of(arithmetic)),
                 count(run, Counter::lane_instructions) / run.cpu_seconds, target);
  }
  for (const bool check : {false, true}) {
    Driver fermi = open("fermi", {}, check);
    const Run run = fastest([&] { return matrix_vector(fermi, 1536, 64); });
    report_speed(
        fmt::format("fermi, matrix-vector product, {} checks, cycles", check ? "with" : "without"),
        count(run, Counter::cycles) / run.cpu_seconds, 0.3);
  }
}

void emulator_speeds() {
  const TemporaryFolder scratch;
  const std::string file = scratch.path() / "statistics.json";
  for (const auto& [name, size] : {std::pair{"sgemm", "512x512x512"},
                                   {"nbody", "8192x512"},
                                   {"syr2k", "256x256x256"},
                                   {"atax", "4096x4096"},
                                   {"bfs", "262144"}}) {
    double best = 0;
    for (int i = 0; i < repeats; ++i) {
      const ProcessResult result =
          run_process({HEDDLE_PROGRAM, "exec", "-c", "fermi", "--device", "emulator", "--stats",
                       file, "--", std::filesystem::path(NBODY).replace_filename(name), size});
      if (result.status != 0) fail(Status::failure, "{}", result.err);
      const auto statistics = nlohmann::json::parse(read_file(file, SIZE_MAX));
      double issued = 0;
      for (const auto& launch : statistics.at("launches"))
        issued += launch.at("warp_instructions").get<double>();
      best = std::max(best, issued / statistics.at("simulation_seconds").get<double>());
    }
    report(fmt::format("emulator of fermi, {} {}, warp instructions", name, size), best / 1e6,
           "M/s", Bound::at_least, 20);
  }
}

void core_scaling() {
  const TemporaryFolder scratch;
  const std::string file = scratch.path() / "statistics.json";
  double cycles_on_one = 0;
  double pace_on_one = 0;
  for (const int cores : {1, 2, 4, 8}) {
    double cycles = 0;
    double pace = INFINITY;  // Seconds a cycle.
    for (int i = 0; i < repeats; ++i) {
      const ProcessResult result =
          run_process({HEDDLE_PROGRAM, "exec", "--no-check", "--stats", file, "--set",
                       fmt::format("gpu.cores={}", cores), "--", NBODY, "2048x256"});
      if (result.status != 0) fail(Status::failure, "nbody failed: {}", result.err);
      const auto statistics = nlohmann::json::parse(read_file(file, SIZE_MAX));
      cycles = statistics.at("cycles");
      pace = std::min(pace, statistics.at("simulation_seconds").get<double>() / cycles);
    }
    fmt::print("nbody on small, gpu.cores = {}: {} cycles, {:.0f} a second\n", cores, cycles,
               1 / pace);
    if (cores == 1) {
      cycles_on_one = cycles;
      pace_on_one = pace;
      continue;
    }
    report("  speed-up", cycles_on_one / cycles, "x", Bound::at_least, 0.9 * cores);
    report("  simulation time per cycle", pace / pace_on_one, "x", Bound::at_most, cores);
  }
}

// The two take turns, so that both meet the same noise.
void check_costs() {
  using Workload = std::function<Run(Driver&)>;
  for (const auto& [preset, shape] : {std::pair<const char*, std::vector<std::string>>{"tiny", {}},
                                      {"small", {}},
                                      {"small", {"core.lanes=16", "core.warps=4"}},
                                      {"fermi", {}}}) {
    Driver unchecked = open(preset, shape, false);
    Driver checked = open(preset, shape, true);
    const auto lanes = static_cast<uint32_t>(checked.target().lanes * checked.target().schedulers);
    const auto loop = [&](Arithmetic kind) {
      return [=](Driver& driver) { return register_loop(driver, kind, 4 * lanes, 4000 / lanes); };
    };
    for (const auto& [name, workload] :
         {std::pair<const char*, Workload>{"integer loop", loop(Arithmetic::integer)},
          {"FMA loop", loop(Arithmetic::fma)},
          {"copy", [](Driver& driver) { return copy(driver, 1 << 16); }},
          {"matrix-vector", [](Driver& driver) { return matrix_vector(driver, 256, 64); }}}) {
      double without = INFINITY;
      double with = INFINITY;
      for (int i = 0; i < 2 * repeats; ++i) {
        without = std::min(without, workload(unchecked).cpu_seconds);
        with = std::min(with, workload(checked).cpu_seconds);
      }
      report(fmt::format("time with every check, {}, {}", shape.empty() ? preset : "16 x 4", name),
             with / without, "x", Bound::at_most, 2.5);
    }
  }
}

void costs() {
  const TemporaryFolder scratch;
  const std::string examples = HEDDLE_SOURCE_DIR "/firmware/examples/";
  report("generating fermi",
         cost_of({"generate", "-c", "fermi", "-o", scratch.path() / "verilog"}).seconds, "s",
         Bound::at_most, 1);

  setenv("HEDDLE_CACHE", (scratch.path() / "cache").c_str(), 1);
  const std::vector<std::string> saxpy{
      "run",   examples + "saxpy.cl", "--grid", "1024",           "--arg", "a=2",
      "--arg", "x=iota:f32:1024",     "--arg",  "y=iota:f32:1024"};
  report("first run of saxpy on small, with an empty cache", cost_of(saxpy).cpu_seconds, "CPU s",
         Bound::at_most, 45);
  const Cost cached = cost_of(saxpy);
  report("cached run of saxpy", cached.seconds, "s", Bound::at_most, 1);
  report("  its memory", cached.megabytes, "MB", Bound::at_most, 300);

  // From HSAIL, or the compiler's memory would hide the simulator's.
  write_file(scratch.path() / "again.hsail", R"(module &again:1:0:$full:$small:$default;
prog kernel &again(kernarg_u32 %data, kernarg_u32 %times) {
  ld_kernarg_u32 $s0, [%data];
  ld_kernarg_u32 $s1, [%times];
  workitemabsid_u32 $s2, 0;
  mad_u32 $s0, $s2, 4, $s0;
@again:
  ld_global_u32 $s2, [$s0];
  add_u32 $s2, $s2, 1;
  st_global_u32 $s2, [$s0];
  memfence_scar_system;
  sub_u32 $s1, $s1, 1;
  cmp_ne_b1_u32 $c0, $s1, 0;
  cbr_b1 $c0, @again;
  ret;
};
)");
  const auto memory_for = [&](const std::string& times) {
    return cost_of({"run", scratch.path() / "again.hsail", "--grid", "256", "--arg",
                    "data=zeros:u32:256", "--arg", "times=" + times})
        .megabytes;
  };
  report("more memory for a run 100 times as long, with lockstep",
         memory_for("2000") - memory_for("20"), "MB", Bound::at_most, 1);
}

void compile_times() {
  const TemporaryFolder scratch;
  const std::filesystem::path source = scratch.path() / "generated.cl";
  for (const KernelShape& shape : kernel_shapes) {
    for (const int scale : {1, 10}) {
      write_file(source, generated_kernel(shape, 7000 * scale));
      report(fmt::format("compiling {} instructions, {}", 7000 * scale, shape.name),
             cost_of({"compile", source, "-o", scratch.path() / "generated.hco"}).cpu_seconds,
             "CPU s", Bound::at_most, 3 * scale);
    }
  }
}

}  // namespace
}  // namespace heddle::benchmark

int main(int argc, char** argv) try {
  using namespace heddle::benchmark;
  const std::vector<std::pair<std::string, void (*)()>> parts{
      {"issue", issue_rates},        {"copy", copy_rates},         {"speed", simulation_speeds},
      {"cores", core_scaling},       {"checks", check_costs},      {"cost", costs},
      {"compile", compile_times},    {"language", language_costs}, {"transfers", transfer_speeds},
      {"emulator", emulator_speeds}, {"gtx480", whole_gpu}};
  const std::vector<std::string> chosen(argv + 1, argv + argc);
  if (chosen == std::vector<std::string>{"transfers-within"}) {
    time_transfers();
    return 0;
  }
  for (const std::string& name : chosen) {
    if (std::ranges::count(parts, name, &decltype(parts)::value_type::first) == 0) {
      heddle::fail(heddle::Status::bad_input,
                   "no part is called `{}`; there are issue, copy, speed, cores, checks, cost, "
                   "compile, language, transfers, emulator and gtx480",
                   name);
    }
  }
  for (const auto& [name, measure] : parts) {
    if (chosen.empty() || std::ranges::count(chosen, name) > 0) measure();
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "heddle-benchmark: %s\n", error.what());
  return 1;
}
