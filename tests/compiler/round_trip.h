// Takes HSAIL through the HSA Foundation's assembler and disassembler.
#pragma once

#include <gtest/gtest.h>

#include <map>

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

// HSAILasm takes 128 conditions, and 2,048 words of other registers.
inline bool suits_assembler(std::string_view text) {
  std::map<char, unsigned long> counts;
  for (size_t at = 0; (at = text.find('$', at)) != std::string_view::npos; ++at) {
    unsigned long& count = counts[text[at + 1]];
    count = std::max(count, std::strtoul(&text[at + 2], nullptr, 10) + 1);
  }
  return counts['c'] <= 128 && counts['s'] + 2 * counts['d'] <= 2048;
}

// True also of HSAIL that has too many registers to be tried.
inline bool survives_round_trip(const CodeObject& object) {
  if (!suits_assembler(object.hsail)) return true;
  return behaviour_of(object) ==
         behaviour_of(finalize(through_assembler(object.hsail), object.hsail_name, object.target));
}

}  // namespace heddle
