// What belongs to a program and not to one launch, and HSAIL as other compilers write it.
#include <gmock/gmock.h>

#include "host/driver/compile.h"
#include "support/files.h"
#include "support/process.h"
#include "tests/kernels/kernel_test.h"

namespace heddle {
namespace {

using testing::ElementsAre;

using Programs = KernelTest;
RUN_ON(Programs, "emulator", "small");

TEST_P(Programs, KernelsShareVariablesThatOutlastALaunchAsTextAndAsBrig) {
  const std::string text = HEDDLE_SOURCE_DIR "/tests/compiler/hsail/compiled.hsail";
  const TemporaryFolder folder;
  const std::string brig = folder.path() / "compiled.brig";
  ASSERT_EQ(run_process({"HSAILasm", text, "-o", brig}).status, 0);
  for (const std::string& path : {text, brig}) {
    Program program = driver_->load(compile_file(path, {}, driver_->target()));
    const Buffer out = zeros(4);
    for (const uint32_t launched : {3U, 6U}) {
      driver_->launch(program, {.kernel = "__OpenCL_count_kernel", .grid = {3}});
      driver_->launch(
          program,
          {.kernel = "__OpenCL_choose_kernel", .grid = {2}, .offset = {5}, .arguments = {out}});
      EXPECT_THAT(download(out), ElementsAre(105, launched, 306, launched)) << path;
    }
  }
}

TEST_P(Programs, ConstantTablesPointToEachOther) {
  EXPECT_THAT(outputs(R"(
      typedef struct Node { uint value; constant struct Node* next; } Node;
      constant Node last = {100, 0};
      constant Node ring[] = {{1, ring + 2}, {2, &last}, {3, &ring[1]}};
      kernel void k(global uint* out) {
        const size_t i = get_global_id(0);
        for (constant Node* node = ring + i; node; node = node->next) {
          out[i] += node->value + 1000 * (node == &last);
        }
      })",
                      3),
              ElementsAre(1106, 1102, 1105));
}

}  // namespace
}  // namespace heddle
