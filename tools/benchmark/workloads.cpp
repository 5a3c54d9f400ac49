#include "tools/benchmark/workloads.h"

#include <bit>
#include <cmath>
#include <ctime>
#include <numeric>

#include "host/driver/compile.h"
#include "support/error.h"
#include "support/files.h"

namespace heddle::benchmark {
namespace {

constexpr uint32_t accumulators = 8;
constexpr uint32_t loop_length = 64;

Program compile(Driver& driver, const std::string& name, const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.path() / name, text);
  return driver.load(compile_file(folder.path() / name, {}, driver.target()));
}

template <typename T>
Buffer upload(Driver& driver, const std::string& name, const std::vector<T>& values) {
  const Buffer buffer = driver.allocate(name, values.size() * sizeof(T));
  driver.write(buffer,
               {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)});
  return buffer;
}

template <typename T>
Run run_checked(Driver& driver, Program program, const Launch& launch, const Buffer& result,
                const std::vector<T>& expected) {
  const std::clock_t start = std::clock();
  Run run{.statistics = driver.launch(program, launch)};
  run.cpu_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (std::memcmp(driver.read(result).data(), expected.data(), expected.size() * sizeof(T)) != 0) {
    fail(Status::hardware_wrong, "{} gave a wrong result", run.statistics.kernel);
  }
  return run;
}

// In HSAIL, so that no optimiser can shorten the loop. $s0 to $s7 are the accumulators.
std::string loop_source(Arithmetic arithmetic) {
  std::string text = R"(module &loop:1:0:$full:$small:$default;
prog kernel &loop(kernarg_u32 %data, kernarg_u32 %x, kernarg_u32 %y, kernarg_u32 %iterations) {
  ld_kernarg_u32 $s8, [%x];
  ld_kernarg_u32 $s9, [%y];
  ld_kernarg_u32 $s10, [%iterations];
  ld_kernarg_u32 $s11, [%data];
  workitemabsid_u32 $s12, 0;
  mad_u32 $s11, $s12, 32, $s11;
)";
  const auto each = [&](uint32_t count, const auto& line) {
    for (uint32_t i = 0; i < count; ++i) text += line(i % accumulators);
  };
  each(accumulators,
       [](uint32_t i) { return fmt::format("  ld_global_u32 $s{}, [$s11+{}];\n", i, 4 * i); });
  text += "@again:\n";
  each(loop_length, [&](uint32_t i) {
    return fmt::format("  {0} $s{1}, $s{1}, $s8, $s9;\n",
                       arithmetic == Arithmetic::fma ? "fma_f32" : "mad_u32", i);
  });
  text += "  sub_u32 $s10, $s10, 1;\n  cmp_ne_b1_u32 $c0, $s10, 0;\n  cbr_b1 $c0, @again;\n";
  each(accumulators,
       [](uint32_t i) { return fmt::format("  st_global_u32 $s{}, [$s11+{}];\n", i, 4 * i); });
  return text + "  ret;\n};\n";
}

template <typename T>
Run loop_of(Driver& driver, Arithmetic arithmetic, uint32_t items, uint32_t iterations, T x, T y,
            const auto& step) {
  std::vector<T> values(size_t{items} * accumulators);
  std::iota(values.begin(), values.end(), T{1});
  const Buffer data = upload(driver, "data", values);
  for (uint32_t i = 0; i < iterations * (loop_length / accumulators); ++i) {
    for (T& accumulator : values) accumulator = step(accumulator, x, y);
  }
  return run_checked(driver, compile(driver, "loop.hsail", loop_source(arithmetic)),
                     {.grid = {items},
                      .group = {items},
                      .arguments = {data, value(x), value(y), value(iterations)}},
                     data, values);
}

}  // namespace

Run register_loop(Driver& driver, Arithmetic arithmetic, uint32_t items, uint32_t iterations) {
  if (arithmetic == Arithmetic::fma) {
    return loop_of(driver, arithmetic, items, iterations, -0.99997F, 0.7F,
                   [](float a, float b, float c) { return std::fma(a, b, c); });
  }
  return loop_of(driver, arithmetic, items, iterations, 1664525U, 1013904223U,
                 [](uint32_t a, uint32_t b, uint32_t c) { return a * b + c; });
}

Run copy(Driver& driver, uint32_t words) {
  constexpr const char* source = R"(
kernel void copy(global const uint* restrict from, global uint* restrict to) {
  const size_t i = get_global_id(0), n = get_global_size(0);
  const uint a = from[i], b = from[i + n], c = from[i + 2 * n], d = from[i + 3 * n];
  to[i] = a, to[i + n] = b, to[i + 2 * n] = c, to[i + 3 * n] = d;
})";
  std::vector<uint32_t> values(words);
  std::iota(values.begin(), values.end(), 1U);
  const Buffer from = upload(driver, "from", values);
  const Buffer to = driver.allocate("to", uint64_t{4} * words);
  return run_checked(driver, compile(driver, "copy.cl", source),
                     {.grid = {words / 4}, .arguments = {from, to}}, to, values);
}

Run matrix_vector(Driver& driver, uint32_t rows, uint32_t columns) {
  // Small whole numbers, whose sums are exact in any order.
  std::vector<float> a(size_t{rows} * columns);
  std::vector<float> x(columns);
  std::vector<float> y(rows);
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<float>(i % 13);
    x[i % columns] = static_cast<float>(i % columns % 7);
    y[i / columns] += a[i] * x[i % columns];
  }
  const Buffer result = driver.allocate("y", uint64_t{4} * rows);
  return run_checked(
      driver,
      driver.load(
          compile_file(HEDDLE_SOURCE_DIR "/firmware/examples/matvec.cl", {}, driver.target())),
      {.grid = {rows},
       .arguments = {value(columns), upload(driver, "a", a), upload(driver, "x", x), result}},
      result, y);
}

}  // namespace heddle::benchmark
