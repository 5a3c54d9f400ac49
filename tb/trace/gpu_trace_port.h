#pragma once

#include "gen/config/config.h"
#include "tb/trace/trace_port.h"

namespace heddle {

// Reads all the records of the GPU.
class GpuTracePort {
 public:
  GpuTracePort(const Ports& ports, const Config& config);

  // As TracePort's, for any core.
  [[nodiscard]] bool active() const { return std::ranges::any_of(cores_, &TracePort::active); }
  [[nodiscard]] uint32_t running() const { return static_cast<uint32_t>(running_.get()); }
  [[nodiscard]] uint32_t following() const {
    return following_ ? static_cast<uint32_t>(following_->get()) : 0;
  }
  const GpuTrace& read(uint64_t cycle);

 private:
  struct Source {
    Source(const Ports& ports, const std::string& name, const std::vector<std::string>& names);
    uint32_t operator[](size_t index) const { return static_cast<uint32_t>(fields[index].get()); }

    Pin valid;
    std::vector<Port> fields;
  };

  Port running_;
  Port dying_;
  std::optional<Port> following_;
  Source kernel_;
  std::optional<Source> signal_;
  std::vector<Source> orders_;
  std::vector<Source> write_backs_;
  std::vector<TracePort> cores_;
  GpuTrace now_;
};

}  // namespace heddle
