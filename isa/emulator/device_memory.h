#pragma once

#include <cstdint>
#include <cstring>
#include <span>

namespace heddle {

// The memory of an emulated or simulated device. It starts as zeros, and only the pages that are
// written take up the host's memory.
class DeviceMemory {
 public:
  // The size is cut off where the apertures begin.
  explicit DeviceMemory(int mebibytes);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] bool holds(uint64_t address, uint64_t bytes) const {
    return address <= size_ && bytes <= size_ - address;
  }

  // Unchecked.
  [[nodiscard]] uint8_t* at(uint64_t address) { return bytes_ + address; }
  [[nodiscard]] const uint8_t* at(uint64_t address) const { return bytes_ + address; }

  void read(uint32_t address, std::span<uint8_t> bytes) const;
  void write(uint32_t address, std::span<const uint8_t> bytes);
  void clear(uint32_t address, uint32_t size);

  // Zeros outside the memory.
  template <typename T>
  [[nodiscard]] T object_at(uint64_t address) const {
    T object{};
    std::memset(static_cast<void*>(&object), 0, sizeof object);
    if (holds(address, sizeof object)) std::memcpy(&object, at(address), sizeof object);
    return object;
  }

 private:
  void require(uint32_t address, uint64_t bytes) const;

  uint32_t size_;
  uint8_t* bytes_;
};

}  // namespace heddle
