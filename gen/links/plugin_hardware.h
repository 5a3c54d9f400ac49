// Building what a plugin has declared.
#pragma once

#include "gen/links/shape.h"

namespace heddle::gen {

// Adds one to a counter that has been declared with this hardware, in each cycle that `event`
// holds.
void count(Module& m, const Name& counter, const Signal& event);

// Runs `build`. A mistake in it names the plugin's own line, or else that of the declaration.
void build_declared(Module& m, const Origin& origin,
                    const std::vector<CounterDeclaration>& counters, const Body& build);

}  // namespace heddle::gen
