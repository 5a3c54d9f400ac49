// OpenCL C's data types, memory spaces and control flow against the same computations on the host.
#include <algorithm>
#include <bit>
#include <numeric>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

// Defines `uint f(uint i)` on the host, and keeps its text for the device. The two compilers share
// nothing but that text. These are the words in which OpenCL C and C++ differ.
#define constant static const
using uchar = uint8_t;
#define BOTH(name, ...)                                                                \
  namespace name {                                                                     \
  __VA_ARGS__                                                                          \
  }                                                                                    \
  TEST_P(Language, name) {                                                             \
    EXPECT_EQ(outputs(#__VA_ARGS__ "kernel void k(global uint* out) {"                 \
                                   "  out[get_global_id(0)] = f(get_global_id(0)); }", \
                      37),                                                             \
              tabulate(37, name::f));                                                  \
  }

using Language = KernelTest;
RUN_ON(Language, "emulator", "small");

// clang-format off
BOTH(PrivateArrays,
  uint f(uint i) {
    uint sorted[9] = {3, 1, 4, 1, 5};
    uchar counts[70] = {0};
    short grid[3][5];
    for (uint j = 0; j < 15; ++j) grid[j / 5][j % 5] = (short)(i - 9 * j);
    for (uint j = 5; j < 9; ++j) sorted[j] = i * j % 11;
    for (uint j = 1; j < 9; ++j) {
      for (uint* p = sorted + j; p != sorted && p[-1] > *p; --p) {
        const uint moved = *p;
        *p = p[-1];
        p[-1] = moved;
        ++counts[moved + i];
      }
    }
    return sorted[i % 9] + 16U * counts[i + 4] + 256 * (uint)grid[i % 3][i % 5];
  })

BOTH(ConstantTables,
  typedef struct { char tag; long big; short pair[2]; float scale; } Row;
  constant Row rows[3] = {{-1, -(1L << 40), {2, -3}, 0.5F}, {0, 0, {0, 0}, 0}, {7, 9, {1, 8}, 4}};
  constant char text[] = "warp and weft";
  constant ushort squares[2][3] = {{0, 1, 4}, {9, 16, 25}};
  uint f(uint i) {
    const Row row = rows[i % 3];
    return (uint)(row.tag + (row.big >> 20) + row.pair[i % 2] + (int)(row.scale * 6) +
                  100 * text[i % 14] + 10000 * squares[i % 2][i % 3]);
  })

BOTH(StructCopies,
  typedef struct { uint words[40]; uchar bytes[3]; } Large;
  typedef struct __attribute__((packed)) { char c; uint word; ushort pair; long big; } Packed;
  Large make(uint i) {
    Large large = {{0}, {1, 2, 3}};
    large.words[i] = i;
    large.bytes[i % 3] = 9;
    return large;
  }
  uint f(uint i) {
    Large two[2];
    two[0] = make(i);
    two[1] = make(i + 1);
    two[i % 2] = two[i / 2 % 2];
    Packed packed[3] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};
    packed[i % 3].word += i << 23;
    packed[i % 2].big *= -77777777777;
    const Packed chosen = packed[i / 3 % 3];
    return two[1].words[i + 1] + 64U * two[i % 2].bytes[i % 3] + chosen.word + chosen.pair +
           (uint)(chosen.big >> 13);
  })

BOTH(BlockOperationsOfAnyLength,
  uint f(uint i) {
    uchar bytes[48];
    uchar other[48];
    for (uint j = 0; j < 48; ++j) bytes[j] = other[j] = (uchar)j;
    __builtin_memset(other + i % 3, (int)(200 + i), i % 7);
    __builtin_memcpy(bytes + 20, other + 1, i % 11);
    __builtin_memmove(bytes + i % 5, bytes + 2, i);
    __builtin_memmove(bytes + 8, bytes + i % 13, 7);
    uint hash = 0;
    for (uint j = 0; j < 48; ++j) hash = hash * 31 + bytes[j] + j;
    return hash;
  })

BOTH(SwitchesAndLoopExits,
  uint f(uint i) {
    uint x = i;
    for (uint j = 0; j < i; ++j) {
      switch ((x + j) % 9) {
        case 0: x += 3; __attribute__((fallthrough));
        case 1: x ^= 0x55; break;
        case 2: continue;
        case 5: do { x = x / 2 + 1; } while (x % 4 == 3); break;
        case 7: if (j > 20) return x; break;
        default: x *= 3;
      }
      if (x % 31 == 30) break;
    }
    switch (i % 6) {
      case 0: return x + 17;
      case 1: return x + 4;
      case 2: return x + 99;
      case 3: return x + 23;
      case 4: return x + 8;
      default: return x;
    }
  })

BOTH(IrreducibleLoop,
  uint f(uint i) {
    uint x = i;
    uint fuel = i % 7;
    if (i % 2 != 0) goto second;
  first:
    x = x * 5 + 1;
    if (fuel-- == 0) return x;
  second:
    x ^= x >> 2;
    if (x % 3 != 0) goto first;
    if (fuel-- != 0) goto second;
    return ~x;
  })

BOTH(LoopValuesThatSwap,
  uint f(uint i) {
    uint a = 1;
    uint b = i;
    uint c = 7;
    uint before = 0;
    _Pragma("GCC unroll 1")
    for (uint j = 0; j <= i; ++j) {
      before = a;
      a = b;
      b = c;
      c = before;
    }
    return a + 100 * b + 10000 * before;
  })

BOTH(NullDiffersFromEveryVariable,
  uint f(uint i) {
    uint cells[4] = {i, 2, 3, 4};
    uint* choices[4] = {0, 0, 0, 0};
    choices[i % 4] = &cells[i % 3];
    const uint* chosen = choices[i / 4 % 4];
    uint** const place = i % 5 != 0 ? &choices[i % 2] : 0;
    return (chosen ? *chosen : 1000) + (place ? 2000 : 0);
  })
// clang-format on
#undef constant

TEST_P(Language, Vectors) {
  const Words in = random_words(8 * 20);
  const Buffer out = zeros(4 * 20);
  run(R"(
      kernel void k(global const uint* in, global uint4* out) {
        const uint i = get_global_id(0);
        const uint4 a = vload4(2 * i, in), b = vload4(2 * i + 1, in);
        uint4 r = select(a.wzyx, b * 3, a < b) + shuffle(a, b);
        r[i % 4] += as_uchar16(a)[i % 16];
        r.xy ^= as_uint2(as_ulong2(b).y >> 8);
        r.xyz += convert_uint3(as_ushort8(a).s741) + vload3(i, in);
        r.w += any(as_int4(a & b) < 0) + 2 * all(as_int4(a | b) < 0);
        out[i] = r;
      })",
      {.grid = {20}, .arguments = {upload(in), out}});
  Words expected;
  for (uint32_t i = 0; i < 20; ++i) {
    const uint32_t* a = &in[8 * i];
    const uint32_t* b = a + 4;
    Words r =
        tabulate(4, [&](uint32_t j) { return (a[j] < b[j] ? b[j] * 3 : a[3 - j]) + a[b[j] % 4]; });
    r[i % 4] += a[i % 16 / 4] >> (i % 4 * 8) & 0xFF;
    r[0] = (r[0] ^ (b[2] >> 8 | b[3] << 24)) + (a[3] >> 16) + in[3 * i];
    r[1] = (r[1] ^ b[3] >> 8) + (a[2] & 0xFFFF) + in[3 * i + 1];
    r[2] += (a[0] >> 16) + in[3 * i + 2];
    const Words both = tabulate(4, [&](uint32_t j) { return (a[j] & b[j]) >> 31; });
    const Words either = tabulate(4, [&](uint32_t j) { return (a[j] | b[j]) >> 31; });
    r[3] += std::ranges::max(both) + 2 * std::ranges::min(either);
    expected.insert(expected.end(), r.begin(), r.end());
  }
  EXPECT_EQ(download(out), expected);
}

TEST_P(Language, BitsOfIntegersWiderThan64) {
  const auto expected = [](uint32_t i) {
    const uint64_t seed = 0x0123456789ABCDEF * (i + 1);
    const auto wide = static_cast<unsigned __int128>(seed) << 40 ^
                      (static_cast<unsigned __int128>(0xF00DF00DF00D) << 50 | ~seed);
    return static_cast<uint32_t>(wide >> 48) + static_cast<uint32_t>(wide >> 80);
  };
  EXPECT_EQ(outputs(R"(
      typedef unsigned _BitInt(120) Wide;
      kernel void k(global uint* out) {
        const ulong seed = 0x0123456789ABCDEF * (get_global_id(0) + 1);
        volatile Wide wide = (Wide)seed << 40 ^ ((Wide)0xF00DF00DF00D << 50 | ~seed);
        out[get_global_id(0)] = (uint)(wide >> 48) + (uint)(wide >> 80);
      })",
                    9),
            tabulate(9, expected));
}

TEST_P(Language, ParametersOfEveryKind) {
  struct Record {
    int8_t tag;
    int64_t big;
    std::array<int16_t, 5> list;
  };
  const Record record{-3, int64_t{5} << 40, {10, -20, 30, -40, 50}};
  const Buffer out = zeros(2 * 5);
  const Buffer copies = zeros(5 * sizeof record / 4);
  run(R"(
      typedef struct { char tag; long big; short list[5]; } Record;
      kernel void k(char c, Record read, ushort s, long l, float3 v, uchar2 pair, Record changed,
                    constant int* table, global int* null, global long* out, global Record* copies) {
        const int i = get_global_id(0);
        changed.list[i] = i;
        copies[i] = changed;
        out[i] = c + read.tag + read.big + read.list[i] + s + l + (int)v.z + pair.y + table[i] + !null;
      })",
      {.grid = {5},
       .arguments = {value(int8_t{-7}), value(record), value(uint16_t{60000}),
                     value(-(int64_t{1} << 50)), value(std::array{1.F, 2.F, 300.F}),
                     value(std::array<uint8_t, 2>{1, 200}), value(record),
                     upload(Words{0, 1000, 2000, 3000, 4000}), Buffer{}, out, copies}});
  for (uint32_t i = 0; i < 5; ++i) {
    EXPECT_EQ(download<int64_t>(out)[i], -7 - 3 + record.big + record.list[i] + 60000 -
                                             (int64_t{1} << 50) + 300 + 200 + 1000 * i + 1);
    auto list = record.list;
    list[i] = static_cast<int16_t>(i);
    EXPECT_EQ(download<Record>(copies)[i].list, list);
    EXPECT_EQ(download<Record>(copies)[i].big, record.big);
  }
}

TEST_P(Language, LocalVariablesAndRestrictAcrossBarriers) {
  const Buffer out = zeros(24);
  run(R"(
      kernel void k(global uint* out, local uint* restrict given) {
        local uint first;
        local uchar bytes[12];
        const uint me = get_local_id(0), next = (me + 1) % 12;
        local uchar* maybe = me % 2 ? bytes + me - 1 : 0;
        given[me] = 0;
        bytes[me] = me;
        if (me == 0) first = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        given[next] = 100 * me;
        mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = given[me] + (maybe ? *maybe : 50) + 10000 * first;
      })",
      {.grid = {24}, .group = {12}, .arguments = {out, LocalArgument{48}}});
  EXPECT_EQ(download(out), tabulate(24, [](uint32_t i) {
              return 100 * ((i + 11) % 12) + (i % 2 != 0 ? i % 12 - 1 : 50) + 120000 * (i / 12);
            }));
}

TEST_P(Language, AsyncCopies) {
  const Words in = random_words(2 * 50);
  const Buffer out = zeros(2 * 100);
  run(R"(
      kernel void k(global const uint2* in, global uint2* out) {
        local uint2 staged[25];
        const size_t start = 25 * get_group_id(0);
        prefetch(in + start, 25);
        event_t event = async_work_group_copy(staged, in + start, 25, 0);
        wait_group_events(1, &event);
        event = async_work_group_strided_copy(out + 2 * start, staged, 25, 2, 0);
        wait_group_events(1, &event);
      })",
      {.grid = {5, 3}, .group = {3, 3}, .arguments = {upload(in), out}});
  EXPECT_EQ(download(out),
            tabulate(200, [&](uint32_t i) { return i % 4 < 2 ? in[i / 4 * 2 + i % 2] : 0; }));
}

TEST_P(Language, EveryAtomicInBothSpaces) {
  const Words in = random_words(20);
  const Buffer out = zeros(2 * 12);
  run(R"(
      #define APPLY(space, cells)                                                               \
        atomic_add(cells, x), atomic_sub(cells + 1, x), atomic_inc(cells + 2);                  \
        atomic_dec(cells + 3), atomic_or(cells + 4, x & x >> 9 & x >> 17), atom_xor(cells + 5, x); \
        atomic_max(cells + 6, x), atomic_max((space int*)cells + 7, (int)x);                    \
        atomic_min((space int*)cells + 8, (int)x);                                              \
        atomic_add(cells + 9, atomic_xchg(cells + 10, x));                                      \
        for (uint seen = 0, old; (old = atomic_cmpxchg(cells + 11, seen, seen + x)) != seen;)   \
          seen = old;
      kernel void k(global const uint* in, global uint* out) {
        local uint shared[12];
        const uint me = get_local_id(0), x = in[me];
        if (me < 12) shared[me] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        APPLY(global, out)
        APPLY(local, shared)
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < 12) out[12 + me] = shared[me];
      })",
      {.grid = {20}, .group = {20}, .arguments = {upload(in), out}});
  const uint32_t sum = std::accumulate(in.begin(), in.end(), 0U);
  const auto as_signed = [](uint32_t x) { return static_cast<int32_t>(x); };
  const Words cells = download(out);
  for (const auto space : {cells.begin(), cells.begin() + 12}) {
    const uint32_t last = space[10];
    EXPECT_EQ(std::ranges::count(in, last), 1);
    EXPECT_EQ(Words(space, space + 12),
              (Words{sum, -sum, 20, -20U,
                     std::accumulate(
                         in.begin(), in.end(), 0U,
                         [](uint32_t all, uint32_t x) { return all | (x & x >> 9 & x >> 17); }),
                     std::accumulate(in.begin(), in.end(), 0U, std::bit_xor()),
                     std::ranges::max(in), std::ranges::max(in, {}, as_signed),
                     std::ranges::min(in, {}, as_signed), sum - last, last, sum}));
  }
}

TEST_P(Language, AKernelMayCallAnother) {
  const Buffer out = zeros(4);
  run(R"(
      typedef struct { uint add; } Step;
      __attribute__((noinline)) uint twice(uint x) { return 2 * x; }
      kernel void inner(global uint* out, Step step) { out[get_global_id(0)] += twice(step.add++); }
      kernel void outer(global uint* out, Step step) { inner(out, step); inner(out, step); })",
      {.kernel = "outer", .grid = {4}, .arguments = {out, value(5U)}});
  EXPECT_EQ(download(out), Words(4, 20));
}

// The 150 conditions are all live in the loop, where HSAIL has 128 $c registers, and the kernel has
// more values than HSAIL has registers of any kind.
TEST_P(Language, MoreValuesThanRegisters) {
  std::string source = R"(
      kernel void k(global uint* out) {
        const uint i = get_global_id(0);
        uint x = i;
        #pragma nounroll
        for (uint round = 0; round <= i % 2; ++round) {)";
  for (uint32_t j = 0; j < 150; ++j) {
    source += fmt::format("x = i * {} % 256 < {} ? x * x + 1 : x ^ x >> 7;\n", 2 * j + 1, j + 50);
  }
  source += "}\n#pragma unroll\nfor (uint j = 0; j < 600; ++j) x += x >> 3 ^ j;\nout[i] = x; }";
  EXPECT_EQ(outputs(source, 8), tabulate(8, [](uint32_t i) {
              uint32_t x = i;
              for (uint32_t n = 0; n < 150 * (i % 2 + 1); ++n) {
                const uint32_t j = n % 150;
                x = i * (2 * j + 1) % 256 < j + 50 ? x * x + 1 : x ^ x >> 7;
              }
              for (uint32_t j = 0; j < 600; ++j) x += x >> 3 ^ j;
              return x;
            }));
}

}  // namespace
}  // namespace heddle
