// Places the variables that belong to the whole program: see ProgramVariables in code_object.h.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/hsail/module.h"
#include "isa/code_object.h"

namespace heddle::finalizer {

struct ProgramLayout {
  std::map<uint32_t, uint32_t> offsets;  // By index into Module::variables.
  ProgramVariables variables;
};

// `mentioned` says which variables any instruction names.
ProgramLayout lay_out_program(const hsail::Module& module, const std::vector<bool>& mentioned);

}  // namespace heddle::finalizer
