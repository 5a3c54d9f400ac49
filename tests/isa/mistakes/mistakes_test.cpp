#include "tests/isa/mistakes/fixture.h"

namespace heddle {
namespace {

using testing::HasSubstr;

struct Case {
  std::string name;
  std::string body;  // From line 2 on.
  std::string found{};
  std::string words{};
};

const std::vector<Case> cases{
    {"MissingBarrier", "tile[l] = 99; BARRIER; tile[l] = in[i];\nout[i] = tile[31 - l];",
     "race 2 3", "different warps"},
    {"OverwrittenTooSoon",
     "tile[l] = i; BARRIER;\nout[i] = tile[31 - l];\ntile[l] = 99; BARRIER; out[i] += tile[0];",
     "race 3 4", "tile["},
    {"SumWithoutAnAtomic", "out[0] += in[i];", "race 2 2", "out[0]"},
    {"BarrierBetweenGroups", "out[i] = i + 1; BARRIER;\nif (out[63 - i] == 1000) out[i] = 0;",
     "race 2 3", "different groups"},
    {"SameValuesInNoOrder", "volatile global uint* v = out; v[0] = 1;\nv[0] = 2;", "race 2 3"},
    {"LanesOfOneStore", "if (i < 2) out[0] = i;", "race 2 2", "different values at once"},
    {"ReadBesideAtomics", "if (l == 0) tile[0] = 0; BARRIER;\natomic_inc(tile);\nout[i] = tile[0];",
     "race 3 4"},
    {"WiderWarpAssumed",
     "volatile local uint* v = tile; v[l] = i; BARRIER;\nif (l < 16) { v[l] += v[l + 16]; v[l] += "
     "v[l + 8]; }\nif (l == 0) out[i] = v[0];",
     "race 3 3"},
    {"CounterWithoutAFence",
     "if (l == 0) out[1 + i / 32] = 5 + i;\nif (l == 0 && atomic_inc(out) == 1) out[3] = out[1] + "
     "out[2];",
     "race 2 3"},

    {"OrderWithinAWarp", "volatile local uint* v = tile; v[l] = i;\nout[i] = v[l ^ 7];"},
    {"SameValue",
     "if (in[i] > 3) out[0] = 1;\ntile[0] = 7; out[1] = ((volatile local uint*)tile)[0];"},
    {"NeighbouringBytes", "((global uchar*)out)[l % 8 * 8 + i / 8] = i;"},
    {"Atomics", "atomic_add(out + i % 3, in[i]); atom_add((global ulong*)out + 2, 1UL << 31);"},
    {"LoopOfCompareAndSwaps",
     "uint seen = out[0], old;\nwhile ((old = atomic_cmpxchg(out, seen, seen * 3 + 1)) != seen) "
     "seen = old;"},
    {"Lock",
     "while (atomic_cmpxchg(out, 0, 1) != 0) {}\n((volatile global uint*)out)[1] += "
     "i;\natomic_xchg(out, 0);"},
    {"VolatileFlag",
     "volatile local uint* v = tile; v[l] = 0; BARRIER;\nif (l == 31) { out[i] = 9; mem_fence(3); "
     "v[0] = 1; }\n"
     "if (l == 0) { while (v[0] == 0) {} mem_fence(3); out[i] = out[i + 31]; }"},
    {"LastGroupSums",
     "out[i] = i == 0 ? out[0] & 0 : i; mem_fence(3); BARRIER;\nif (l == 0) tile[0] = "
     "atomic_inc((global uint*)in); BARRIER;\n"
     "if (tile[0] == 1 && l == 9) out[i] = out[i ^ 32];"},

    {"LocalNeverZeroed", "atomic_inc(tile + l % 4); BARRIER;\nout[i] = tile[l % 4];",
     "uninitialised 2 3", "'tile'"},
    {"PrivateArrayInMemory",
     "uint own[40]; own[0] = i;\nuint x = own[in[i] % 40];\nout[i] = x + 1;", "uninitialised 3 4",
     "'own'"},
    {"PrivateArrayInRegisters",
     "uint sums[2]; for (int j = 0; j < 2; ++j) sums[j] += in[j]; out[i] = sums[0] * sums[1];",
     "uninitialised 2 2", "'sums'"},
    {"UnsetBranch", "if (l) tile[l] = 1; BARRIER;\nif (tile[l] == 77) out[i] = 1;",
     "uninitialised 3 3", "a branch"},
    {"UnsetAddress", "if (l) tile[l] = 1; BARRIER;\nout[i] = in[tile[l] & 1];", "uninitialised 3 3",
     "an address"},
    {"UnsetButUnused",
     "if (l < 8) tile[l] = 1; BARRIER;\nuint x = tile[l]; out[i] = l < 8 ? x : 0;"},
    {"Padding",
     "typedef struct { uint a; ulong b; } S; local S s[32]; s[l].a = 1; s[l].b = 2; BARRIER;\nif "
     "(i < 16) ((global S*)out)[i] = s[31 - l];"},

    {"UnsetMember",
     "typedef struct { uint a, b; } S; local S s[32]; s[l].a = i; BARRIER;\nout[i] = s[31 - l].a + "
     "s[31 - l].b;",
     "uninitialised 3 3", "'s'"},

    {"IntoTheNextVariable",
     "local uint next[32]; next[l] = 0;\ntile[l + 1] = i; BARRIER; out[i] = tile[1] + next[31 - "
     "l];",
     "out_of_bounds 3", "write of tile[32] is outside 'tile', which has 32 elements"},
    {"IntoTheNextBuffer",
     "global const uint* p = in;\nfor (uint j = 0; j < in[2]; ++j, p += 1088) out[i] += *p;",
     "out_of_bounds 3",
     "read of in[1088] is outside 'in', which has 64 elements (256 bytes); it lands in 'out'"},
    {"BeforeAPrivateArray",
     "uint a[40] = {i}, b[40] = {l};\nout[i] = a[in[i] % 40] + b[(int)in[i] - 1] + a[l];",
     "out_of_bounds 3", "b[-1]"},
    {"EitherBuffer", "global const uint* p = l % 2 ? in : out;\nout[i] = p[i];"},

    {"BarrierInAnIf", "tile[l] = i;\nif (l < 16)\nBARRIER;\nout[i] = in[i] + tile[l];",
     "divergent_barrier 3 4", "arrived at this barrier, but 16 work-items from"},
    {"UnevenLoop", "for (uint j = 0; j < in[i] / 8 % 2 + 1; ++j)\nBARRIER;\nout[i] += 1;",
     "divergent_barrier 2 3"},
    {"TwoBarriers",
     "if (l < 16) { tile[l] = 1;\nBARRIER; out[i] = tile[15 - l]; } else { out[i] = 2;\nBARRIER; "
     "atomic_inc(out + i); }",
     "divergent_barrier 3 4", "another one"},
    {"EarlyReturn",
     "if (l >= 13) { out[i] = 5; return; }\ntile[l] = i; BARRIER;\nout[i] = tile[12 - l];"},
    {"ReturnFromALoop",
     "for (uint j = 0; j < in[3]; ++j) { tile[l] = j; BARRIER;\nif (l > 20 - j) return;\nout[i] += "
     "tile[0]; BARRIER; }"},
};

class Mistakes : public MistakesFixture {
 protected:
  void write_kernel(const std::string& body) const {
    write("k.cl",
          "kernel void k(global const uint* in, global uint* out) { local uint tile[32]; uint i = "
          "get_global_id(0), l = get_local_id(0);\n" +
              body + "\n}");
  }
  std::string found_on(const std::string& device, const Words& options = {}) {
    return mistakes_in("k.cl", Words{"--device", device, "-DBARRIER=barrier(3)"} + options);
  }
};

class EachMistake : public Mistakes, public testing::WithParamInterface<Case> {};

INSTANTIATE_TEST_SUITE_P(, EachMistake, testing::ValuesIn(cases),
                         [](const auto& row) { return row.param.name; });

TEST_P(EachMistake, IsNamedOnBothDevicesAndNothingElseIs) {
  const Case& row = GetParam();
  write_kernel(row.body);
  for (const char* device : {"emulator", "rtl"}) {
    EXPECT_EQ(found_on(device), row.found) << result.err;
    EXPECT_EQ(result.status, row.found.starts_with("out_of_bounds") ? 3 : 0);
    EXPECT_THAT(result.err, HasSubstr(row.found.empty() ? "none seen" : row.words));
  }
}

TEST_F(Mistakes, DependOnTheWarpsWidthAndFailOnlyAStrictRun) {
  write_kernel("volatile local uint* v = tile; v[l] = 99; BARRIER; v[l] = i;\nout[i] = v[31 - l];");
  EXPECT_EQ(found_on("emulator", {"-c", "fermi", "--strict"}), "");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(found_on("emulator", {"--no-check"}), "");
  EXPECT_EQ(found_on("rtl", {"--strict", "--report", "r.html"}), "race 2 3");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("--strict: a kernel has a mistake"));
  EXPECT_THAT(read("r.html"), HasSubstr(R"("mistakes":[{"kind":"race","lines":[2,3])"));
}

TEST_F(Mistakes, AreFoundInHsailAndInStoredObjects) {
  write("k.hsail", R"(module &m:1:0:$full:$small:$default;
    kernel &k(kernarg_u32 %in, kernarg_u32 %out) {
      group_u32 %tile[32]; group_u32 %next[32];
      workitemid_u32 $s0, 0; shl_u32 $s0, $s0, 2;
      ld_group_u32 $s1, [%next][$s0];
      ld_kernarg_u32 $s2, [%out]; st_global_u32 $s1, [$s2]; barrier;
      st_group_u32 $s0, [%tile][$s0 + 4];
      ret;
    };)");
  succeed({"compile", "k.hsail", "-o", "k.hco"});
  for (const char* file : {"k.hsail", "k.hco"}) {
    EXPECT_EQ(mistakes_in(file, {"--device", "emulator"}), "out_of_bounds 7; uninitialised 5 6");
    EXPECT_THAT(result.err, HasSubstr("tile[32] is outside 'tile'"));
  }
}

TEST_F(Mistakes, ABufferIsUnsetUntilTheHostOrAKernelWritesIt) {
  write("k.cu", R"(__global__ void copy(int* to, const int* from) {
      to[threadIdx.x] = from[threadIdx.x];
    }
    int main(int count, char**) {
      int *a, *b, *c, *managed;
      for (int** buffer : {&a, &b, &c}) cudaMalloc(buffer, 256);
      cudaMallocManaged(&managed, 256);
      for (int i = 0; i < 64; ++i) managed[i] = 0;
      cudaMemset(a, 1, 128);
      copy<<<1, 32>>>(a + 32, managed);
      copy<<<1, 63>>>(b, a);
      copy<<<1, 62 + count>>>(c, b);
    })");
  succeed({"cc", "-include", "initializer_list", "k.cu"});
  const Words exec{"exec",   "--device", "emulator", "--stats",
                   "s.json", "--strict", "--",       "./a.out"};
  succeed(exec);
  expect_failure(exec + Words{"one more"}, 3, "reads a part of 'from' that nothing has written");
  EXPECT_EQ(listed(), "uninitialised 2 2");
}

}  // namespace
}  // namespace heddle
