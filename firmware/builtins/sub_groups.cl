// The Khronos sub-group functions. A sub-group is a warp, which a group's work-items fill in order.
#include "builtins.h"

uint warp_size(void) HSAIL("mov_u32 WAVESIZE");
uint lane(void) HSAIL("laneid_u32");
uint place_in_cut_group(void) HSAIL("currentworkitemflatid_u32");
uint whole_group_x(void) HSAIL("workgroupsize_u32 0");
uint whole_group_y(void) HSAIL("workgroupsize_u32 1");
uint whole_group_z(void) HSAIL("workgroupsize_u32 2");
ulong lanes_where(bool vote) HSAIL("activelanemask_v4_b64_b1");
uint word_of_lane(uint word, uint source) HSAIL("activelanepermute_b32 0, 0");
void wait_for_warp(void) HSAIL("wavebarrier");

static uint lowest(ulong lanes) { return popcount(~lanes & (lanes - 1)); }
static uint highest(ulong lanes) { return 63 - clz(lanes); }

// cl_khr_subgroups: queries, votes and the barrier.

static uint items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

OVERLOAD uint get_sub_group_local_id(void) { return lane(); }
OVERLOAD uint get_sub_group_id(void) { return place_in_cut_group() / warp_size(); }
OVERLOAD uint get_num_sub_groups(void) { return (items() + warp_size() - 1) / warp_size(); }

OVERLOAD uint get_sub_group_size(void) {
  return min(warp_size(), items() - (place_in_cut_group() - lane()));
}

OVERLOAD uint get_max_sub_group_size(void) {
  return min(warp_size(), whole_group_x() * whole_group_y() * whole_group_z());
}

OVERLOAD int sub_group_any(int vote) { return lanes_where(vote != 0) != 0; }
OVERLOAD int sub_group_all(int vote) { return lanes_where(vote == 0) == 0; }

// A core performs a warp's accesses in order, so it is enough that the compiler moves none past it.
OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags) { wait_for_warp(); }

// cl_khr_subgroup_shuffle and cl_khr_subgroup_shuffle_relative.

#define SHUFFLE(type, result) \
  OVERLOAD type sub_group_shuffle(type x, uint source) { return result; }

SHUFFLE(char, word_of_lane(x, source))
SHUFFLE(uchar, word_of_lane(x, source))
SHUFFLE(short, word_of_lane(x, source))
SHUFFLE(ushort, word_of_lane(x, source))
SHUFFLE(int, word_of_lane(x, source))
SHUFFLE(uint, word_of_lane(x, source))
SHUFFLE(ulong, (ulong)word_of_lane(x >> 32, source) << 32 | word_of_lane(x, source))
SHUFFLE(long, sub_group_shuffle((ulong)x, source))
SHUFFLE(half, as_half(sub_group_shuffle(as_ushort(x), source)))
SHUFFLE(float, as_float(word_of_lane(as_uint(x), source)))
SHUFFLE(double, as_double(sub_group_shuffle(as_ulong(x), source)))

#define BROADCAST(vector, name, low, high)                         \
  OVERLOAD vector name(vector x, uint source) {                    \
    return (vector)(name(x.low, source), name(x.high, source));    \
  }

// These include the typed functions of cl_khr_subgroup_ballot and cl_khr_subgroup_non_uniform_vote.
#define EXCHANGES(type)                                                                            \
  OVERLOAD type sub_group_shuffle_xor(type x, uint n) { return sub_group_shuffle(x, lane() ^ n); } \
  OVERLOAD type sub_group_shuffle_up(type x, uint n) { return sub_group_shuffle(x, lane() - n); }  \
  OVERLOAD type sub_group_shuffle_down(type x, uint n) { return sub_group_shuffle(x, lane() + n); } \
  OVERLOAD type sub_group_non_uniform_broadcast(type x, uint n) { return sub_group_shuffle(x, n); } \
  EACH(type, sub_group_non_uniform_broadcast, BROADCAST)                                           \
  OVERLOAD type sub_group_broadcast_first(type x) {                                                \
    return sub_group_shuffle(x, lowest(lanes_where(true)));                                        \
  }                                                                                                \
  OVERLOAD int sub_group_non_uniform_all_equal(type x) {                                           \
    return sub_group_all(x == sub_group_broadcast_first(x));                                       \
  }

EXCHANGES(char) EXCHANGES(uchar) EXCHANGES(short) EXCHANGES(ushort) EXCHANGES(int) EXCHANGES(uint)
EXCHANGES(long) EXCHANGES(ulong) EXCHANGES(half) EXCHANGES(float) EXCHANGES(double)

// cl_khr_subgroups: broadcasts, scans and reductions.

// The finalizer knows the warp's size, and drops the steps that reach beyond it.
#define SCANS(type, name, combine, identity)                                              \
  OVERLOAD type sub_group_scan_inclusive_##name(type x) {                                 \
    _Pragma("unroll") for (uint distance = 1; distance < 64; distance *= 2) {             \
      if (distance >= warp_size()) break;                                                 \
      const type earlier = sub_group_shuffle_up(x, distance);                             \
      if (lane() >= distance) x = combine(earlier, x);                                    \
    }                                                                                     \
    return x;                                                                             \
  }                                                                                       \
  OVERLOAD type sub_group_scan_exclusive_##name(type x) {                                 \
    const type earlier = sub_group_shuffle_up(sub_group_scan_inclusive_##name(x), 1);     \
    return lane() == 0 ? identity : earlier;                                              \
  }                                                                                       \
  OVERLOAD type sub_group_reduce_##name(type x) {                                         \
    return sub_group_shuffle(sub_group_scan_inclusive_##name(x), highest(lanes_where(true))); \
  }

#define SUM(a, b) ((a) + (b))

#define COLLECTIVES(type, lesser, greater, least, most)                                          \
  OVERLOAD type sub_group_broadcast(type x, uint source) { return sub_group_shuffle(x, source); } \
  SCANS(type, add, SUM, 0) SCANS(type, min, lesser, most) SCANS(type, max, greater, least)

COLLECTIVES(int, min, max, INT_MIN, INT_MAX)
COLLECTIVES(uint, min, max, 0, UINT_MAX)
COLLECTIVES(long, min, max, LONG_MIN, LONG_MAX)
COLLECTIVES(ulong, min, max, 0, ULONG_MAX)
COLLECTIVES(half, fmin, fmax, -INFINITY, INFINITY)
COLLECTIVES(float, fmin, fmax, -INFINITY, INFINITY)
COLLECTIVES(double, fmin, fmax, -INFINITY, INFINITY)

// cl_khr_subgroup_non_uniform_vote.

OVERLOAD int sub_group_elect(void) { return lane() == lowest(lanes_where(true)); }
OVERLOAD int sub_group_non_uniform_any(int vote) { return sub_group_any(vote); }
OVERLOAD int sub_group_non_uniform_all(int vote) { return sub_group_all(vote); }

// cl_khr_subgroup_ballot.

static ulong existing(ulong lanes) { return lanes & (~0UL >> (64 - get_sub_group_size())); }
static ulong lanes_of(uint4 ballot) { return as_ulong(ballot.lo); }
static uint4 ballot_of(ulong lanes) { return (uint4)(as_uint2(lanes), 0, 0); }
static ulong below(void) { return (1UL << lane()) - 1; }
static ulong above(void) { return ~1UL << lane(); }

OVERLOAD uint4 sub_group_ballot(int vote) { return ballot_of(lanes_where(vote != 0)); }
OVERLOAD int sub_group_ballot_bit_extract(uint4 ballot, uint n) {
  return lanes_of(ballot) >> n & 1;
}
OVERLOAD int sub_group_inverse_ballot(uint4 ballot) { return lanes_of(ballot) >> lane() & 1; }
OVERLOAD uint sub_group_ballot_bit_count(uint4 ballot) {
  return popcount(existing(lanes_of(ballot)));
}
OVERLOAD uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return popcount(lanes_of(ballot) & ~above());
}
OVERLOAD uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return popcount(lanes_of(ballot) & below());
}
OVERLOAD uint sub_group_ballot_find_lsb(uint4 ballot) { return lowest(lanes_of(ballot)); }
OVERLOAD uint sub_group_ballot_find_msb(uint4 ballot) {
  return highest(existing(lanes_of(ballot)));
}

OVERLOAD uint4 get_sub_group_eq_mask(void) { return ballot_of(1UL << lane()); }
OVERLOAD uint4 get_sub_group_ge_mask(void) { return ballot_of(existing(~below())); }
OVERLOAD uint4 get_sub_group_gt_mask(void) { return ballot_of(existing(above())); }
OVERLOAD uint4 get_sub_group_le_mask(void) { return ballot_of(~above()); }
OVERLOAD uint4 get_sub_group_lt_mask(void) { return ballot_of(below()); }
