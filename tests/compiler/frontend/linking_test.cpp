// What an OpenCL driver asks of the front end: options, text in memory, objects and libraries.
#include <gmock/gmock.h>

#include <future>

#include "compiler/finalizer/finalizer.h"
#include "compiler/frontend/opencl.h"
#include "compiler/frontend/printf_buffer.h"
#include "tests/support/expect_error.h"

namespace heddle {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string object_of(const std::string& text, const std::vector<OpenclText>& headers = {}) {
  return compile_opencl_object({"program.cl", text}, {}, {}, headers).bytes;
}

TEST(Options, AreSplitAsUsersWriteThem) {
  EXPECT_THAT(parse_compile_options(R"( -D N=4	-DT="unsigned int" -I 'my folder' -Ia\ b
                                        -DS=\"text\" -DC="'\n'" -w )"),
              ElementsAre("-DN=4", "-DT=unsigned int", "-Imy folder", "-Ia b", R"(-DS="text")",
                          R"(-DC='\n')", "-w"));
  for (const auto& [text, message] : {std::pair{"-D", "option '-D'"},
                                      {"-DA=\"b", "closing \""},
                                      {"-cl-std=CL3.0", "option '-cl-std=CL3.0'"},
                                      {"-create-library", "option '-create-library'"}}) {
    const char* options = text;
    EXPECT_THAT(refusal_of([&] { parse_compile_options(options); }), HasSubstr(message));
  }
  EXPECT_TRUE(parse_link_options("-create-library -enable-link-options"));
  EXPECT_FALSE(parse_link_options("-cl-fast-relaxed-math"));
  EXPECT_THAT(refusal_of([] { parse_link_options("-enable-link-options"); }), HasSubstr("with it"));
}

TEST(Linking, JoinsObjectsAndLibraries) {
  const std::string kernel = object_of(R"(
      int twice(int); extern constant int base; static int own(void) { return 1; }
      kernel void k(global int* p) { *p = twice(base) + own(); })");
  const std::string function =
      object_of("static int own(void) { return 2; } int twice(int x) { return own() * x; }");
  const std::string library =
      link_opencl_library({function, object_of("constant int base = 617;")});
  EXPECT_THAT(link_opencl_program({kernel, library}).hsail, HasSubstr("_u32 1235, ["));
  EXPECT_EQ(opencl_object_kind(kernel), OpenclObjectKind::compiled);
  EXPECT_EQ(opencl_object_kind(library), OpenclObjectKind::library);

  const auto refusal = [](const std::vector<std::string>& objects) {
    return refusal_of([&] { link_opencl_program(objects); });
  };
  EXPECT_THAT(refusal({kernel}),
              StartsWith("program.cl:3: error: the function 'twice' is declared"));
  EXPECT_THAT(refusal({kernel, function}), HasSubstr("'base' is declared but never defined"));
  EXPECT_THAT(refusal({kernel, library, function}), HasSubstr("'twice': symbol multiply defined"));
  EXPECT_THAT(refusal({kernel.substr(0, kernel.size() - 1)}), HasSubstr("damaged"));
  EXPECT_EQ(opencl_object_kind("kernel void k() {}"), std::nullopt);
}

TEST(Linking, HeadersComeFromMemoryAndMessagesNameNoFolder) {
  const std::vector<OpenclText> headers{{"lib/a.h", "#include \"b.h\"\n#warning here"},
                                        {"lib/b.h", "#define B 40"},
                                        {"lib/b.h", "#define B 50"},
                                        {"../../c.h", "#define C 2"}};
  const OpenclObject object = compile_opencl_object(
      {"program.cl",
       "#include <lib/a.h>\n#include \"../../c.h\"\nkernel void k(global int* p) { *p = B + C; }"},
      {}, {}, headers);
  EXPECT_THAT(object.warnings, HasSubstr("\nlib/a.h:2:2: warning: here"));
  EXPECT_THAT(link_opencl_program({object.bytes}).hsail,
              AllOf(HasSubstr("_u32 42, ["), HasSubstr(" \"program.cl\";")));
  EXPECT_THAT(refusal_of([] { object_of("oops"); }), StartsWith("program.cl:1:1: error"));
  for (const char* name : {"/a.h", "", "lib/"}) {
    EXPECT_THAT(refusal_of([&] { object_of("", {{name, ""}}); }),
                HasSubstr("cannot name a header"));
  }
}

TEST(Linking, ThreadsCompileAtOnce) {
  std::vector<std::future<std::string>> results;
  for (const std::string number : {"0", "1", "2"}) {
    results.push_back(std::async(std::launch::async, [number] {
      return link_opencl_program({object_of("kernel void k" + number + "() {}")}).hsail;
    }));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_THAT(results[i].get(), HasSubstr("&k" + std::to_string(i)));
  }
}

TEST(Linking, DeclarationsAndAttributesReachTheStoredObject) {
  const std::string hsail = link_opencl_program({object_of(R"(
      typedef float4 Colour;
      kernel __attribute__((work_group_size_hint(8, 1, 1), vec_type_hint(uchar4)))
      void k(global const volatile unsigned int* restrict a, constant Colour* b, local char* c,
             long2 d, sampler_t e) {})")})
                                .hsail;
  const Kernel kernel = parse_code_object(serialize(finalize(hsail, "k", {})), "k").kernels.at(0);
  const auto declared = [&](size_t index) { return kernel.parameters.at(index).declaration; };
  EXPECT_THAT(declared(0), FieldsAre("uint*", "global", "restrict const volatile"));
  EXPECT_THAT(declared(1), FieldsAre("Colour*", "constant", "const"));
  EXPECT_THAT(declared(2), FieldsAre("char*", "local", ""));
  EXPECT_THAT(declared(3), FieldsAre("long2", "private", ""));
  EXPECT_THAT(declared(4), FieldsAre("sampler_t", "private", ""));
  EXPECT_EQ(kernel.attributes, "work_group_size_hint(8,1,1) vec_type_hint(uchar4)");
  EXPECT_FALSE(kernel.prints);
}

// A kernel can overwrite its own buffer, or fault halfway through a record.
TEST(PrintfBuffer, NoDamageReachesPastItsRecord) {
  const std::vector<uint32_t> record{28, 8 << 8 | 6, 0, 0x2E64'253D, 4 << 8 | 3, 42, 0 << 8 | 1};
  const std::span bytes(reinterpret_cast<const uint8_t*>(record.data()), 4 * record.size());
  std::vector<uint8_t> two(bytes.begin(), bytes.end());
  two.insert(two.end(), bytes.begin(), bytes.end());
  ASSERT_EQ(format_printf_records(two), "=42.=42.");
  for (size_t place = bytes.size(); place < two.size(); ++place) {
    EXPECT_EQ(format_printf_records(std::span(two).first(place)), "=42.");
    for (int byte = 0; byte < 256; ++byte) {
      std::vector<uint8_t> damaged = two;
      damaged[place] = static_cast<uint8_t>(byte);
      ASSERT_THAT(format_printf_records(damaged), StartsWith("=42."));
    }
  }
}

}  // namespace
}  // namespace heddle
