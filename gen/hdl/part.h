#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle::hdl {

// An instance that a simulator can step by itself, once it has stepped the module round it.
struct Part {
  enum class Role : uint8_t {
    early_input,  // Depends only on that module's registers.
    late_input,   // Depends on a part's output or a pin, and no output depends on it.
    output,
    pin  // An output that is only passed on, as one of that module.
  };
  struct Port {
    std::string name;
    std::string net;
    int width;
    Role role;
  };

  std::string module;
  std::string instance;
  std::vector<Port> ports;  // All but the clock.
};

}  // namespace heddle::hdl
