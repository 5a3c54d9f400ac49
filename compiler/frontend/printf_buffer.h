// The buffer through which OpenCL's printf reaches the host. Before a launch of a kernel that
// prints, the buffer holds a PrintfHeader and then zeros. Each call appends one record, or if that
// does not fit, returns -1 and is counted as lost. docs/reference/opencl.md describes the records.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

namespace heddle {

inline constexpr uint32_t printf_buffer_bytes = 1U << 20;  // The least that OpenCL allows.

struct PrintfHeader {
  uint32_t capacity = printf_buffer_bytes;  // For the records, which follow the header.
  uint32_t reserved_bytes = 0;              // Passes the capacity once a call is lost.
  uint32_t lost_calls = 0;

  [[nodiscard]] uint32_t record_bytes() const { return std::min(reserved_bytes, capacity); }
};

// The words that open a record's items, with the payload's length in bytes above the low byte.
enum class PrintfItem : uint8_t {
  integer8 = 1,
  integer16,
  integer32,
  integer64,
  float32,
  string,
  float64,
  float16
};

// What the calls printed. Stops at a record that is incomplete, as after a fault.
std::string format_printf_records(std::span<const uint8_t> records);

}  // namespace heddle
