// OpenCL's printf, from the call in the kernel to the text on the host.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "compiler/frontend/printf_buffer.h"
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

class Printf : public KernelTest {
 protected:
  // The kernel has a word of `out` for each work-item, and `i` is the work-item's id.
  std::string printed(const std::string& body, uint32_t items = 1) {
    std::string text;
    driver_->set_print([&](const std::string& more) { text += more; });
    results_ = outputs(
        "constant char* constant names[] = {\"\", \"one\", \"and two\"};\n"
        "kernel void k(global uint* out) { const int i = get_global_id(0);\n" +
            body + "}",
        items);
    driver_->set_print({});
    return text;
  }

  Words results_;
};
RUN_ON(Printf, "emulator", "small");

TEST_P(Printf, EveryConversion) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("100%% plain")", "100% plain"},
      {R"("%d %i %u", i - 5, 7, i - 1)", "-5 7 4294967295"},
      {R"("%o %#o %x %#X", 8, 8, 255, 255)", "10 010 ff 0XFF"},
      {R"("[%5d|%-5d|%+d|% d|%05d|%.3d|%.d]", 1, 2, 3, 4, -5, 6, 0)",
       "[    1|2    |+3| 4|-0005|006|]"},
      {R"("%hhd %hhu %hd %hx", 255, (char)-1, 65534, -1)", "-1 255 -2 ffff"},
      {R"("%ld %lu %lx", LONG_MIN, ULONG_MAX, 1L << 40)",
       "-9223372036854775808 18446744073709551615 10000000000"},
      {R"("%f %.1F %10.2e %E", i + 1.5f, 0.25f, 1234.5f, 1e-3f)",
       "1.500000 0.2   1.23e+03 1.000000E-03"},
      {R"("%g %G %#.0f %a %A", 1e10f, 1e-7f, 3.0f, 0.75f, 1.0f)", "1e+10 1E-07 3. 0x1.8p-1 0X1P+0"},
      {R"("%f %F %f", INFINITY, -INFINITY, as_float(0x7FC00000))", "inf -INF nan"},
      {R"("%c%3c %s|%6s|%-4.2s|%s", 'a', 'b', "é", "text", "cut", "")", "a  b é|  text|cu  |"},
      {R"("%*d|%.*s|%s", -3, 1, 2, "abc", "d")", "1  |ab|d"},
      {R"("%p", (global int*)(i + 4096))", "0x1000"},
      {R"("%v4hhd %#v2hhx", (char4)(1, -2, 3, i), (uchar2)(0xFA, 0xFB))", "1,-2,3,0 0xfa,0xfb"},
      {R"("%v3hd %3v3hlu", (short3)(-1, 2, 3), (uint3)(4, 5, 6))", "-1,2,3   4,  5,  6"},
      {R"("%v2ld %.1v8hlf", (long2)(-1, 1L << 33), (float8)((float4)(i), (float4)(0.5f)))",
       "-1,8589934592 0.0,0.0,0.0,0.0,0.5,0.5,0.5,0.5"},
      {R"("%v16hhx", (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))",
       "0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f"},
      {R"(i ? "no" : "%s %d", names[i + 2], 3)", "and two 3"},
      // What C leaves undefined is printed as it stands.
      {R"("%f %s %n %d %", 1, 2)", "%f %s %n %d %"}};
  std::string body;
  std::string expected;
  for (const auto& [arguments, text] : cases) {
    body += fmt::format("*out |= printf({}); printf(\"\\n\");\n", arguments);
    expected += text + '\n';
  }
  EXPECT_EQ(printed(body), expected);
  EXPECT_EQ(results_, Words{0});
}

TEST_P(Printf, StringsComeFromEveryAddressSpace) {
  EXPECT_EQ(printed(R"(
      local char shared[2];
      char own[3] = {'p', 'p' + i, 0};
      shared[0] = 'l', shared[1] = 0, *out = 'g';
      printf("%s %s %s", own, shared, (global char*)out);)"),
            "pp l g");
}

TEST_P(Printf, EachWorkItemsCallsStayWholeAndInOrder) {
  constexpr uint32_t items = 70;
  std::istringstream lines(
      printed(R"(for (int j = 0; j < i % 4; ++j) printf("%d %s.\n", i, names[j]);)", items));
  std::vector<std::string> texts(items);
  uint32_t id = 0;
  for (std::string rest; getline(lines >> id, rest);) texts.at(id) += rest;
  const std::array<std::string, 4> expected{"", " .", " . one.", " . one. and two."};
  EXPECT_EQ(texts, tabulate(items, [&](uint32_t i) { return expected[i % 4]; }));
}

using FullPrintf = Printf;
RUN_ON(FullPrintf, "emulator");

TEST_P(FullPrintf, CallsThatDoNotFitPrintNothingAndReturnMinusOne) {
  const std::string line(1000, 'x');
  const std::string text = printed(fmt::format("out[i] = printf(\"{}\");", line), 1100);
  const size_t fitting = printf_buffer_bytes / (line.size() + 12);
  EXPECT_EQ(text.size(), fitting * line.size());
  EXPECT_EQ(std::ranges::count(results_, 0), fitting);
  EXPECT_EQ(std::ranges::count(results_, UINT32_MAX), results_.size() - fitting);
}

}  // namespace
}  // namespace heddle
