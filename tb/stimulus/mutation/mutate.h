// Plants faults in the generator's Verilog, so that one model can show any one of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gen/generate.h"

namespace heddle {

// The input that heddle_gpu gains: 0 for no fault, N for the Nth.
inline constexpr const char* fault_port = "fault_number";

struct Mutation {
  std::string file;
  size_t line = 0;
  std::string subject;  // What is assigned, or "if".
  std::string before;   // The part of the expression that changes.
  std::string after;
};

// Draws `count` of the assignments and conditions in the generated modules, each as likely as any
// other, and then one change to each. The hand-written cells are left as they are.
// With a `module`, only the files whose names hold that text are drawn from.
std::vector<Mutation> plant_faults(std::vector<VerilogFile>& files, size_t count, uint64_t seed,
                                   std::string_view module);

}  // namespace heddle
