// Random OpenCL C statements that always end, and write only to the work-item's own places.
#pragma once

#include "tools/verify/opencl/expressions.h"

namespace heddle::random_opencl {

// A function `result name(in, a, b, Record*)`.
struct Helper {
  std::string name;
  Type result, a, b;
  bool recurses = false;  // Then it also takes how deep to go, up to 2.
};

// Writes one function. Besides `in`, it has `records[2]` and `Record* record`, and declares what
// `locals` returns.
class Statements {
 public:
  Statements(Dice& dice, Expressions& expressions, std::vector<Helper> helpers, bool has_gotos);

  // Declares `hash`, the loops' counters and the gotos' fuel, and brings them into scope.
  Piece locals();
  // About so many statements, counting nested ones.
  Piece block(int size);
  // Folds an expression into `hash`, so that it reaches the result.
  Piece observation();

  std::string exit;                 // A pattern for `return`, or empty while none may come.
  Type result;                      // The type in which that is expanded.
  std::vector<std::string> extras;  // Patterns for statements that only this function can have.

 private:
  Piece statement(int size);
  Piece simple();
  Piece assignment();
  Piece call();
  Piece jump();
  Piece branch(int size);
  Piece choice(int size);
  Piece loop(int size);
  Piece array_loop(int size);
  Piece tangle(int size);
  Piece loop_body(int size);
  Piece condition() { return expressions_.condition(dice_.between(0, 2)); }
  [[nodiscard]] std::string counter() const { return "i" + std::to_string(loops_); }

  Dice& dice_;
  Expressions& expressions_;
  std::vector<Helper> helpers_;
  int depth_;  // Of expressions.
  bool has_gotos_;
  int calls_left_ = 3;  // Each may be inlined.
  int loops_ = 0;       // Around the statement being written.
  int labels_made_ = 0;
  std::vector<std::string> labels_;  // Those that a goto may name.
};

}  // namespace heddle::random_opencl
