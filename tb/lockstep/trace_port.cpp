#include "tb/lockstep/trace_port.h"

namespace heddle {
namespace {

// A field of no bits has no port.
Port field_port(const Ports& ports, const std::string& record, const std::string& field) {
  const auto found = ports.find(fmt::format("trace_{}_{}", record, field));
  return found == ports.end() ? Port{} : found->second;
}

}  // namespace

TracePort::Source::Source(const Ports& ports, const std::string& name,
                          const std::vector<std::string>& extra)
    : valid(port_named(ports, fmt::format("trace_{}_valid", name))),
      core(field_port(ports, name, "core")),
      warp(field_port(ports, name, "warp")),
      mask(port_named(ports, fmt::format("trace_{}_mask", name))) {
  for (const std::string& field : extra) {
    fields.push_back(field == "index" ? field_port(ports, name, field)
                                      : port_named(ports, fmt::format("trace_{}_{}", name, field)));
  }
}

Record TracePort::Source::read(uint64_t cycle) const {
  return {cycle, static_cast<uint32_t>(core.get()), static_cast<uint32_t>(warp.get()), mask.get()};
}

TracePort::TracePort(const Ports& ports, int schedulers)
    : start_(ports, "start", {"group_x", "group_y", "group_z", "index"}),
      access_(ports, "access", {"pc", "kind", "address"}) {
  for (int k = 0; k < schedulers; ++k) {
    issues_.push_back({ports, fmt::format("issue{}", k), {"pc"}});
    writes_.push_back({ports, fmt::format("sp{}", k), {"reg", "data"}});
    writes_.push_back({ports, fmt::format("write{}", k), {"reg", "data"}});
  }
  for (const Source& source : issues_) valids_.push_back(source.valid);
  for (const Source& source : writes_) valids_.push_back(source.valid);
  valids_.push_back(start_.valid);
  valids_.push_back(access_.valid);
}

void TracePort::deliver(uint64_t cycle, Lockstep& lockstep) const {
  if (start_.valid.get()) {
    lockstep.start(
        {start_.read(cycle), {start_.field(0), start_.field(1), start_.field(2)}, start_.field(3)});
  }
  for (const Source& issue : issues_) {
    if (issue.valid.get()) lockstep.issue({issue.read(cycle), issue.field(0)});
  }
  if (access_.valid.get()) {
    lockstep.access({access_.read(cycle), access_.field(0),
                     static_cast<AccessKind>(access_.field(1)), access_.field(2)});
  }
  for (size_t i = 0; i < writes_.size(); ++i) {
    const Source& write = writes_[i];
    if (!write.valid.get()) continue;
    lockstep.write({write.read(cycle), i % 2 == 0, write.field(0),
                    static_cast<const uint32_t*>(write.fields[1].data)});
  }
}

}  // namespace heddle
