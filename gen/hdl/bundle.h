// Groups of named signals. A bundle called `issue` becomes the nets issue_valid, issue_warp …
#pragma once

#include "gen/hdl/signal.h"

namespace heddle::hdl {

struct Field {
  std::string name;
  int width = 0;
  std::string type{};
};
using Layout = std::vector<Field>;

Layout operator+(Layout a, const Layout& b);
// Ports of two different types are never joined, even if their names and widths agree.
Layout typed(const std::string& type, Layout layout);
int width_of(const Layout& layout);

// Remembers the line that asks for a member.
struct MemberName {
  template <std::convertible_to<std::string_view> Text>
  MemberName(const Text& text, Location location = Location::current())
      : text(text), location(location) {}

  std::string_view text;
  Location location;
};

class Bundle {
 public:
  using Member = std::pair<std::string, Signal>;

  Bundle() = default;
  Bundle(std::initializer_list<Member> members) : members_(members) {}

  [[nodiscard]] const Signal& operator[](const MemberName& name) const {
    return find(name.text, name.location);
  }
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] Layout layout() const;

  // Adds a member, or replaces the one of that name.
  void set(const std::string& name, const Signal& value);
  [[nodiscard]] Bundle with(const Bundle& changes) const;
  [[nodiscard]] Bundle without(std::string_view name) const;
  // The members that the layout names, in its order. Their widths must agree.
  [[nodiscard]] Bundle only(const Layout& layout, Location location = Location::current()) const;

  // The first member is the most significant.
  [[nodiscard]] Signal pack() const;
  static Bundle unpack(const Signal& bits, const Layout& layout);

  // Each member takes the value of its namesake in `source`.
  void next(const Bundle& source, Location location = Location::current()) const;
  void drive(const Bundle& source, Location location = Location::current()) const;

 private:
  [[nodiscard]] const Signal& find(std::string_view name, const Location& location) const;

  std::vector<Member> members_;
};

// Has the members of `if_true`.
Bundle mux(const Signal& condition, const Bundle& if_true, const Bundle& if_false,
           Location location = Location::current());

// Zeros.
Bundle blank(const Layout& layout);

}  // namespace heddle::hdl
