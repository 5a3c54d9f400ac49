// The sub-group functions against the same computations on the host.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

// What one work-item can learn of its sub-group.
struct Lane {
  std::vector<int64_t> x;  // Of every lane.
  uint64_t id;
  uint64_t warp;
  uint64_t warps;
  uint64_t widest;

  // The bits of the lanes for which `holds`.
  [[nodiscard]] uint64_t where(const std::function<bool(uint64_t)>& holds) const {
    uint64_t mask = 0;
    for (uint64_t n = 0; n < x.size(); ++n) mask |= uint64_t{holds(n)} << n;
    return mask;
  }
  [[nodiscard]] uint64_t odd() const {
    return where([&](uint64_t n) { return x[n] % 2 != 0; });
  }
  // Those that take the same side of `if (x & 1)`.
  [[nodiscard]] uint64_t party() const {
    return where([&](uint64_t n) { return (x[n] - x[id]) % 2 == 0; });
  }

  template <typename T, typename Combine>
  [[nodiscard]] T fold(uint64_t count, T result, Combine combine) const {
    for (uint64_t n = 0; n < count; ++n) result = combine(result, static_cast<T>(x[n]));
    return result;
  }
};

struct Case {
  std::string expression;  // Of `long x`, `uint id`, `uint n`, the size, and `uint4 odd`.
  std::function<uint64_t(const Lane&)> expected;
};

#define COLLECTIVE(expression, ...)                                              \
  Case {                                                                         \
    expression, [](const Lane& l) { return static_cast<uint64_t>(__VA_ARGS__); } \
  }

class SubGroups : public KernelTest {
 protected:
  // Two groups of 5 × 3 × `depth`, of which the grid cuts the second to 4 × 3 × `depth`.
  void check(const std::vector<Case>& cases) {
    if (GetParam() == "emulator") reopen({"core.lanes=64"});
    const uint32_t depth = std::min(capacity() / 15, 5U);
    const uint32_t items = 9 * 3 * depth;
    std::vector<int64_t> inputs =
        tabulate(items, [&](uint32_t) { return static_cast<int64_t>(random_()) / 128; });
    const Buffer out = zeros(2 * cases.size() * items);
    run(source_of(cases),
        {.grid = {9, 3, depth}, .group = {5, 3, depth}, .arguments = {upload(inputs), out}});
    const std::vector<uint64_t> results = download<uint64_t>(out);

    for (const auto& [first, size] : {std::pair{0U, 15 * depth}, {15 * depth, 12 * depth}}) {
      for (uint32_t place = 0; place < size; ++place) {
        const auto start = inputs.begin() + first + place / lanes() * lanes();
        const Lane lane{{start, start + std::min(lanes(), size - place / lanes() * lanes())},
                        place % lanes(),
                        place / lanes(),
                        divide_up(size, lanes()),
                        std::min(lanes(), 15 * depth)};
        for (size_t c = 0; c < cases.size(); ++c) {
          ASSERT_EQ(results[c * items + first + place], cases[c].expected(lane))
              << cases[c].expression << " in lane " << lane.id << " of " << lane.x.size();
        }
      }
    }
  }

 private:
  static std::string source_of(const std::vector<Case>& cases) {
    std::string source = R"(
        #pragma OPENCL EXTENSION cl_khr_subgroups : enable
        #define BITS(ballot) as_ulong((ballot).lo)
        #define APART(call) (x & 1 ? call : call)
        kernel void k(global const long* in, global ulong* out) {
          const uint items = 27 * get_global_size(2), width = get_local_size(0);
          const uint i = get_group_id(0) * 15 * get_global_size(2) +
                         (get_local_id(2) * 3 + get_local_id(1)) * width + get_local_id(0);
          const uint id = get_sub_group_local_id(), n = get_sub_group_size();
          const long x = in[i];
          const uint4 odd = sub_group_ballot(x & 1);
          out += i;)";
    for (const Case& tried : cases)
      source += fmt::format("*out = {}; out += items;\n", tried.expression);
    return source + "}";
  }
};
RUN_ON(SubGroups, "emulator", "tiny", "small", "fermi");

TEST_P(SubGroups, QueriesAndVotes) {
  check({COLLECTIVE("id", l.id), COLLECTIVE("n", l.x.size()),
         COLLECTIVE("get_sub_group_id()", l.warp), COLLECTIVE("get_num_sub_groups()", l.warps),
         COLLECTIVE("get_max_sub_group_size()", l.widest),
         COLLECTIVE("sub_group_all(id < 3)", l.x.size() <= 3),
         COLLECTIVE("sub_group_any(id == 3)", l.x.size() > 3),
         COLLECTIVE("sub_group_non_uniform_all_equal(x & 1)",
                    std::popcount(l.party()) == std::ssize(l.x)),
         COLLECTIVE("APART(sub_group_non_uniform_all_equal((float)(x & 1))) * n", l.x.size()),
         COLLECTIVE("APART(sub_group_non_uniform_all(x & 1))", l.x[l.id] & 1),
         COLLECTIVE("APART(sub_group_non_uniform_any(x & 1))", l.x[l.id] & 1),
         COLLECTIVE("APART(sub_group_elect())",
                    static_cast<int>(l.id) == std::countr_zero(l.party()))});
}

TEST_P(SubGroups, Ballots) {
  check(
      {COLLECTIVE("BITS(odd) | odd.z | odd.w", l.odd()),
       COLLECTIVE("BITS(APART(sub_group_ballot(1)))", l.party()),
       COLLECTIVE("sub_group_inverse_ballot(odd)", l.x[l.id] & 1),
       COLLECTIVE("sub_group_ballot_bit_extract(odd, n - 1)", l.x.back() & 1),
       COLLECTIVE("sub_group_ballot_bit_count(~odd)",
                  l.x.size() - static_cast<size_t>(std::popcount(l.odd()))),
       COLLECTIVE("sub_group_ballot_inclusive_scan(odd)", std::popcount(l.odd() << (63 - l.id))),
       COLLECTIVE("sub_group_ballot_exclusive_scan(odd)",
                  std::popcount(l.odd() << (63 - l.id) << 1)),
       COLLECTIVE("sub_group_ballot_find_lsb(get_sub_group_ge_mask())", l.id),
       COLLECTIVE("sub_group_ballot_find_msb((uint4)(-1))", l.x.size() - 1),
       COLLECTIVE("BITS(get_sub_group_eq_mask())", 1ULL << l.id),
       COLLECTIVE("BITS(get_sub_group_ge_mask())", l.where([&](uint64_t n) { return n >= l.id; })),
       COLLECTIVE("BITS(get_sub_group_gt_mask())", l.where([&](uint64_t n) { return n > l.id; })),
       COLLECTIVE("BITS(get_sub_group_le_mask())", l.where([&](uint64_t n) { return n <= l.id; })),
       COLLECTIVE("BITS(get_sub_group_lt_mask())", l.where([&](uint64_t n) { return n < l.id; }))});
}

TEST_P(SubGroups, ShufflesAndBroadcasts) {
  check({COLLECTIVE("sub_group_shuffle(x, n - 1 - id)", l.x[l.x.size() - 1 - l.id]),
         COLLECTIVE("sub_group_shuffle((char)x, id / 2)", static_cast<int8_t>(l.x[l.id / 2])),
         COLLECTIVE("sub_group_shuffle((ushort)x, 0)", static_cast<uint16_t>(l.x[0])),
         COLLECTIVE("((id ^ 1) < n) * sub_group_shuffle_xor(x, 1)",
                    (l.id ^ 1) < l.x.size() ? l.x[l.id ^ 1] : 0),
         COLLECTIVE("(id >= 2) * sub_group_shuffle_up(x, 2)", l.id >= 2 ? l.x[l.id - 2] : 0),
         COLLECTIVE("(id + 3 < n) * sub_group_shuffle_down(x, 3)",
                    l.id + 3 < l.x.size() ? l.x[l.id + 3] : 0),
         COLLECTIVE("as_int(sub_group_broadcast(as_float((int)x), n - 1))",
                    static_cast<int32_t>(l.x.back())),
         COLLECTIVE("sub_group_non_uniform_broadcast((long3)(1, 2, x), n / 2).z",
                    l.x[l.x.size() / 2]),
         COLLECTIVE("APART(sub_group_broadcast_first(x))",
                    l.x[static_cast<size_t>(std::countr_zero(l.party()))])});
}

TEST_P(SubGroups, ScansAndReductions) {
  static constexpr auto least = [](auto a, auto b) { return std::min(a, b); };
  static constexpr auto most = [](auto a, auto b) { return std::max(a, b); };
  check({COLLECTIVE("sub_group_reduce_add(x)", l.fold(l.x.size(), int64_t{0}, std::plus())),
         COLLECTIVE("sub_group_reduce_min((int)x)", l.fold(l.x.size(), INT32_MAX, least)),
         COLLECTIVE("sub_group_reduce_max((ulong)x)", l.fold(l.x.size(), uint64_t{0}, most)),
         COLLECTIVE("sub_group_reduce_add((float)id)", l.x.size() * (l.x.size() - 1) / 2),
         COLLECTIVE("sub_group_scan_inclusive_add((uint)x)", l.fold(l.id + 1, 0U, std::plus())),
         COLLECTIVE("sub_group_scan_inclusive_max((int)x)", l.fold(l.id + 1, INT32_MIN, most)),
         COLLECTIVE("sub_group_scan_exclusive_add(x)", l.fold(l.id, int64_t{0}, std::plus())),
         COLLECTIVE("sub_group_scan_exclusive_min((uint)x)", l.fold(l.id, UINT32_MAX, least)),
         COLLECTIVE("sub_group_scan_exclusive_max(x)", l.fold(l.id, INT64_MIN, most)),
         COLLECTIVE("as_uint(sub_group_scan_exclusive_min((float)x))",
                    std::bit_cast<uint32_t>(l.fold(l.id, INFINITY, least)))});
}

// Each of these could tempt a compiler or the core to run a warp's halves apart.
TEST_P(SubGroups, LanesHaveMetAgainAfterDivergence) {
  const Words results = outputs(R"(
      kernel void k(global uint* out) {
        local uint shared[64];
        const uint id = get_sub_group_local_id(), n = get_sub_group_size(), i = get_global_id(0);
        uint sum = 0;
        if (id & 1) {
          if (out[i] == 77) return;
          atomic_inc(out + i);
        }
        sum += sub_group_reduce_add(1);
        if (id & 1) atomic_dec(out + i);
        for (uint j = 0; j < id; ++j) atomic_or(out + i, 0);
        sum += sub_group_reduce_add(1);
        for (uint j = 0; j < 3 + out[i]; ++j) {
          if (id > j) {
            if (atomic_or(out + i, 0) == 77) break;
          }
          sum += sub_group_reduce_add(1);
        }
        shared[id] = id;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = sum + shared[n - 1 - id];
      })",
                                lanes());
  EXPECT_EQ(results, tabulate(lanes(), [&](uint32_t id) { return 6 * lanes() - 1 - id; }));
}

}  // namespace
}  // namespace heddle
