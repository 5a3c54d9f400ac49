#include <gmock/gmock.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <regex>

#include "compiler/frontend/opencl.h"
#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "tests/support/expect_error.h"
#include "tools/verify/opencl/runs.h"
#include "tools/verify/opencl/verify_kernels.h"

namespace heddle {
namespace {

using namespace random_opencl;
using testing::HasSubstr;

Driver emulator(const std::string& preset, const std::vector<std::string>& overrides = {}) {
  return open_driver(DeviceKind::emulator, load_config(preset, overrides));
}

std::string source_of(uint64_t seed, const Target& target = {}) {
  return render(random_kernel(seed, target).source);
}

TEST(RandomKernels, FollowFromTheirSeedAndUseTheWholeLanguage) {
  EXPECT_EQ(source_of(7), source_of(7));
  EXPECT_NE(source_of(7), source_of(8));
  std::string all;
  std::string plain;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    all += source_of(seed);
    plain += source_of(seed, {.floating = false, .atomics = false});
  }
  for (const char* word : {"goto", "switch", "continue", "return;", "barrier", "helper", "constant",
                           "ulong", "fma", "atomic_min", "shuffle", "volatile global Cell",
                           "volatile local Cell", "/ HARMLESS(", "ULL", "double", "half"}) {
    EXPECT_NE(all.find(word), std::string::npos) << word;
  }
  for (const char* word : {"float", "atomic"}) EXPECT_EQ(plain.find(word), std::string::npos);
}

TEST(RandomKernels, AgreeWithPocl) {
  Driver small = emulator("small");
  EXPECT_GE(verify_kernels(small, {.seed = 1, .count = 5}).agreed, 4);
  Driver least = emulator("tiny", {"core.floating_point=false", "core.atomics=false",
                                   "registers.count=64", "group_memory.size=256"});
  EXPECT_GE(verify_kernels(least, {.seed = 101, .count = 2}).agreed, 1);
}

TEST(RandomKernels, APlantedMiscompileIsCaughtAndShrunk) {
  constexpr uint64_t seed = 107;
  const TemporaryFolder folder;
  Driver driver = emulator("small");
  const auto drop_sign = [](std::string& hsail) {
    hsail = std::regex_replace(hsail, std::regex("shr_s32"), "shr_u32");
  };
  const std::string stem = folder.path() / fmt::format("kernel-{}", seed);
  expect_error(Status::failure,
               {" on PoCL\n", "heddle run " + stem + ".cl -c small --grid",
                fmt::format("heddle verify -c small --kernels 1 --seed {}", seed)},
               [&] {
                 verify_kernels(driver, {.seed = seed,
                                         .folder = folder.path(),
                                         .device_options = "-c small",
                                         .shrink_attempts = 16,
                                         .tamper = drop_sign});
               });
  const std::string shrunk = read_file(stem + ".cl", SIZE_MAX);
  EXPECT_THAT(compile_opencl(stem + ".cl", {}).hsail, HasSubstr("shr_s32"));
  EXPECT_LT(shrunk.size(), source_of(seed).size() / 2);
  EXPECT_EQ(read_file(stem + "-whole.cl", SIZE_MAX), source_of(seed));
  EXPECT_EQ(read_file(stem + ".in", SIZE_MAX), random_kernel(seed, {}).buffers[0]);
}

TEST(RandomKernels, ShrinkToWhatFailsAndKeepTheirBarriers) {
  const auto count = [](const std::string& text, const std::string& word) {
    const std::regex pattern(word);
    return std::distance(std::sregex_iterator(text.begin(), text.end(), pattern), {});
  };
  uint64_t seed = 0;
  while (count(source_of(seed), "hash \\+= tile") == 0) ++seed;
  const auto reads_a_neighbour = [](const std::string& text) {
    return text.find("hash += tile") != std::string::npos;
  };
  const std::string text = render(shrink(random_kernel(seed, {}).source, reads_a_neighbour, 400));
  EXPECT_LE(count(text, "\n"), 22) << text;
  EXPECT_EQ(count(text, "barrier.*\n *hash \\+= tile.*\n *barrier"), 1) << text;
}

TEST(RandomKernels, SayWhenPoclIsMissing) {
  const TemporaryFolder no_vendors;
  Driver driver = emulator("tiny");
  setenv("OPENCL_VENDOR_PATH", no_vendors.path().c_str(), 1);
  expect_error(Status::failure, {"pocl-opencl-icd"}, [&] { verify_kernels(driver, {}); });
  unsetenv("OPENCL_VENDOR_PATH");
}

// Too large for PoCL to be quick, and compiled in another way than a small kernel.
TEST(HundredsOfLoops, KeepTheirVariablesApart) {
  std::string source = "kernel void k(global uint* p) { uint s = *p;\n";
  uint32_t expected = 0;
  for (uint32_t round = 0; round < 150; ++round) {
    source += fmt::format(
        "{{ uint kept = s + {};"
        "for (uint i = 0; i < kept % 3; ++i) for (uint j = 0; j <= i; ++j) s = s * 5 + i + j;"
        "for (uint i = 0; i < s % 4; ++i) {{ uint t = s ^ i; if (t & 8) break; s = t * 3; }}"
        "s += kept; }}\n",
        round);
    const uint32_t kept = expected + round;
    for (uint32_t i = 0; i < kept % 3; ++i) {
      for (uint32_t j = 0; j <= i; ++j) expected = expected * 5 + i + j;
    }
    for (uint32_t i = 0; i < expected % 4 && ((expected ^ i) & 8) == 0; ++i) {
      expected = (expected ^ i) * 3;
    }
    expected += kept;
  }
  Driver driver = emulator("tiny");
  const TemporaryFolder folder;
  write_file(folder.path() / "k.cl", source + "*p = s; }");
  Program program = driver.load(compile_file(folder.path() / "k.cl", {}, driver.target()));
  const Buffer result = driver.allocate("p", 4);
  driver.launch(program, {.grid = {1}, .arguments = {result}});
  EXPECT_EQ(driver.read(result), value(expected));
}

// What the random kernels found in libclc: its conversions failed next to a type's limits.
class Conversions : public testing::Test {
 protected:
  // Results for the modes rte, rtz, rtp and rtn, which replace @ in `call`.
  template <typename To, typename From>
  std::vector<To> convert(const std::string& to, const std::string& from, const std::string& call,
                          const std::vector<From>& inputs) {
    std::string source = fmt::format(
        "kernel void k(global {}* out, global {}* in) {{"
        "int i = get_global_id(0); {} x = in[i];",
        to, from, from);
    for (size_t mode = 0; mode < 4; ++mode) {
      const char* suffix = std::array{"rte", "rtz", "rtp", "rtn"}[mode];
      source += fmt::format("out[4 * i + {}] = {};", mode,
                            std::regex_replace(call, std::regex("@"), suffix));
    }
    write_file(folder_.path() / "k.cl", source + "}");
    Program program = driver_.load(compile_file(folder_.path() / "k.cl", {}, driver_.target()));
    std::vector<To> results(4 * inputs.size());
    const Buffer in = driver_.allocate("in", inputs.size() * sizeof(From));
    const Buffer out = driver_.allocate("out", results.size() * sizeof(To));
    driver_.write(in, {reinterpret_cast<const uint8_t*>(inputs.data()), in.size});
    driver_.launch(program,
                   {.grid = {static_cast<uint32_t>(inputs.size())}, .arguments = {out, in}});
    driver_.read(out, {reinterpret_cast<uint8_t*>(results.data()), out.size});
    return results;
  }

  template <typename Integer>
  void check(const std::string& name) {
    using Limits = std::numeric_limits<Integer>;
    std::vector<Integer> integers;
    std::vector<float> floats{NAN, INFINITY, -INFINITY, 0.5F, -0.5F, 1.5F, -2.5F};
    for (int bit = 0; bit <= 64; ++bit) {
      const float power = std::ldexp(1.0F, bit);
      for (const float x : {std::nextafter(power, 0.0F), power, std::nextafter(power, INFINITY)}) {
        floats.insert(floats.end(), {x, -x});
      }
      for (const int step : {-3, -1, 0, 1}) {
        const uint64_t x = (bit == 64 ? 0 : uint64_t{1} << bit) + static_cast<uint64_t>(step);
        integers.insert(integers.end(), {static_cast<Integer>(x), static_cast<Integer>(-x)});
      }
    }
    const auto saturated = convert<Integer>(
        name, "float", fmt::format("convert_{}3_sat_@((float3)(0, 0, x)).z", name), floats);
    const auto rounded = convert<float>("float", name, "convert_float_@(x)", integers);
    for (size_t mode = 0; mode < 4; ++mode) {
      std::fesetround(std::array{FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD}[mode]);
      for (size_t i = 0; i < floats.size(); ++i) {
        const auto whole =
            std::clamp<long double>(std::nearbyint(floats[i]), Limits::min(), Limits::max());
        EXPECT_EQ(saturated[4 * i + mode], std::isnan(whole) ? 0 : static_cast<Integer>(whole))
            << name << " of " << floats[i] << " in mode " << mode;
      }
      for (size_t i = 0; i < integers.size(); ++i) {
        EXPECT_EQ(rounded[4 * i + mode], static_cast<float>(static_cast<long double>(integers[i])))
            << "float of " << name << ' ' << +integers[i] << " in mode " << mode;
      }
    }
    std::fesetround(FE_TONEAREST);
  }

  TemporaryFolder folder_;
  Driver driver_ = emulator("small");
};

TEST_F(Conversions, AreRightAtEveryPowerOfTwo) {
  check<int8_t>("char");
  check<uint8_t>("uchar");
  check<int16_t>("short");
  check<uint16_t>("ushort");
  check<int32_t>("int");
  check<uint32_t>("uint");
  check<int64_t>("long");
  check<uint64_t>("ulong");
}

}  // namespace
}  // namespace heddle
