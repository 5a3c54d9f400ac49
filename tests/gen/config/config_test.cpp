#include <gmock/gmock.h>

#include <random>

#include "gen/config/keys.h"
#include "gen/config/load.h"
#include "support/error.h"
#include "support/files.h"

namespace heddle {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

Config load_text(const std::string& text, const std::vector<std::string>& overrides = {}) {
  const TemporaryFolder folder;
  write_file(folder.path() / "my core.toml", text);
  return load_config(folder.path() / "my core.toml", overrides);
}

std::string refusal(const std::string& text, const std::vector<std::string>& overrides = {}) {
  try {
    load_text(text, overrides);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::bad_input);
    return error.what();
  }
  return "accepted";
}

void expect_same(const Config& left, const Config& right) {
  EXPECT_EQ(left.preset, right.preset);
  for (const Key& key : config_keys({})) EXPECT_EQ(key.value(left), key.value(right)) << key.name;
}

TEST(Dram, RefusesFactsThatDoNotFitTogether) {
  for (const auto& [setting, message] :
       {std::pair{"dram.banks=6", "a multiple of dram.bank_groups (4)"},
        {"dram.interleave=768", "a multiple of dram.interleave (768)"},
        {"dram.t_refi=50", "between refreshes"}}) {
    EXPECT_THAT([&] { load_config("tiny", {setting}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }
}

TEST(Presets, HaveTheirPromisedShapes) {
  const Config tiny = load_config("tiny");
  EXPECT_EQ(std::tie(tiny.core.lanes, tiny.core.warps), std::tuple(4, 4));
  EXPECT_TRUE(tiny.core.floating_point);

  const Config small = load_config("small");
  expect_same(small, Config{});
  EXPECT_EQ(std::tie(small.core.lanes, small.core.warps, small.l1.size, small.group_memory.size),
            std::tuple(8, 32, 8192, 32768));
  EXPECT_EQ(small.target().register_budget(256), 64);

  const Config fermi = load_config("fermi");
  EXPECT_EQ(std::tie(fermi.core.lanes, fermi.core.warps, fermi.core.groups, fermi.core.schedulers,
                     fermi.registers.count, fermi.group_memory.size),
            std::tuple(32, 48, 8, 2, 32768, 49152));
  EXPECT_EQ(std::tie(fermi.l1.size, fermi.l1.ways, fermi.l1.line, fermi.l1.mshrs, fermi.l1.index),
            std::tuple(16384, 4, 128, 32, "hashed"));
  EXPECT_EQ(std::tie(fermi.memory.latency, fermi.memory.bytes_per_cycle), std::tuple(220, 16));
}

TEST(Loading, TheL2MustDivideIntoSetsAndAmongTheMasters) {
  EXPECT_EQ(load_config("gtx480").l2_sets(), 64);
  const std::string gtx480 = "preset = 'gtx480'";
  EXPECT_THAT(refusal(gtx480, {"l2.size=1048576"}), EndsWith("such as 786432"));
  EXPECT_THAT(refusal(gtx480, {"l2.banks=8"}), EndsWith("a multiple of axi.masters (6)"));
  EXPECT_THAT(refusal(gtx480, {"l2.enabled=false"}), EndsWith("without l2.enabled it must be 1"));
  EXPECT_EQ(refusal(gtx480, {"l2.banks=15", "axi.masters=5", "l2.ways=3", "l2.size=46080"}),
            "accepted");
}

TEST(Printing, PresetsLoadBackAndSoAreInRange) {
  for (const std::string_view name : preset_names) {
    expect_same(load_text(to_toml(preset(name))), preset(name));
  }
}

TEST(Printing, RandomConfigurationsLoadBack) {
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<std::string> overrides;
    for (const Key& key : config_keys({})) {
      // Random timings of DRAM seldom fit together, nor do masters and the L2's sizes.
      const bool is_bound =
          key.section() == "dram" || key.name == "axi.masters" || key.name == "l2.enabled";
      if (random() % (is_bound ? 40 : 4) != 0) continue;
      std::string value = random() % 2 == 0 ? "true" : "false";
      if (!key.range.names.empty()) value = key.range.names[random() % key.range.names.size()];
      if (key.range.most > 0) {
        value = std::to_string(
            key.range.nearest(std::uniform_int_distribution(0, key.range.most)(random)));
      }
      overrides.push_back(fmt::format("{}={}", key.name, value));
    }
    const std::string problem = refusal("", overrides);
    if (problem != "accepted") {
      EXPECT_THAT(
          problem,
          testing::ContainsRegex(
              ": (l[12].size|l2.banks|registers.count|axi.data_width|axi.masters|dram.[a-z_]+) ="));
      continue;
    }
    ++accepted;
    const Config config = load_config("small", overrides);
    expect_same(load_text(to_toml(config)), config);
  }
  EXPECT_GT(accepted, 50);
}

TEST(Loading, AFileOverridesItsPresetAndTheCommandLineOverridesTheFile) {
  const Config config =
      load_text("version = 1\npreset = 'tiny'\nl1.index = 'hashed'\n[core]\nlanes = 16\nwarps = 3",
                {"core.warps=5", "core.atomics = false", "l1.size=0x1000", "core.warps=7"});
  Config expected = preset("tiny");
  expected.l1.index = "hashed";
  expected.l1.size = 4096;
  expected.core.lanes = 16;
  expected.core.warps = 7;
  expected.core.atomics = false;
  expect_same(config, expected);
}

TEST(Loading, ReadsFilesAsEditorsSaveThem) {
  EXPECT_EQ(load_text("\xEF\xBB\xBF# größer\r\n[core]\r\nlanes = 16 # 車線").core.lanes, 16);
  expect_same(load_text(""), Config{});
  EXPECT_THAT(refusal(std::string("\xFF\xFE[\0c\0", 6)), HasSubstr("UTF-8"));
}

TEST(Loading, ListsNeedNoQuotesOnTheCommandLine) {
  for (const std::string list : {"swl,gto", "[swl, gto]", R"(["swl", "gto"])"}) {
    EXPECT_THAT(load_config("small", {"scheduler.policies=" + list}).scheduler.policies,
                ElementsAre("swl", "gto"));
  }
}

TEST(Policies, ANamedOneIsAddedAndAnInheritedOneGivesWay) {
  EXPECT_THAT(
      load_config("small", {"scheduler.policy=swl", "scheduler.policies=lrr"}).scheduler.policies,
      ElementsAre("lrr", "swl"));
  const Config only = load_config("small", {"scheduler.policies=lrr"});
  EXPECT_THAT(only.scheduler.policies, ElementsAre("lrr"));
  EXPECT_EQ(only.scheduler.policy, "lrr");
}

TEST(Refusals, EveryNumberJustOutsideItsRangeNamesTheBound) {
  for (const Key& key : config_keys({})) {
    if (!std::holds_alternative<int>(key.value({}))) continue;
    for (const auto& [bound, step] : {std::pair(key.range.least, -1), {key.range.most, 1}}) {
      EXPECT_THAT(refusal(fmt::format("\n[{}]\n{} = {}", key.section(), key.leaf(), bound + step)),
                  AllOf(HasSubstr(fmt::format("my core.toml:3: {} =", key.name)),
                        EndsWith(fmt::format("the nearest is {}", bound))));
    }
  }
}

TEST(Refusals, NameTheCauseAndTheFix) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[core]\nlane = 8", ":2: unknown key core.lane; the nearest is core.lanes"},
      {"lanes = 8", ":1: unknown key lanes; the nearest is core.lanes"},
      {"[core]\nmshrs = 8", "the nearest is l1.mshrs"},
      {"[L1]\nsize = 8", "the nearest is l1.size"},
      {"[core]\npreset = 'tiny'", ":2: preset belongs at the top"},
      {"[[core]]\nlanes = 8", "write [core]"},
      {"core.lanes = 11", "a power of two from 1 to 64; the nearest is 8"},
      {"core.lanes = 4294967304", "the nearest is 64"},
      {"core.lanes = 8.0", "core.lanes = 8.0, but it must be a power of two"},
      {"core.lanes = '8'", "core.lanes = \"8\", but"},
      {"core.atomics = 1", "must be true or false"},
      {"group_memory.size = 1000", "the nearest is 1024"},
      {"l1.index = 'hash'", R"(the nearest to "hash" is "hashed")"},
      {"scheduler.policies = []", "at least one"},
      {"scheduler.policies = 'gto'", "must be a list"},
      {"scheduler.policies = ['gto', 'gto']", "\"gto\" once"},
      {"scheduler.policies = ['gto', 'rr']", R"(the nearest to "rr" is "lrr")"},
      {"preset = 'FERMI'", "is \"fermi\""},
      {"version = 2", ":1: version = 2, but this Heddle reads only version = 1"},
      {"\n\n[core", "my core.toml:3: "},
      {std::string(max_config_bytes + 1, '#'), "larger than the limit"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message));
  EXPECT_THAT(refusal("", {"core.lanes"}), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(refusal("", {"core.lanes=8\nx=1"}), HasSubstr("must be a power of two"));
  EXPECT_THAT(refusal("", {"l1.size=8k"}), HasSubstr("--set l1.size=8k: "));
  EXPECT_THROW(load_config("tinny"), Error);
}

TEST(Refusals, DeepNestingIsNoCrash) {
  std::string dotted;
  while (dotted.size() + 16 < max_config_bytes) dotted += "a.";
  EXPECT_THAT(refusal(dotted + "a = 1"), HasSubstr("unknown key"));
  EXPECT_THAT(refusal("core.lanes." + dotted + "a=1"), HasSubstr("must be a power of two"));
  EXPECT_THAT(refusal("a = " + std::string(20000, '[')), HasSubstr("nested"));
}

TEST(RulesBetweenKeys, AreCheckedAfterAllOverrides) {
  EXPECT_THAT(refusal("[l1]\nways = 3"), AllOf(HasSubstr(":2: l1.size"), EndsWith("is 6144")));
  EXPECT_EQ(load_text("[l1]\nways = 3", {"l1.size=6144"}).l1.ways, 3);
  EXPECT_THAT(refusal("", {"l1.size=16"}), EndsWith("is 128"));
  EXPECT_THAT(refusal("", {"l1.size=262144", "l1.ways=5"}), EndsWith("is 163840"));
  EXPECT_THAT(refusal("", {"registers.count=255", "core.schedulers=2"}), EndsWith("is 256"));
  EXPECT_EQ(refusal("", {"registers.count=256", "core.schedulers=2"}), "accepted");
  EXPECT_THAT(refusal("", {"axi.data_width=512"}), EndsWith("is 256"));
  EXPECT_EQ(refusal("", {"axi.data_width=512", "l1.line=64"}), "accepted");
}

}  // namespace
}  // namespace heddle
