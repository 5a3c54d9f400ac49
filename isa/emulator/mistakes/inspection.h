// What the driver, and a debugger, have to do with the search for a launch's mistakes.
#pragma once

#include <map>

#include "isa/device.h"
#include "isa/emulator/mistakes/sparse_array.h"
#include "isa/emulator/warp.h"
#include "isa/mistake.h"
#include "support/bits.h"

namespace heddle {

// Which bytes of a buffer the host or a kernel has written.
class WrittenBytes {
 public:
  explicit WrittenBytes(uint32_t size) : size_(size), unwritten_(size) {}

  [[nodiscard]] bool has_all() const { return unwritten_ == 0; }
  // Of an aligned access.
  [[nodiscard]] bool has_any(uint32_t offset, uint32_t bytes) const {
    return has_all() ||
           (bits_ && (bits_[offset / 64] >> offset % 64 & low_bits(static_cast<int>(bytes))) != 0);
  }

  void add_all() {
    unwritten_ = 0;
    bits_ = {};
  }

  void add(uint32_t offset, uint32_t bytes) {
    if (bytes == size_ || has_all()) return add_all();
    if (!bits_) bits_ = SparseArray<uint64_t>(size_ / 64 + 1);
    for (const uint32_t end = offset + bytes; offset < end;) {
      const uint32_t count = std::min(end - offset, 64 - offset % 64);
      const uint64_t added = low_bits(static_cast<int>(count)) << offset % 64;
      uint64_t& word = bits_[offset / 64];
      if ((word & added) != added)
        unwritten_ -=
            (word & added) == 0 ? count : static_cast<uint32_t>(std::popcount(added & ~word));
      word |= added;
      offset += count;
    }
  }

 private:
  uint32_t size_;
  uint32_t unwritten_;
  SparseArray<uint64_t> bits_;
};

// Sees the warps of one kernel. `slot` is a warp's place on the GPU.
class WarpFollower {
 public:
  WarpFollower() = default;
  WarpFollower(const WarpFollower&) = delete;
  WarpFollower& operator=(const WarpFollower&) = delete;
  virtual ~WarpFollower() = default;

  virtual void start(uint32_t slot, const Warp& warp) = 0;
  // Once the instruction's sources are known, and before it takes effect.
  virtual void before(uint32_t slot, const Decoded& instruction) = 0;
  // In the instruction that was announced last.
  virtual void found(const Mistake& mistake) = 0;
};

// It lasts for a launch of the host's and all its descendants.
struct Inspection {
  // By address. The driver's own buffers are not here, and are not searched.
  std::map<uint32_t, std::shared_ptr<WrittenBytes>> written;
  std::map<std::string, uint32_t> local_bytes;  // Of the host's __local arguments, by name.
  FollowWarps follow;
  std::vector<Mistake> mistakes;
};

}  // namespace heddle
