// The containers that the reference models keep time with.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

namespace heddle::timing {

// A queue that never holds more than `Capacity` values, a power of two.
template <typename T, size_t Capacity>
class Ring {
 public:
  [[nodiscard]] bool empty() const { return first_ == end_; }
  [[nodiscard]] size_t size() const { return end_ - first_; }
  [[nodiscard]] const T& front() const { return values_[first_ % Capacity]; }
  void push(T value) { values_[end_++ % Capacity] = std::move(value); }
  T pop() { return std::move(values_[first_++ % Capacity]); }

 private:
  std::array<T, Capacity> values_;
  size_t first_ = 0;
  size_t end_ = 0;
};

// Values that fall due in later cycles, in the order in which they were put.
template <typename T>
class Pipe {
 public:
  void put(uint64_t due, T value) { waiting_.push({due, std::move(value)}); }
  [[nodiscard]] bool has(uint64_t cycle) const {
    return !waiting_.empty() && waiting_.front().first <= cycle;
  }
  [[nodiscard]] const T& next() const { return waiting_.front().second; }
  T take() { return waiting_.pop().second; }

 private:
  Ring<std::pair<uint64_t, T>, 8> waiting_;
};

}  // namespace heddle::timing
