#include "tools/verify/opencl/piece.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <sstream>
#include <utility>

namespace heddle::random_opencl {
namespace {

using Pieces = std::vector<Piece*>;

std::string flat(const Piece& piece) {
  std::string text;
  auto part = piece.parts.begin();
  for (const char c : piece.text) c == '$' ? text += flat(*part++) : text += c;
  return text;
}

size_t mentions(const std::string& text, const std::string& name) {
  size_t count = 0;
  for (size_t at = 1; (at = text.find(name, at)) != std::string::npos; ++at) {
    count += std::isalnum(text[at - 1]) == 0 && std::isalnum(text[at + name.size()]) == 0 ? 1 : 0;
  }
  return count;
}

bool drop_unused(Piece& piece, const std::string& whole) {
  if (!piece.declares.empty() &&
      mentions(whole, piece.declares) == mentions(' ' + flat(piece), piece.declares)) {
    piece = {};
    return true;
  }
  bool dropped = false;
  for (Piece& part : piece.parts) dropped |= drop_unused(part, whole);
  return dropped;
}

Piece without_unused(Piece source) {
  while (drop_unused(source, ' ' + flat(source))) {
  }
  return source;
}

// The outermost pieces within `piece` that are `wanted`.
template <typename Wanted>
void collect(Piece& piece, const Wanted& wanted, Pieces& found) {
  for (Piece& part : piece.parts) {
    wanted(part) ? found.push_back(&part) : collect(part, wanted, found);
  }
}

Piece simplest(const std::string& sort) {
  return {.text = sort == statement_sort ? "" : "(" + sort + ")(1)"};
}

// Works on the tree a level at a time, statements before expressions. Declarations that nothing
// uses stay in the tree, and are only left out of the text.
class Shrinker {
 public:
  Shrinker(Piece& source, const std::function<bool(const std::string&)>& still_fails, int attempts)
      : source_(source), still_fails_(still_fails), attempts_(attempts) {}

  void run() {
    for (std::string before; attempts_ > 0 && before != flat(source_);) {
      before = flat(source_);
      for (const bool statements : {true, false}) {
        source_ = without_unused(source_);
        descend(statements);
      }
    }
  }

 private:
  void descend(bool statements) {
    const auto wanted = [&](const Piece& piece) {
      return !piece.sort.empty() && (piece.sort == statement_sort) == statements;
    };
    for (Pieces level{&source_}; !level.empty() && attempts_ > 0;) {
      Pieces next;
      for (Piece* piece : level) collect(*piece, wanted, next);
      level = next;
      simplify(level);
      for (Piece* piece : level) {
        while (hoist_into(*piece)) {
        }
      }
    }
  }

  // All at once, or else each half. The last go first, since the earlier ones feed them.
  void simplify(std::span<Piece*> pieces) {
    if (pieces.empty()) return;
    std::vector<Piece> originals;
    for (Piece* piece : pieces) originals.push_back(std::exchange(*piece, simplest(piece->sort)));
    if (fails()) return;
    for (size_t i = 0; i < pieces.size(); ++i) *pieces[i] = std::move(originals[i]);
    if (pieces.size() == 1) return;
    simplify(pieces.subspan(pieces.size() / 2));
    simplify(pieces.first(pieces.size() / 2));
  }

  // Puts one of a piece's parts in its place.
  bool hoist_into(Piece& piece) {
    if (piece.sealed || piece.sort.empty()) return false;
    Piece original = piece;
    Pieces inner;
    collect(original, [&](const Piece& part) { return part.sort == original.sort; }, inner);
    for (const Piece* part : inner) {
      piece = *part;
      if (fails()) return true;
    }
    piece = original;
    return false;
  }

  bool fails() {
    if (attempts_ <= 0) return false;
    const std::string text = render(without_unused(source_));
    if (text == failing_) return true;
    if (!tried_.insert(text).second) return false;
    --attempts_;
    if (!still_fails_(text)) return false;
    failing_ = text;
    return true;
  }

  Piece& source_;
  const std::function<bool(const std::string&)>& still_fails_;
  int attempts_;
  std::string failing_;
  std::set<std::string> tried_;
};

}  // namespace

std::string render(const Piece& piece) {
  std::string text;
  size_t depth = 0;
  std::istringstream lines(flat(piece));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('}')) --depth;
    text += std::string(2 * depth, ' ') + line + '\n';
    if (line.ends_with('{')) ++depth;
  }
  return text;
}

Piece shrink(Piece source, const std::function<bool(const std::string&)>& still_fails,
             int attempts) {
  Shrinker(source, still_fails, attempts).run();
  return without_unused(source);
}

}  // namespace heddle::random_opencl
