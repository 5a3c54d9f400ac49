// No command loses a file, or leaves one that is cut or that should have gone.
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/program.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Outputs : public ProgramTest {
 protected:
  Outputs() {
    write("k.h", "#define STEP 1\n");
    write("k.cl",
          "#include \"k.h\"\nkernel void k(global int* x, global int* y) {\n"
          "  for (int i = 0; i < *x; ++i) *(volatile global int*)y += STEP;\n}");
    write("x.csv", "3\n");
    write("y.csv", "4\n");
    write("my.toml", "preset = 'tiny'\n");
  }

  const Words run{"run", "k.cl",  "-c",      "my.toml", "--grid",
                  "1",   "--arg", "x=x.csv", "--arg",   "y=y.csv"};
  const Words emulated = run + Words{"--device", "emulator"};
};

TEST_F(Outputs, KeepThePermissionsOwnerAndLinksOfTheFileThatTheyReplace) {
  const std::string path = folder / "y.csv";
  const uid_t owner = getuid() == 0 ? 1234 : getuid();
  ASSERT_EQ(chown(path.c_str(), owner, static_cast<gid_t>(-1)), 0);
  ASSERT_EQ(chmod(path.c_str(), 0600), 0);
  fs::create_symlink("y.csv", folder / "link.csv");
  succeed(emulated + Words{"--save", "y=link.csv"});
  struct stat status{};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600);
  EXPECT_EQ(status.st_uid, owner);
  EXPECT_EQ(read("y.csv"), "7\n");
  EXPECT_TRUE(fs::is_symlink(folder / "link.csv"));
}

TEST_F(Outputs, NeverReplaceAnInputOfTheSameCommand) {
  fs::create_hard_link(folder / "x.csv", folder / "alias.csv");
  const auto inputs = [&] { return read("k.h") + read("my.toml") + read("x.csv"); };
  const std::string before = inputs();
  for (const Words& words :
       {Words{"compile", "k.cl", "-o", "k.h"},
        Words{"compile", "k.cl", "-c", "my.toml", "-o", "my.toml"},
        emulated + Words{"--stats", "my.toml"}, emulated + Words{"--stats", "k.h"},
        emulated + Words{"--save", "y=x.csv"}, emulated + Words{"--save", "y=alias.csv"},
        run + Words{"--report", "k.h"},
        Words{"exec", "-c", "my.toml", "--stats", "my.toml", "--", "true"},
        Words{"synth", "-c", "my.toml", "--stats", "my.toml"}}) {
    expect_failure(words, 2, "would overwrite");
  }
  EXPECT_EQ(inputs(), before);
}

TEST_F(Outputs, AWaveThatDoesNotFitFailsTheRunAndLeavesTheOldOne) {
  succeed(run + Words{"--wave", "w.fst"});
  const std::string old = read("w.fst");
  succeed({"compile", "k.cl", "-o", "k.o"});
  Words stored = run;
  stored[1] = "k.o";
  // A limit on the size of files stands for a full disk.
  const ProcessResult result = heddle(
      stored + Words{"--wave", "w.fst", "--save", "y=out.csv"},
      {"env", "--ignore-signal=XFSZ", "prlimit", "--fsize=" + std::to_string(old.size() - 100)});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("w.fst"));
  EXPECT_EQ(read("w.fst"), old);
  EXPECT_EQ(read("out.csv"), "7\n");
}

TEST_F(Outputs, CtrlCDuringACompilationLeavesNoTemporaryFolder) {
  fs::create_directory(folder / "tmp");
  ASSERT_EQ(mkfifo((folder / "slow.h").c_str(), 0600), 0);
  write("k.h", "#include \"slow.h\"\n");
  // The pipe opens once clang has come to it.
  const char* script = R"(env --default-signal=INT TMPDIR="$PWD/tmp" "$@" &
      exec 3>slow.h; ls tmp >during; kill -INT $!; wait $!)";
  EXPECT_EQ(heddle({"compile", "k.cl"}, {"timeout", "120", "sh", "-c", script, "sh"}).status, 130);
  EXPECT_NE(read("during"), "");
  EXPECT_TRUE(fs::is_empty(folder / "tmp"));
}

}  // namespace
}  // namespace heddle
