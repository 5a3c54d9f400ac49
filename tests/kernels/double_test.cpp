// OpenCL C's double and half. ieee_test.cpp has the basic operations.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "support/half.h"
#include "tests/kernels/kernel_test.h"
#include "tests/support/expect_error.h"

namespace heddle {
namespace {

using testing::ElementsAre;

using OtherFloats = KernelTest;
RUN_ON(OtherFloats, "emulator", "small");

struct LibraryCase {
  const char* expression;
  long double (*expected)(long double x);
  double ulps;  // OpenCL 1.2's bound for double.
};

#define LIBRARY(expression, expected, ulps)                                 \
  LibraryCase {                                                             \
    expression, [](long double x) -> long double { return expected; }, ulps \
  }

const std::vector<LibraryCase> library_cases{
    LIBRARY("sin(x)", std::sin(x), 4),
    LIBRARY("atan(x)", std::atan(x), 5),
    LIBRARY("exp(x)", std::exp(x), 3),
    LIBRARY("log(fabs(x))", std::log(std::abs(x)), 3),
    LIBRARY("cbrt(x)", std::cbrt(x), 2),
    LIBRARY("pow(fabs(x), x)", std::pow(std::abs(x), x), 16),
    LIBRARY("round(x)", std::round(x), 0),
    LIBRARY("erf(x)", std::erf(x), 16),
    LIBRARY("tgamma(x)", std::tgamma(x), 16),
    LIBRARY("rsqrt(fabs(x))", 1 / std::sqrt(std::abs(x)), 2)};

std::string library_kernel(const std::string& type) {
  std::string source = fmt::format(
      "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
      "kernel void k(global const {0}* in, global {0}* out) {{\n"
      "const {0} x = in[get_global_id(0)]; out += get_global_id(0) * {1};\n",
      type, library_cases.size());
  for (const LibraryCase& tried : library_cases)
    source += fmt::format("*out++ = {};\n", tried.expression);
  return source + "}";
}

TEST_P(OtherFloats, TheLibraryOfDoublesKeepsOpenclsBounds) {
  const uint32_t count = GetParam() == "emulator" ? 96 : 2;
  std::uniform_real_distribution<double> uniform(-60, 60);
  const auto in =
      tabulate(count, [&](uint32_t i) { return uniform(random_) / (i % 2 == 0 ? 1 : 50); });
  const Buffer out = zeros(2 * library_cases.size() * count);
  run(library_kernel("double"), {.grid = {count}, .arguments = {upload(in), out}});
  const std::vector<double> results = download<double>(out);
  for (size_t i = 0; i < results.size(); ++i) {
    const LibraryCase& tried = library_cases[i % library_cases.size()];
    const double x = in[i / library_cases.size()];
    const long double exact = tried.expected(x);
    const long double ulp = exact == 0 ? 0 : std::ldexp(1.0L, std::ilogb(exact) - 52);
    ASSERT_LE(std::abs(results[i] - exact), tried.ulps * ulp) << tried.expression << " of " << x;
  }
}

TEST_P(OtherFloats, TheLibraryOfHalvesIsWithinAnUlp) {
  const uint32_t count = GetParam() == "emulator" ? 2048 : 8;
  const auto in = tabulate(count, [&](uint32_t) {
    return static_cast<uint16_t>((1 + random_() % 0x43FF) | (random_() & 0x8000));
  });
  const Buffer out = zeros(library_cases.size() * count / 2);
  run(library_kernel("half"), {.grid = {count}, .arguments = {upload(in), out}});
  const std::vector<uint16_t> results = download<uint16_t>(out);
  for (size_t i = 0; i < results.size(); ++i) {
    const LibraryCase& tried = library_cases[i % library_cases.size()];
    const double x = from_half(in[i / library_cases.size()]);
    ASSERT_NEAR(results[i], to_half(static_cast<double>(tried.expected(x))), 1)
        << tried.expression << " of " << x;
  }
}

TEST_P(OtherFloats, LdexpKeepsANanAndReachesBothEnds) {
  const Buffer values = upload<double>({NAN, 0x1p-1074, 0x1.8p1023});
  run("kernel void k(global double* v) { vstore3(ldexp(vload3(0, v), (int3)(1, 2097, -2097)), 0, "
      "v); }",
      {.grid = {1}, .arguments = {values}});
  EXPECT_THAT(download<double>(values), ElementsAre(testing::IsNan(), 0x1p1023, 0x1p-1073));
}

constexpr const char* with_literal =
    "kernel void k(global float* v) { v[0] = (v[0] * 0.5 + 1e9) - 1e9; }";

TEST_P(OtherFloats, ALiteralIsADouble) {
  const Buffer value = upload<float>({3});
  run(with_literal, {.grid = {1}, .arguments = {value}});
  EXPECT_THAT(download<float>(value), ElementsAre(1.5));
}

TEST_P(OtherFloats, AreArgumentsAndArePrinted) {
  std::string text;
  driver_->set_print([&](const std::string& more) { text += more; });
  run(R"(
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void k(half2 h, double d) {
        printf("%.15f %v2lg %v2hg %g %d", d, (double2)(d, 1e300), h * h, h.x, (int)((long long)(d * 1e30) >> 80));
      })",
      {.grid = {1},
       .arguments = {value(std::array{to_half(1.5), to_half(-3)}), value(std::numbers::pi)}});
  EXPECT_EQ(text, "3.141592653589793 3.14159,1e+300 2.25,9 1.5 2598664");
}

// These would need a model of their own, and only the compiler differs.
using LesserCores = KernelTest;
RUN_ON(LesserCores, "emulator");

TEST_P(LesserCores, WithoutDoubleALiteralIsAFloat) {
  reopen({"core.double=none"});
  const Buffer value = upload<float>({3});
  run(with_literal + std::string("\n#ifdef cl_khr_fp64\n#error\n#endif"),
      {.grid = {1}, .arguments = {value}});
  EXPECT_THAT(download<float>(value), ElementsAre(0));
  expect_error(Status::bad_input, {"test.hsail:2", "core.double"}, [&] {
    compile("module &m:1:0:$full:$small:$default;\nkernel &k() { add_f64 $d0, $d0, 1.0; };");
  });
}

TEST_P(LesserCores, DoublesNeedNoFloatingPointHardware) {
  reopen({"core.floating_point=false"});
  const Buffer value = upload<double>({7});
  run("kernel void k(global double* v) { v[0] = floor(sqrt(v[0]) * 1e6) / (long)v[0]; }",
      {.grid = {1}, .arguments = {value}});
  EXPECT_THAT(download<double>(value), ElementsAre(2645751.0 / 7));
}

}  // namespace
}  // namespace heddle
