// What lies between the cores and the GPU's ports: the registers, the L2 and the way to memory.
#pragma once

#include "gen/dispatch/units.h"
#include "gen/memory/units.h"

namespace heddle::gen {

void control_registers(Module& m, const Shape& s);
void counters(Module& m, const Shape& s);

void core_port(Module& m, const Shape& s);
void code_arbiter(Module& m, const Shape& s);
void crossbar(Module& m, const Shape& s);
void l2_control(Module& m, const Shape& s);

void memory_channel(Module& m, const Shape& s);
void l2_tags(Module& m, const Shape& s);
void l2_mshrs(Module& m, const Shape& s);
void l2_lines(Module& m, const Shape& s);
void memory_arbiter(Module& m, const Shape& s);

void memory_accounts(Module& m, const Shape& s);
void memory_port(Module& m, const Shape& s);
void request_order(Module& m, const Shape& s);
void axi_master(Module& m, const Shape& s);
void write_tracker(Module& m, const Shape& s);
void atomic_unit(Module& m, const Shape& s);

std::string bank_prefix(int bank);
// Empty without an L2, where the memory port lies in the top module.
std::string channel_prefix(const Shape& s, int channel);

// ---- The memory arbiter and its sources: a channel's banks, or without an L2 the cores

int arbiter_sources(const Shape& s);
// That memory may owe a master at once.
int most_line_reads(const Shape& s);
// A miss, a store, or an atomic's place in the order. Its source offers it until `memory_takes` has
// the source's bit.
Layout outgoing_link(const Shape& s);
// A beat of a line for the source `target`.
Layout answer_link(const Shape& s);
// Memory has answered a store or an atomic, or a slot's completion signal.
Layout write_done_link(const Shape& s);

// ---- The L2

// What a request does with its line: whose it is, and for an atomic how it computes.
Layout errand_layout(const Shape& s);
// What a store or an atomic brings.
Layout operand_layout(const Shape& s);
// A core's miss, store or atomic, with the bank and set of its line.
Layout l2_request_link(const Shape& s);
// A beat of the line that a core asked for with `ticket`.
Layout l2_answer_link(const Shape& s);
// One use of a line's place. In this order it may write the old line back, clear the place, and do
// its errand or take in the line from memory. It may also ask memory for `line`.
Layout l2_step_link(const Shape& s);
// A walk through all sets, which writes dirty lines back if it `cleans`, and drops all lines or
// those of the stale range.
Layout sweep_link();

struct L2Place {
  Signal bank;
  Signal set;
};
L2Place l2_place_of(Module& m, const Shape& s, const Signal& line);

// ---- Arbitration

struct Taken {
  Signal turn;  // The set of the one that is being taken.
  Bundle held;  // From the next cycle on.
};
// Takes one of the `offered` into the registers `name`, by turns.
Taken take_by_turns(Module& m, const Name& name, const std::vector<Bundle>& offers,
                    const Signal& offered);
// Outputs the trace's record `name`, for the request that has just been taken into `held`.
void trace_order(Module& m, const Shape& s, const Name& name, const Signal& took,
                 const Bundle& held);

}  // namespace heddle::gen
