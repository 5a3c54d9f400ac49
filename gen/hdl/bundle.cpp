#include "gen/hdl/bundle.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::hdl {

Layout operator+(Layout a, const Layout& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Layout typed(const std::string& type, Layout layout) {
  for (Field& field : layout) field.type = type;
  return layout;
}

int width_of(const Layout& layout) {
  int width = 0;
  for (const Field& field : layout) width += field.width;
  return width;
}

const Signal& Bundle::find(std::string_view name, const Location& location) const {
  const auto found = std::ranges::find(members_, name, &Member::first);
  if (found != members_.end()) return found->second;
  std::string names;
  for (const Member& member : members_) names += " " + member.first;
  design_error(location, fmt::format("no member `{}` among{}", name, names));
}

Layout Bundle::layout() const {
  Layout layout;
  for (const auto& [name, signal] : members_) layout.push_back({name, signal.width()});
  return layout;
}

void Bundle::set(const std::string& name, const Signal& value) {
  const auto found = std::ranges::find(members_, name, &Member::first);
  if (found == members_.end()) {
    members_.emplace_back(name, value);
  } else {
    found->second = value;
  }
}

Bundle Bundle::with(const Bundle& changes) const {
  Bundle result = *this;
  for (const auto& [name, signal] : changes.members_) result.set(name, signal);
  return result;
}

Bundle Bundle::without(std::string_view name) const {
  Bundle result = *this;
  std::erase_if(result.members_, [&](const Member& member) { return member.first == name; });
  return result;
}

Bundle Bundle::only(const Layout& layout, Location location) const {
  Bundle result;
  for (const auto& [name, width, type] : layout) {
    const Signal& member = find(name, location);
    if (member.width() != width) {
      design_error(location, fmt::format("`{}` has {} bits, not {}", name, member.width(), width));
    }
    result.set(name, member);
  }
  return result;
}

Signal Bundle::pack() const {
  std::vector<Signal> parts;
  parts.reserve(members_.size());
  for (const Member& member : members_) parts.push_back(member.second);
  return concat(parts);
}

Bundle Bundle::unpack(const Signal& bits, const Layout& layout) {
  Bundle result;
  int top = width_of(layout);
  for (const auto& [name, width, type] : layout) {
    top -= width;
    result.set(name, bits.slice(top, width));
  }
  return result;
}

void Bundle::next(const Bundle& source, Location location) const {
  const Bundle values = source.only(layout(), location);
  for (const auto& [name, signal] : members_) signal.next({values[name], location});
}

void Bundle::drive(const Bundle& source, Location location) const {
  const Bundle values = source.only(layout(), location);
  for (const auto& [name, signal] : members_) signal.drive({values[name], location});
}

Bundle mux(const Signal& condition, const Bundle& if_true, const Bundle& if_false,
           Location location) {
  const Bundle other = if_false.only(if_true.layout(), location);
  Bundle result;
  for (const auto& [name, signal] : if_true.members()) {
    result.set(name, mux(condition, signal, other[name]));
  }
  return result;
}

Bundle blank(const Layout& layout) {
  Bundle result;
  for (const auto& [name, width, type] : layout) result.set(name, zeros(width));
  return result;
}

}  // namespace heddle::hdl
