#pragma once

#include "gen/links/links.h"

namespace heddle::gen {

void scheduler(Module& m, const Shape& s);

}  // namespace heddle::gen
