// OpenCL C's integer operators and functions against the host's arithmetic.
#include <algorithm>
#include <bit>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using Arithmetic = KernelTest;
RUN_ON(Arithmetic, "emulator", "small");

// Holds any sum, and any product that a test shifts or clamps, of 64-bit numbers.
using Wide = __int128;
using UnsignedWide = unsigned __int128;

struct IntegerType {
  std::string name;
  int bits;
  bool is_signed;

  [[nodiscard]] Wide least() const { return is_signed ? -(Wide{1} << (bits - 1)) : 0; }
  [[nodiscard]] Wide most() const { return least() + low_bits(bits); }
  [[nodiscard]] uint64_t pattern(Wide x) const { return static_cast<uint64_t>(x) & low_bits(bits); }
  [[nodiscard]] Wide wrap(Wide x) const { return Wide{pattern(x - least())} + least(); }
  [[nodiscard]] Wide clamp(Wide x) const { return std::clamp(x, least(), most()); }
};

struct Sources {
  IntegerType type;
  Wide a;
  Wide b;

  [[nodiscard]] Wide product() const {
    return static_cast<Wide>(UnsignedWide(a) * UnsignedWide(b));
  }
  [[nodiscard]] int amount() const { return static_cast<int>(type.pattern(b) % 64) % type.bits; }
  [[nodiscard]] Wide divisor() const { return b == 0 || b == -1 ? 3 : b; }
  [[nodiscard]] Wide rotated() const {
    const Wide moved = Wide{type.pattern(a)} << amount();
    return moved | moved >> type.bits;
  }
};

struct IntegerCase {
  const char* expression;
  Wide (*expected)(const Sources&);
};

#define CASE(expression, expected)                                \
  IntegerCase {                                                   \
    expression, [](const Sources& o) -> Wide { return expected; } \
  }

const std::vector<IntegerCase> operators{
    CASE("a + b", o.a + o.b),
    CASE("a - b", o.a - o.b),
    CASE("a * b", o.product()),
    CASE("a / divisor", o.a / o.divisor()),
    CASE("a % divisor", o.a % o.divisor()),
    CASE("a / 7", o.a / 7),
    CASE("a % 10", o.a % 10),
    CASE("(a & b) ^ ~(a | 5)", (o.a & o.b) ^ ~(o.a | 5)),
    CASE("a << amount", o.a << o.amount()),
    CASE("a >> amount", o.a >> o.amount()),
    CASE("a < b ? a >> 1 : b", o.a < o.b ? o.a >> 1 : o.b),
    CASE("(a >= b) + 2 * (a == b)", (o.a >= o.b) + 2 * (o.a == o.b))};

const std::vector<IntegerCase> functions{
    CASE("min(a, b)", std::min(o.a, o.b)),
    CASE("max(a, b)", std::max(o.a, o.b)),
    CASE("abs(a)", o.a < 0 ? -o.a : o.a),
    CASE("abs_diff(a, b)", std::max(o.a, o.b) - std::min(o.a, o.b)),
    CASE("add_sat(a, b)", o.type.clamp(o.a + o.b)),
    CASE("sub_sat(a, b)", o.type.clamp(o.a - o.b)),
    CASE("hadd(a, b)", (o.a + o.b) >> 1),
    CASE("rhadd(a, b)", (o.a + o.b + 1) >> 1),
    CASE("mul_hi(a, b)", o.product() >> o.type.bits),
    CASE("mad_hi(a, b, a)", (o.product() >> o.type.bits) + o.a),
    CASE("mad_sat(a, b, b)", !o.type.is_signed && o.product() >> 64 != 0
                                 ? o.type.most()
                                 : o.type.clamp(o.product() + o.b)),
    CASE("clz(a)", std::countl_zero(o.type.pattern(o.a)) - (64 - o.type.bits)),
    CASE("popcount(a)", std::popcount(o.type.pattern(o.a))),
    CASE("rotate(a, b)", o.rotated()),
    CASE("convert_char_sat(a)", std::clamp<Wide>(o.a, -128, 127)),
    CASE("({ T p; __builtin_mul_overflow(a, b, &p); })",
         o.a != 0 && o.type.wrap(o.product()) / o.a != o.b),
    CASE("({ T s; __builtin_add_overflow(a, b, &s); })", o.type.wrap(o.a + o.b) != o.a + o.b),
    CASE("mad24((int)a >> 8, (int)b >> 24, 1)",
         (static_cast<int>(o.a) >> 8) * (static_cast<int>(o.b) >> 24) + 1)};

class Integers : public KernelTest {
 protected:
  void check(const IntegerType& type, const std::vector<IntegerCase>& cases) {
    std::vector<uint64_t> numbers;
    const std::array<Wide, 5> edges{0, 1, -1, type.least(), type.most()};
    for (const Wide a : edges) {
      for (const Wide b : edges) numbers.insert(numbers.end(), {type.pattern(a), type.pattern(b)});
    }
    while (numbers.size() < 2 * items) {
      numbers.push_back(random_() >> (numbers.size() % 3 == 0 ? random_() % 64 : 0));
    }
    const Buffer out = zeros(2 * items * cases.size());
    run(source(type, cases), {.grid = {items}, .arguments = {upload(numbers), out}});
    const std::vector<uint64_t> results = download<uint64_t>(out);
    for (size_t i = 0; i < results.size(); ++i) {
      const size_t item = i % items;
      const Sources o{type, type.wrap(numbers[2 * item]), type.wrap(numbers[2 * item + 1])};
      const IntegerCase& tried = cases[i / items];
      ASSERT_EQ(results[i], static_cast<uint64_t>(type.wrap(tried.expected(o))))
          << type.name << ": " << tried.expression << " with a = " << type.pattern(o.a)
          << ", b = " << type.pattern(o.b);
    }
  }

 private:
  static constexpr uint32_t items = 48;

  static std::string source(const IntegerType& type, const std::vector<IntegerCase>& cases) {
    std::string text = fmt::format(R"(
        typedef {} T;
        kernel void k(global const ulong2* in, global ulong* out) {{
          const size_t i = get_global_id(0);
          const T a = in[i].x, b = in[i].y;
          const T divisor = b == 0 || ({:d} && b == -1) ? 3 : b;
          const int amount = ((ulong)b & {}ul) % 64 % {};
        )",
                                   type.name, type.is_signed, low_bits(type.bits), type.bits);
    for (size_t i = 0; i < cases.size(); ++i) {
      text += fmt::format("out[{} + i] = (T)({});\n", i * items, cases[i].expression);
    }
    return text + "}";
  }
};
RUN_ON(Integers, "emulator", "small");

TEST_P(Integers, OfEveryStandardWidth) {
  std::vector<IntegerCase> cases = operators;
  cases.insert(cases.end(), functions.begin(), functions.end());
  int bits = 8;
  for (const std::string name : {"char", "short", "int", "long"}) {
    check({name, bits, true}, cases);
    check({"u" + name, bits, false}, cases);
    bits *= 2;
  }
}

// LLVM invents such widths when it narrows a switch or merges fields.
TEST_P(Integers, OfOddWidths) {
  check({"_BitInt(11)", 11, true}, operators);
  check({"unsigned _BitInt(24)", 24, false}, operators);
  check({"_BitInt(33)", 33, true}, operators);
  check({"unsigned _BitInt(56)", 56, false}, operators);
}

TEST_P(Arithmetic, IdiomsThatLlvmRecognises) {
  const auto expected = [](uint32_t i) {
    const uint32_t x = i * 0x9E3779B9;
    const uint64_t pair = uint64_t{x} << 32 | ~i;
    uint32_t reversed = 0;
    for (int bit = 0; bit < 16; ++bit) reversed |= (x >> bit & 1) << (15 - bit);
    const auto triangle = static_cast<uint32_t>(uint64_t{i} * (i - 1) / 2);
    return __builtin_bswap32(x) + 3 * static_cast<uint32_t>(pair << (i % 32) >> 32) + 5 * reversed +
           7 * static_cast<uint32_t>(std::countr_zero(x)) + 11 * triangle +
           13 * static_cast<uint32_t>(__builtin_bswap64(pair) >> 20);
  };
  EXPECT_EQ(outputs(R"(
      kernel void k(global uint* out) {
        const uint i = get_global_id(0), x = i * 0x9E3779B9, n = i % 32;
        ulong triangle = 0;
        for (ulong j = 0; j < i; ++j) triangle += j;
        out[i] = as_uint(as_uchar4(x).wzyx) + 3 * (n ? x << n | ~i >> (32 - n) : x) +
                 5 * __builtin_bitreverse16(x) + 7 * (x ? __builtin_ctz(x) : 32) + 11 * triangle +
                 13 * (__builtin_bswap64(upsample(x, ~i)) >> 20);
      })",
                    40),
            tabulate(40, expected));
}

struct WideCase {
  const char* expression;
  UnsignedWide (*expected)(UnsignedWide a, UnsignedWide b);
};

#define WIDE_CASE(expression)                                                          \
  WideCase {                                                                           \
    #expression, [](UnsignedWide a, [[maybe_unused]] UnsignedWide b) -> UnsignedWide { \
      return static_cast<UnsignedWide>(expression);                                    \
    }                                                                                  \
  }

// OpenCL's `long long` has 128 bits. The host compiles the same expressions.
TEST_P(Arithmetic, LongLong) {
  const std::vector<WideCase> cases{WIDE_CASE(a + b),
                                    WIDE_CASE(a - b),
                                    WIDE_CASE(a * b),
                                    WIDE_CASE(a / (b | 1)),
                                    WIDE_CASE(a % (b | 1)),
                                    WIDE_CASE((Wide)a / (Wide)(b << 2 | 2)),
                                    WIDE_CASE((Wide)a % (Wide)(b << 2 | 2)),
                                    WIDE_CASE(a << (b & 127)),
                                    WIDE_CASE(a >> (b & 127)),
                                    WIDE_CASE((Wide)a >> (b & 127)),
                                    WIDE_CASE((Wide)a >> 70),
                                    WIDE_CASE(a < b ? a : ~b),
                                    WIDE_CASE((Wide)a <= (Wide)b ? a : b),
                                    WIDE_CASE(a == b),
                                    WIDE_CASE(a > b ? a - b : 0),
                                    WIDE_CASE((Wide)(int)a * (Wide)(long)b),
                                    WIDE_CASE(a << 9 | a >> 119),
                                    WIDE_CASE((UnsignedWide)(float)(a >> 1)),
                                    WIDE_CASE((Wide)(float)((Wide)a >> 1))};
  constexpr uint32_t items = 24;
  std::vector<UnsignedWide> in{0,          0, ~UnsignedWide{}, 1, UINT64_MAX,
                               UINT64_MAX, 5, ~UnsignedWide{}};
  while (in.size() < 2 * items) {
    const UnsignedWide high = random_();
    const UnsignedWide bits = high << 64 | random_();
    in.push_back(bits >> (in.size() % 3 == 0 ? 0 : random_() % 128));
  }
  std::string source = R"(
      typedef long long Wide;
      typedef unsigned long long UnsignedWide;
      kernel void k(global const UnsignedWide* in, global UnsignedWide* out) {
        const size_t i = get_global_id(0);
        const UnsignedWide a = in[2 * i], b = in[2 * i + 1];
      )";
  for (size_t i = 0; i < cases.size(); ++i) {
    source += fmt::format("out[{} + i] = {};\n", i * items, cases[i].expression);
  }
  const Buffer out = zeros(4 * items * cases.size());
  run(source + "}", {.grid = {items}, .arguments = {upload(in), out}});
  const std::vector<UnsignedWide> results = download<UnsignedWide>(out);
  for (size_t i = 0; i < results.size(); ++i) {
    const UnsignedWide a = in[i % items * 2];
    const UnsignedWide b = in[i % items * 2 + 1];
    ASSERT_TRUE(results[i] == cases[i / items].expected(a, b)) << fmt::format(
        "{} with a = {:#x}, b = {:#x} gave {:#x}", cases[i / items].expression, a, b, results[i]);
  }
}

}  // namespace
}  // namespace heddle
