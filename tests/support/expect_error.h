#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "support/error.h"

namespace heddle {

// The action must fail with the status, and a message that has each of the parts.
inline void expect_error(Status status, const std::vector<std::string>& parts,
                         const std::function<void()>& action) {
  try {
    action();
    ADD_FAILURE() << "no error, though one about this was expected: " << parts.at(0);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    for (const std::string& part : parts) EXPECT_THAT(error.what(), testing::HasSubstr(part));
  }
}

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
