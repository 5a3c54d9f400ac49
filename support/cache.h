#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

namespace heddle {

// $HEDDLE_CACHE, or else the folder `heddle` in $XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_folder();

// The cache's folder for `key`, which must cover everything that the content depends on. If there
// is none yet, or it is damaged, `fill` is given an empty folder, which becomes the entry only if
// it returns. Of several processes that want one entry, one fills it and the rest wait, or stop at
// `interrupt`.
std::filesystem::path cached(std::string_view kind, std::string_view key,
                             const std::function<void(const std::filesystem::path&)>& fill,
                             const std::atomic<bool>* interrupt = nullptr);

// $HEDDLE_CACHE_MIB, or else 2 GiB. To keep to it, each new entry displaces those that have gone
// unused for longest, but none that was used in the last ten minutes.
uint64_t cache_limit_bytes();

struct CacheUse {
  size_t entries = 0;
  uint64_t bytes = 0;
};

CacheUse cache_use();

// Removes every entry that is not being built, and no other file. Returns what went.
CacheUse clean_cache();

}  // namespace heddle
