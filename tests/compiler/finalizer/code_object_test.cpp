// The stored form of a code object, and its listing.
#include <gmock/gmock.h>

#include <cstring>

#include "isa/disassembler.h"
#include "support/hash.h"
#include "tests/compiler/finalizer/kernels.h"
#include "tests/support/expect_error.h"

namespace heddle {
namespace {

using testing::HasSubstr;

constexpr size_t version_at = 8;
constexpr size_t checksum_at = 12;
constexpr size_t body_at = 20;

CodeObject example() {
  return finalize(kernel_with(R"(loc 7 1 "k.cl"; cmp_lt_b1_u32 $c0, $s0, 2; cbr_b1 $c0, @skip;
    ld_readonly_u32 $s2, [&table][4]; @skip: loc 9;)" +
                                  std::string(store_result),
                              "readonly_u32 &table[] = u32[](1, 2);"),
                  "k.hsail", {});
}

std::string with_new_checksum(std::string bytes) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : bytes.substr(body_at)) hash = (hash ^ uint8_t(byte)) * 0x100000001B3;
  std::memcpy(&bytes[checksum_at], &hash, sizeof hash);
  return bytes;
}

std::string complaint(const std::string& bytes) {
  return refusal_of([&] { disassemble(parse_code_object(bytes, "k.hco")); });
}

TEST(CodeObject, OneOfFormat2GetsItsNotesAsItLoads) {
  const CodeObject whole = example();
  CodeObject bare = whole;
  for (Kernel& kernel : bare.kernels) {
    kernel.objects.clear();
    kernel.notes.clear();
  }
  // Format 2 ends before the two empty lists of each kernel.
  std::string bytes = serialize(bare);
  bytes.resize(bytes.size() - 8 * bare.kernels.size());
  bytes[8] = 2;
  const uint64_t checksum = checksum_of(std::string_view(bytes).substr(20));
  bytes.replace(12, 8, reinterpret_cast<const char*>(&checksum), 8);
  EXPECT_TRUE(parse_code_object(bytes, "k.hco").kernels.at(0).notes.empty());
  EXPECT_EQ(serialize(load_code_object(bytes, "k.hco", whole.target)), serialize(whole));
}

TEST(CodeObject, SurvivesStorage) {
  const CodeObject object = example();
  const std::string bytes = serialize(object);
  EXPECT_TRUE(is_code_object(bytes));
  EXPECT_FALSE(is_code_object(object.hsail));
  const CodeObject loaded = parse_code_object(bytes, "k.hco");
  EXPECT_EQ(loaded.hsail, object.hsail);
  EXPECT_EQ(loaded.target, object.target);
  EXPECT_EQ(loaded.kernels.at(0).image(), object.kernels[0].image());
  EXPECT_EQ(disassemble(loaded), disassemble(object));
}

TEST(CodeObject, AnyCutOrChangedByteIsRefused) {
  const std::string bytes = serialize(example());
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string changed = bytes;
    changed[place] ^= 0x10;
    ASSERT_THAT(complaint(changed), HasSubstr("k.hco is")) << place;
    ASSERT_THAT(complaint(bytes.substr(0, place)), HasSubstr("k.hco is")) << place;
  }
}

TEST(CodeObject, FalseCountsUnderATrueChecksumAreRefused) {
  const std::string bytes = serialize(example());
  int refused = 0;
  for (size_t place = body_at; place < bytes.size(); ++place) {
    std::string changed = bytes;
    changed[place] = '\xFF';
    refused += complaint(with_new_checksum(changed)).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 50);
}

TEST(CodeObject, ALaterVersionIsNamedAndAnEarlierOneRefused) {
  std::string bytes = serialize(example());
  bytes[version_at] = 99;
  EXPECT_THAT(complaint(bytes), HasSubstr("version 99"));
  bytes[version_at] = 1;
  EXPECT_THAT(complaint(bytes), HasSubstr("compile it again"));
}

TEST(CodeObject, IsFinalizedAgainForAnotherCore) {
  EXPECT_EQ(load_code_object(serialize(example()), "k.hco", {.lanes = 4}).target.lanes, 4);
}

TEST(Disassembler, WritesEachForm) {
  using enum Opcode;
  const auto text = [](const Instruction& instruction) {
    return disassemble(decode(encode(instruction)));
  };
  EXPECT_EQ(text({}), "illegal");
  EXPECT_EQ(text({.opcode = barrier}), "barrier");
  EXPECT_EQ(text({mad_u32, 1, {2, 0, 4}, ImmediateSource::b, ~0U}), "mad_u32 r1, r2, -1, r4");
  EXPECT_EQ(text({cmp_lt_f32, 1, {0, 3}, ImmediateSource::a, 0x3F800000, true}),
            "cmp_lt_ftz_f32 r1, 0F3f800000, r3");
  EXPECT_EQ(text({.opcode = st_u8, .sources = {2, 3}, .immediate = ~3U, .segment = Segment::group}),
            "st_group_u8 r3, [r2 - 4]");
  EXPECT_EQ(text({.opcode = ld_u32, .immediate = 8, .segment = Segment::kernarg, .absolute = true}),
            "ld_kernarg_u32 r0, [8]");
  EXPECT_EQ(text({atomic_cas_b32, 1, {2, 3, 4}}), "atomic_cas_global_b32 r1, [r2], r3, r4");
  EXPECT_EQ(text({.opcode = cbrz, .sources = {5}, .target = 9, .reconvergence = 12}),
            "cbrz r5, @9, join @12");
  EXPECT_EQ(text({.opcode = cbr, .target = 9, .reconvergence = no_reconvergence}), "cbr r0, @9");
}

TEST(Disassembler, ListsLabelsAndSourceLines) {
  const std::string listing = disassemble(example());
  EXPECT_THAT(listing, testing::ContainsRegex("ld_kernarg_u32 r[0-9], \\[0\\] +// k.hsail:3\n"));
  EXPECT_THAT(listing, testing::ContainsRegex("ld_global_u32 [^\n]*// k.cl:7\n@[0-9]+:\n"));
  EXPECT_THAT(listing, testing::ContainsRegex("st_global_u32 [^\n]*// k.cl:9\n"));
  EXPECT_THAT(listing, HasSubstr("r1 starts as kernel_object"));
}

}  // namespace
}  // namespace heddle
