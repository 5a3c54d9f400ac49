#include "gen/describe/datasheet.h"

#include <gtest/gtest.h>

#include <set>

#include "gen/config/keys.h"
#include "gen/config/load.h"
#include "gen/core/cells.h"
#include "gen/generate.h"

namespace heddle {
namespace {

// Each text that lies between `before` and the next `after`.
std::vector<std::string> between(const std::string& text, const std::string& before, char after) {
  std::vector<std::string> found;
  for (size_t at = 0; (at = text.find(before, at)) != std::string::npos;) {
    at += before.size();
    found.push_back(text.substr(at, text.find(after, at) - at));
  }
  return found;
}

void expect_parts(const std::string& page, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) EXPECT_NE(page.find(part), std::string::npos) << part;
}

TEST(Datasheet, GivesTheSizesThatAreBuilt) {
  expect_parts(datasheet(preset("fermi")),
               {"<h1>Heddle GPU: fermi</h1>", "48 warps of 32 lanes under 2 schedulers",
                "Partition × 2", ">16,384 registers<", ">32 sets × 4 ways<", ">8 beats a warp<",
                "rdata[127:0]", "<td>heddle_partition</td><td>2</td>", "Atomic unit"});
  // These keys ask for more than a core of this shape can use.
  const std::string page =
      datasheet(load_config("tiny", {"core.sfu_lanes=16", "core.groups=32", "registers.count=65536",
                                     "core.atomics=false", "scheduler.policy=ccws"}));
  expect_parts(page, {"tiny, with changes", ">1 beat a warp<", ">4 resident groups<",
                      ">2,048 registers<", "<td>Atomics</td><td>no</td>", "ccws (chosen)",
                      "ccws_weight = 8", "<td>core.groups</td><td>32</td><td>4</td>"});
  EXPECT_EQ(page.find(">Atomic unit<"), std::string::npos);
}

TEST(Datasheet, CoversTheDesignAndNeedsNothingElse) {
  for (const Config& config :
       {preset("small"),
        load_config("tiny", {"core.lanes=1", "core.warps=1", "core.atomics=false"}),
        load_config("small", {"core.schedulers=4", "scheduler.policy=adaptive"})}) {
    const std::string page = datasheet(config);
    std::set<std::string> cells;
    for (const EmbeddedFile& cell : cell_files()) cells.emplace(cell.name);
    for (const VerilogFile& file : generate_verilog(config)) {
      if (cells.contains(file.name)) continue;
      expect_parts(page, {"id=\"" + file.name.substr(0, file.name.size() - 2) + '"'});
    }
    for (const Key& key : config_keys({})) expect_parts(page, {"<td>" + std::string(key.name)});
    for (const std::string& link : between(page, "href=\"", '"')) {
      expect_parts(page, {"id=\"" + link.substr(1) + '"'});
    }
    EXPECT_EQ(page.find("src="), std::string::npos);

    // Every tag is closed in order, so no text has been taken for one.
    std::vector<std::string> open;
    for (const std::string& tag : between(page, "<", '>')) {
      if (tag.starts_with('/')) {
        ASSERT_EQ(open.back(), tag.substr(1));
        open.pop_back();
      } else if (!tag.ends_with('/') && !tag.starts_with('!')) {
        open.push_back(tag.substr(0, tag.find(' ')));
      }
    }
    EXPECT_TRUE(open.empty());
  }
}

}  // namespace
}  // namespace heddle
