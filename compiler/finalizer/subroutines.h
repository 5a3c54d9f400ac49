// Code that stands once in a kernel's image, and that many places call.
//
// A call puts its number in register 0, the arguments in the next ones, and jumps. The subroutine
// puts its results in the same registers, and finds the way back by a binary search on that number.
// Its lanes all come from one call, so the search never diverges. Words that these registers cannot
// hold go through private memory. A subroutine never calls itself: recursion.h makes that a loop.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "compiler/finalizer/builder.h"

namespace heddle::finalizer {

class Subroutines {
 public:
  // Emits the body, given its arguments, and returns its results.
  using Build = std::function<Words(Builder&, const Words&)>;

  // `private_bytes` is how much of the kernel's private memory is taken.
  Subroutines(std::string description, const hsail::Position* position, uint32_t& private_bytes)
      : description_(std::move(description)), position_(position), private_bytes_(private_bytes) {}

  // The first call of a name builds and optimises the subroutine.
  Words call(Builder& b, const std::string& name, const Words& arguments, const Build& build);

  // Each comes after all that it calls. A call's op holds its place here.
  std::deque<Function> take_all() { return std::move(functions_); }

 private:
  struct Signature {
    uint32_t place = 0;
    // What it reads: an argument, by its place, or beyond those a preload.
    std::vector<uint32_t> inputs{};
    size_t results = 0;
    uint32_t input_memory = 0;  // Private addresses.
    uint32_t result_memory = 0;
  };

  Signature define(size_t arguments, const Build& build);
  uint32_t reserve(size_t words);

  std::string description_;
  const hsail::Position* position_;
  uint32_t& private_bytes_;
  std::map<std::string, Signature> signatures_;
  std::deque<Function> functions_;
};

}  // namespace heddle::finalizer
