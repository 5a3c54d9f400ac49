#include "tb/sim/model/model.h"

#include "support/error.h"

namespace heddle {

Port port_named(const Ports& ports, const std::string& name) {
  const auto found = ports.find(name);
  if (found == ports.end()) fail(Status::hardware_wrong, "the design has no port {}", name);
  return found->second;
}

}  // namespace heddle
