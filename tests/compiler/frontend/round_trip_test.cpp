// HSAILasm must accept the HSAIL that Heddle prints, and what it disassembles must finalize to the
// same machine code. tests/kernels asks the same of each kernel that it runs.
#include "tests/compiler/round_trip.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/opencl.h"
#include "support/error.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> programs_in(const std::vector<fs::path>& folders) {
  std::vector<fs::path> paths;
  for (const fs::path& folder : folders) {
    for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
      if (has_extension(path, ".cl") || has_extension(path, ".program_test")) paths.push_back(path);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

TEST(RoundTrip, TheRepositorysKernels) {
  const auto paths =
      programs_in({HEDDLE_SOURCE_DIR "/firmware/examples", HEDDLE_SOURCE_DIR "/tests"});
  ASSERT_FALSE(paths.empty());
  for (const fs::path& path : paths) {
    EXPECT_TRUE(survives_round_trip(finalize(compile_opencl(path, {}).hsail, path, {}))) << path;
  }
}

// One of piglit's program files, which open with lines of the form `key: value  # comment`.
class PiglitFile {
 public:
  explicit PiglitFile(const fs::path& path) : path_(path), text_(read_file(path, SIZE_MAX)) {}

  // Whether it should build on a device like Heddle.
  [[nodiscard]] bool builds() const {
    // Debian leaves out the first one's header, and the second uses double without saying so.
    const fs::path name = path_.filename();
    if (name == "include-directories.cl" || name == "vector-data-types.cl") return false;
    const std::string extensions = setting("require_device_extensions");
    const auto needs = [&](const char* part) { return extensions.find(part) != std::string::npos; };
    return !needs("fp16") && !needs("fp64") && !needs("int64") && setting("device_regex").empty() &&
           setting("need_image_support") != "true" && setting("expect_build_fail") != "true" &&
           setting("clc_version_min") != "20";
  }

  [[nodiscard]] std::string hsail() const {
    std::vector<std::string> options = parse_compile_options(setting("build_options"));
    options.push_back("-I" + path_.parent_path().string());
    const OpenclObject object = compile_opencl_object({path_.filename(), source()}, {}, options);
    return link_opencl_program({object.bytes}).hsail;
  }

 private:
  [[nodiscard]] std::string setting(const std::string& key) const {
    size_t at = 0;
    do {
      at = text_.find(key + ':', at + 1);
      if (at == std::string::npos) return "";
    } while (text_[text_.find_last_not_of(" \t", at - 1)] != '\n');
    std::string value =
        text_.substr(at + key.size() + 1, text_.find_first_of("#\n", at) - at - key.size() - 1);
    value.erase(value.find_last_not_of(" \t") + 1);
    return value.erase(0, value.find_first_not_of(" \t"));
  }

  [[nodiscard]] std::string source() const {
    if (has_extension(path_, ".cl")) return text_;
    return read_file(path_.parent_path() / setting("program_source_file"), SIZE_MAX);
  }

  fs::path path_;
  std::string text_;
};

void check_piglit(size_t stride) {
  const fs::path piglit = HEDDLE_PIGLIT;
  const auto paths = programs_in({piglit / "tests/cl/program", piglit / "generated_tests/cl"});
  size_t files = 0;
  size_t kernels = 0;
  for (size_t i = 0; i < paths.size(); i += stride) {
    const PiglitFile file(paths[i]);
    if (!file.builds()) continue;
    SCOPED_TRACE(paths[i]);
    try {
      const CodeObject object = finalize(file.hsail(), paths[i], {});
      EXPECT_TRUE(survives_round_trip(object));
      ++files;
      kernels += object.kernels.size();
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
  fmt::print("Compared {} kernels in {} of piglit's files.\n", kernels, files);
  EXPECT_GT(kernels, 0);
}

TEST(RoundTrip, ASampleOfPiglit) { check_piglit(40); }

// `./dev roundtrip` runs this one.
TEST(RoundTrip, DISABLED_AllOfPiglit) { check_piglit(1); }

}  // namespace
}  // namespace heddle
