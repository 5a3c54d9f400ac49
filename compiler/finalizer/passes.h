// The finalizer's passes, in the order in which finalizer.cpp first runs them. Each leaves the
// results of analyse_flow valid.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "compiler/finalizer/ir.h"
#include "isa/code_object.h"

namespace heddle::finalizer {

// Gives every value one assignment. A variable that is read before it is written reads as 0.
void enter_ssa(Function& function);

// Sets the `object` and the `role` of each access.
void note_accesses(Function& function);

// Folds constants, propagates copies and shares equal values. Returns whether anything changed.
bool number_values(Function& function);
void remove_dead_code(Function& function);
// Removes constant and needless branches, and turns short ones into selects. Returns whether
// anything changed.
bool simplify_branches(Function& function);

// The last three, until little changes.
void optimise(Function& function);
// Marks where lanes that wait for each other must take turns.
void mark_yields(Function& function);
// Each preload arrives in a register of its own. If the kernel reads more than `budget`, leaves at
// most min_register_budget, and finds the rest from those and from hidden parameters. Returns
// whether it did.
bool derive_preloads(Function& function, Kernel& kernel, uint32_t budget, uint32_t lanes);

void divide_by_multiplying(Function& function);
// Moves the constant terms of addresses into the instructions' offsets.
void fold_addresses(Function& function);
// Makes vector accesses. Values are not numbered again, so no other op comes to share their tuples.
void join_accesses(Function& function);
void fuse_multiply_add(Function& function);
// Moves constants that the encoding has no room for into values.
void place_constants(Function& function);

struct RegisterLimits {
  uint32_t budget = 0;          // Never exceeded.
  uint32_t full_occupancy = 0;  // Using fewer would let no more warps run.
  uint32_t banks = 1;
  uint32_t ports = 1;
};

void schedule(Function& function, const RegisterLimits& limits);

// Replaces parameters by copies, and merges the two ends of each copy where it can.
void leave_ssa(Function& function);

// Renames every value to a register, spilling as needed, and sets `registers` and `private_bytes`.
// The subroutines that it calls must have theirs. Returns the preloads that it reads, as a mask.
uint32_t allocate_registers(Function& function, const RegisterLimits& limits,
                            const std::deque<Function>& subroutines);
// Turns the marks of mark_yields into branches.
void connect_yields(Function& function);
// Removes the jumps that allocation left empty, and gives every way of returning its own `ret`.
void shorten_jumps(Function& function);

// For each block that branches, where the lanes meet again, or `none`.
std::vector<BlockId> reconvergence_points(const Function& function);

// Lays the blocks out and fills in the kernel's code and lines.
void emit_code(const Function& function, const std::deque<Function>& subroutines, Kernel& kernel);

}  // namespace heddle::finalizer
