#include <gmock/gmock.h>

#include "compiler/hsail/module.h"
#include "support/files.h"
#include "tests/compiler/round_trip.h"
#include "tests/support/expect_error.h"

namespace heddle::hsail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string syntax() {
  return read_file(HEDDLE_SOURCE_DIR "/tests/compiler/hsail/syntax.hsail", 1 << 20);
}

std::string refusal(const std::string& text) {
  return refusal_of([&] { parse(text, "k.hsail"); });
}

// The declarations stand on line 2 and the body on line 4.
std::string module_with(const std::string& declarations, const std::string& body) {
  return "module &m:1:0:$full:$small:$default;\n" + declarations +
         "\nkernel &k(kernarg_u32 %p) {\n" + body + "\n};";
}

std::string reprinted(const std::string& text) { return print(parse(text, "k.hsail")); }

TEST(Hsail, PrintsWhatItParsed) {
  const std::string printed = reprinted(syntax());
  EXPECT_EQ(reprinted(printed), printed);
  EXPECT_THAT(printed, HasSubstr("st_v2_global_align(2)_s32 (-1, $s0), [$d0];"));
}

TEST(Hsail, TheAssemblerFindsThePrintedTextEqualToTheOriginal) {
  EXPECT_EQ(reprinted(through_assembler(reprinted(syntax()))),
            reprinted(through_assembler(syntax())));
}

TEST(Hsail, TheAssemblerAndTheManualKnowEveryOperation) {
  const std::string lines =
      read_file(HEDDLE_SOURCE_DIR "/tests/compiler/hsail/instructions.txt", 1 << 20);
  const std::string text = module_with("", lines.substr(lines.find('\n')));
  EXPECT_EQ(reprinted(through_assembler(reprinted(text))), reprinted(through_assembler(text)));
  const std::string manual = read_file(HEDDLE_SOURCE_DIR "/docs/reference/hsail.md", 1 << 20);
  for (const OperationRow& row : operation_table) {
    const std::string name(row.name);
    if (name == "heddle") continue;  // A plugin's, which HSAILasm cannot know.
    if (!name.ends_with("call")) {
      EXPECT_THAT(lines, testing::ContainsRegex("\n" + name + "[_ ;]"));
    }
    EXPECT_THAT(manual, testing::ContainsRegex("\n\\| [^|]*[` ]" + name + "[` ]")) << name;
  }
}

TEST(Hsail, ReadsInitialisers) {
  const auto bytes_of = [](const std::string& declaration) {
    return parse(module_with(declaration, ""), "k.hsail").variables[0].initializer;
  };
  EXPECT_THAT(bytes_of("global_s16 &v[] = s16[](-2, 010, 0x102);"),
              ElementsAre(254, 255, 8, 0, 2, 1));
  EXPECT_THAT(bytes_of("global_f32 &v = -0x1.8p1f;"), ElementsAre(0, 0, 0x40, 0xC0));
  EXPECT_THAT(bytes_of("global_f32 &v = 1.5e-45f;"), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(bytes_of("global_f16 &v = -1.5h;"), ElementsAre(0, 0xBE));
  EXPECT_THAT(bytes_of("global_f64 &v = 0x1.8p0;"), ElementsAre(0, 0, 0, 0, 0, 0, 0xF8, 0x3F));
  EXPECT_THAT(bytes_of("global_b8 &v[] = {u8(7), align(4), u16(9)};"),
              ElementsAre(7, 0, 0, 0, 9, 0));
}

TEST(Hsail, ReadsFilesAsEditorsSaveThem) {
  std::string saved = "\xEF\xBB\xBF// Größe\r\n";
  for (const char c : syntax()) saved += c == '\n' ? std::string("\r\n") : std::string(1, c);
  saved += "// 終";
  EXPECT_EQ(reprinted(saved), reprinted(syntax()));
  EXPECT_THAT(refusal(std::string("\xFF\xFEm\0o\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal(""), HasSubstr("expected a header"));
  EXPECT_THAT(refusal(std::string(max_source_bytes + 1, ' ')), HasSubstr("limit of 32 MiB"));
}

struct Mistake {
  const char* text;
  const char* message;
};

TEST(Hsail, NamesFeaturesOutsideTheSubsetAtTheirSourceLine) {
  for (const auto& [text, feature] : std::initializer_list<Mistake>{
           {"add_pp_u8x4 $s0, $s0, $s0;", "packed types"},
           {"pack_u8x4_u32 $s0, $s0, $s0, 1;", "packed types"},
           {"gcn_min3_u32 $s0, $s0, $s0, 1;", "AMD's extensions"},
           {"ldimage_v4_1d_f32_roimg_u32 ($s0, $s1, $s2, $s3), $d0, $s0;", "images"},
           {"signal_ld_rlx_b32_sig32 $s0, $d0;", "signals"},
           {"ldqueuereadindex_global_rlx_u64 $d0, [$s0];", "queues"},
           {"add_up_f32 $s0, $s0, $s0;", "directed float rounding"},
           {"fbarrier %f;", "fbarriers"},
           {"alloca_u32 $s0, 4;", "dynamic private memory"},
       }) {
    const std::string complaint = std::string(": Heddle does not support ") + feature;
    EXPECT_THAT(refusal(module_with("", text)), StartsWith("k.hsail:4" + complaint));
    EXPECT_THAT(refusal(module_with("", std::string("loc 17 2 \"k.cl\"; ") + text)),
                StartsWith("k.cl:17" + complaint));
  }
  EXPECT_THAT(refusal("module &m:1:0:$full:$small:$zero;"), HasSubstr("directed float rounding"));
  EXPECT_THAT(refusal("version 0:95:$full:$large;"), HasSubstr("before version 1.0"));
}

TEST(Hsail, ExplainsMistakesInABody) {
  for (const auto& [text, message] : std::initializer_list<Mistake>{
           {"frob_u32 $s0;", "no such instruction"},
           {"add_b32 $s0, $s0, 1;", "expected one of the types _u32 _u64 _s32 _s64 _f16 _f32 _f64"},
           {"add_u32 $s0, $s0;", "expected 3 operands for add_u32"},
           {"add_u32 $s0, $d0, 1;", "expected a $s register"},
           {"add_u32 1, $s0, 1;", "expected a $s register"},
           {"add_ftz_u32 $s0, $s0, 1;", "_ftz needs a float source"},
           {"add_global_u32 $s0, $s0, 1;", "add takes no modifier _global"},
           {"add_f32 $s0, $s0, 1.0;", "such as 1.5f"},
           {"add_f32 $s0, $s0, 1e99f;", "within range"},
           {"add_f16 $s0, $s0, 1.0f;", "such as 1.5h"},
           {"mov_b32 $s0, u8x4(1, 2, 3, 4);", "does not support packed types"},
           {"mov_u64 $d0, 18446744073709551616;", "at most 64 bits"},
           {"cmp_ltu_b1_u32 $c0, $s0, 1;", "does not suit"},
           {"ld_v2_global_u32 ($s0, $s1, $s2), [$s0];", "needs a list of 2"},
           {"ld_global_align(3)_u32 $s0, [$s0];", "power of two"},
           {"ld_global_u32 $s0, [%p];", "the instruction needs _kernarg"},
           {"ld_global_u32 $s0, [%q];", "%q is not declared"},
           {"st_kernarg_u32 1, [%p];", "cannot be written"},
           {"atomic_add_global_u32 $s0, [$s0], 1;", "memory order and scope"},
           {"workitemid_u32 $s0, 3;", "0, 1 or 2"},
           {"br @nowhere;", "@nowhere is not defined"},
           {"@a: @a:", "defined twice"},
           {"group_u32 %p;", "already declared on line 3"},
           {"group_u32 %big[4194305];", "limit of 16 MiB"},
           {"{ { } }", "cannot nest"},
           {"{ call &f () (); }", "lists 0 arguments where the function has 1"},
           {"{ arg_u64 %x; call &f () (%x); }", "%x has 8 bytes"},
           {"{ call &g () (); }", "declared above"},
           {"pragma \"open;", "string is never closed"},
           {"/* open", "comment is never closed"},
           {"add_u32 $s0, $s0, \xC3\xA9;", "stray byte 0xc3"},
       }) {
    EXPECT_THAT(refusal(module_with("decl function &f()(arg_u32 %a);", text)),
                testing::AllOf(StartsWith("k.hsail:4: "), HasSubstr(message)));
  }
}

TEST(Hsail, ExplainsMistakesInDeclarations) {
  for (const auto& [text, message] : std::initializer_list<Mistake>{
           {"global_u32 &v[3] = u32[](1, 2);", "12 bytes, but its initialiser has 8"},
           {"group_u32 &v = 1;", "only global and readonly"},
           {"global_u32 &v[];", "needs a size"},
           {"kernarg_u32 &v;", "cannot have kernarg"},
           {"function &f()() {}; function &f()() {};", "defined twice"},
           {"decl function &f()(); function &f()(arg_u32 %a) {};", "differs from its declaration"},
       }) {
    EXPECT_THAT(refusal(module_with(text, "")),
                testing::AllOf(StartsWith("k.hsail:2: "), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace heddle::hsail
