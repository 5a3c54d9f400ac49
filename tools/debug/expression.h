#pragma once

#include "tools/debug/values.h"

namespace heddle::debug {

// Works out a C expression without casts or assignments, as that work-item would. Integers have 64
// bits. A mistake in it is bad input.
Value evaluate(const Item& item, const std::string& expression);
bool is_true(const Value& value);

}  // namespace heddle::debug
