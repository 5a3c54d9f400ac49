#include "host/devices/serial/self_test.h"

#include <algorithm>
#include <random>

#include "compiler/finalizer/finalizer.h"
#include "host/devices/serial/frames.h"
#include "support/error.h"

namespace heddle {
namespace {

// Each group reverses its words through group memory: data[i] = 3 × its mirror image + i.
constexpr std::string_view kernel_source = R"(
module &board:1:0:$full:$small:$default;
prog kernel &self_test(kernarg_u32 %data)
{
  group_u32 %words[8];
  workitemabsid_u32 $s0, 0;
  workitemid_u32 $s1, 0;
  workgroupsize_u32 $s2, 0;
  ld_kernarg_align(4)_u32 $s3, [%data];
  mad_u32 $s3, $s0, 4, $s3;
  ld_global_align(4)_u32 $s4, [$s3];
  shl_u32 $s1, $s1, 2;
  st_group_align(4)_u32 $s4, [%words][$s1];
  barrier;
  shl_u32 $s2, $s2, 2;
  sub_u32 $s2, $s2, $s1;
  sub_u32 $s2, $s2, 4;
  ld_group_align(4)_u32 $s4, [%words][$s2];
  mad_u32 $s4, $s4, 3, $s0;
  st_global_align(4)_u32 $s4, [$s3];
  ret;
};
)";

Bytes noise(size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

void stop_core(Device& device) {
  constexpr int patience = 100;
  device.write_register(Register::control, control_abort);
  for (int look = 0; (device.read_register(Register::status) & status_busy) != 0; ++look) {
    if (look == patience) fail(Status::hardware_wrong, "the core stays busy after an abort");
  }
  device.write_register(Register::fault_cause, 0);
  device.write_register(Register::interrupt_status, 1);
}

// Fills the blocks before it reads any, so that two addresses of one word show.
void test_blocks(Device& device, const std::vector<uint32_t>& starts, uint32_t size, bool invert) {
  const auto pattern = [&](uint32_t start) {
    Bytes bytes = noise(size, start);
    for (uint8_t& byte : bytes) byte ^= invert ? 0xFF : 0;
    return bytes;
  };
  for (const uint32_t start : starts) device.write_memory(start, pattern(start));
  for (const uint32_t start : starts) {
    const Bytes written = pattern(start);
    Bytes read(size);
    device.read_memory(start, read);
    const auto [wanted, got] = std::ranges::mismatch(written, read);
    if (got == read.end()) continue;
    fail(Status::hardware_wrong, "the byte at {:#x} reads {:#04x} after {:#04x} was written",
         start + (got - read.begin()), *got, *wanted);
  }
}

}  // namespace

void test_registers(Device& device) {
  read_target(device);
  stop_core(device);
  for (const uint32_t written : {0xA5C3'7E0FU, ~0xA5C3'7E0FU}) {
    device.write_register(Register::memory_base_high, written);
    if (const uint32_t read = device.read_register(Register::memory_base_high); read != written) {
      fail(Status::hardware_wrong, "memory_base_high reads {:#010x} after {:#010x} was written",
           read, written);
    }
  }
}

void test_memory(Device& device, bool every_byte) {
  constexpr uint32_t widest_word = 64;
  std::vector<uint32_t> starts{0};
  const uint32_t size = every_byte ? device.memory_bytes() : widest_word;
  for (uint64_t start = size; start < device.memory_bytes(); start *= 2) {
    starts.push_back(static_cast<uint32_t>(start));
  }
  for (const bool invert : {false, true}) test_blocks(device, starts, size, invert);
}

uint64_t test_kernel(Driver& driver) {
  const Target& target = driver.target();
  const auto group = static_cast<uint32_t>(std::min(8, target.lanes * target.warps));
  const uint32_t items = 4 * group;
  const Bytes before = noise(4 * items, 0);
  const Buffer data = driver.allocate("the self-test's data", before.size());
  driver.write(data, before);
  Program program = driver.load(finalize(kernel_source, "self-test", target));
  const LaunchStatistics launch =
      driver.launch(program, {.grid = {items}, .group = {group}, .arguments = {data}});
  const Bytes after = driver.read(data);
  for (uint32_t i = 0; i < items; ++i) {
    const uint32_t mirror = i / group * group + (group - 1 - i % group);
    const uint32_t wanted = 3 * little_endian_word(std::span(before).subspan(4 * mirror)) + i;
    const uint32_t got = little_endian_word(std::span(after).subspan(4 * i));
    if (got != wanted) {
      fail(Status::hardware_wrong, "work-item {} computed {:#x}, not {:#x}", i, got, wanted);
    }
  }
  return launch[Counter::cycles];
}

}  // namespace heddle
