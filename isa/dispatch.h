// What the dispatcher reads from memory to start a kernel. Everything is little-endian.
#pragma once

#include <array>
#include <cstdint>

namespace heddle {

inline constexpr uint16_t kernel_dispatch_packet_type = 2;
// Only a shared GPU heeds these two, `reserved1` and `completion_signal`.
inline constexpr uint16_t barrier_and_packet_type = 3;
// In a header: the packet waits until those before it in its queue have ended.
inline constexpr uint16_t packet_barrier_bit = 1 << 8;
// In a header: the host has reported all that it wrote, so the L2 keeps its lines.
inline constexpr uint16_t packet_keeps_l2_bit = 1 << 15;

// In a header: the packet begins or continues a chain. Once its kernel has ended, the packet at
// `next` runs in its slot, if that one's doorbell bit equals bit 0 of `next`. The first packet ends
// when the chain does.
inline constexpr uint16_t packet_continues_bit = 1 << 14;
inline constexpr uint16_t packet_doorbell_bit = 1 << 13;

// HSA's AQL kernel dispatch packet. Addresses are offsets from the memory base register, and only
// their low halves count.
struct DispatchPacket {
  uint16_t header = kernel_dispatch_packet_type;  // The low byte is the packet's type.
  uint16_t setup = 1;                             // The low two bits count the dimensions.
  std::array<uint16_t, 3> workgroup_size{1, 1, 1};
  // Unless 0, a design with trace ports runs only so many groups, as a sample.
  uint16_t reserved0 = 0;
  std::array<uint32_t, 3> grid_size{1, 1, 1};
  uint32_t private_segment_size = 0;  // Bytes per work-item.
  uint32_t group_segment_size = 0;    // Bytes per group, the kernel's own and its arguments'.
  uint64_t kernel_object = 0;         // The address of a KernelDescriptor.
  uint64_t kernarg_address = 0;       // A multiple of 16.
  // Unless 0, the low half replaces the private_base register for this packet. The high half is
  // `next`.
  uint64_t reserved1 = 0;
  uint64_t completion_signal = 0;  // Unless 0, the address of a word that its end lowers by 1.

  [[nodiscard]] bool continues() const { return (header & packet_continues_bit) != 0; }
  // An address that is a multiple of 64, plus 0 or 1.
  [[nodiscard]] uint32_t next() const { return static_cast<uint32_t>(reserved1 >> 32); }
  [[nodiscard]] uint32_t next_address() const { return next() & ~63U; }
  void continue_at(uint32_t next) {
    header |= packet_continues_bit;
    reserved1 |= uint64_t{next} << 32;
  }
  // Whether what lies there has been rung.
  [[nodiscard]] bool is_followed_by(const DispatchPacket& there) const {
    return ((there.header & packet_doorbell_bit) != 0) == ((next() & 1) != 0);
  }
};
static_assert(sizeof(DispatchPacket) == 64);

// HSA's barrier-AND packet. It ends, and its queue goes on, once each word that it names has been
// seen to be 0. An address of 0 names none.
struct BarrierPacket {
  uint16_t header = barrier_and_packet_type;
  uint16_t reserved0 = 0;
  uint32_t reserved1 = 0;
  std::array<uint64_t, 5> dep_signal{};
  uint64_t reserved2 = 0;
  uint64_t completion_signal = 0;
};
static_assert(sizeof(BarrierPacket) == 64);

// Private memory is interleaved by lane so that a warp's access to one variable coalesces. With S
// the packet's private_segment_size rounded up to a multiple of 4, byte A of lane L of warp W lies
// at private_base + (W × S + A / 4 × 4) × lanes + L × 4 + A mod 4. Warps are numbered core by
// core, so W is the core's number × warps per core + the warp's number there.
inline constexpr int private_address_bits = 20;
inline constexpr uint32_t max_private_bytes = (1U << private_address_bits) - 4;

// The values that the dispatcher can write to a warp's registers before it starts. Those that the
// descriptor asks for fill registers 0, 1, 2 … in this order.
//
// A group at the grid's edge is cut to the grid. Its work-items, x fastest, fill the lanes of its
// warps without gaps.
enum class Preload : uint8_t {
  workitemabsid_x,
  workitemabsid_y,
  workitemabsid_z,
  workitemid_x,
  workitemid_y,
  workitemid_z,
  workgroupid_x,
  workgroupid_y,
  workgroupid_z,
  workgroupsize_x,  // As in the packet, also for a group that is cut.
  workgroupsize_y,
  workgroupsize_z,
  gridsize_x,
  gridsize_y,
  gridsize_z,
  dim,
  laneid,
  kernargbaseptr,
  kernel_object,  // Constant tables lie at a known distance from it.
};
inline constexpr int preload_count = static_cast<int>(Preload::kernel_object) + 1;

// A kernel's code is aligned to this, so that an instruction-cache line never crosses its start.
inline constexpr uint32_t code_alignment = 256;
inline constexpr uint32_t descriptor_version = 1;

// Heads a kernel's image, at a multiple of code_alignment. The code follows at that distance.
struct KernelDescriptor {
  uint32_t version = descriptor_version;  // Of this structure and of the instruction encoding.
  uint32_t registers = 1;                 // Per work-item, 1 to 128.
  uint32_t preloads = 0;                  // One bit for each Preload.
  uint32_t kernarg_bytes = 0;             // Less than 2^20.
  // The dispatcher reads no further. These two are for whoever fills in the packet.
  uint32_t group_bytes = 0;
  uint32_t private_bytes = 0;
  std::array<uint32_t, 10> reserved{};
};
static_assert(sizeof(KernelDescriptor) == 64);

// The core has no flat addressing: the finalizer tests a flat address against these windows, which
// are never global memory, and picks the segment. Address 0 is null.
inline constexpr uint32_t group_aperture = 0xFE000000;
inline constexpr uint32_t private_aperture = 0xFF000000;
// CUDA's pointers have 64 bits, of which the core uses the low 32. With these above them, a device
// address is also one that the host can map.
inline constexpr uint32_t wide_pointer_high = 0x2000;

}  // namespace heddle
