// Faults of the load/store unit, atomics, launches and counters that other GPUs have shipped.
#include <algorithm>
#include <numeric>
#include <set>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

class LoadsAndStores : public KernelTest {
 protected:
  uint32_t line_words() const { return static_cast<uint32_t>(config_.l1.line / 4); }
  void set_latency(uint32_t cycles) { reopen({fmt::format("memory.latency={}", cycles)}); }
};
RUN_ON(LoadsAndStores, "emulator", "tiny", "small", "fermi", "cramped", "narrow", "uncoalesced");

TEST_P(LoadsAndStores, TwoLoadsThatCrossTheSameTwoColdLines) {
  const Words in = random_words(4 * line_words());
  // Every offset and every short latency, but only a sample where cycles are dear.
  const bool is_wide = lanes() > 8;
  const Words befores = is_wide ? Words{1, lanes() / 2, lanes() - 2}
                                : tabulate(lanes() - 2, [](uint32_t i) { return i + 1; });
  for (const uint32_t latency :
       is_wide ? Words{1, 2, 3, 7, 30} : tabulate(12, [](uint32_t i) { return i + 1; })) {
    set_latency(latency);
    const Buffer source = upload(in);
    for (const uint32_t before : befores) {
      const uint32_t start = line_words() - before - 1;
      const Buffer out = zeros(lanes());
      run(R"(
          kernel void k(global const uint* in, uint start, global uint* out) {
            const uint i = get_global_id(0);
            out[i] = in[start + i] - 3 * in[start + i + 1];
          })",
          {.grid = {lanes()}, .arguments = {source, value(start), out}});
      EXPECT_EQ(
          download(out),
          tabulate(lanes(), [&](uint32_t i) { return in[start + i] - 3 * in[start + i + 1]; }))
          << "latency " << latency << ", start " << start;
    }
  }
}

TEST_P(LoadsAndStores, NarrowStoresSpareTheirNeighbours) {
  const uint32_t items = 2 * lanes() + 1;
  const Buffer bytes = upload(std::vector<uint8_t>(3 * items, 0xAA));
  const Buffer halves = upload(std::vector<uint16_t>(3 * items, 0xBBBB));
  const Buffer seen = zeros(items);
  run(R"(
      kernel void k(global uchar* bytes, global ushort* halves, global uint* seen) {
        local uchar shared[3 * 129];
        const uint i = get_global_id(0), next = (i + 1) % get_global_size(0);
        // These loads bring the lines into the L1, so the stores must reach both copies.
        shared[3 * i] = bytes[3 * i];
        shared[3 * i + 2] = halves[3 * i];
        shared[3 * i + 1] = bytes[3 * i + 1] = i;
        halves[3 * i + 1] = 300 * i;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        const uchar3 three = vload3(next, shared);
        seen[i] = three.x + three.y + three.z + bytes[3 * next + 1] + halves[3 * next + 1];
      })",
      {.grid = {items}, .group = {items}, .arguments = {bytes, halves, seen}});
  EXPECT_EQ(download<uint8_t>(bytes), tabulate(3 * items, [](uint32_t i) {
              return static_cast<uint8_t>(i % 3 == 1 ? i / 3 : 0xAA);
            }));
  EXPECT_EQ(download<uint16_t>(halves), tabulate(3 * items, [](uint32_t i) {
              return static_cast<uint16_t>(i % 3 == 1 ? i / 3 * 300 : 0xBBBB);
            }));
  EXPECT_EQ(download(seen),
            tabulate(items, [&](uint32_t i) { return 0xAA + 0xBB + 302 * ((i + 1) % items); }));
}

TEST_P(LoadsAndStores, NoTwoGroupAddressesAlias) {
  const uint32_t group = 2 * lanes();
  // One group fills the memory, and then two that are resident together.
  for (const uint32_t groups : {1U, 2U}) {
    const uint32_t words = static_cast<uint32_t>(config_.group_memory.size) / 4 / groups;
    const Buffer out = zeros(groups * group);
    run(R"(
        kernel void k(local uint* all, uint words, global uint* out) {
          const uint me = get_local_id(0), step = get_local_size(0);
          for (uint i = me; i < words; i += step) all[i] = i + words * get_group_id(0);
          barrier(CLK_LOCAL_MEM_FENCE);
          uint hash = 0;
          for (uint i = me; i < words; i += step) hash = 31 * hash + all[words - 1 - i];
          out[get_global_id(0)] = hash;
        })",
        {.grid = {groups * group},
         .group = {group},
         .arguments = {LocalArgument{4 * words}, value(words), out}});
    EXPECT_EQ(download(out), tabulate(groups * group, [&](uint32_t item) {
                uint32_t hash = 0;
                for (uint32_t i = item % group; i < words; i += group) {
                  hash = 31 * hash + words - 1 - i + words * (item / group);
                }
                return hash;
              }));
  }
}

TEST_P(LoadsAndStores, LocalArgumentsDoNotOverlap) {
  const Buffer out = zeros(15);
  run(R"(
      kernel void k(uchar a, local uchar* bytes, uint b, local ulong* longs, ushort c,
                    local ushort* shorts, global uint* out) {
        local uchar own[5];
        const uint me = get_local_id(0), other = 4 - me;
        own[me] = me, bytes[me] = a + me, longs[me] = (ulong)(b + me) << 32, shorts[me] = c + me;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = own[other] + bytes[other] + (longs[other] >> 32) + shorts[other];
      })",
      {.grid = {15},
       .group = {5},
       .arguments = {value(uint8_t{10}), LocalArgument{5}, value(200000U), LocalArgument{40},
                     value(uint16_t{3000}), LocalArgument{10}, out}});
  EXPECT_EQ(download(out), tabulate(15, [](uint32_t i) { return 203010 + 4 * (4 - i % 5); }));
}

TEST_P(LoadsAndStores, WarpsThatFightOverOneSetAllFinish) {
  const uint32_t warps = std::min(capacity() / lanes(), 12U);
  const auto stride = static_cast<uint32_t>(config_.l1.size / 4);
  const Words in = random_words(warps * stride);
  const Buffer out = zeros(warps * lanes());
  run(R"(
      kernel void k(global const uint* in, uint lanes, uint stride, global uint* out) {
        const uint i = get_global_id(0);
        uint sum = 0;
        for (uint j = 0; j < 8; ++j) sum += in[i / lanes * stride + j % 4];
        out[i] = sum;
      })",
      {.grid = {warps * lanes()}, .arguments = {upload(in), value(lanes()), value(stride), out}});
  EXPECT_EQ(download(out), tabulate(warps * lanes(), [&](uint32_t i) {
              const uint32_t* line = &in[i / lanes() * stride];
              return 2 * std::accumulate(line, line + 4, 0U);
            }));
}

// The warps come to each line at different times, so over the sweep one arrives as it is filled.
TEST_P(LoadsAndStores, AReadMayArriveAsItsLineIsFilled) {
  const Words in = random_words(4 * line_words());
  const uint32_t items = 4 * lanes();
  std::set<uint64_t> merges;
  for (uint32_t latency = 1; latency <= 24; ++latency) {
    set_latency(latency);
    const Buffer out = zeros(items);
    const LaunchStatistics statistics =
        run(R"(
        kernel void k(global const uint* in, uint lanes, uint line, global uint* out) {
          const uint i = get_global_id(0), warp = i / lanes;
          uint sum = 0;
          for (uint j = 0; j < 3; ++j) sum += in[j * line + warp] ^ in[(j + warp % 2) * line];
          out[i] = sum;
        })",
            {.grid = {items}, .arguments = {upload(in), value(lanes()), value(line_words()), out}});
    EXPECT_EQ(download(out), tabulate(items,
                                      [&](uint32_t i) {
                                        const uint32_t warp = i / lanes();
                                        uint32_t sum = 0;
                                        for (uint32_t j = 0; j < 3; ++j) {
                                          sum += in[j * line_words() + warp] ^
                                                 in[(j + warp % 2) * line_words()];
                                        }
                                        return sum;
                                      }))
        << "latency " << latency;
    merges.insert(statistics[Counter::l1_merges]);
  }
  if (GetParam() == "narrow" || GetParam() == "uncoalesced") return;
  // With a full-width LSU, some read has crossed from hitting its line to joining the miss.
  EXPECT_EQ(merges.size() > 1, GetParam() != "emulator" && config_.l1.merges > 1);
}

using Atomics = LoadsAndStores;
RUN_ON(Atomics, "emulator", "tiny", "small", "fermi", "cramped", "narrow", "uncoalesced", "shared");

TEST_P(Atomics, AlternatingLinesLoseNothingUnderBackPressure) {
  reopen({"memory.latency=5", "memory.bytes_per_cycle=2"}, 7);
  const uint32_t items = 2 * lanes() + 1;
  const Buffer counts = zeros(line_words() + 1);
  run(R"(
      kernel void k(global uint* counts, uint line) {
        const uint odd = get_global_id(0) % 2;
        atomic_add(counts + odd * line, 1);
        atomic_add(counts + !odd * line, 1);
        atomic_add(counts, 100);
        atomic_add(counts + line, 1000);
      })",
      {.grid = {items}, .arguments = {counts, value(line_words())}});
  EXPECT_EQ(download(counts).front(), 101 * items);
  EXPECT_EQ(download(counts).back(), 1001 * items);
}

TEST_P(Atomics, ResultsUsedAtOnceAsIndicesFormAPermutation) {
  const uint32_t items = 3 * lanes() + 1;
  const Buffer by_local = zeros(items);
  const Buffer by_global = zeros(items);
  run(R"(
      kernel void k(global uint* by_local, global uint* by_global, global uint* global_next) {
        local uint next;
        const uint me = get_local_id(0);
        if (me == 0) next = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        by_local[atomic_inc(&next)] = me + 1;
        by_global[atomic_inc(global_next)] = me + 1;
      })",
      {.grid = {items}, .group = {items}, .arguments = {by_local, by_global, zeros(1)}});
  for (const Buffer& buffer : {by_local, by_global}) {
    Words order = download(buffer);
    std::ranges::sort(order);
    EXPECT_EQ(order, tabulate(items, [](uint32_t i) { return i + 1; }));
  }
}

TEST_P(Atomics, ALoadSeesAnAtomicToItsCachedLine) {
  EXPECT_EQ(outputs(R"(
      kernel void k(volatile global uint* out) {
        const uint i = get_global_id(0), before = out[i];
        atomic_add(out + i, i + 1);
        out[i] = 2 * out[i] + before;
      })",
                    2 * lanes()),
            tabulate(2 * lanes(), [](uint32_t i) { return 2 * (i + 1); }));
}

using Launches = KernelTest;
RUN_ON(Launches, "emulator", "tiny", "small", "fermi", "cramped");

// The two programs have the same size, so the driver puts them at the same addresses.
TEST_P(Launches, NothingStaleSurvivesFromTheLaunchBefore) {
  const std::string source = R"(
      constant uint table[2] = {SEED, 2 * SEED};
      kernel void k(global uint* data, uint add, global uint* where) {
        const uint i = get_global_id(0);
        *where = (uint)table;
        data[i] = (data[i] ^ SEED) + table[i % 2] + add;
      })";
  const Buffer data = zeros(lanes());
  const Buffer where = zeros(1);
  std::set<uint32_t> table_addresses;
  uint32_t add = 0;
  for (const uint32_t seed : {1234U, 5678U, 1234U}) {
    const Words before = random_words(lanes());
    driver_->write(data, {reinterpret_cast<const uint8_t*>(before.data()), 4 * before.size()});
    Program program = compile(source, {fmt::format("SEED={}", seed)});
    driver_->launch(program, {.grid = {lanes()}, .arguments = {data, value(++add), where}});
    driver_->unload(program);
    table_addresses.insert(download(where)[0]);
    EXPECT_EQ(download(data), tabulate(lanes(), [&](uint32_t i) {
                return (before[i] ^ seed) + seed * (i % 2 + 1) + add;
              }));
  }
  EXPECT_EQ(table_addresses.size(), 1U);
}

// Reading takes no simulated time, and the memory commits a write only when it answers.
TEST_P(Launches, ResultsAreInMemoryWhenTheEndIsSignalled) {
  reopen({"memory.latency=900"}, 3);
  EXPECT_EQ(outputs("kernel void k(global uint* out) { out[get_global_id(0)] = 5; }", 3 * lanes()),
            Words(3 * lanes(), 5));
}

class Counters : public LoadsAndStores {
 protected:
  // Every work-item computes $s1, the address of its word, and then does `rest`.
  LaunchStatistics count(const std::string& rest, uint32_t items, uint32_t group) {
    Program program = compile(R"(module &m:1:0:$full:$small:$default;
        prog kernel &k(kernarg_u32 %data) {
          group_u32 %shared[1024];
          workitemabsid_u32 $s0, 0;
          ld_kernarg_align(4)_u32 $s2, [%data];
          mad_u32 $s1, $s0, 4, $s2;)" +
                              rest + "ret; };");
    instructions_ = program.kernel("k").code.size();
    return driver_->launch(program,
                           {.grid = {items}, .group = {group}, .arguments = {zeros(2048)}});
  }

  const std::string store_ = "st_global_align(4)_u32 $s0, [$s1];";
  uint64_t instructions_ = 0;
};
RUN_ON(Counters, "tiny", "small", "fermi", "cramped");

TEST_P(Counters, OfStraightCode) {
  const uint32_t group = lanes() + 1;
  const LaunchStatistics counted = count(store_, 3 * group, group);
  EXPECT_EQ(counted[Counter::groups], 3U);
  EXPECT_EQ(counted[Counter::issued], 6 * instructions_);
  EXPECT_EQ(counted[Counter::lane_instructions], 3 * group * instructions_);
  EXPECT_EQ(counted[Counter::divergent_branches], 0U);
  EXPECT_EQ(counted[Counter::barrier], 0U);
  EXPECT_EQ(counted[Counter::global_atomics], 0U);
  EXPECT_EQ(counted[Counter::group_accesses], 0U);
  EXPECT_GE(counted[Counter::icache_misses], 1U);
  EXPECT_GT(counted[Counter::cycles], static_cast<uint64_t>(config_.memory.latency));

  uint64_t slots = 0;
  for (const CounterRow& row : counter_table) {
    if (row.kind == CounterKind::issue_slot) slots += counted[row.counter];
  }
  EXPECT_EQ(slots, counted[Counter::cycles] * static_cast<uint64_t>(config_.core.schedulers));
}

TEST_P(Counters, OfALoopThatLanesLeaveOneByOne) {
  const LaunchStatistics counted = count(R"(
      @again:
        st_global_align(4)_u32 $s0, [$s1];
        sub_u32 $s0, $s0, 1;
        cmp_ge_b1_s32 $c0, $s0, 0;
        cbr_b1 $c0, @again;)",
                                         lanes(), lanes());
  EXPECT_EQ(counted[Counter::divergent_branches], lanes() - 1);
}

// Against a kernel that only stores, which reads the same packet and arguments.
TEST_P(Counters, OfTheL1) {
  const uint32_t lines = divide_up(lanes(), line_words());
  const LaunchStatistics base = count(store_, lanes(), lanes());
  EXPECT_EQ(base[Counter::l1_writes], lines);
  EXPECT_EQ(base[Counter::bytes_written], 4 * lanes());

  // The second load needs the first one's result, a zero, so it comes after the fill.
  const LaunchStatistics counted = count(R"(
      ld_global_align(4)_u32 $s3, [$s1];
      add_u32 $s3, $s3, $s1;
      ld_global_align(4)_u32 $s0, [$s3];)" + store_,
                                         lanes(), lanes());
  const auto more = [&](Counter counter) { return counted[counter] - base[counter]; };
  EXPECT_EQ(more(Counter::l1_misses), lines);
  EXPECT_EQ(more(Counter::l1_hits), lines);
  EXPECT_EQ(more(Counter::l1_merges), 0U);
  EXPECT_EQ(more(Counter::bytes_read),
            4 * lines * line_words() +
                more(Counter::icache_misses) * static_cast<uint64_t>(config_.icache.line));
}

TEST_P(Counters, OfAtomicsAndBankConflicts) {
  const std::string atomic = "atomicnoret_add_global_rlx_agent_u32 [$s1], 1;";
  EXPECT_EQ(count(atomic, lanes() + 1, lanes())[Counter::global_atomics], lanes() + 1);

  const auto passes = [&](int stride) {
    return count(
        fmt::format("mul_u32 $s3, $s0, {}; st_group_align(4)_u32 $s0, [%shared][$s3];", 4 * stride),
        lanes(), lanes())[Counter::group_accesses];
  };
  EXPECT_EQ(passes(1), divide_up(lanes(), static_cast<uint32_t>(config_.group_memory.banks)));
  EXPECT_EQ(passes(config_.group_memory.banks), lanes());
}

}  // namespace
}  // namespace heddle
