#include "isa/emulator/device_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "isa/dispatch.h"
#include "support/bits.h"
#include "support/error.h"

namespace heddle {

DeviceMemory::DeviceMemory(int mebibytes)
    : size_(static_cast<uint32_t>(std::min<int64_t>(int64_t{mebibytes} << 20, group_aperture))),
      bytes_(static_cast<uint8_t*>(mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (bytes_ == MAP_FAILED) {
    fail(Status::failure, "cannot reserve {} MiB of device memory: {}; lower memory.size_mib",
         mebibytes, std::strerror(errno));
  }
}

DeviceMemory::~DeviceMemory() { munmap(bytes_, size_); }

void DeviceMemory::read(uint32_t address, std::span<uint8_t> bytes) const {
  require(address, bytes.size());
  std::copy_n(at(address), bytes.size(), bytes.begin());
}

void DeviceMemory::write(uint32_t address, std::span<const uint8_t> bytes) {
  require(address, bytes.size());
  std::ranges::copy(bytes, at(address));
}

void DeviceMemory::clear(uint32_t address, uint32_t size) {
  require(address, size);
  // Whole pages go back to the system, which supplies zeros when they are next touched.
  const auto page = static_cast<uint64_t>(getpagesize());
  const uint64_t end = uint64_t{address} + size;
  const uint64_t first = std::min(round_up(uint64_t{address}, page), end);
  const uint64_t last = std::max(end / page * page, first);
  std::fill(at(address), at(first), 0);
  if (last > first) madvise(at(first), last - first, MADV_DONTNEED);
  std::fill(at(last), at(end), 0);
}

void DeviceMemory::require(uint32_t address, uint64_t bytes) const {
  if (!holds(address, bytes)) {
    fail(Status::failure, "{} bytes at {:#x} lie outside device memory", bytes, address);
  }
}

}  // namespace heddle
