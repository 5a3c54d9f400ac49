// A kernel's code in its three forms, as a report shows it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "isa/code_object.h"
#include "isa/encoding.h"

namespace heddle::report {

// The text of OpenCL C files, by the names that a code object gives them.
using Sources = std::map<std::string, std::string>;

// Adds those of the object's files that are missing and can be read from the current folder. As
// `#line` can name any file, it takes only regular ones that are named like OpenCL C or a header.
Sources with_files_on_disk(const CodeObject& object, Sources sources);

struct Module {
  std::string hsail;
  std::string hsail_name;
  std::vector<std::string> files;
  Sources sources;
};

struct Listing {
  Listing(std::shared_ptr<const Module> its_module, const Kernel& its_kernel);

  std::shared_ptr<const Module> module;
  Kernel kernel;
  std::vector<Instruction> code;
  // Where a float becomes a double, though neither the line nor a parameter speaks of doubles.
  std::vector<uint32_t> stray_doubles;
  // By PC: whether it is part of an operation on doubles.
  std::vector<bool> on_doubles;
};

}  // namespace heddle::report
