// The load/store unit's stages, one a file, and the links between the stages.
#pragma once

#include "gen/links/links.h"
#include "gen/links/opcodes.h"
#include "isa/trace.h"

namespace heddle::gen {

void lsu(Module& m, const Shape& s);
void address_unit(Module& m, const Shape& s);
void coalescer(Module& m, const Shape& s);
void bank_arbiter(Module& m, const Shape& s);
void replay_queue(Module& m, const Shape& s);
void l1_tags(Module& m, const Shape& s);
void mshrs(Module& m, const Shape& s);
void atomic_sequencer(Module& m, const Shape& s);
void access_control(Module& m, const Shape& s);
void store_path(Module& m, const Shape& s);
void data_banks(Module& m, const Shape& s);
void load_return(Module& m, const Shape& s);
void l1_monitor(Module& m, const Shape& s);
void memory_gate(Module& m, const Shape& s);

// The instructions that the stages from the queue to the L1's tags can hold.
inline constexpr int front_places = 5;

// `size` is log2 of the bytes, up to a word. A vector has a `span` too. `is_read` is for the
// loads that the schedulers count: see the replay queue.
Layout memory_operation(const Shape& s);
// A warp's instruction, with each lane's address in global or group memory.
Layout access_link(const Shape& s);
// The lanes of one beat of an access that lie in one line, or in group memory. For each lane: the
// address within the line or memory, its bank, and the lower lanes that share the bank and the
// word.
Layout request_link(const Shape& s);
// The lanes of a request that the banks can serve in one cycle, and the lane that drives each bank.
// One from the replay queue comes `again`.
Layout pass_link(const Shape& s);
// Where a load's words go. An MSHR keeps one for each load that waits for it.
Layout delivery_layout(const Shape& s);
// What the data banks do in a cycle.
Layout command_link(const Shape& s);

// The atomic unit's read of a line, or write of a word.
Layout own_order_link();
// The next burst to memory: a whole line if it reads, else the beats from `first` to `last`.
Layout order_link(const Shape& s);

int lane_offset_bits(const Shape& s);

// Whether lanes that use one line may end up in different requests.
bool splits_lines(const Shape& s);
// The number of the lane, among `lanes` of an access, that is served first.
Signal leader_of(Module& m, const Shape& s, const Name& name, const Signal& lanes,
                 const Signal& is_store);
// A beat's part of something that each lane has.
Signal of_beat(Module& m, const Shape& s, const Name& name, const Signal& by_lane,
               const Signal& beat);
// A beat's lanes, as lanes of the warp.
Signal in_warp(const Shape& s, const Signal& beat, const Signal& lanes);

// Whether a request or a pass is of a load that may wait in the replay queue.
Signal is_plain_global_load(const Bundle& operation);

// The L1 set of a line.
Signal set_of(const Shape& s, const Signal& line);

// The word that an atomic instruction leaves in memory.
Signal atomic_result(Module& m, const Signal& opcode, const Signal& old, const Signal& b,
                     const Signal& c, const Name& name = "atomic");

}  // namespace heddle::gen
