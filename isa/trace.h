// The trace port: outputs of heddle_gpu that tell a checker what the core does.
//
// A record is a set of ports named trace_RECORD_FIELD, meaningful while trace_RECORD_valid is high.
// Every record also has the fields `core` and `slot` (the kernel slot). A field that is zero bits
// wide in a configuration has no port, and is 0. `warp` numbers the warps of a core; `mask` has a
// bit per lane; `data` has 32 bits per lane, lane 0 lowest. K numbers the schedulers.
//
//   start    warp, mask, group_x, group_y, group_z, index (of the warp within its group)
//            A warp starts. Its preloads came in earlier cycles, as writes.
//   decodeK  warp, pc, mask
//            An instruction enters its warp's I-buffer. Each of them issues later.
//   issueK   warp, pc, mask
//            An instruction issues, two cycles after its grant, or later after one that took
//            several rounds to read its registers. Each warp's come in program order.
//   spK      warp, reg, mask, data
//            The SP writes a register. These come in the order of issue.
//   writeK   warp, reg, mask, data
//            Any other unit, or the dispatcher, writes a register. One instruction may take several
//            writes, of different lanes or of the words of a tuple.
//   access   warp, pc, mask, kind (an AccessKind), address (of the line; for a group
//            access, of the line-sized part of the core's group memory that its leading lane uses)
//            Lanes of a memory instruction take effect. Each warp's come in program order, except
//            that loads may pass a global load that is in the replay queue. A core's loads see
//            exactly its stores and atomics that were reported before them. Where lanes of one
//            access store to the same address, the lowest lane's value stays. An atomic has one
//            lane, or with an L2 several that use different words. Without an L2, writes reach the
//            AXI port in this order, one burst for each store or atomic.
//   fill     address, and with a plugin's L1 policy the way
//            A line enters the L1.
//
// trace_warpsK_SET has no `valid`, and tells in every cycle what scheduler K sees and does. Bit i
// of a set stands for warp i × schedulers + K.
//
//   resident     started and not ended
//   at_barrier   waiting for the rest of its group
//   buffered     its next instruction is in the I-buffer
//   independent  and waits for no register
//   ready        and its unit has room
//   admitted     within the policy's limit; all ones if the policy has none
//   allowed      the policy lets it issue, as it may one outside its limit that does not load
//   granted      at most one
//
// The scoreboard frees a register a little before it is written, so an instruction that needs the
// register may be reported as issued up to two cycles before the write that it waited for.
//
// On a shared GPU, the ports above are named trace_cN_… for core N. These tell of the whole GPU.
// The last three exist only on a shared one; elsewhere an access takes effect as it is reported.
//
//   kernel   slot, queue, packet (its number in the queue)
//            A slot takes a packet. Whatever had been written before, the kernel's loads see.
//   signal   slot, address
//            The word of a packet's completion signal is about to be lowered.
//   bB_order core, slot, kind (miss, store or atomic), address (of the line)
//            A core's request takes effect for all cores, in bank B of the L2 or, without one, in
//            bank 0. Each core's come in the order of its accesses. The L1s are not coherent: a hit
//            gives the line as its miss found it here, with the core's own stores since.
//   bB_write_back address (of the line)
//            Bank B of the L2 will send in one burst what was written to the line since its last
//            such record, by the requests that were ordered in earlier cycles.
//
// trace_kernels_following has a bit for each slot that is between the packets of a chain. The next
// `kernel` record of such a slot is for the packet that continues or ends the chain.
//
// trace_kernels_running and trace_kernels_dying have a bit for each slot. A kernel dies after a
// fault or an abort: its accesses that are still reported take effect, except for fences, and its
// other records mean nothing. A warp that a quota or a limit holds back is not `allowed`.
#pragma once

#include <cstdint>

namespace heddle {

enum class AccessKind : uint8_t { hit, miss, merge, store, atomic, group, fence };
inline constexpr int access_kind_bits = 3;

}  // namespace heddle
