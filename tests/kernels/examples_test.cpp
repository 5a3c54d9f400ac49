// Each of firmware/examples against the same computation on the host.
#include <cmath>
#include <numeric>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using Examples = KernelTest;
RUN_ON(Examples, "emulator", "tiny", "small", "fermi");

// The kernels' products are fused, and summed in this order.
float dot(const float* a, const float* b, uint32_t b_stride, uint32_t count) {
  float sum = 0;
  for (uint32_t i = 0; i < count; ++i) sum = std::fma(a[i], b[i * b_stride], sum);
  return sum;
}

TEST_P(Examples, Saxpy) {
  constexpr uint32_t n = 301;
  const std::vector<float> x = random_floats(n, -1, 1);
  const std::vector<float> y = random_floats(n, -1, 1);
  for (const char* file : {"saxpy.cl", "saxpy.hsail"}) {
    Program program = example(file);
    const Buffer result = upload(y);
    driver_->launch(program, {.grid = {n}, .arguments = {value(2.5F), upload(x), result}});
    EXPECT_EQ(download<float>(result),
              tabulate(n, [&](uint32_t i) { return std::fma(2.5F, x[i], y[i]); }))
        << file;
  }
}

TEST_P(Examples, Sgemm) {
  constexpr uint32_t m = 13;
  constexpr uint32_t n = 18;
  constexpr uint32_t k = 21;
  const uint32_t tile = capacity() < 256 ? 4 : 16;
  const std::vector<float> a = random_floats(m * k, -1, 1);
  const std::vector<float> b = random_floats(k * n, -1, 1);
  const Buffer c = zeros(m * n);
  Program program = example("sgemm.cl", {fmt::format("TILE={}", tile)});
  driver_->launch(program, {.grid = {round_up(n, tile), round_up(m, tile)},
                            .arguments = {value(m), value(n), value(k), upload(a), upload(b), c}});
  EXPECT_EQ(download<float>(c),
            tabulate(m * n, [&](uint32_t i) { return dot(&a[i / n * k], &b[i % n], n, k); }));
}

TEST_P(Examples, Reduction) {
  for (const uint32_t n : {1U, 333U}) {
    const Words values = random_words(n);
    for (const std::string file : {"reduction.cl", "reduction.hsail"}) {
      const Buffer total = zeros(1);
      Launch launch{.grid = {n}, .arguments = {upload(values), total}};
      if (file.ends_with(".cl")) launch.arguments.emplace_back(LocalArgument{1024});
      Program program = example(file);
      driver_->launch(program, launch);
      EXPECT_EQ(download(total)[0], std::accumulate(values.begin(), values.end(), 0U)) << file;
    }
  }
}

TEST_P(Examples, Histogram) {
  constexpr uint32_t length = 700;
  // Bytes with few ones are common, so that lanes collide.
  const auto bytes =
      tabulate(length, [&](uint32_t) { return static_cast<uint8_t>(random_() & random_()); });
  Words expected(256);
  for (const uint8_t byte : bytes) ++expected[byte];
  const Buffer bins = zeros(256);
  Program program = example("histogram.cl");
  driver_->launch(program, {.grid = {5 * lanes() + 1},
                            .group = {2 * lanes()},
                            .arguments = {value(length), upload(bytes), bins}});
  EXPECT_EQ(download(bins), expected);
}

TEST_P(Examples, Collatz) {
  const auto steps_from = [](uint32_t i) {
    uint32_t steps = 0;
    for (uint64_t n = i + 1; n > 1; ++steps) n = (n & 1) != 0 ? 3 * n + 1 : n >> 1;
    return steps;
  };
  constexpr uint32_t n = 50;
  const Buffer steps = zeros(n);
  Program program = example("collatz.cl");
  const LaunchStatistics statistics = driver_->launch(program, {.grid = {n}, .arguments = {steps}});
  EXPECT_EQ(download(steps), tabulate(n, steps_from));
  EXPECT_EQ(download(steps)[26], 111U);  // The well-known sequence from 27.
  EXPECT_GT(statistics[Counter::divergent_branches], 0U);
}

TEST_P(Examples, Matvec) {
  constexpr uint32_t rows = 70;
  constexpr uint32_t columns = 23;
  const std::vector<float> a = random_floats(rows * columns, -1, 1);
  const std::vector<float> x = random_floats(columns, -1, 1);
  const Buffer y = zeros(rows);
  Program program = example("matvec.cl");
  driver_->launch(program,
                  {.grid = {rows}, .arguments = {value(columns), upload(a), upload(x), y}});
  EXPECT_EQ(download<float>(y),
            tabulate(rows, [&](uint32_t i) { return dot(&a[i * columns], x.data(), 1, columns); }));
}

}  // namespace
}  // namespace heddle
