#include "support/process.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <csignal>

#include "tests/support/expect_error.h"

namespace heddle {
namespace {

TEST(Processes, GiveTheirOutputAndStatus) {
  const ProcessResult result =
      run_process({"sh", "-c", "pwd; echo $0 >&2; exit 7", "a $word"}, "/");
  EXPECT_EQ(std::tie(result.status, result.out, result.err), std::tuple(7, "/\n", "a $word\n"));
  EXPECT_EQ(run_process({"sh", "-c", "kill -KILL $$"}).status, 128 + SIGKILL);
  expect_error(Status::failure, {"cannot start no-such-tool: No such file"},
               [] { run_process({"no-such-tool"}); });
}

TEST(Processes, TalkHaveTheirOwnEnvironmentAndEndWithTheirObject) {
  pid_t id = 0;
  {
    const Process process({"sh", "-c", "trap '' TERM; printf $HOME; exec sleep 600"},
                          {.talks = true, .environment = {"HOME=x"}, .grace = {}});
    char said = 0;
    ASSERT_EQ(recv(process.socket(), &said, 1, 0), 1);
    EXPECT_EQ(said, 'x');
    EXPECT_FALSE(process.ending());
    id = process.id();
  }
  EXPECT_EQ(kill(id, 0), -1);
}

}  // namespace
}  // namespace heddle
