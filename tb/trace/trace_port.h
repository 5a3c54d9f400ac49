#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tb/sim/model/model.h"
#include "tb/trace/records.h"

namespace heddle {

// A field of no bits has no port, and reads as 0.
Port trace_field(const Ports& ports, const std::string& record, const std::string& field);

// Reads a core's records of isa/trace.h from a model's ports.
class TracePort {
 public:
  // On a shared GPU, `core` is such as "c0_".
  TracePort(const Ports& ports, int schedulers, const std::string& core = "");

  // Whether a warp starts, issues, accesses memory or writes a register in this cycle.
  [[nodiscard]] bool active() const { return std::ranges::any_of(valids_, &Pin::get); }
  // Valid until the next call, and a write's data until the next tick.
  const TraceCycle& read(uint64_t cycle);

 private:
  struct Source {
    Source(const Ports& ports, const std::string& name, const std::vector<std::string>& extra);
    [[nodiscard]] Record read(uint64_t cycle) const;
    [[nodiscard]] uint32_t field(size_t index) const {
      return static_cast<uint32_t>(fields[index].get());
    }
    void read(uint64_t cycle, std::optional<IssueRecord>& record) const;
    void read(uint64_t cycle, bool from_sp, std::optional<WriteRecord>& record) const;

    Pin valid;
    Port core;
    Port slot;
    Port warp;
    Port mask;
    std::vector<Port> fields;
  };

  struct Scheduler {
    Scheduler(const Ports& ports, const std::string& core, int number);

    Source decode;
    Source issue;
    Source sp;
    Source write;
    std::array<Port, 8> sets;  // In the order of WarpSets.
  };

  Source start_;
  Source access_;
  Pin fill_valid_;
  Port fill_address_;
  Port fill_way_;
  std::vector<Scheduler> schedulers_;
  std::vector<Pin> valids_;
  TraceCycle now_;
};

}  // namespace heddle
