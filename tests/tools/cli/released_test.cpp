// What users stored with a release still opens. The samples are kept beside the repository, in a
// folder for each release.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

class Released : public ProgramTest {
 protected:
  void SetUp() override {
    const fs::path samples = HEDDLE_SOURCE_DIR "/../shared/released";
    if (!fs::exists(samples)) GTEST_SKIP() << samples << " is absent";
    for (const fs::path& release : fs::directory_iterator(samples)) {
      if (!fs::is_directory(release)) continue;
      releases.push_back(release.filename().string() + "/");
      fs::create_directory(folder / releases.back());
      fs::copy(release, folder / releases.back());
    }
    ASSERT_FALSE(releases.empty());
  }

  static Words tally(const std::string& file) {
    return {"run",     file,    "--grid",          "32",    "--group",
            "16",      "--arg", "out=zeros:u32:2", "--arg", "in=iota:u32:32",
            "--print", "out"};
  }

  Words releases;
};

TEST_F(Released, ConfigurationsKeepEveryValue) {
  for (const std::string& release : releases) {
    for (const char* name : {"tiny.toml", "small.toml", "fermi.toml", "shared.toml"}) {
      const auto flat = [](const std::string& text) {
        std::ostringstream json;
        json << toml::json_formatter(toml::parse(text));
        return nlohmann::json::parse(json.str()).flatten();
      };
      const nlohmann::json stored = flat(read(release + name));
      nlohmann::json loaded = flat(succeed({"config", "-c", release + name}));
      for (const auto& item : stored.items())
        EXPECT_EQ(loaded[item.key()], item.value()) << item.key();
    }
  }
}

TEST_F(Released, KernelsRunAndStatisticsKeepEveryKey) {
  for (const std::string& release : releases) {
    for (const char* name : {"tally.cl", "tally.hsail", "tally.hco"}) {
      EXPECT_EQ(succeed(tally(release + name) + Words{"--stats", "s.json"}), "4804\n5572\n");
    }
    const nlohmann::json today = nlohmann::json::parse(read("s.json"));
    const nlohmann::json stored =
        nlohmann::json::parse(read(release + "statistics.json")).flatten();
    for (const auto& item : stored.items()) {
      EXPECT_TRUE(today.contains(nlohmann::json::json_pointer(item.key()))) << item.key();
    }
  }
}

TEST_F(Released, SweepsRunAndResultsKeepTheirSpeedups) {
  for (const std::string& release : releases) {
    succeed({"sweep", release + "sweep.toml", "-o", release + "again"});
    const std::string table = succeed({"sweep", release + "results.json"});
    const nlohmann::json stored = nlohmann::json::parse(read(release + "results.json"));
    for (const nlohmann::json& point : stored.at("points")) {
      EXPECT_THAT(table,
                  testing::HasSubstr(fmt::format("{:.2f}", point.at("speedup").get<double>())));
    }
  }
}

}  // namespace
}  // namespace heddle
