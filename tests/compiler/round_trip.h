// Takes HSAIL through the HSA Foundation's assembler and disassembler.
#pragma once

#include <gtest/gtest.h>

#include "compiler/finalizer/finalizer.h"
#include "support/files.h"
#include "support/process.h"

namespace heddle {

// The text as HSAILasm understands it.
inline std::string through_assembler(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.path() / "in.hsail", text);
  const ProcessResult made = run_process({"HSAILasm", "in.hsail", "-o", "in.brig"}, folder.path());
  EXPECT_EQ(made.status, 0) << made.out << made.err;
  run_process({"HSAILasm", "-disassemble", "in.brig", "-o", "out.hsail"}, folder.path());
  return read_file(folder.path() / "out.hsail", SIZE_MAX);
}

// All that decides what a launch computes: the object without its text and line numbers.
inline std::string behaviour_of(CodeObject object) {
  object.hsail.clear();
  object.files.clear();
  for (Kernel& kernel : object.kernels) kernel.lines.clear();
  return serialize(object);
}

inline bool survives_round_trip(const CodeObject& object) {
  return behaviour_of(object) ==
         behaviour_of(finalize(through_assembler(object.hsail), object.hsail_name, object.target));
}

}  // namespace heddle
