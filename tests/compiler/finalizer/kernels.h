// Makes small HSAIL kernels, and runs them on the emulator.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/finalizer/finalizer.h"

namespace heddle {

using Words = std::vector<uint32_t>;

// A $small module whose kernel starts with the work-item's absolute id in $s0 and the address of
// the buffer `out` in $s1. Its declarations stand on line 2 and its body on line 4.
std::string kernel_with(const std::string& body, const std::string& declarations = "");

// Stores $s2 to the work-item's own word of `out`.
inline constexpr const char* store_result = "mad_u32 $s1, $s0, 4, $s1; st_global_u32 $s2, [$s1];";

struct Trial {
  Words grid{8};
  Words group{};
  Words memory = Words(8);  // What `out` holds at first.
  int budget = max_registers;
  int lanes = 8;
};

// What `out` holds afterwards.
Words run(const std::string& hsail, const Trial& trial = {});

}  // namespace heddle
