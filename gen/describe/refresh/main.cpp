// heddle-docs PAGE...: brings the generated tables of Markdown pages up to date.
#include <cstdint>
#include <cstdio>

#include "gen/describe/reference.h"
#include "support/error.h"
#include "support/files.h"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    try {
      const std::string page = heddle::read_file(argv[i], SIZE_MAX);
      const std::string fresh = heddle::refresh_tables(page);
      if (fresh == page) continue;
      heddle::write_file(argv[i], fresh);
      fmt::print("refreshed {}\n", argv[i]);
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}: {}\n", argv[i], error.what());
      return 1;
    }
  }
}
