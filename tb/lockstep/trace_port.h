#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "tb/lockstep/lockstep.h"
#include "tb/model/model.h"

namespace heddle {

// Reads the records of isa/trace.h from a model's ports.
class TracePort {
 public:
  TracePort(const Ports& ports, int schedulers);

  // Whether this cycle has any record.
  [[nodiscard]] bool active() const { return std::ranges::any_of(valids_, &Pin::get); }
  void deliver(uint64_t cycle, Lockstep& lockstep) const;

 private:
  struct Source {
    Source(const Ports& ports, const std::string& name, const std::vector<std::string>& extra);
    [[nodiscard]] Record read(uint64_t cycle) const;
    [[nodiscard]] uint32_t field(size_t index) const {
      return static_cast<uint32_t>(fields[index].get());
    }

    Pin valid;
    Port core;
    Port warp;
    Port mask;
    std::vector<Port> fields;
  };

  Source start_;
  Source access_;
  std::vector<Source> issues_;
  std::vector<Source> writes_;  // Each scheduler's `sp`, then its `write`.
  std::vector<Pin> valids_;
};

}  // namespace heddle
