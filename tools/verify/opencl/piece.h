// A kernel's source as a tree, which knows enough to be made smaller without becoming undefined.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::random_opencl {

inline constexpr const char* statement_sort = "statement";

struct Piece {
  std::string text{};  // Each $ stands for the next part.
  std::vector<Piece> parts{};
  // `statement_sort` or an expression's type: pieces of one sort can take each other's place. A
  // piece that has none is not to be replaced.
  std::string sort{};
  bool sealed = false;     // Its parts are safe only inside it, as between its barriers.
  std::string declares{};  // It can go once nothing else has this name.

  void add(Piece part) {
    text += '$';
    parts.push_back(std::move(part));
  }
  void add(std::string_view words) { text += words; }
};

// The source, indented.
std::string render(const Piece& piece);

// Leaves out statements and simplifies expressions for as long as `still_fails`, which is asked
// about at most `attempts` sources. Not all of those compile.
Piece shrink(Piece source, const std::function<bool(const std::string&)>& still_fails,
             int attempts);

}  // namespace heddle::random_opencl
