#pragma once

#include "gen/links/shape.h"

namespace heddle::gen {

// The order in which a scheduler's warps were launched, as one bit for each pair of them.
class Ages {
 public:
  // A launch makes a warp the youngest, and a promotion the oldest. Each set has at most one
  // member, and a cycle that has both ignores the promotion.
  Ages(Module& m, const std::string& name, const Signal& launched, const Signal& promoted);

  // The set that holds just the oldest of `warps`.
  [[nodiscard]] Signal oldest(const Name& name, const Signal& warps) const;

 private:
  Module& m_;
  std::vector<Signal> elders_;  // For each warp, those with lower numbers that are older.
};

}  // namespace heddle::gen
