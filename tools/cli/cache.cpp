#include "support/cache.h"

#include <fmt/format.h>

#include "tools/cli/commands.h"

namespace heddle {

void cache_command(bool clean) {
  const auto text_of = [](const CacheUse& use) {
    return fmt::format("{} {}, {:.1f} MiB", use.entries, use.entries == 1 ? "entry" : "entries",
                       static_cast<double>(use.bytes) / (1 << 20));
  };
  const uint64_t limit = cache_limit_bytes();
  if (clean) fmt::print("Removed {}.\n", text_of(clean_cache()));
  fmt::print("{}: {} of at most {} MiB\n", cache_folder().string(), text_of(cache_use()),
             limit >> 20);
}

}  // namespace heddle
