#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <string_view>

namespace heddle {

// $HEDDLE_CACHE, or else the folder `heddle` in $XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_folder();

// The cache's folder for `key`, which must cover everything that the content depends on. If there
// is none yet, `fill` is given an empty folder, which becomes the entry only if it returns. Of
// several processes that want one entry, one fills it and the rest wait, or stop at `interrupt`.
std::filesystem::path cached(std::string_view kind, std::string_view key,
                             const std::function<void(const std::filesystem::path&)>& fill,
                             const std::atomic<bool>* interrupt = nullptr);

}  // namespace heddle
