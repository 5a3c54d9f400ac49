#include "host/cuda/mirrors.h"

#include "host/cuda/streams.h"

namespace heddle::cuda {
namespace {

bool device_has_written = false;

std::map<const void*, Mirror>& mirrors() {
  static auto& all = *new std::map<const void*, Mirror>;
  return all;
}

}  // namespace

void add_mirror(Mirror mirror) { mirrors()[mirror.host] = std::move(mirror); }

void remove_mirrors_of(uint32_t buffer) {
  std::erase_if(mirrors(), [&](const auto& entry) { return entry.second.buffer == buffer; });
}

const Mirror* mirror_at(const void* pointer) {
  const auto after = mirrors().upper_bound(pointer);
  if (after == mirrors().begin()) return nullptr;
  const Mirror& mirror = std::prev(after)->second;
  return pointer < mirror.host + mirror.agreed.size() ? &mirror : nullptr;
}

void note_device_writes() { device_has_written = true; }

void update_host_mirrors() {
  if (!std::exchange(device_has_written, false)) return;
  for (auto& [start, mirror] : mirrors()) {
    std::vector<uint8_t> now(mirror.agreed.size());
    core().read(mirror.buffer, {mirror.offset, now.size()}, now.data(), {0, now.size()});
    if (now == mirror.agreed) continue;
    for (size_t i = 0; i < now.size(); ++i) {
      if (now[i] != mirror.agreed[i]) mirror.host[i] = now[i];
    }
    mirror.agreed = std::move(now);
  }
}

void update_device_mirrors() {
  for (auto& [start, mirror] : mirrors()) {
    if (std::memcmp(mirror.host, mirror.agreed.data(), mirror.agreed.size()) == 0) continue;
    // With no kernel running, the bytes between two changes can go along with them.
    const bool is_idle = !launches_are_under_way();
    if (is_idle) update_host_mirrors();
    const size_t size = mirror.agreed.size();
    for (size_t first = 0; first < size; ++first) {
      if (mirror.host[first] == mirror.agreed[first]) continue;
      size_t end = is_idle ? size : first + 1;
      while (end < size && mirror.host[end] != mirror.agreed[end]) ++end;
      std::copy(mirror.host + first, mirror.host + end, &mirror.agreed[first]);
      core().write(mirror.buffer, {mirror.offset + first, end - first}, mirror.agreed.data(),
                   {first, end - first});
      first = end;
    }
  }
}

}  // namespace heddle::cuda
