#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

namespace heddle {

// An array of zeros, of which only the pages that are written take up memory.
template <typename T>
class SparseArray {
 public:
  SparseArray() = default;
  explicit SparseArray(size_t count) {
    const size_t bytes = count * sizeof(T) + 1;
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    items_.reset(static_cast<T*>(pages), [bytes](T* items) { munmap(items, bytes); });
  }

  explicit operator bool() const { return items_ != nullptr; }
  T& operator[](size_t index) const { return items_.get()[index]; }

 private:
  std::shared_ptr<T> items_;
};

}  // namespace heddle
