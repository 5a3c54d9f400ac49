// HSAIL's doubles, halves and conversions, bit for bit against MPFR.
#include <fmt/format.h>
#include <mpfr.h>

#include <cstdlib>

#include "support/bits.h"
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

class Real {
 public:
  explicit Real(mpfr_prec_t precision = 64) { mpfr_init2(value_, precision); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }
  [[nodiscard]] mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

// One of HSAIL's number types.
struct Format {
  explicit Format(const std::string& its_name)
      : name(its_name),
        bits(std::stoi(name.substr(1))),
        fraction(bits == 16   ? 10
                 : bits == 32 ? 23
                              : 52) {}

  [[nodiscard]] bool is_float() const { return name[0] == 'f'; }
  [[nodiscard]] int top() const { return static_cast<int>(low_bits(bits - 1 - fraction)); }
  [[nodiscard]] int least_place() const { return 1 - top() / 2 - fraction; }
  [[nodiscard]] uint64_t sign() const { return uint64_t{1} << (bits - 1); }
  [[nodiscard]] uint64_t infinity() const { return static_cast<uint64_t>(top()) << fraction; }
  [[nodiscard]] std::string in_register(int number) const {
    return fmt::format("${}{}", bits == 64 ? 'd' : 's', number);
  }

  void read(uint64_t word, mpfr_ptr x) const {
    const bool negative = name[0] != 'u' && (word & sign()) != 0;
    const uint64_t size = word & (sign() - 1);
    const auto exponent = static_cast<int>(size >> fraction);
    if (!is_float()) {
      mpfr_set_ui(x, (negative ? -word : word) & low_bits(bits), MPFR_RNDN);
    } else if (size > infinity()) {
      mpfr_set_nan(x);
    } else if (size == infinity()) {
      mpfr_set_inf(x, 1);
    } else {
      const uint64_t leading = exponent == 0 ? 0 : uint64_t{1} << fraction;
      mpfr_set_ui_2exp(x, leading + (size & low_bits(fraction)),
                       std::max(exponent, 1) - 1 + least_place(), MPFR_RNDN);
    }
    if (negative) mpfr_neg(x, x, MPFR_RNDN);
  }

  // `compute` sets its argument, which has this format's precision, and gives MPFR's ternary value.
  template <typename Compute>
  [[nodiscard]] uint64_t round(mpfr_rnd_t mode, Compute compute) const {
    Real result(fraction + 1);
    mpfr_ptr x = result.get();
    const int inexact = compute(x);
    const mpfr_exp_t usual_least = mpfr_get_emin();
    const mpfr_exp_t usual_most = mpfr_get_emax();
    mpfr_set_emin(least_place() + 1);
    mpfr_set_emax(top() / 2 + 1);
    mpfr_subnormalize(x, mpfr_check_range(x, inexact, mode), mode);
    mpfr_set_emin(usual_least);
    mpfr_set_emax(usual_most);
    if (mpfr_nan_p(x)) return infinity() | uint64_t{1} << (fraction - 1);
    const uint64_t negative = mpfr_signbit(x) ? sign() : 0;
    if (!mpfr_regular_p(x)) return negative | (mpfr_inf_p(x) ? infinity() : 0);
    const long place = std::max<long>(mpfr_get_exp(x) - 1 - fraction, least_place());
    mpfr_abs(x, x, MPFR_RNDN);
    mpfr_mul_2si(x, x, -place, MPFR_RNDN);
    return negative |
           ((static_cast<uint64_t>(place - least_place()) << fraction) + mpfr_get_ui(x, MPFR_RNDN));
  }

  [[nodiscard]] uint64_t clamped(mpfr_ptr x, mpfr_rnd_t mode) const {
    if (name[0] == 'u') return std::min<uint64_t>(mpfr_get_ui(x, mode), low_bits(bits));
    const auto most = static_cast<int64_t>(sign() - 1);
    return static_cast<uint64_t>(std::clamp<int64_t>(mpfr_get_si(x, mode), -most - 1, most)) &
           low_bits(bits);
  }

  std::string name;
  int bits;
  int fraction;
};

using Triple = std::array<uint64_t, 3>;
using Reference = std::function<uint64_t(mpfr_ptr, mpfr_ptr, mpfr_ptr)>;

class Ieee : public KernelTest {
 protected:
  // Runs of ones and zeros, which reach carries and ties.
  uint64_t pattern() {
    uint64_t bits = random_();
    if (bits % 3 == 0) return random_();
    for (bits = -(bits >> 8 & 1); random_() % 4 != 0;)
      bits ^= low_bits(static_cast<int>(random_() % 64));
    return bits;
  }

  uint64_t number(const Format& format, int64_t near) {
    if (!format.is_float())
      return pattern() >> (random_() % 2 == 0 ? random_() % 64 : 0) & low_bits(format.bits);
    const int64_t top = format.top();
    const std::array<int64_t, 6> centres{0,    top,  top / 2 + 30,
                                         near, near, static_cast<int64_t>(random_() % 2048)};
    const int64_t reach = std::array<int64_t, 3>{1, 3, format.fraction * 2 + 8}.at(random_() % 3);
    const int64_t exponent = centres.at(random_() % 6) % (top + 1) - reach +
                             static_cast<int64_t>(random_() >> 1) % (2 * reach + 1);
    return (random_() & format.sign()) | (pattern() & low_bits(format.fraction)) |
           static_cast<uint64_t>(std::clamp<int64_t>(exponent, 0, top)) << format.fraction;
  }

  // The second is often near the first, and the third near minus their product.
  Triple operands(const Format& format) {
    const auto exponent = [&](uint64_t x) {
      return static_cast<int64_t>((x & ~format.sign()) >> format.fraction);
    };
    Triple in{number(format, format.top() / 2)};
    in[1] = number(format, random_() % 2 == 0 ? exponent(in[0]) : format.top() / 2);
    if (random_() % 8 == 0) in[1] = (in[0] ^ (random_() & (format.sign() | 3)));
    in[2] = number(format, std::abs(exponent(in[0]) + exponent(in[1]) - format.top() / 2));
    if (format.is_float() && random_() % 4 == 0) {
      format.read(in[0], a_.get());
      format.read(in[1], b_.get());
      in[2] = format.round(MPFR_RNDN,
                           [&](mpfr_ptr x) { return mpfr_mul(x, a_.get(), b_.get(), MPFR_RNDN); });
      in[2] ^= format.sign() | (random_() % 2);
    }
    return in;
  }

  // `many` marks the basic operations, which a long run tries 10 million times.
  void check(const std::string& mnemonic, const Format& to, const Format& from, int sources,
             const Reference& reference, bool many = false) {
    std::string code;
    std::string registers;
    for (int i = 0; i < sources; ++i) {
      code +=
          fmt::format("ld_global_{} {}, [$s1+{}];\n", from.name, from.in_register(2 + i), 8 * i);
      registers += ", " + from.in_register(2 + i);
    }
    Program program = compile(fmt::format(
        "module &m:1:0:$full:$small:$default;\nkernel &k(kernarg_u32 %in) {{\n"
        "workitemabsid_u32 $s0, 0; ld_kernarg_u32 $s1, [%in]; mad_u32 $s1, $s0, 24, $s1;\n"
        "{0}{1} {2}{3};\nst_global_{4} {2}, [$s1];\n}};",
        code, mnemonic, to.in_register(5), registers, to.name));
    const bool emulated = GetParam() == "emulator";
    const bool in_dp_unit =
        driver_->target().has(Feature::doubles) &&
        std::ranges::count(instruction_table, mnemonic, &InstructionRow::mnemonic) != 0 &&
        mnemonic.ends_with("_f64");
    const bool is_quick = emulated || in_dp_unit;
    const bool is_long = many && is_quick && std::getenv("HEDDLE_LONG_TESTS") != nullptr;
    const uint32_t count = !is_quick ? 64 : many ? 20000 : 2000;
    const Buffer buffer = zeros(size_t{6} * count);
    for (int round = 0; round < (is_long ? 500 : 1); ++round) {
      const std::vector<Triple> cases = tabulate(count, [&](uint32_t) { return operands(from); });
      driver_->write(buffer, {reinterpret_cast<const uint8_t*>(cases.data()), size_t{24} * count});
      driver_->launch(program, {.grid = {count}, .arguments = {buffer}});
      const std::vector<Triple> results = download<Triple>(buffer);
      for (size_t i = 0; i < count; ++i) {
        const auto& [a, b, c] = cases[i];
        from.read(a, a_.get());
        from.read(b, b_.get());
        from.read(c, c_.get());
        uint64_t result = results[i][0] & low_bits(to.bits);
        // A conversion may keep a NaN's bits.
        const uint64_t quiet = to.infinity() | uint64_t{1} << (to.fraction - 1);
        if (to.is_float() && sources == 1 && (result & ~to.sign()) > to.infinity()) result = quiet;
        const uint64_t expected = reference(a_.get(), b_.get(), c_.get());
        ASSERT_EQ(result, expected) << fmt::format("{} {:#x} {:#x} {:#x} gives {:#x}, not {:#x}",
                                                   mnemonic, a, b, c, result, expected);
      }
    }
  }

  void check_arithmetic(const Format& f) {
    const auto nearest = [&](const char* name, int sources, bool many, auto function) {
      check(
          fmt::format("{}_{}", name, f.name), f, f, sources,
          [&](mpfr_ptr a, mpfr_ptr b, mpfr_ptr c) {
            return f.round(MPFR_RNDN, [&](mpfr_ptr x) { return function(x, a, b, c); });
          },
          many);
    };
    for (const auto& [name, function] : {std::pair{"add", &mpfr_add},
                                         {"sub", &mpfr_sub},
                                         {"mul", &mpfr_mul},
                                         {"div", &mpfr_div},
                                         {"min", &mpfr_min},
                                         {"max", &mpfr_max}}) {
      nearest(name, 2, function != &mpfr_min && function != &mpfr_max,
              [&, apply = function](auto x, auto a, auto b, auto) {
                return apply(x, a, b, MPFR_RNDN);
              });
    }
    nearest("fma", 3, true,
            [](auto x, auto a, auto b, auto c) { return mpfr_fma(x, a, b, c, MPFR_RNDN); });
    nearest("sqrt", 1, true, [](auto x, auto a, auto, auto) { return mpfr_sqrt(x, a, MPFR_RNDN); });
    for (const auto& [name, mode] : {std::pair{"rint", MPFR_RNDN},
                                     {"trunc", MPFR_RNDZ},
                                     {"ceil", MPFR_RNDU},
                                     {"floor", MPFR_RNDD}}) {
      nearest(name, 1, false,
              [way = mode](auto x, auto a, auto, auto) { return mpfr_rint(x, a, way) * 0; });
    }
    for (const auto& [name, holds] : {std::pair{"eq", &mpfr_equal_p},
                                      {"ne", &mpfr_lessgreater_p},
                                      {"lt", &mpfr_less_p},
                                      {"le", &mpfr_lessequal_p},
                                      {"gt", &mpfr_greater_p},
                                      {"ge", &mpfr_greaterequal_p}}) {
      for (const std::string unordered : {"", "u"}) {
        check(fmt::format("cmp_{}{}_u32_{}", name, unordered, f.name), Format("u32"), f, 2,
              [&, test = holds](auto a, auto b, auto) {
                return test(a, b) != 0 || (!unordered.empty() && mpfr_unordered_p(a, b) != 0)
                           ? UINT32_MAX
                           : 0;
              });
      }
    }
  }

  Real a_;
  Real b_;
  Real c_;
};

TEST_P(Ieee, Doubles) { check_arithmetic(Format("f64")); }
TEST_P(Ieee, Halves) { check_arithmetic(Format("f16")); }

TEST_P(Ieee, Conversions) {
  const std::array<std::pair<std::string, mpfr_rnd_t>, 4> modes{
      {{"near", MPFR_RNDN}, {"zero", MPFR_RNDZ}, {"up", MPFR_RNDU}, {"down", MPFR_RNDD}}};
  std::vector<std::string> types{"f16", "f32", "f64", "s32", "u64"};
  if (GetParam() == "emulator") types.insert(types.end(), {"u32", "s64", "s8", "u8", "s16", "u16"});
  for (const std::string& to_name : types) {
    for (const std::string& from_name : types) {
      const Format to(to_name);
      const Format from(from_name);
      if (to_name == from_name || (!to.is_float() && !from.is_float())) continue;
      for (const auto& [name, way] : modes) {
        const mpfr_rnd_t mode = way;
        check(fmt::format("cvt_{}{}_{}_{}", name, to.is_float() ? "" : "i_sat", to_name, from_name),
              to, from, 1, [&](auto a, auto, auto) {
                if (!to.is_float()) return to.clamped(a, mode);
                return to.round(mode, [&](mpfr_ptr x) { return mpfr_set(x, a, mode); });
              });
      }
    }
  }
}

RUN_ON(Ieee, "emulator", "tiny", "fermi");

}  // namespace
}  // namespace heddle
