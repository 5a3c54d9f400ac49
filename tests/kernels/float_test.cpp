// OpenCL C's floating-point operators and functions against the host's doubles.
#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

struct FloatCase {
  const char* expression;
  double (*expected)(double x, double y);
  double ulps;  // OpenCL 1.2's bound; 0.5 is correct rounding.
  float low;
  float high;
};

#define CASE_OF(expression, expected, ...)                                              \
  FloatCase {                                                                           \
    expression, [](double x, [[maybe_unused]] double y) -> double { return expected; }, \
        __VA_ARGS__                                                                     \
  }
#define UNARY(name, ...) CASE_OF(#name "(x)", std::name(x), __VA_ARGS__)
#define BINARY(name, ...) CASE_OF(#name "(x, y)", std::name(x, y), __VA_ARGS__)

double ulps_between(float result, double exact) {
  if (std::abs(exact) > FLT_MAX && result == std::copysign(INFINITY, exact)) return 0;
  if (std::isnan(exact) || std::isinf(exact) || std::isnan(result)) {
    return result == exact || (std::isnan(result) && std::isnan(exact)) ? 0 : INFINITY;
  }
  const int exponent = std::max(std::ilogb(exact), FLT_MIN_EXP - 1);
  return std::abs(result - exact) / std::ldexp(1.0, exponent - (FLT_MANT_DIG - 1));
}

class Floats : public KernelTest {
 protected:
  // Each case takes every pair of `edges`, and then random operands from its range.
  void check(const std::vector<FloatCase>& cases, const std::vector<float>& edges = {}) {
    std::vector<float> operands;
    for (const FloatCase& tried : cases) {
      for (const float x : edges) {
        for (const float y : edges) operands.insert(operands.end(), {x, y});
      }
      for (const float x : random_floats(64, tried.low, tried.high)) operands.push_back(x);
    }
    compare(cases, operands);
  }

  void check_native_functions();

  // Each case has an equal share of the operands, which are pairs.
  void compare(const std::vector<FloatCase>& cases, const std::vector<float>& operands) {
    const auto items = static_cast<uint32_t>(operands.size() / 2 / cases.size());
    std::string source = "kernel void k(global const float2* in, global float* out) {\n";
    for (size_t i = 0; i < cases.size(); ++i) {
      source += fmt::format(
          "{{ size_t i = {} + get_global_id(0); float x = in[i].x, y = in[i].y; out[i] = {}; }}\n",
          i * items, cases[i].expression);
    }
    const Buffer out = zeros(items * cases.size());
    run(source + "}", {.grid = {items}, .arguments = {upload(operands), out}});
    const std::vector<float> results = download<float>(out);
    for (size_t i = 0; i < results.size(); ++i) {
      const FloatCase& tried = cases[i / items];
      const float x = operands[2 * i];
      const float y = operands[2 * i + 1];
      const double exact = tried.expected(x, y);
      if (ulps_between(results[i], exact) <= tried.ulps) continue;
      ADD_FAILURE() << fmt::format("{} with x = {}, y = {} gave {}, not {}", tried.expression, x, y,
                                   results[i], exact);
      i += items - 1 - i % items;
    }
  }
};
RUN_ON(Floats, "emulator", "small");

TEST_P(Floats, BasicOperationsAreCorrectlyRounded) {
  check({CASE_OF("x + y", x + y, 0.5, -9, 9), CASE_OF("-x - y", -x - y, 0.5, -9, 9),
         CASE_OF("x * y", x * y, 0.5, -9, 9), CASE_OF("x / y", x / y, 0.5, -9, 9),
         CASE_OF("fma(x, y, -x)", x * y - x, 0.5, -9, 9),
         CASE_OF("mad(x, y, y)", x * y + y, 0.5, -9, 9), UNARY(sqrt, 0.5, 0, 1e6),
         UNARY(fabs, 0, -9, 9), UNARY(floor, 0, -9, 9), UNARY(ceil, 0, -9, 9),
         UNARY(trunc, 0, -9, 9), UNARY(rint, 0, -9, 9), UNARY(round, 0, -9, 9),
         BINARY(fmin, 0, -9, 9), BINARY(fmax, 0, -9, 9), BINARY(copysign, 0, -9, 9),
         CASE_OF("(x < y) + 2 * (x >= y) + 4 * (x != y) + 8 * !(x > y) + 16 * isunordered(x, y)",
                 (x < y) + 2 * (x >= y) + 4 * (x != y) + 8 * !(x > y) + 16 * std::isunordered(x, y),
                 0, -9, 9),
         CASE_OF("isnormal(x) + 2 * isinf(x)",
                 std::isnormal(static_cast<float>(x)) + 2 * std::isinf(x), 0, -9, 9)},
        {-0.0F, 0.49999997F, -2.5F, 8388609.0F, INFINITY, NAN});
  check({CASE_OF("x + y", x + y, 0.5, -FLT_MIN, FLT_MIN),
         CASE_OF("x * y", x * y, 0.5, -1e-20F, 1e-20F)});
}

TEST_P(Floats, Conversions) {
  check({CASE_OF("(char)x", std::trunc(x), 0, -128, 127),
         CASE_OF("(ushort)x", std::trunc(x), 0, 0, 65535),
         CASE_OF("(int)x", std::trunc(x), 0, -2e9F, 2e9F),
         CASE_OF("(uint)x + 1", std::trunc(x) + 1, 0.5, 0, 4e9F),
         CASE_OF("(long)x + (long)y", std::trunc(x) + std::trunc(y), 0.5, -1e14F, 1e14F),
         CASE_OF("(ulong)x / 2 + (ulong)y / 2", x / 2 + y / 2, 0.5, 1e17F, 1.8e19F),
         CASE_OF("convert_int_rte(x)", std::rint(x), 0, -99, 99),
         CASE_OF("convert_int_rtn(x)", std::floor(x), 0, -99, 99),
         CASE_OF("convert_uchar_sat_rtp(x)", std::clamp(std::ceil(x), 0.0, 255.0), 0, -99, 399)});
}

TEST_P(Floats, LibraryFunctionsKeepOpenclsBounds) {
  check({UNARY(sin, 4, -10, 10), UNARY(cos, 4, -1e9F, 1e9F), UNARY(tan, 5, -10, 10),
         UNARY(asin, 4, -1, 1), UNARY(acos, 4, -1, 1), UNARY(atan, 5, -9, 9),
         BINARY(atan2, 6, -9, 9), UNARY(sinh, 4, -9, 9), UNARY(tanh, 5, -4, 4),
         CASE_OF("sinpi(x)", std::sin(std::numbers::pi * x), 4, -4, 4)});
  check({UNARY(exp, 3, -80, 80), UNARY(exp2, 3, -99, 99), UNARY(expm1, 3, -1, 1),
         UNARY(log, 3, 0, 99), UNARY(log2, 3, 0, 99), UNARY(log10, 3, 0, 99),
         UNARY(log1p, 2, -0.9F, 1), BINARY(pow, 16, 0.1F, 12), UNARY(cbrt, 2, -99, 99),
         BINARY(hypot, 4, -9, 9), BINARY(fmod, 0, -99, 99), UNARY(erf, 16, -3, 3),
         CASE_OF("rsqrt(x)", 1 / std::sqrt(x), 2, 0, 99),
         CASE_OF("ldexp(x, (int)y)", std::ldexp(x, static_cast<int>(y)), 0, -20, 20)});
}

TEST_P(Floats, RarerLibraryFunctionsKeepOpenclsBounds) {
  using std::numbers::pi;
  check({UNARY(acosh, 4, 1, 99), UNARY(asinh, 4, -99, 99), UNARY(atanh, 5, -1, 1),
         UNARY(cosh, 4, -9, 9), UNARY(erfc, 16, -3, 9), UNARY(tgamma, 16, 0.1F, 30),
         UNARY(logb, 0, -99, 99), BINARY(fdim, 0.5, -9, 9), BINARY(remainder, 0, -99, 99),
         CASE_OF("cospi(x)", std::cos(pi * x), 4, -4, 4),
         CASE_OF("tanpi(x)", std::tan(pi * x), 6, -4, 4),
         CASE_OF("acospi(x)", std::acos(x) / pi, 5, -1, 1),
         CASE_OF("asinpi(x)", std::asin(x) / pi, 5, -1, 1),
         CASE_OF("atanpi(x)", std::atan(x) / pi, 5, -9, 9),
         CASE_OF("atan2pi(x, y)", std::atan2(x, y) / pi, 6, -9, 9),
         CASE_OF("exp10(x)", std::pow(10, x), 3, -30, 30),
         CASE_OF("powr(x, y)", std::pow(x, y), 16, 0.1F, 12),
         CASE_OF("pown(x, (int)y)", std::pow(x, static_cast<int>(y)), 16, -9, 9),
         CASE_OF("rootn(x, (int)y)", std::pow(x, 1 / std::trunc(y)), 16, 1, 99)});
}

TEST_P(Floats, TheFunctionsThatReplaceLibclcsKeepTheBoundsWhereItsDoNot) {
  check({UNARY(exp, 3, -104, 89), UNARY(exp2, 3, -150, 128), BINARY(fmod, 0, -9, 9),
         BINARY(remainder, 0, -9, 9), CASE_OF("ldexp(x, -140)", std::ldexp(x, -140), 0.5, -9, 9),
         CASE_OF("rootn(x, -3)", 1 / std::cbrt(x), 16, -9, 9),
         CASE_OF("rootn(x, 2)", std::sqrt(x), 16, -9, 9)},
        {0.0F, -0.0F, -3, 2, 1e-40F, FLT_MAX, INFINITY, -INFINITY, NAN});
  check({UNARY(erfc, 16, 7.96F, 8), UNARY(tgamma, 16, -34, 35)},
        {0.0F, -0.0F, -3, -61.5F, 1e-30F, INFINITY, -INFINITY, NAN});
}

// The device claims CL_FP_DENORM, so the bounds hold for subnormal operands and results too.
class Subnormals : public Floats {
 protected:
  void SetUp() override { driver_.emplace(open_driver(DeviceKind::emulator, config_)); }

  // Each operand is subnormal, barely normal, from the case's range, or of any finite size.
  void check_all_sizes(const std::vector<FloatCase>& cases) {
    const size_t count = std::getenv("HEDDLE_LONG_TESTS") != nullptr ? 200'000 : 1024;
    std::vector<float> operands;
    for (const FloatCase& tried : cases) {
      for (const float usual : random_floats(count, tried.low, tried.high)) {
        const auto bits = static_cast<uint32_t>(random_());
        const auto signed_float = [&](uint32_t size) {
          return std::bit_cast<float>((bits & 0x80000000) | size);
        };
        const std::array choices{usual, signed_float((bits & 0x7FFFFF) >> (random_() % 23)),
                                 signed_float(bits & 0x1FFFFFF), signed_float(bits % 0x7F800000)};
        operands.push_back(choices.at(random_() % choices.size()));
      }
    }
    compare(cases, operands);
  }
};
RUN_ON(Subnormals, "emulator");

int small_integer(double y) { return static_cast<int>(std::clamp(y, -400.0, 400.0)); }
#define SMALL_Y "(int)clamp(y, -400.0f, 400.0f)"

TEST_P(Subnormals, InExponentialsAndPowers) {
  check_all_sizes({UNARY(exp, 3, -106, -80), UNARY(exp2, 3, -152, -120), UNARY(expm1, 3, -1, 1),
                   CASE_OF("exp10(x)", std::pow(10, x), 3, -47, -35), UNARY(log, 3, 0.3F, 3),
                   UNARY(log2, 3, 0, 9), UNARY(log10, 3, 0, 9), UNARY(log1p, 2, -1, 1),
                   UNARY(cbrt, 2, -9, 9), CASE_OF("rsqrt(x)", 1 / std::sqrt(x), 2, 0, 9),
                   BINARY(hypot, 4, -9, 9)});
  check_all_sizes(
      {BINARY(pow, 16, -1.2F, 1.2F), CASE_OF("pow(0.3f, x)", std::pow(double{0.3F}, x), 16, 70, 90),
       CASE_OF("powr(fabs(x) + 0x1p-149f, y)",
               std::pow(double{static_cast<float>(std::abs(x)) + 0x1p-149F}, y), 16, -1.2F, 1.2F),
       CASE_OF("pown(x, " SMALL_Y ")", std::pow(x, small_integer(y)), 16, -30, 30),
       CASE_OF("rootn(fabs(x), " SMALL_Y " | 1)",
               std::pow(std::abs(x), 1.0 / (small_integer(y) | 1)), 16, -4, 4),
       UNARY(erf, 16, -1, 1), UNARY(erfc, 16, 9, 10.2F), UNARY(tgamma, 16, -44, -30)});
}

TEST_P(Subnormals, InTrigonometry) {
  using std::numbers::pi;
  check_all_sizes({UNARY(sin, 4, -9, 9), UNARY(cos, 4, -9, 9), UNARY(tan, 5, -9, 9),
                   UNARY(asin, 4, -1, 1), UNARY(acos, 4, -1, 1), UNARY(atan, 5, -9, 9),
                   BINARY(atan2, 6, -9, 9), UNARY(sinh, 4, -9, 9), UNARY(cosh, 4, -9, 9),
                   UNARY(tanh, 5, -9, 9), UNARY(asinh, 4, -9, 9), UNARY(atanh, 5, -1, 1)});
  check_all_sizes({CASE_OF("sinpi(clamp(x, -0.4f, 0.4f))",
                           std::sin(pi * std::clamp<double>(x, -0.4F, 0.4F)), 4, -1, 1),
                   CASE_OF("tanpi(clamp(x, -0.4f, 0.4f))",
                           std::tan(pi * std::clamp<double>(x, -0.4F, 0.4F)), 6, -1, 1),
                   CASE_OF("asinpi(x)", std::asin(x) / pi, 5, -1, 1),
                   CASE_OF("atanpi(x)", std::atan(x) / pi, 5, -9, 9),
                   CASE_OF("atan2pi(x, y)", std::atan2(x, y) / pi, 6, -9, 9),
                   CASE_OF("degrees(x)", x * 180 / pi, 2, -9, 9),
                   CASE_OF("radians(x)", x * pi / 180, 2, -9, 9)});
}

TEST_P(Subnormals, InFunctionsThatAreExact) {
  const auto exact = [](const char* expression, double (*expected)(double, double)) {
    return FloatCase{expression, expected, 0.5, -300, 300};
  };
#define EXACT(expression, expected) \
  exact(expression, [](double x, [[maybe_unused]] double y) -> double { return expected; })
  check_all_sizes(
      {EXACT("ldexp(x, " SMALL_Y ")", std::ldexp(x, small_integer(y))),
       EXACT("ldexp((float3)(y, y, x), " SMALL_Y ").z", std::ldexp(x, small_integer(y))),
       EXACT("ldexp((float2)(y, x), (int2)(0, as_int(y))).y",
             std::ldexp(x, std::clamp(std::bit_cast<int>(static_cast<float>(y)), -400, 400))),
       EXACT("({ int e; frexp(x, &e); })", x == 0 ? 0 : std::scalbn(x, -std::ilogb(x) - 1)),
       EXACT("({ int e; frexp(x, &e); e; })", x == 0 ? 0 : std::ilogb(x) + 1),
       EXACT("x == 0 ? 0 : ilogb(x)", x == 0 ? 0 : std::ilogb(x)), EXACT("logb(x)", std::logb(x)),
       EXACT("fmod(x, y)", std::fmod(x, y)), EXACT("remainder(x, y)", std::remainder(x, y)),
       EXACT("({ int q; remquo(x, y, &q); })", std::remainder(x, y)),
       EXACT("({ int2 q; remquo((float2)(1, x), (float2)(1, y), &q).y; })", std::remainder(x, y)),
       EXACT("({ int q; remquo(x, y, &q); y == 0 ? 0 : q % 8; })", ({
               int q = 0;
               std::remquo(x, y, &q);
               y == 0 ? 0 : q % 8;
             })),
       EXACT("nextafter(x, y)", std::nextafter(static_cast<float>(x), static_cast<float>(y))),
       EXACT("fdim(x, y)", std::fdim(x, y)), EXACT("sign(x)", (x > 0) - (x < 0)),
       EXACT("({ float whole; modf(x, &whole); })", x - std::trunc(x)),
       EXACT("({ float whole; fract(x, &whole); })",
             std::min<double>(x - std::floor(x), 0x1.fffffep-1)),
       EXACT("maxmag(x, y)", std::abs(x) == std::abs(y)  ? std::max(x, y)
                             : std::abs(x) > std::abs(y) ? x
                                                         : y),
       EXACT("fma(x, y, x)",
             std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(x)))});
}

TEST_P(Subnormals, InGeometryAndTheRest) {
  check_all_sizes(
      {CASE_OF("length((float2)(x, y))", std::hypot(x, y), 4, -9, 9),
       CASE_OF("length((float4)(x, 0, 0, y))", std::hypot(x, y), 5, -9, 9),
       CASE_OF("normalize((float3)(x, 0, y)).x", x == 0 ? 0 : x / std::hypot(x, y), 5, -9, 9),
       CASE_OF("lgamma(fmin(fabs(x), 0.25f))", std::lgamma(std::min(std::abs(x), 0.25)), 16, 0, 1),
       CASE_OF("({ float c; sincos(x, &c); })", std::sin(x), 4, -9, 9)});
}

// OpenCL sets no bound. This one, 12 good bits, tells a right formula from a wrong one.
void Floats::check_native_functions() {
  constexpr double ulps = 4096;
  check({CASE_OF("native_recip(x)", 1 / x, ulps, 1, 9),
         CASE_OF("native_divide(x, y)", x / y, ulps, 1, 9),
         CASE_OF("native_sqrt((float3)(y, y, x)).z", std::sqrt(x), ulps, 1, 9),
         CASE_OF("native_rsqrt(x)", 1 / std::sqrt(x), ulps, 1, 9),
         CASE_OF("native_exp(x)", std::exp(x), ulps, -4, 4),
         CASE_OF("native_exp2(x)", std::exp2(x), ulps, -4, 4),
         CASE_OF("native_exp10(x)", std::pow(10, x), ulps, -4, 4),
         CASE_OF("native_log(x)", std::log(x), ulps, 2, 99),
         CASE_OF("native_log2(x)", std::log2(x), ulps, 2, 99),
         CASE_OF("native_log10(x)", std::log10(x), ulps, 2, 99),
         CASE_OF("native_powr(x, y)", std::pow(x, y), ulps, 1, 3),
         CASE_OF("native_sin(x)", std::sin(x), ulps, 0.3F, 2.8F),
         CASE_OF("native_cos(x)", std::cos(x), ulps, -1.2F, 1.2F),
         CASE_OF("native_tan(x)", std::tan(x), ulps, 0.3F, 1.2F)});
}

TEST_P(Floats, NativeFunctionsApproximateTheirNamesakes) { check_native_functions(); }

TEST_P(Subnormals, InTheHalfFunctions) {
  check_all_sizes({CASE_OF("half_log(x)", std::log(x), 8192, 0.999F, 1.001F),
                   CASE_OF("half_exp(x)", std::exp(x), 8192, -87, 88),
                   CASE_OF("half_rsqrt(x)", 1 / std::sqrt(x), 8192, 0, 9)});
}

TEST_P(Subnormals, ACoreWithoutNativeFunctionsImitatesThem) {
  reopen({"core.native_functions=false"});
  check_native_functions();
  check_all_sizes({UNARY(exp, 3, -106, 89), UNARY(exp2, 3, -152, 129), UNARY(log, 3, 0.3F, 3),
                   CASE_OF("rsqrt(x)", 1 / std::sqrt(x), 2, 0, 9)});
}

// The value of a positive half. An exponent of all ones counts as any other.
float half_value(uint32_t bits) {
  const auto exponent = static_cast<int>(bits >> 10);
  const auto fraction = static_cast<float>(bits & 0x3FF);
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
}

TEST_P(Floats, HalvesLoadExactlyAndStoreRounded) {
  std::vector<uint16_t> halves{0, 1, 2, 0x3FF, 0x400, 0x3C00, 0x3FFF, 0x7BFE, 0x7BFF};
  while (halves.size() < 64) halves.push_back(static_cast<uint16_t>(random_() % 0x7C00));
  const auto midpoints = tabulate(
      64, [&](uint32_t i) { return (half_value(halves[i]) + half_value(halves[i] + 1U)) / 2; });
  const Buffer loaded = zeros(64);
  const Buffer stored = zeros(64 * 4);
  run(R"(
      kernel void k(global const half* halves, global const float* midpoints, global float* loaded,
                    global half* stored) {
        const size_t i = get_global_id(0);
        const float x = midpoints[i];
        loaded[i] = vload_half(i, halves);
        vstore_half4((float4)(x, -x, as_float(as_uint(x) - 1), as_float(as_uint(x) + 1)), 2 * i,
                     stored);
        if (i % 2) vstore_half_rtz(x, 8 * i + 4, stored); else vstore_half_rtn(x, 8 * i + 4, stored);
        vstore_half_rtp(x, 8 * i + 5, stored);
        const ushort2 special = (ushort2)(0xFC00 + i / 64, 0x7E00 + i / 64);
        vstore_half2(vload_half2(0, (const half*)&special), 4 * i + 3, stored);
      })",
      {.grid = {64}, .arguments = {upload(halves), upload(midpoints), loaded, stored}});
  std::vector<uint16_t> expected;
  for (const int below : halves) {
    const int even = below + below % 2;
    for (const int bits :
         {even, even | 0x8000, below, below + 1, below, below + 1, 0xFC00, 0x7E00}) {
      expected.push_back(static_cast<uint16_t>(bits));
    }
  }
  EXPECT_EQ(download<float>(loaded),
            tabulate(64, [&](uint32_t i) { return half_value(halves[i]); }));
  EXPECT_EQ(download<uint16_t>(stored), expected);
}

}  // namespace
}  // namespace heddle
