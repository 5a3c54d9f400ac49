// Turns HSAIL text into the core's own instructions. docs/reference/hsail.md lists the subset and
// the passes.
#pragma once

#include <string>
#include <string_view>

#include "isa/code_object.h"
#include "isa/target.h"

namespace heddle {

// The smallest register budget that the finalizer accepts. Any kernel fits it by spilling.
inline constexpr int min_register_budget = 8;

struct FinalizeOptions {
  // The most registers a work-item may use; the rest of its values spill to private memory. The
  // target's register file and a kernel's required group size may lower it further.
  int register_budget = max_registers;
  // Finalize only the kernel of this name . Empty means all.
  std::string kernel{};
};

// `name` is the file that messages name for lines that have no `loc`. Source that is wrong, outside
// the subset or in need of a feature that the target lacks is bad input.
CodeObject finalize(std::string_view hsail, const std::string& name, const Target& target,
                    const FinalizeOptions& options = {});

// A stored code object, ready for `target`. One that was made for another core or another
// instruction encoding is finalized again from the HSAIL it embeds.
CodeObject load_code_object(std::string_view bytes, const std::string& name, const Target& target);

}  // namespace heddle
