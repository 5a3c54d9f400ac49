// The front end's text and its refusals. tests/kernels runs what it compiles.
#include "compiler/frontend/opencl.h"

#include <gmock/gmock.h>

#include "compiler/frontend/claims.h"
#include "support/error.h"
#include "support/files.h"
#include "tests/compiler/round_trip.h"

namespace heddle {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Options = std::vector<std::string>;

int occurrences(const std::string& text, const std::string& word) {
  int count = 0;
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

class Opencl : public testing::Test {
 protected:
  OpenclResult compile(const std::string& source, const Options& options = {}) {
    write_file(path_, source);
    return compile_opencl(path_, {}, options);
  }

  // The HSAIL, which the HSA Foundation's assembler must accept.
  std::string hsail(const std::string& source, const Options& options = {}) {
    std::string text = compile(source, options).hsail;
    through_assembler(text);
    return text;
  }

  std::string refusal(const std::string& source, const Options& options = {}) {
    try {
      compile(source, options);
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::bad_input) << error.what();
      return error.what();
    }
    return "accepted";
  }

  TemporaryFolder folder_;
  std::filesystem::path path_ = folder_.path() / "my \"kérnel\".cl";
};

TEST_F(Opencl, ToolsAreFound) {
  for (const OpenclTool& tool : check_opencl_tools()) EXPECT_TRUE(tool.found) << tool.detail;
}

TEST_F(Opencl, RelaxedMathTakesTheNativeInstructions) {
  const std::string source = "kernel void k(global float2* v) { v[0] = sin(v[0]) / sqrt(v[1]); }";
  EXPECT_THAT(hsail(source, {"-cl-fast-relaxed-math"}),
              AllOf(HasSubstr("nsin_f32"), HasSubstr("nsqrt_f32"), HasSubstr("nrcp_f32"),
                    Not(HasSubstr("cbr"))));
  EXPECT_THAT(hsail(source), AllOf(HasSubstr("div_f32"), Not(HasSubstr("nsin_f32"))));
}

TEST_F(Opencl, OptDisableKeepsVariablesBranchesAndCalls) {
  const std::string source = R"(
      inline int twice(int x) { return 2 * x; }
      kernel void k(global int* v) {
        int sum = 0;
        for (int i = 0; i < 4; ++i) sum += twice(i);
        v[0] = sum;
      })";
  EXPECT_THAT(hsail(source), Not(HasSubstr("cbr")));
  const std::string text = hsail(source, {"-cl-opt-disable"});
  EXPECT_THAT(text, AllOf(HasSubstr("cbr"), HasSubstr("call &function.twice")));
  EXPECT_GE(finalize(text, "k", {}).kernels[0].descriptor.private_bytes, 12);
}

TEST_F(Opencl, ParametersAreDescribed) {
  const std::string text = hsail(R"(
      typedef struct { char c; int i; } Pair;
      typedef ushort Count;
      kernel __attribute__((reqd_work_group_size(2, 3, 4)))
      void k(Count n, long3 v, Pair pair, constant float4* in, local char* scratch,
             global Pair* __global_offset_0, global unsigned* größe) {})");
  for (const char* expected :
       {R"("%n", "n", "value", "u16", 1;)", R"("%v", "v", "value", "i64", 3;)",
        "align(32) kernarg_s64 %v[4]", R"("%pair", "pair", "bytes", "u8", 8;)",
        R"("%in", "in", "buffer", "f32", 4;)", R"("%scratch", "scratch", "local", "i8", 1;)",
        R"("%__arg5", "__global_offset_0", "buffer", "u8", 1;)",
        R"("%__arg6", "gr\303\266\303\237e", "buffer", "u32", 1;)",
        R"("%__global_offset_2", "__global_offset_2", "hidden", "u32", 1;)",
        "requiredworkgroupsize 2, 3, 4;"}) {
    EXPECT_THAT(text, HasSubstr(expected));
  }
}

TEST_F(Opencl, LibraryCodeTakesTheLineOfItsCall) {
  write_file(folder_.path() / "twice.h", "\n\n\n\n\n\nfloat twice(float x) { return x + x; }");
  const std::string text = hsail(
      "#include <twice.h>\nkernel void k(global float* p) {\n  *p = twice(\n    NAME(*p));\n}",
      {"-DNAME=exp", "-I" + folder_.path().string()});
  const auto line_of = [&](const std::string& mnemonic) {
    const size_t start = text.rfind("loc ", text.find(mnemonic));
    return text.substr(start, text.find('\n', start) - start);
  };
  EXPECT_THAT(line_of("fma_f32"),
              AllOf(HasSubstr("loc 4 "), HasSubstr(R"(/my \"k\303\251rnel\".cl)")));
  EXPECT_THAT(line_of("st_global"), HasSubstr("loc 3 "));
  EXPECT_THAT(text, testing::ContainsRegex("loc 7 [0-9]+ \"[^\"]*twice.h\";\n  add_f32"));
}

TEST_F(Opencl, BuiltinsUseTheCoresInstructions) {
  const std::string text = hsail(R"(
      kernel void k(global float* f, global uint* u) {
        f[0] = sqrt(f[1]) / mad(f[2], f[3], native_recip(f[4]));
        u[0] = mul_hi(u[1], u[2]) + popcount(u[3]) + clz(u[4]) + rotate(u[5], u[6]);
      })");
  for (const char* mnemonic : {"sqrt_f32", "div_f32", "fma_f32", "nrcp_f32", "mulhi_u32",
                               "popcount_u32_b32", "firstbit_u32_u32", "+24]"}) {
    EXPECT_EQ(occurrences(text, mnemonic), 1) << mnemonic;
  }
  EXPECT_THAT(text, AllOf(Not(HasSubstr("$d0")), Not(HasSubstr("$c0"))));
}

TEST_F(Opencl, UnrollingFollowsThePragma) {
  const auto loads = [&](const std::string& pragma, const std::string& trips) {
    return occurrences(hsail("kernel void k(global float* p, uint n) { float s = 0;\n" + pragma +
                             "\nfor (uint i = 0; i < " + trips + "; ++i) s += p[i]; *p = s; }"),
                       "ld_global");
  };
  EXPECT_EQ(loads("", "n"), 4 + 1);  // And a loop for the rest.
  EXPECT_EQ(loads("#pragma nounroll", "n"), 1);
  EXPECT_EQ(loads("#pragma unroll 8", "800"), 8);
  EXPECT_EQ(loads("#pragma unroll", "200"), 200);
}

TEST_F(Opencl, AKernelMayKeepMoreValuesThanHsailasmHasRegisters) {
  const OpenclResult result = compile(R"(
      kernel void k(volatile global ulong* p) {
        ulong kept[1200];
        #pragma unroll
        for (int i = 0; i < 1200; ++i) kept[i] = *p;
        #pragma unroll
        for (int i = 0; i < 1200; ++i) *p = kept[i];
      })");
  EXPECT_THAT(result.hsail, AllOf(HasSubstr("$d1199"), Not(HasSubstr("private"))));
  EXPECT_GT(finalize(result.hsail, "k", {}).kernels[0].descriptor.private_bytes, 8000);
}

TEST_F(Opencl, AKernelOfHundredsOfLoopsIsNotUnrolledButItsNeighbourIs) {
  const std::string loop = "for (uint i = 0; i < n; ++i) s = s * s + p[i];\n";
  std::string source =
      "kernel void few(global uint* p, uint n) { uint s = 0;" + loop + "*p = s; }\n";
  source += "kernel void many(global uint* p, uint n) { uint s = 0;";
  for (int i = 0; i < 300; ++i) source += loop;
  const std::string text = hsail(source + "switch (s) { case 1: *p = 5; case 4: p[1] = 7; } }");
  const size_t many = text.find("kernel &many");
  EXPECT_GT(occurrences(text.substr(0, many), "ld_global"), 1);
  EXPECT_EQ(occurrences(text.substr(many), "ld_global"), 300);
}

TEST_F(Opencl, FilesAsPeopleSaveThemCompileAlike) {
  const std::string clean = compile("// a\nkernel void k(global int* p) {\n  *p = 1;\n}\n").hsail;
  EXPECT_EQ(
      compile("\xEF\xBB\xBF// é\xE9\r\nkernel void k(global int* p) {\r\n  *p = 1;\r\n}").hsail,
      clean);
  EXPECT_THAT(refusal(std::string("\xFF\xFEk\0e\0", 6)), HasSubstr("UTF-16"));
}

TEST_F(Opencl, WarningsAreReturnedSilencedOrFatal) {
  const std::string source = "#warning careful\nkernel void k() {}";
  EXPECT_THAT(compile(source).warnings, HasSubstr(".cl:1:2: warning: careful"));
  EXPECT_EQ(compile(source, {"-w", "-cl-opt-disable", "-cl-fast-relaxed-math"}).warnings, "");
  EXPECT_THAT(refusal(source, {"-Werror"}), HasSubstr("error: careful"));
  EXPECT_THAT(refusal(source, {"-O3"}), HasSubstr("unknown OpenCL build option '-O3'"));
}

TEST_F(Opencl, OnlyAnExtensionThatTheDeviceLacksDrawsAWarning) {
  const auto enabling = [&](const std::string& name) {
    return compile("#pragma OPENCL EXTENSION " + name + " : enable\n").warnings;
  };
  EXPECT_THAT(enabling("made_up"), HasSubstr("'made_up'"));
  EXPECT_THAT(enabling("cl_khr_gl_msaa_sharing"), HasSubstr("'cl_khr_gl_msaa_sharing'"));
  for (const std::string& name : opencl_claims({}).extensions) EXPECT_EQ(enabling(name), "");
}

TEST_F(Opencl, TheMacrosAreThoseOfTheClaims) {
  const auto defines = [&](const Target& target, const std::string& macro) {
    write_file(path_, "#ifdef " + macro + "\n#warning defined\n#endif\n");
    return !compile_opencl(path_, target, {}).warnings.empty();
  };
  const Target least{.floating = false, .atomics = false, .doubles = Doubles::none};
  const std::vector<std::string> fewest = opencl_claims(least).extensions;
  for (const std::string& name : opencl_claims({}).extensions) {
    EXPECT_TRUE(defines({}, name)) << name;
    EXPECT_EQ(defines(least, name), std::ranges::count(fewest, name) == 1) << name;
    EXPECT_EQ(name.starts_with("cl_khr_subgroup") || name.ends_with("_store"),
              std::ranges::count(fewest, name) == 1)
        << name;
  }
  EXPECT_TRUE(defines({}, "__IMAGE_SUPPORT__"));
  EXPECT_FALSE(defines(least, "__IMAGE_SUPPORT__"));
}

TEST_F(Opencl, RefusalsNameTheLineAndTheFeature) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"kernel void k() { oops; }", "undeclared identifier 'oops'"},
      {"kernel void k(int n) { if (n) k(n - 1); }", "a kernel that calls itself"},
      {"int f(int); kernel void k() { f(3); }", "'f' is declared but never defined"},
      {"kernel void k() { __asm__(\"exit;\"); }", "inline assembly"},
      {"kernel void k(global long* p) { *p = __builtin_readcyclecounter(); }", "does not support"},
      {"kernel void k(global uint* p) { *p = (uint)__builtin_frame_address(0); }",
       "does not support"},
      {"kernel void k(global int* p) { int a[1 << 24]; a[p[0]] = 1; *p = a[p[1]]; }", "limit"},
      {"kernel void größe() {}", "ASCII"}};
  for (const auto& [source, feature] : cases) {
    EXPECT_THAT(refusal("\n" + source), AllOf(HasSubstr(path_.string() + ":2:"), HasSubstr(feature),
                                              Not(testing::ContainsRegex("llvm\\.|%[0-9]| i32 "))));
  }
}

TEST_F(Opencl, SourcesPastTheLimitsAreRefused) {
  EXPECT_THAT(refusal(std::string(max_opencl_source_bytes + 1, ' ')),
              HasSubstr("limit of 4194304"));
  write_file(folder_.path() / "self.h", "#include __FILE__\n#include __FILE__\n");
  EXPECT_THAT(refusal("#include \"self.h\""), HasSubstr("nested too deeply"));
  EXPECT_THAT(refusal("constant int x = " + std::string(300, '(')), HasSubstr("maximum of 256"));

  EXPECT_THAT(refusal("constant int x = " + std::string(100000, '~') + "1;"),
              HasSubstr("deep nesting"));

  std::string calls = "void f0(global int* p) { *p += sub_group_any(*p); }\n";
  std::string macros = "#define TWICE(x) x x\nkernel void k() {";
  for (int i = 1; i <= 40; ++i) {
    calls += fmt::format("void f{0}(global int* p) {{ f{1}(p); f{1}(p); }}\n", i, i - 1);
    macros += "TWICE(";
  }
  EXPECT_THAT(refusal(calls + "kernel void k(global int* p) { f40(p); }"),
              HasSubstr("limit of 1000000"));
  EXPECT_THAT(refusal(macros + ";" + std::string(40, ')') + "}"), HasSubstr("expands enormously"));
}

}  // namespace
}  // namespace heddle
