// Expressions as Verilog text.
#pragma once

#include <map>

#include "gen/hdl/netlist.h"

namespace heddle::hdl {

class ExpressionText {
 public:
  std::string operator()(const Node& node);

  // The named constants met so far, which the module must declare.
  [[nodiscard]] const std::map<std::string, Node>& labels() const { return labels_; }
  // Likewise the lookups.
  [[nodiscard]] const std::map<std::string, Node>& functions() const { return functions_; }

 private:
  std::string operand(const Node& node, const Node& parent, bool is_left);
  std::string list(const Node& node);

  std::map<std::string, Node> labels_;
  std::map<std::string, Node> functions_;
};

std::string number_text(int width, uint64_t value);

// "[7:4]", or "[4]" for one bit.
std::string bits_text(int low, int width);

}  // namespace heddle::hdl
