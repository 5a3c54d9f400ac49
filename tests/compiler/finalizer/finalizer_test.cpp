// Signatures, refusals and limits.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "support/files.h"
#include "tests/compiler/finalizer/kernels.h"
#include "tests/support/expect_error.h"

namespace heddle {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;
using enum ParameterKind;

const std::string header = "module &m:1:0:$full:$small:$default;\n";

std::string refusal(const std::string& hsail, const Target& target = {},
                    const FinalizeOptions& options = {}) {
  return refusal_of([&] { finalize(hsail, "k.hsail", target, options); });
}

// Functions &f0 to &f`depth`, of which each calls the one before it `calls` times.
std::string nested_calls(int depth, int calls) {
  std::string functions = "function &f0()() { ret; };";
  for (int level = 1; level <= depth; ++level) {
    functions += fmt::format("function &f{}()() {{", level);
    for (int call = 0; call < calls; ++call)
      functions += fmt::format("{{ call &f{}()(); }}", level - 1);
    functions += "};";
  }
  return kernel_with(fmt::format("{{ call &f{}()(); }}", depth), functions);
}

TEST(Finalizer, DescribesParameters) {
  const Kernel kernel = finalize(header + R"(kernel &k(
      kernarg_u64 %__global_offset_0, kernarg_s8 %small, kernarg_u64 %plain,
      align(16) kernarg_u8 %record[5], kernarg_f32 %pair[2], kernarg_u32 %arg5) {
    pragma "heddle.parameter", "%arg5", "größe", "buffer", "i16", 1;
    requiredworkgroupsize 0x4, WAVESIZE, 1;
  };)",
                                 "k.hsail", {})
                            .kernels[0];
  EXPECT_THAT(kernel.parameters,
              ElementsAre(FieldsAre("__global_offset_0", hidden, ScalarType::u64, 1, 0, 8, _),
                          FieldsAre("small", value, ScalarType::i8, 1, 8, 1, _),
                          FieldsAre("plain", value_or_address, ScalarType::u64, 1, 16, 8, _),
                          FieldsAre("record", bytes, ScalarType::u8, 5, 32, 5, _),
                          FieldsAre("pair", value, ScalarType::f32, 2, 40, 8, _),
                          FieldsAre("größe", buffer, ScalarType::i16, 1, 48, 4, _)));
  EXPECT_EQ(kernel.descriptor.kernarg_bytes, 64);
  EXPECT_THAT(kernel.required_group_size, ElementsAre(4, 8, 1));
}

TEST(Finalizer, LaysOutVariablesInOrderUsedOrNot) {
  EXPECT_THAT(run(kernel_with(R"(group_u8 %unused; private_u8 %spare; group_u64 %g; private_u32 %p;
    lda_group_u32 $s2, [%g]; lda_private_u32 $s3, [%p]; st_v2_global_u32 ($s2, $s3), [$s1];)"),
                  {.grid = {1}, .memory = Words(2)}),
              ElementsAre(8, 4));
}

TEST(Finalizer, FinalizesOneKernelOnRequest) {
  const std::string hsail = header + "kernel &a() {}; kernel &b() {};";
  EXPECT_EQ(finalize(hsail, "k.hsail", {}).kernels.size(), 2);
  EXPECT_THAT(finalize(hsail, "k.hsail", {}, {.kernel = "b"}).kernels,
              ElementsAre(testing::Field(&Kernel::name, "b")));
  EXPECT_EQ(refusal(hsail, {}, {.kernel = "c"}), "k.hsail has no kernel named c");
}

TEST(Finalizer, RefusesWhatTheCoreLacks) {
  const auto using_it = [](const std::string& code) {
    return kernel_with("loc 12 1 \"k.cl\";" + code + store_result);
  };
  EXPECT_THAT(refusal(using_it("add_f32 $s2, $s0, $s0;"), {.floating = false}),
              StartsWith("k.cl:12: add_f32 needs floating point"));
  EXPECT_THAT(refusal(using_it("neg_f64 $d0, $d0;"), {.doubles = Doubles::none}),
              StartsWith("k.cl:12: neg_f64 needs double"));
  EXPECT_THAT(refusal(using_it("atomicnoret_or_global_rlx_wg_b32 [$s1], 1;"), {.atomics = false}),
              StartsWith("k.cl:12: atomic_or_b32 needs atomics"));
  EXPECT_EQ(refusal(using_it("ld_global_f32 $s2, [$s1]; neg_f32 $s2, $s2;"), {.floating = false}),
            "");
}

TEST(Finalizer, RefusesWhatItCannotLink) {
  EXPECT_THAT(refusal(kernel_with("{ call &f()(); }", "decl prog function &f()();")),
              StartsWith("k.hsail:4: &f is called, but this module does not define it"));
  EXPECT_THAT(refusal(kernel_with("st_global_u32 1, [&v];", "decl prog global_u32 &v;")),
              StartsWith("k.hsail:2: &v is used, but"));
}

TEST(Finalizer, RefusesWrongDirectives) {
  for (const char* rest :
       {R"("%other", "x", "value", "u32", 1)", R"("%out", "x", "value", "u32", 2)",
        R"("%out", "x", "thing", "u32", 1)", R"("%out")"}) {
    EXPECT_THAT(refusal(kernel_with(fmt::format(R"(pragma "heddle.parameter", {};)", rest))),
                StartsWith("k.hsail:4: expected pragma"));
  }
  for (const char* pragma : {R"("heddle.declaration", "%out")", R"("heddle.attributes")",
                             R"("heddle.printf", 2)", R"("heddle.stack", 0)"}) {
    EXPECT_THAT(refusal(kernel_with(fmt::format("pragma {};", pragma))),
                StartsWith("k.hsail:4: expected pragma"));
  }
  for (const char* pointer :
       {"&v:1:4:&v:0", "&v:0:2:&v:0", "&v:0:4:&w:0", "&g:0:4:&v:0", "&v:0:4:&v"}) {
    const std::string variables = "global_u32 &v; group_u32 &g; pragma \"initvarwithaddress:";
    EXPECT_THAT(refusal(kernel_with("", variables + pointer + "\";")),
                StartsWith("k.hsail:2: expected pragma"));
  }
  EXPECT_THAT(refusal(kernel_with("requiredworkgroupsize 0, 1, 1;")), HasSubstr("three sizes"));
}

TEST(Finalizer, HoldsToItsLimits) {
  EXPECT_EQ(refusal(nested_calls(255, 1)), "");
  EXPECT_THAT(refusal(nested_calls(256, 1)), HasSubstr("calls nest past the limit of 256"));
  std::string doubling = nested_calls(40, 2);
  EXPECT_EQ(refusal(doubling), "");
  // A barrier makes every caller inlined.
  doubling.insert(doubling.find('{') + 1, "barrier;");
  EXPECT_THAT(refusal(doubling), HasSubstr("with its calls inlined, past the limit"));
  EXPECT_THAT(refusal(kernel_with("private_u32 %big[262144];")), HasSubstr("private memory past"));
  EXPECT_THAT(refusal(kernel_with(""), {}, {.register_budget = 7}), HasSubstr("at least 8"));

  std::string loops;
  for (int depth = 0; depth <= 200; ++depth) {
    loops = fmt::format("@l{0}: {1} cbr_b1 $c0, @l{0};", depth, loops);
  }
  EXPECT_THAT(refusal(kernel_with(loops)), HasSubstr("nests loops past the limit of 200"));
}

TEST(Finalizer, EveryIdAndSizeFitsTheLeastBudget) {
  std::string body = "workitemflatabsid_u32 $s0; mad_u32 $s1, $s0, 80, $s1;";
  int word = 0;
  const auto keep = [&](const std::string& query) {
    body += fmt::format("{}; st_global_u32 $s2, [$s1 + {}];", query, 4 * word++);
  };
  for (const char* query :
       {"workitemabsid", "workitemid", "workgroupid", "workgroupsize", "gridsize"}) {
    for (int dimension = 0; dimension < 3; ++dimension)
      keep(fmt::format("{}_u32 $s2, {}", query, dimension));
  }
  keep("dim_u32 $s2");
  keep("laneid_u32 $s2");
  keep("kernargbaseptr_u32 $s2; and_b32 $s2, $s2, 15");
  keep("ld_readonly_u32 $s2, [&table]");
  keep("ld_global_u32 $s2, [&variable]");
  const std::string hsail = kernel_with(body, "readonly_u32 &table = 5; global_u32 &variable = 6;");
  Trial trial{.grid = {7, 5, 4}, .group = {4, 3, 3}, .memory = Words(7 * 5 * 4 * 20)};
  const Words roomy = run(hsail, trial);
  EXPECT_THAT(Words(roomy.end() - 20, roomy.end()),
              ElementsAre(6, 4, 3, 2, 1, 0, 1, 1, 1, 4, 3, 3, 7, 5, 4, 3, 5, 0, 5, 6));
  trial.budget = min_register_budget;
  EXPECT_EQ(run(hsail, trial), roomy);
  EXPECT_LE(finalize(hsail, "k.hsail", {}, {.register_budget = trial.budget})
                .kernels[0]
                .descriptor.registers,
            trial.budget);
}

TEST(Finalizer, DamagedSourceIsFinalizedOrRefused) {
  const std::string original =
      read_file(HEDDLE_SOURCE_DIR "/tests/compiler/hsail/syntax.hsail", 1 << 20);
  ASSERT_EQ(refusal(original), "");
  std::mt19937 random(1);
  int refused = 0;
  constexpr int trials = 3000;
  for (int trial = 0; trial < trials; ++trial) {
    std::string text = original;
    const std::string graft = text.substr(random() % text.size(), random() % 6);
    const size_t place = random() % text.size();
    text.replace(place, trial % 10 == 0 ? std::string::npos : random() % 6, graft);
    const std::string message = refusal(text);
    if (message.empty()) continue;
    ++refused;
    ASSERT_THAT(message, testing::ContainsRegex(":[0-9]+: ")) << text;
  }
  EXPECT_GT(refused, trials / 2);
}

}  // namespace
}  // namespace heddle
