#include "gen/describe/reference.h"

#include <gmock/gmock.h>

#include <regex>
#include <set>
#include <sstream>

#include "gen/describe/descriptions.h"
#include "isa/counters.h"
#include "isa/dispatch.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace heddle {
namespace {

TEST(Manual, IsUpToDate) {
  int pages_with_tables = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(HEDDLE_SOURCE_DIR "/docs")) {
    if (entry.path().extension() != ".md") continue;
    const std::string page = read_file(entry.path(), SIZE_MAX);
    if (page.find("<!-- table:") != std::string::npos) ++pages_with_tables;
    EXPECT_TRUE(refresh_tables(page) == page) << entry.path() << " is stale: run ./dev docs";
  }
  EXPECT_GE(pages_with_tables, 3);
}

// As GitHub names them.
std::set<std::string> anchors_of(const std::filesystem::path& page) {
  std::set<std::string> anchors;
  std::istringstream lines(read_file(page, SIZE_MAX));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const char c : line.substr(line.find(' ') + 1)) {
      if (std::isalnum(c) != 0 || c == '_') anchor += static_cast<char>(std::tolower(c));
      if (c == ' ' || c == '-') anchor += '-';
    }
    anchors.insert(anchor);
  }
  return anchors;
}

TEST(Manual, HasNoBrokenLinkAndNoPageThatTheIndexLacks) {
  namespace fs = std::filesystem;
  const fs::path root = HEDDLE_SOURCE_DIR;
  std::vector<fs::path> pages{root / "README.md", root / "CHANGELOG.md"};
  for (const fs::path& path : fs::recursive_directory_iterator(root / "docs")) {
    if (path.extension() == ".md") pages.push_back(path);
  }
  std::set<fs::path> indexed{pages[0]};
  const std::regex link(R"(\]\(([^):#]*)#?([^):]*)\))");
  for (const fs::path& page : pages) {
    const std::string text = read_file(page, SIZE_MAX);
    for (std::sregex_iterator at(text.begin(), text.end(), link); at != std::sregex_iterator();
         ++at) {
      const fs::path target =
          at->length(1) == 0 ? page : (page.parent_path() / at->str(1)).lexically_normal();
      ASSERT_TRUE(fs::exists(target)) << page << at->str();
      EXPECT_TRUE(at->length(2) == 0 || anchors_of(target).contains(at->str(2)))
          << page << at->str();
      if (page.filename() == "README.md") indexed.insert(target);
    }
  }
  EXPECT_THAT(pages, testing::IsSubsetOf(indexed));
}

TEST(Manual, RefreshingReplacesTablesAndKeepsProse) {
  EXPECT_THAT(refresh_tables("Before\n<!-- table: policies -->\nold\n<!-- end -->\nAfter\n"),
              testing::AllOf(testing::StartsWith("Before\n<!-- table: policies -->\n\n| Number"),
                             testing::HasSubstr("| 1 | `gto` |"),
                             testing::EndsWith("|\n\n<!-- end -->\nAfter\n")));
  EXPECT_THROW(refresh_tables("<!-- table: nothing -->\n<!-- end -->"), Error);
  EXPECT_THROW(refresh_tables("<!-- table: keys -->\nProse\n<!-- table: sp -->\n<!-- end -->"),
               Error);
}

TEST(CHeader, CompilesAsC99AndMatchesTheContract) {
  std::string program = "#include \"heddle_regs.h\"\n#include <stddef.h>\nint main(void) {\n";
  // A false condition makes an array of negative size.
  const auto require = [&](const std::string& expression, size_t value) {
    program += fmt::format("  (void)sizeof(char[({}) == {}u ? 1 : -1]);\n", expression, value);
  };
  for (const auto& [name, members] : {std::pair("dispatch_packet", packet_members()),
                                      {"kernel_descriptor", descriptor_members()}}) {
    require(fmt::format("sizeof(struct heddle_{})", name), 64);
    for (const MemberDescription& member : members) {
      require(fmt::format("offsetof(struct heddle_{}, {})", name, member.name), member.offset);
    }
  }
  // Programs in the field have these compiled in, so they may never change.
  require("offsetof(struct heddle_dispatch_packet, kernel_object)", 32);
  require("HEDDLE_MAGIC_VALUE", 0x4C444448);
  require("HEDDLE_REG_DOORBELL", 0xA8);
  require("HEDDLE_COUNTER_CYCLES", 0x400);
  require("HEDDLE_FEATURE_FLOATING_POINT | HEDDLE_FEATURE_ATOMICS", 0b1010);
  require("HEDDLE_FAULT_MISALIGNED", 3);
  require("HEDDLE_POLICY_GTO", 1);
  require("HEDDLE_COUNTER_L1_HITS", counter_offset(Counter::l1_hits));
  require("HEDDLE_PRELOAD_KERNEL_OBJECT", static_cast<size_t>(Preload::kernel_object));

  const TemporaryFolder folder;
  write_file(folder.path() / "heddle_regs.h", c_header({}));
  write_file(folder.path() / "check.c", program + "  return 0;\n}\n");
  const ProcessResult result = run_process(
      {"gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "check.c"},
      folder.path());
  EXPECT_EQ(result.status, 0) << result.err;
}

}  // namespace
}  // namespace heddle
