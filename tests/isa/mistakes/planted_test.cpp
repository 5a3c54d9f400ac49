// Random kernels, each without a mistake and with one. With HEDDLE_LONG_TESTS there are many, and
// Oclgrind sees them too if it is installed.
#include <map>
#include <random>

#include "tests/isa/mistakes/fixture.h"

namespace heddle {
namespace {

struct Kind {
  std::string name;
  std::string words_of_oclgrind;
};

const std::array<Kind, 4> kinds{{{"race", "data race"},
                                 {"uninitialised", "ninitialized"},
                                 {"out_of_bounds", "Invalid "},
                                 {"divergent_barrier", "divergence"}}};

// In a step, [[K:RIGHT|WRONG]] is a place for a mistake of kind K. # is a random number from 1 to
// 31, and @ the step's own.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
const std::vector<std::string> steps{
    "local uint t@[32];\n[[1:|if (l != #) ]]t@[l] = x;\n[[0:SYNC;|]]\nx += t@[[[2:(l + #) % 32|l + "
    "#]]];",
    "local uint t@[32];\nfor (uint j = 0; j < in[2]; ++j) {\nt@[l] = x + j + 1;\nSYNC;\nx ^= t@[(l "
    "+ #) % 32];\n[[0:SYNC;|]]\n}",
    "local uint t@[32];\nt@[l] = x;\nSYNC;\nfor (uint s = 16; s > 0; s /= 2) {\nif (l < s) t@[l] "
    "+= t@[l + s];\n[[3:|if (l < s) ]]SYNC;\n}\nx += t@[0];",
    "local uint t@[8];\nif (l < [[1:8|7]]) t@[l] = 0;\nSYNC;\n[[0:atomic_add(t@ + l % 8, x)|t@[l % "
    "8] += x]];\nSYNC;\nx += t@[l % [[2:8|9]]];",
    "uint p@[6];\nfor (uint j = 0; j < [[1:6|5]]; ++j) p@[j] = x * j;\nx += p@[in[i] % [[2:6|7]]];",
    "uint p@[3][[1: = {0}|]];\nfor (uint j = 0; j < 3; ++j) p@[j] += x >> j;\nx = p@[0] + p@[1] * "
    "p@[2];",
    "x += in[[[2:(i + #) % 64|i + #]]];",
    "for (uint j = 0; j < in[[[3:2|l % 3]]]; ++j) {\nx = x * 3 + 1;\nSYNC;\n}\nx += in[l];",
    "out[i] = x + i;\n[[0:SYNC;|]]\nx += out[i - l + (l + #) % 32];\nSYNC;",
};

// NOLINTEND(bugprone-suspicious-missing-comma)

// `kind` is -1 for none. The rest of the kernel depends only on the seed.
std::string random_kernel(uint32_t seed, int kind) {
  std::mt19937 dice(seed);
  std::string text =
      "#define SYNC barrier(3)\nkernel void k(global const uint* in, global uint* out) {\nuint i = "
      "get_global_id(0), l = get_local_id(0), x = in[i] * 2654435761U;\n";
  const auto has_all = [&] {
    return std::ranges::all_of(std::string("0123"), [&](char k) {
      return text.find(std::string("[[") + k + ':') != std::string::npos;
    });
  };
  for (int number = 0; !has_all(); ++number) {
    for (const char c : steps[dice() % steps.size()] + '\n') {
      if (c == '#' || c == '@') {
        text += std::to_string(c == '@' ? static_cast<uint32_t>(number) : 1 + dice() % 31);
      } else {
        text += c;
      }
    }
  }
  std::vector<size_t> places;
  for (size_t at = 0; (at = text.find(fmt::format("[[{}:", kind), at)) != std::string::npos; ++at)
    places.push_back(at);
  const size_t chosen = places.empty() ? 0 : places[dice() % places.size()];
  for (size_t colon = 0; (colon = text.rfind(':')) != std::string::npos;) {
    const size_t bar = text.find('|', colon);
    const size_t end = text.find("]]", bar);
    text.replace(colon - 3, end + 5 - colon,
                 colon - 3 == chosen ? text.substr(bar + 1, end - bar - 1)
                                     : text.substr(colon + 1, bar - colon - 1));
  }
  return text + "out[i] = x;\n}\n";
}

using PlantedMistakes = MistakesFixture;

TEST_F(PlantedMistakes, AreAllFound) {
  const bool is_long = std::getenv("HEDDLE_LONG_TESTS") != nullptr;
  const bool compares = is_long && !find_program("oclgrind-kernel").empty();
  write("k.sim", "k.cl\nk\n64 1 1\n32 1 1\n<size=256 range=0:1:63>\n<size=256 fill=0>\n");
  std::map<std::string, std::array<int, 2>> counts;
  for (uint32_t seed = 0; seed < (is_long ? 50 : 3); ++seed) {
    write("k.cl", random_kernel(seed, -1));
    ASSERT_EQ(mistakes_in("k.cl", {"--device", "emulator"}), "") << read("k.cl") << result.err;
    for (size_t k = 0; k < kinds.size(); ++k) {
      write("k.cl", random_kernel(seed, static_cast<int>(k)));
      const bool is_found = mistakes_in("k.cl", {"--device", k == seed % 4 ? "rtl" : "emulator"})
                                .find(kinds[k].name) != std::string::npos;
      EXPECT_TRUE(is_found) << kinds[k].name << '\n' << read("k.cl") << result.err;
      counts[kinds[k].name][0] += is_found ? 1 : 0;
      if (!compares) continue;
      const std::string theirs =
          run_process({"oclgrind-kernel", "--data-races", "--uninitialized", "k.sim"}, folder).err;
      counts[kinds[k].name][1] +=
          theirs.find(kinds[k].words_of_oclgrind) != std::string::npos ? 1 : 0;
    }
  }
  for (const auto& [name, found] : counts)
    fmt::print("{}: Heddle {}{}\n", name, found[0],
               compares ? fmt::format(", Oclgrind {}", found[1]) : "");
}

}  // namespace
}  // namespace heddle
