#pragma once

#include <gtest/gtest.h>

#include <string>

#include "isa/support/error.h"

namespace heddle {

// The message with which `action` refuses its input; empty if it accepts it.
template <typename Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::bad_input) << error.what();
    return error.what();
  }
  return "";
}

}  // namespace heddle
