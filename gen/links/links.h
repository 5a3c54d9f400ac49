// The bundles that run between units. A link is called the same everywhere, since that joins its
// ports, and each has a type that both ends must agree on.
#pragma once

#include "gen/links/shape.h"
#include "isa/registers.h"

namespace heddle::gen {

// Outside a partition, the names of its own links start with this.
std::string partition_prefix(int partition);

// The same for a kernel slot, and for what a unit tells one slot alone.
std::string slot_prefix(int slot);
std::string for_slot(int slot);

// A link without its `valid`, which unlike the rest needs a reset.
Layout payload(Layout link);

// Instantiates module heddle_<name>.
void add_unit(Module& m, const Shape& s, const std::string& name,
              void (*unit)(Module&, const Shape&), Wiring wiring = {},
              Location location = Location::current());

// ---- Dispatcher and core

// What the running kernels' packets and descriptors say, side by side for each slot.
Layout kernel_link(const Shape& s);
// A warp starts. All but `valid` and `mask` is steady from its first preload on.
Layout start_link(const Shape& s);
// The same, as one partition sees it.
Layout launch_link(const Shape& s);
// Writes `value` to a register of the warp that is about to start, plus the lane's number if
// `by_lane`.
Layout preload_link(const Shape& s);
Layout fault_link(const Shape& s, int warp_bits);
// The registers that steer the schedulers.
Layout tuning_link(const Shape& s);
// What the L1 did in the previous cycle, for the scheduling policies.
Layout l1_link(const Shape& s);
// The width of what a scheduler's policy may tell the other schedulers each cycle.
inline constexpr int report_bits = 8;
// A warp's state for the debug registers.
Layout probe_link(const Shape& s);

// ---- Within a partition

// Where a warp is: the next instruction, the active lanes, and where they meet the others again.
Layout path_layout(const Shape& s);
Layout fetched_link(const Shape& s);
// An instruction as the I-buffer holds it. If `early` is not 0, the operand collector first reads
// the registers whose numbers differ from its sources' by those bits.
Layout decoded_layout(const Shape& s);
// An instruction with its operands, on its way into a unit. With `early_words` it goes nowhere yet,
// and the operands are the low words of doubles or the last two of a vector.
Layout execute_link(const Shape& s);
// The instructions that the DP unit holds, from their grant to their write.
inline constexpr int dp_places = 4;
// A result, of some lanes or none, that may be the instruction's last.
Layout result_link(const Shape& s, int warp_bits);
// A write to the register file.
Layout write_link(const Shape& s);
// Frees a scoreboard entry.
Layout release_link(const Shape& s);

// ---- Core and memory port

// An L1 miss or store.
Layout line_request_link(const Shape& s);
Layout atomic_link(const Shape& s);
// What memory held, unless it could not be read.
Layout atomic_answer_link(const Shape& s);
// These two ask for a block of memory: a line of instructions, and a packet or a descriptor.
Layout code_request_link(const Shape& s);
Layout packet_request_link();
// `error` says that this beat or an earlier one of its burst failed.
Layout beat_link(const Shape& s);

// ---- Kernels that share a core

// High for a cycle when a kernel joins others, and so cannot count on a reset to empty the caches.
Signal kernel_joins(Module& m, const Shape& s);

inline constexpr int issue_quota_bits = count_bits(issue_epoch_cycles);
inline constexpr int memory_limit_bits = 6;
inline constexpr int bandwidth_bits = count_bits(bandwidth_epoch_cycles);

// A scheduler's causes_K has a bit for each issue_slot counter, with other_kernel after issued.
inline constexpr int slot_cause_count = 11;

// Outputs PREFIXfor_kK_fault: the first of `faults` that belongs to slot K, a cycle later.
void sort_faults(Module& m, const Shape& s, const std::string& prefix,
                 const std::vector<Bundle>& faults);
// A fault_link for an error from memory.
Bundle bus_fault(const Shape& s, const Signal& valid, const Signal& core, const Signal& slot,
                 const Signal& address);

}  // namespace heddle::gen
