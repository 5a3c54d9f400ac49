#include "gen/hdl/netlist.h"

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>

namespace heddle::hdl {

Expression reference(const Net& net) {
  return std::make_shared<Node>(Node{.op = Op::net, .width = net.width, .net = &net});
}

std::pair<const Net*, int> assigned_bits(const Node& target) {
  if (target.op != Op::slice) return {target.net, 0};
  return {target.arguments[0]->net, static_cast<int>(target.value)};
}

const Node* assigned_address(const Node& target) {
  const Node& whole = target.op == Op::slice ? *target.arguments[0] : target;
  return whole.op == Op::word ? whole.arguments[0].get() : nullptr;
}

std::string describe(const Location& location) {
  const std::string_view path = location.file_name();
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), location.line());
}

void design_error(const Location& location, const std::string& message) {
  throw std::logic_error(describe(location) + ": " + message);
}

}  // namespace heddle::hdl
