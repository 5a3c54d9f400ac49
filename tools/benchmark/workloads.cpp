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
Run loop_of(Driver& driver, Arithmetic arithmetic, uint32_t items, uint32_t iterations,
            uint32_t groups, T x, T y, const auto& step) {
  std::vector<T> values(size_t{items} * groups * accumulators);
  std::iota(values.begin(), values.end(), T{1});
  const Buffer data = upload(driver, "data", values);
  for (uint32_t i = 0; i < iterations * (loop_length / accumulators); ++i) {
    for (T& accumulator : values) accumulator = step(accumulator, x, y);
  }
  return run_checked(driver, compile(driver, "loop.hsail", loop_source(arithmetic)),
                     {.grid = {items * groups},
                      .group = {items},
                      .arguments = {data, value(x), value(y), value(iterations)}},
                     data, values);
}

}  // namespace

Run register_loop(Driver& driver, Arithmetic arithmetic, uint32_t items, uint32_t iterations,
                  uint32_t groups) {
  if (arithmetic == Arithmetic::fma) {
    return loop_of(driver, arithmetic, items, iterations, groups, -0.99997F, 0.7F,
                   [](float a, float b, float c) { return std::fma(a, b, c); });
  }
  return loop_of(driver, arithmetic, items, iterations, groups, 1664525U, 1013904223U,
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

Run accumulate(Driver& driver, uint32_t side) {
  const std::string source = fmt::format(R"(
kernel void accumulate(global const float* a, global const float* b, global float* c) {{
  const int x = get_global_id(0), y = get_global_id(1);
  for (int j = 0; j < {0}; ++j) c[y * {0} + x] += a[y * {0} + j] * b[j * {0} + x];
}})",
                                         side);
  // Small whole numbers, whose sums are exact.
  std::vector<float> a(size_t{side} * side);
  std::vector<float> c(a.size());
  for (size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i % 13);
  for (size_t i = 0; i < c.size(); ++i) {
    for (size_t j = 0; j < side; ++j) c[i] += a[i / side * side + j] * a[j * side + i % side];
  }
  const Buffer result = driver.allocate("c", 4 * c.size());
  return run_checked(driver, compile(driver, "accumulate.cl", source),
                     {.grid = {side, side},
                      .group = {32, 8},
                      .arguments = {upload(driver, "a", a), upload(driver, "b", a), result}},
                     result, c);
}

Latencies chase_pointers(Driver& driver, uint32_t links, uint32_t stride) {
  const Program program = compile(driver, "chase.cl", R"(
kernel void chase(global const uchar* ring, uint steps, global uint* end) {
  uint at = 0;
  for (uint step = 0; step < steps; ++step) at = *(global const uint*)(ring + at);
  *end = at + 1;
})");
  std::vector<uint32_t> words(size_t{links} * stride / 4);
  for (uint32_t link = 0; link < links; ++link)
    words[link * stride / 4] = (link + 1) % links * stride;
  const Buffer ring = upload(driver, "ring", words);
  const Buffer end = driver.allocate("end", 4);
  const auto cycles_for = [&](uint32_t steps) {
    const Launch launch{.grid = {1}, .arguments = {ring, value(steps), end}};
    return static_cast<double>(
        run_checked(driver, program, launch, end, std::vector{1U}).statistics[Counter::cycles]);
  };
  const double overhead = cycles_for(0);
  const double cold = cycles_for(links);
  return {(cold - overhead) / links, (cycles_for(links) - overhead) / links};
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
