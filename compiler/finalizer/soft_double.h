// Correctly rounded arithmetic on doubles, from integer instructions alone. Each routine branches
// once round all that only zeros, subnormals, infinities and NaNs need.
#pragma once

#include "compiler/finalizer/numbers.h"

namespace heddle::finalizer {

Number add_doubles(const Number& x, const Number& y);
Number multiply_doubles(const Number& x, const Number& y);
Number multiply_add_doubles(const Number& x, const Number& y, const Number& z);
Number divide_doubles(const Number& x, const Number& y);
Number root_of_double(const Number& x);

}  // namespace heddle::finalizer
