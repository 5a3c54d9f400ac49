#include "tools/benchmark/language.h"

#include <chrono>
#include <cmath>
#include <cstring>
#include <numeric>

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "host/driver/driver.h"
#include "host/service/client.h"
#include "support/files.h"
#include "support/process.h"

namespace heddle::benchmark {
namespace {

struct Term {
  const char* type;
  const char* expression;  // Of x.
  double (*expected)(double x);
};

#define TERM(type, expression, expected)                 \
  Term {                                                 \
    #type, expression, [](double x) { return expected; } \
  }

// Each work-item of a full core sums 64 terms.
uint64_t cycles_for(Driver& driver, const Term& term) {
  constexpr uint32_t items = 1536;
  const TemporaryFolder scratch;
  write_file(scratch.path() / "sum.cl", fmt::format(R"(
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void sum(global float* out) {{
        {0} x = out[get_global_id(0)] + 1, sum = 0;
        for (int i = 0; i < 64; ++i, x += ({0})0x1p-6f) sum += {1};
        out[get_global_id(0)] = sum;
      }})",
                                                    term.type, term.expression));
  Program program = driver.load(compile_file(scratch.path() / "sum.cl", {}, driver.target()));
  const Buffer out = driver.allocate("out", sizeof(float) * items);
  const LaunchStatistics statistics = driver.launch(program, {.grid = {items}, .arguments = {out}});
  float result = 0;
  std::memcpy(&result, driver.read(out).data(), sizeof result);
  double expected = 0;
  for (int i = 0; i < 64; ++i) expected += term.expected(1 + i / 64.0);
  if (!(std::abs(result / expected - 1) < 0.01)) {
    fail(Status::failure, "the sum of {} is {}, not {}", term.expression, result, expected);
  }
  return statistics[Counter::cycles];
}

template <typename Action>
double best_seconds(Action action) {
  double best = INFINITY;
  for (int i = 0; i < 5; ++i) {
    const auto start = std::chrono::steady_clock::now();
    action();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

}  // namespace

void language_costs() {
  Driver driver = open_driver(DeviceKind::rtl, load_config("fermi"), {.check = false});
  for (const Term& term :
       {TERM(float, "native_rsqrt(x)", 1 / std::sqrt(x)), TERM(float, "rsqrt(x)", 1 / std::sqrt(x)),
        TERM(float, "native_exp(x)", std::exp(x)), TERM(float, "half_exp(x)", std::exp(x)),
        TERM(float, "exp(x)", std::exp(x)), TERM(float, "native_log(x)", std::log(x)),
        TERM(float, "half_log(x)", std::log(x)), TERM(float, "log(x)", std::log(x)),
        TERM(float, "x * x", x* x), TERM(half, "x * x", x * x), TERM(double, "x * x", x* x)}) {
    fmt::print("{:<8} {:<16} {:>8} cycles\n", term.type, term.expression, cycles_for(driver, term));
  }
  Driver plain = open_driver(DeviceKind::rtl, load_config("fermi", {"core.double=software"}),
                             {.check = false});
  fmt::print("{:<25} {:>8} cycles\n", "double, in software",
             cycles_for(plain, TERM(double, "x * x", x* x)));
}

void transfer_speeds() {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  const ProcessResult result =
      run_process({HEDDLE_PROGRAM, "exec", "--device", "emulator", "--", self, "transfers-within"});
  if (result.status != 0) fail(Status::failure, "the transfers failed: {}", result.err);
  fmt::print("{}", result.out);
}

void time_transfers() {
  Client client;
  std::vector<uint8_t> bytes(size_t{128} << 20);
  std::iota(bytes.begin(), bytes.end(), 0);
  std::vector<uint8_t> back(bytes.size());
  const uint32_t buffer = client.allocate("data", static_cast<uint32_t>(bytes.size()));
  const Rows all{0, bytes.size()};
  const double writing = best_seconds([&] { client.write(buffer, all, bytes.data(), all); });
  const double reading = best_seconds([&] { client.read(buffer, all, back.data(), all); });
  if (back != bytes) fail(Status::failure, "the buffer came back changed");
  const Rows rows{.width = 16, .height = 32768, .row_pitch = 64};
  const double box =
      best_seconds([&] { client.read(buffer, rows, back.data(), {0, rows.bytes()}); });
  fmt::print(
      "128 MiB: written at {:.1f} GiB/s, read at {:.1f} GiB/s\n512 KiB in 32,768 rows: {:.2f} ms\n",
      0.125 / writing, 0.125 / reading, 1000 * box);
}

}  // namespace heddle::benchmark
