// ./dev, with mocks in place of the package manager.
#include "tests/support/program.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Dev : public ProgramTest {
 protected:
  Dev() {
    fs::copy(HEDDLE_SOURCE_DIR "/dev", folder);
    fs::create_directory(folder / "bin");
    for (const char* tool : {"bash", "dirname", "env", "sed"}) {
      fs::create_symlink(find_program(tool), folder / "bin" / tool);
    }
  }

  void mock(const std::string& name, const std::string& script) const {
    write("bin/" + name, "#!/bin/sh\n" + script);
    fs::permissions(folder / "bin" / name, fs::perms::owner_all);
  }

  [[nodiscard]] ProcessResult setup() const {
    return run_process({"env", "PATH=" + (folder / "bin").string(), "./dev", "setup"}, folder);
  }
};

TEST_F(Dev, ForbidsAptToRemoveAndNeverInstallsLibclc) {
  mock("dpkg-query", "exit 1");
  mock("apt-cache", "echo 'Candidate: 1'");
  mock("apt-get", R"(echo "$@" >asked)");
  mock("sudo", R"(exec "$@")");
  EXPECT_EQ(setup().status, 0);
  EXPECT_THAT(read("asked"),
              AllOf(HasSubstr("--no-remove"), HasSubstr("clang-19"), Not(HasSubstr("libclc"))));
}

TEST_F(Dev, SaysWhatToInstallOnAnotherDistribution) {
  EXPECT_THAT(setup().err,
              AllOf(HasSubstr("Verilator 5.006 or later"), HasSubstr("fmt, with its headers")));
}

}  // namespace
}  // namespace heddle
