#include "compiler/frontend/unrolling.h"

#include <algorithm>

#include "compiler/finalizer/finalizer.h"

namespace heddle {

CodeObject finalize_opencl(const OpenclResult& program, const std::string& name,
                           const Target& target) {
  // Larger programs would take long to compile again, and their kernels seldom fill a core.
  constexpr size_t most_hsail_bytes = 256 << 10;
  const auto budget = static_cast<uint32_t>(target.full_core_budget());
  CodeObject unrolled = finalize(program.hsail, name, target);
  if (program.hsail.size() > most_hsail_bytes) return unrolled;

  std::vector<std::string> chosen;
  for (const Kernel& kernel : unrolled.kernels) {
    if (kernel.descriptor.registers > budget) chosen.push_back(kernel.symbol);
  }
  while (!chosen.empty()) {
    const std::string hsail = translate_rolled(program, chosen);
    if (hsail == program.hsail) break;
    CodeObject rolled = finalize(hsail, name, target);
    const auto gains_nothing = [&](const std::string& kernel) {
      const auto needs = [&](const CodeObject& object) {
        return std::ranges::find(object.kernels, kernel, &Kernel::symbol)->descriptor;
      };
      return needs(rolled).registers > budget ||
             needs(rolled).private_bytes > needs(unrolled).private_bytes;
    };
    if (std::erase_if(chosen, gains_nothing) == 0) return rolled;
  }
  return unrolled;
}

}  // namespace heddle
