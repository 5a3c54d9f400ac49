// Seeded random machine code that always ends, and stays within its buffer.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "gen/config/config.h"
#include "isa/code_object.h"
#include "isa/encoding.h"

namespace heddle {

// clang-format off
enum class Statement : uint8_t {
  setup, arithmetic, special, constant, load, store, atomic, fence, choice, loop, tangle, ladder,
  early_return, far_jump, barrier, split_barrier, barrier_loop, mistake
};
inline constexpr auto statement_names = std::to_array<std::string_view>({
  "setup", "arithmetic", "special", "constant", "load", "store", "atomic", "fence", "choice", "loop",
  "tangle", "ladder", "early_return", "far_jump", "barrier", "split_barrier", "barrier_loop", "mistake"
});
// clang-format on

// The kernel's first argument is a buffer of this size, and its second so many bytes.
inline constexpr uint32_t random_buffer_bytes = 1U << 26;
inline constexpr uint32_t random_argument_bytes = 124;

// Any subset of its statements is a program too, even one that keeps a loop's body without the
// loop.
struct RandomProgram {
  // A branch's target and reconvergence point count lines, not instructions.
  struct Line {
    Instruction instruction;
    uint32_t statement = 0;
    uint32_t repeats = 1;
    std::optional<uint64_t> word{};  // In place of the instruction's.
    bool if_read = false;            // Gives a register its first value, if anything reads it.
  };

  std::vector<uint32_t> group;  // Work-items.
  std::vector<uint32_t> grid;
  KernelDescriptor descriptor;
  std::vector<Statement> statements;  // Number 0 is the setup, which is always kept.
  std::vector<Line> lines;
};

RandomProgram random_program(const Config& config, uint64_t seed);

// Kernel `random`, with just those statements. An instruction's source is KIND:STATEMENT.
CodeObject assemble(const RandomProgram& program, const std::set<uint32_t>& kept,
                    const Target& target);

}  // namespace heddle
