// Turns recursion into a loop over a stack in private memory.
//
// A recursive function's code stands once for each call from outside. Its own calls push the
// variables that are still needed and jump to its start; its end pops them and jumps back. Lanes at
// different depths can then run together, and all meet again where the outermost call returns.
#pragma once

#include <deque>

#include "compiler/finalizer/numbers.h"
#include "compiler/finalizer/storage.h"

namespace heddle::finalizer {

class Recursion {
 public:
  // One copy of a recursive function.
  struct Copy {
    struct Call {
      BlockId block;  // Empty but for its jump to `after`, until finish().
      BlockId after;
      Words arguments;
      Words results;
      const hsail::Position* position;
    };

    Words parameters;
    Words results;
    Operand caller{};  // 0 for the call from outside, or else 1 + a place in `calls`.
    Operand outer_top{};
    BlockId start = none;
    BlockId end = none;  // The copy's last block.
    std::vector<Call> calls{};
  };

  Recursion(Function& function, Builder& builder, Storage& storage)
      : function_(function), b_(builder), storage_(storage) {}

  // The body's blocks are those that are made between these two. `enter` gives its variables their
  // places, and `leave` goes on in a new block.
  Copy& enter(const hsail::Function& source, const Words& arguments);
  void leave(Copy& copy);
  // A call from within the copy. Gives its results.
  Words call(Copy& copy, const Words& arguments);
  // Adds the pushes and pops, once the whole kernel is there to say what is needed.
  void finish();

 private:
  void grow(Word new_top);
  void complete(const Copy& copy, size_t number, const std::vector<Value>& saved);

  Function& function_;
  Builder& b_;
  Storage& storage_;
  std::deque<Copy> copies_;
  Operand top_;  // The private address of the stack's first free byte.
  Storage::Range stack_;
};

}  // namespace heddle::finalizer
