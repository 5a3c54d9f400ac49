#pragma once

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace heddle {

class MistakesFixture : public ProgramTest {
 protected:
  // Such as "race 3 4; out_of_bounds 7". It runs two groups of 32, with `in` and `out` of 64 words.
  std::string mistakes_in(const std::string& file, const Words& options) {
    result = heddle(Words{"run", file, "--grid", "64", "--group", "32", "--arg", "in=iota:u32:64",
                          "--arg", "out=zeros:u32:64", "--stats", "s.json"} +
                    options);
    EXPECT_NE(result.status, 2) << result.err;
    return listed();
  }

  [[nodiscard]] std::string listed() const {
    const nlohmann::json statistics = nlohmann::json::parse(read("s.json"));
    Words found;
    for (const auto& mistake : statistics.at("mistakes"))
      found.push_back(fmt::format("{} {}", mistake.at("kind").get<std::string>(),
                                  fmt::join(mistake.at("lines").get<std::vector<int>>(), " ")));
    std::ranges::sort(found);
    return fmt::format("{}", fmt::join(found, "; "));
  }

  ProcessResult result;
};

}  // namespace heddle
