#include "tools/cli/arguments/arguments.h"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "tools/cli/arguments/npy.h"
#include "tools/cli/arguments/table.h"

namespace heddle {
namespace {

using namespace std::string_literals;
using enum ScalarType;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::bad_input);
    return error.what();
  }
  return "accepted";
}

std::vector<std::string> elements(const Array& array) {
  std::vector<std::string> texts;
  for (size_t i = 0; i < array.bytes.size(); i += element_type(array.type).bytes) {
    texts.push_back(format_element(std::span(array.bytes).subspan(i), array.type));
  }
  return texts;
}

TEST(Elements, AcceptExactlyTheTypesRange) {
  EXPECT_EQ(parse_element("255", u8), 255U);
  EXPECT_EQ(parse_element("-128", i8), 0x80U);
  EXPECT_EQ(parse_element("0xFF", i8), 0xFFU);
  EXPECT_EQ(parse_element("+010", i32), 10U);
  EXPECT_EQ(parse_element("-9223372036854775808", i64), 1ULL << 63);
  EXPECT_EQ(parse_element("18446744073709551615", u64), UINT64_MAX);
  EXPECT_EQ(parse_element("-2.5", f32), 0xC0200000U);
  EXPECT_EQ(parse_element("1e-45", f32), 1U);
  EXPECT_EQ(parse_element("inf", f32), 0x7F800000U);
  EXPECT_EQ(parse_element("0.1", f64), 0x3FB999999999999AU);
  EXPECT_EQ(parse_element("65519", f16), 0x7BFFU);
  EXPECT_EQ(parse_element("-6e-8", f16), 0x8001U);
  EXPECT_FALSE(parse_element("65520", f16));
  const std::vector<std::pair<std::string, ScalarType>> refused{
      {"256", u8},    {"-1", u32},
      {"128", i8},    {"-129", i8},
      {"0x100", i8},  {"2.5", i32},
      {"", i32},      {"1e39", f32},
      {"2,5", f32},   {"0x", u32},
      {"--1", i32},   {"+-1", f32},
      {"0x3F8", f32}, {"18446744073709551616", u64}};
  for (const auto& [text, type] : refused) EXPECT_FALSE(parse_element(text, type)) << text;
}

TEST(Elements, WhatIsPrintedReadsBackToTheSameBits) {
  std::mt19937_64 random(1);
  for (const ElementType& element : element_types) {
    ASSERT_EQ(element_type(element.type).name, element.name);
    for (int trial = 0; trial < 2000; ++trial) {
      const uint64_t bits = random() & low_bits(8 * static_cast<int>(element.bytes));
      std::vector<uint8_t> bytes;
      append_element(bytes, bits, element.type);
      const std::string text = format_element(bytes, element.type);
      if (text.ends_with("nan")) continue;
      ASSERT_EQ(parse_element(text, element.type), bits) << text;
    }
  }
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  const std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", descr, fortran, shape);
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, WritesWhatNumpyWrites) {
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(
      to_npy({i16, {2}, {1, 0, 0xFE, 0xFF}}),
      "\x93NUMPY\1\0v\0"s + header + std::string(117 - header.size(), ' ') + "\n\1\0\xFE\xFF"s);
}

TEST(Npy, KeepsEveryTypeAndShape) {
  for (const ElementType& element : element_types) {
    for (const auto& [shape, count] :
         {std::pair(std::vector<uint64_t>{}, 1U), {{0}, 0U}, {{5}, 5U}, {{2, 3, 4}, 24U}}) {
      Array array{element.type, shape, {}};
      for (uint64_t i = 0; i < count; ++i) append_element(array.bytes, 77 * i, element.type);
      const Array read = parse_npy(to_npy(array), "a.npy");
      EXPECT_EQ(std::tie(read.type, read.shape, read.bytes),
                std::tie(array.type, array.shape, array.bytes));
    }
  }
}

TEST(Npy, ReadsBigEndianBooleansAndVersion2) {
  EXPECT_THAT(elements(parse_npy(npy("'>i2'", "(2,)", "\1\2\xFF\xFE"), "")),
              ElementsAre("258", "-2"));
  EXPECT_THAT(elements(parse_npy(npy("'|b1'", "(2,)", "\1\0"s), "")), ElementsAre("1", "0"));
  std::string version2 = npy("\"<u2\"", "(1,)", "\7\0"s, "True").insert(10, 2, '\0');
  version2[6] = 2;
  EXPECT_THAT(elements(parse_npy(version2, "")), ElementsAre("7"));
}

TEST(Npy, FortranOrderBecomesRows) {
  EXPECT_THAT(parse_npy(npy("'|u1'", "(2, 3)", "\1\4\2\5\3\6", "True"), "").bytes,
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(parse_npy(npy("'|u1'", "(2, 2, 2)", "\1\5\3\7\2\6\4\10", "True"), "").bytes,
              ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST(Npy, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {npy("'<c8'", "(1,)", "12345678"), "a.npy holds the type \"c8\""},
      {npy("'|O'", "(1,)", ""), "the type \"O\""},
      {npy("[('x', '<f4')]", "(1,)", "1234"), "records"},
      {npy("'<u4'", "(2,)", "1234"), "needs 8 bytes, but it has 4"},
      {npy("'|u1'", "(4294967296, 4294967296)", ""), "damaged"},
      {npy("'|u1'", "(-1,)", ""), "'shape'"},
      {"1,2,3\n", "not a .npy file"},
      {"\x93NUMPY\4\0\0\0"s, "version 4"},
  };
  for (const auto& item : cases) {
    EXPECT_THAT(refusal([&] { parse_npy(item.first, "a.npy"); }), HasSubstr(item.second));
  }
}

TEST(Npy, EveryTruncationIsRefusedAndNoDamageCrashes) {
  const std::string file = to_npy({u16, {2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}});
  for (size_t i = 0; i < file.size(); ++i) {
    EXPECT_NE(refusal([&] { parse_npy(file.substr(0, i), ""); }), "accepted") << i;
    for (const char damage : "'(),:9\xFF") {
      std::string damaged = file;
      damaged[i] = damage;
      refusal([&] { EXPECT_EQ(parse_npy(damaged, "").bytes.size(), 8U); });
    }
  }
}

TEST(Tables, AreReadAsPeopleSaveThem) {
  const std::vector<std::pair<const char*, std::string>> files{
      {"a.csv", "1.5,2\n-3,40\n"},
      {"a.csv", "\xEF\xBB\xBFx,größe\r\n1.5,\"2\"\r\n-3, 40,\r\n\r\n"},
      {"a.csv", "1,5;2\r-3;40"},
      {"a.tsv", "1.5\t2\n-3\t4e1\n"},
      {"a.txt", "# saved\n1.500000000000000000e+00 2.0e+00\n  -3   40\n"}};
  for (const auto& [name, text] : files) {
    const Array array = parse_table(text, f32, name).array;
    EXPECT_THAT(elements(array), ElementsAre("1.5", "2", "-3", "40")) << text;
    EXPECT_THAT(array.shape, ElementsAre(2, 2));
  }
  EXPECT_THAT(elements(parse_table("-7.000000000000000000e+00\n", i16, "a.txt").array),
              ElementsAre("-7"));
}

TEST(Tables, WhatIsAmbiguousOrWrongIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1,5\n2,25\n", "decimal comma"},
      {"1,024,5\n", "thousands"},
      {"1.0,2,3\n4,5\n", "a.csv:2: this row"},
      {"1.0,,3\n", "cell 2 is empty"},
      {"1\n\n2\n", "a.csv:2: the cell is empty"},
      {",x\n0,1.5\n", "index=False"},
      {"1\n#N/A\n", "a.csv:2: \"#N/A\" is not"},
      {"x\n", "no numbers"},
      {"\xFF\xFE"s + "1\0"s, "UTF-16"}};
  for (const auto& item : cases) {
    EXPECT_THAT(refusal([&] { parse_table(item.first, f32, "a.csv"); }), HasSubstr(item.second));
  }
  EXPECT_THAT(refusal([] { parse_table("2.5\n", i32, "a.csv"); }), HasSubstr("\"2.5\" is not"));
}

TEST(Tables, WhatIsSavedReadsBackToTheSameBits) {
  std::mt19937_64 random(1);
  for (const ElementType& element : element_types) {
    for (const char* name : {"a.csv", "a.tsv", "a.txt"}) {
      for (uint64_t columns = 1; columns <= 3; ++columns) {
        Array array{element.type, {9, columns}, {}};
        // Without its second bit, a float is no NaN.
        for (uint64_t i = 0; i < 9 * columns; ++i)
          append_element(array.bytes, random() & ~(uint64_t{1} << (8 * element.bytes - 2)),
                         element.type);
        EXPECT_EQ(parse_table(to_table(array, name), element.type, name).array.bytes, array.bytes);
      }
    }
  }
}

class Arguments : public testing::Test {
 protected:
  static constexpr uint64_t memory_bytes = 1 << 16;

  static BoundArgument bind(ParameterKind kind, ScalarType type, const std::string& value,
                            uint32_t count = 1) {
    const auto size = static_cast<uint32_t>(count * element_type(type).bytes);
    Kernel kernel;
    kernel.parameters = {{"p", kind, type, count, 0, size}};
    return bind_arguments(kernel, {"p=" + value}, memory_bytes).at(0);
  }

  static Array buffer(ScalarType type, const std::string& value) {
    return bind(ParameterKind::buffer, type, value).content;
  }

  static Kernel saxpy() {
    Kernel kernel;
    kernel.name = "saxpy";
    kernel.parameters = {{"__global_offset_0", ParameterKind::hidden},
                         {"a", ParameterKind::value, f32},
                         {"x", ParameterKind::buffer, f32},
                         {"y", ParameterKind::buffer, f32}};
    return kernel;
  }

  std::string file(const std::string& name, const std::string& bytes) {
    write_file(folder_.path() / name, bytes);
    return folder_.path() / name;
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(Arguments, ScalarsVectorsStructsAndLocals) {
  using enum ParameterKind;
  EXPECT_THAT(bind(value, i16, "-2").content.bytes, ElementsAre(0xFE, 0xFF));
  EXPECT_THAT(bind(value, u8, "1, 2,3", 3).content.bytes, ElementsAre(1, 2, 3));
  EXPECT_THAT(bind(bytes, u8, file("s.bin", "abc"), 3).content.bytes, ElementsAre('a', 'b', 'c'));
  EXPECT_EQ(bind(local, f32, "local:64").local_bytes, 64U);
  EXPECT_THAT(refusal([] { bind(value, u8, "1,2", 3); }), HasSubstr("p takes 3 values"));
  EXPECT_THAT(refusal([] { bind(value, u8, "zeros:u8:1"); }), HasSubstr("from 0 to 255"));
  EXPECT_THAT(refusal([&] { bind(bytes, u8, file("s", "ab"), 3); }), HasSubstr("struct has 3"));
  EXPECT_THAT(refusal([] { bind(local, u8, "64"); }), HasSubstr("local:BYTES"));
  EXPECT_THAT(refusal([] { bind(local, u8, "local:0"); }), HasSubstr("from 1 to"));
}

TEST_F(Arguments, PlainHsailParametersFollowTheValue) {
  constexpr ParameterKind kind = ParameterKind::value_or_address;
  EXPECT_THAT(bind(kind, u32, "-1").content.bytes, ElementsAre(255, 255, 255, 255));
  EXPECT_EQ(bind(kind, u64, "7").content.bytes.size(), 8U);
  EXPECT_EQ(bind(kind, u32, "local:8").kind, BoundArgument::Kind::local);
  EXPECT_THAT(elements(bind(kind, u64, "iota:f32:2").content), ElementsAre("0", "1"));
  EXPECT_THAT(refusal([] { bind(kind, u32, "2.5"); }), HasSubstr("a 32-bit integer"));
}

TEST_F(Arguments, Patterns) {
  EXPECT_THAT(elements(buffer(i64, "zeros:i64:2")), ElementsAre("0", "0"));
  EXPECT_THAT(elements(buffer(f32, "iota:f32:3")), ElementsAre("0", "1", "2"));
  EXPECT_EQ(elements(buffer(u8, "iota:u8:258")).back(), "1");
  for (const std::string bad : {"zeros:f80:4", "zeros:f32", "iota:f32:-1", "iota:f32:2:2"}) {
    EXPECT_THAT(refusal([&] { buffer(f32, bad); }), HasSubstr(":TYPE:N"));
  }
}

TEST_F(Arguments, RandomIsRepeatableCoversTheRangeAndDiffersByName) {
  const std::vector<std::string> assignments{"a=1", "x=random:f32:4096", "y=random:f32:4096"};
  const std::vector<BoundArgument> bound = bind_arguments(saxpy(), assignments, memory_bytes);
  EXPECT_NE(bound[1].content.bytes, bound[2].content.bytes);
  std::vector<float> x(4096);
  std::memcpy(x.data(), bound[1].content.bytes.data(), 4 * x.size());
  EXPECT_THAT(std::ranges::min(x), AllOf(testing::Ge(0), testing::Lt(0.01)));
  EXPECT_THAT(std::ranges::max(x), AllOf(testing::Gt(0.99), testing::Lt(1)));
  EXPECT_THAT(elements(buffer(i8, "random:i8:4096")),
              AllOf(testing::Contains("-128"), testing::Contains("127")));
  // Scripts keep results that came from these numbers, so they may never change.
  EXPECT_THAT(elements(buffer(u32, "random:u32:2")), ElementsAre("743495382", "1437799738"));
}

TEST_F(Arguments, FilesTakeOrMatchTheParametersType) {
  EXPECT_THAT(elements(buffer(i16, file("raw: 1=2.bin", "\1\0\xFF\xFF"s))), ElementsAre("1", "-1"));
  const std::string words = file("a.npy", to_npy({u32, {1, 1}, {255, 255, 255, 255}}));
  EXPECT_THAT(elements(buffer(i32, words)), ElementsAre("-1"));
  EXPECT_THAT(buffer(i32, words).shape, ElementsAre(1, 1));
  EXPECT_THAT(bind(ParameterKind::buffer, u8, words).warning, HasSubstr("bytes of u32"));
  EXPECT_THAT(refusal([&] { buffer(f32, words); }),
              HasSubstr("the elements are u32, but p points to f32; save a.astype(\"float32\")"));
  EXPECT_THAT(refusal([] { buffer(i32, "iota:i64:4"); }), HasSubstr("points to i32"));
  EXPECT_THAT(refusal([&] { buffer(f32, file("odd", "1234\5")); }), HasSubstr("has 5 bytes"));
  EXPECT_THAT(refusal([&] { buffer(u8, file("a.dat", to_npy({u8, {0}, {}}))); }),
              HasSubstr(".npy"));
  EXPECT_THAT(refusal([] { buffer(f32, "2.5"); }), HasSubstr("no such file, and p takes a buffer"));
}

TEST_F(Arguments, TextIsReadAsNumbersUnlessTheKernelTakesBytes) {
  for (const char* name : {"a.csv", "a.TSV", "a.txt"}) {
    EXPECT_THAT(elements(buffer(i32, file(name, "1\n-2\n"))), ElementsAre("1", "-2"));
  }
  EXPECT_THAT(refusal([&] { buffer(i32, file("a.dat", "1 2\n")); }), HasSubstr("only text"));
  const BoundArgument text = bind(ParameterKind::buffer, u8, file("a.txt", "hi\n"));
  EXPECT_THAT(text.content.bytes, ElementsAre('h', 'i', '\n'));
  EXPECT_EQ(saved_bytes(text, "b.txt"), "hi\n");
}

TEST_F(Arguments, SavingKeepsTheSignOfTheFileThatCameIn) {
  const std::string words = to_npy({u32, {1}, {255, 255, 255, 255}});
  const BoundArgument bound = bind(ParameterKind::buffer, i32, file("a.npy", words));
  EXPECT_EQ(saved_bytes(bound, "b.npy"), words);
  EXPECT_EQ(saved_bytes(bound, "b.csv"), "4294967295\n");
  EXPECT_EQ(saved_bytes(bound, "b.bin"), "\xFF\xFF\xFF\xFF");
}

TEST_F(Arguments, BuffersShareTheDevicesMemory) {
  const auto with_y = [](const std::string& y) {
    return refusal([&] { bind_arguments(saxpy(), {"a=1", "x=zeros:f32:8", "y=" + y}, 64); });
  };
  EXPECT_EQ(with_y("zeros:f32:8"), "accepted");
  EXPECT_THAT(with_y("zeros:f32:9"), HasSubstr("memory.size_mib"));
  EXPECT_THAT(with_y("iota:f32:4611686018427387904"), HasSubstr("memory.size_mib"));
  EXPECT_THAT(with_y(file("y", std::string(36, 'y'))), HasSubstr("memory.size_mib"));
}

TEST_F(Arguments, WrongNamesListTheParameters) {
  const auto with = [](const std::vector<std::string>& assignments) {
    return refusal([&] { bind_arguments(saxpy(), assignments, memory_bytes); });
  };
  EXPECT_THAT(with({"x=zeros:f32:1"}),
              AllOf(HasSubstr("no --arg for a, y\nsaxpy takes:\n  a "), HasSubstr("iota:f32:N"),
                    testing::Not(HasSubstr("__global_offset"))));
  EXPECT_THAT(with({"b=1"}), HasSubstr("no parameter b\nsaxpy takes:"));
  EXPECT_THAT(with({"a=1", "a=2"}), HasSubstr("twice"));
  EXPECT_THAT(with({"a"}), HasSubstr("--arg a: write"));
}

TEST(Sizes, AreOneToThreePositiveIntegers) {
  EXPECT_THAT(parse_sizes("4294967295,2,3", "--grid"), ElementsAre(UINT32_MAX, 2, 3));
  for (const std::string bad :
       {"", "0", "-1", "1,", "1,2,3,4", "16x16", "4294967296", "1e3", "1,024", "10,000"}) {
    EXPECT_THAT(refusal([&] { parse_sizes(bad, "--grid"); }), HasSubstr("--grid " + bad + ":"));
  }
}

TEST(ShellCommand, GivesAShellTheSameWords) {
  EXPECT_EQ(shell_command({"heddle", "--arg", "x=iota:f32:4"}), "heddle --arg x=iota:f32:4");
  const std::string line = shell_command({"printf", "[%s]", "my file", "", "it's", "$HOME", "*"});
  EXPECT_EQ(run_process({"sh", "-c", line}).out, "[my file][][it's][$HOME][*]");
}

}  // namespace
}  // namespace heddle
