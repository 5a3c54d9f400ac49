#include "tb/trace/trace_port.h"

#include <fmt/format.h>

namespace heddle {

Port trace_field(const Ports& ports, const std::string& record, const std::string& field) {
  const auto found = ports.find(fmt::format("trace_{}_{}", record, field));
  return found == ports.end() ? Port{} : found->second;
}

TracePort::Source::Source(const Ports& ports, const std::string& name,
                          const std::vector<std::string>& extra)
    : valid(port_named(ports, fmt::format("trace_{}_valid", name))),
      core(trace_field(ports, name, "core")),
      slot(trace_field(ports, name, "slot")),
      warp(trace_field(ports, name, "warp")),
      mask(port_named(ports, fmt::format("trace_{}_mask", name))) {
  for (const std::string& field : extra) {
    fields.push_back(field == "index" ? trace_field(ports, name, field)
                                      : port_named(ports, fmt::format("trace_{}_{}", name, field)));
  }
}

Record TracePort::Source::read(uint64_t cycle) const {
  return {cycle, static_cast<uint32_t>(core.get()), static_cast<uint32_t>(warp.get()), mask.get(),
          static_cast<uint32_t>(slot.get())};
}

void TracePort::Source::read(uint64_t cycle, std::optional<IssueRecord>& record) const {
  record.reset();
  if (valid.get()) record = {read(cycle), field(0)};
}

void TracePort::Source::read(uint64_t cycle, bool from_sp,
                             std::optional<WriteRecord>& record) const {
  record.reset();
  if (!valid.get()) return;
  record = {read(cycle), from_sp, field(0), static_cast<const uint32_t*>(fields[1].data)};
}

TracePort::Scheduler::Scheduler(const Ports& ports, const std::string& core, int number)
    : decode(ports, fmt::format("{}decode{}", core, number), {"pc"}),
      issue(ports, fmt::format("{}issue{}", core, number), {"pc"}),
      sp(ports, fmt::format("{}sp{}", core, number), {"reg", "data"}),
      write(ports, fmt::format("{}write{}", core, number), {"reg", "data"}) {
  constexpr std::array names{"resident", "at_barrier", "buffered", "independent",
                             "ready",    "admitted",   "allowed",  "granted"};
  for (size_t i = 0; i < names.size(); ++i) {
    sets[i] = port_named(ports, fmt::format("trace_{}warps{}_{}", core, number, names[i]));
  }
}

TracePort::TracePort(const Ports& ports, int schedulers, const std::string& core)
    : start_(ports, core + "start", {"group_x", "group_y", "group_z", "index"}),
      access_(ports, core + "access", {"pc", "kind", "address"}),
      fill_valid_(port_named(ports, "trace_" + core + "fill_valid")),
      fill_address_(port_named(ports, "trace_" + core + "fill_address")),
      fill_way_(trace_field(ports, core + "fill", "way")) {
  for (int k = 0; k < schedulers; ++k) {
    const Scheduler& added = schedulers_.emplace_back(ports, core, k);
    valids_.insert(valids_.end(), {added.issue.valid, added.sp.valid, added.write.valid});
  }
  valids_.insert(valids_.end(), {start_.valid, access_.valid});
  now_.schedulers.resize(schedulers_.size());
}

const TraceCycle& TracePort::read(uint64_t cycle) {
  now_.cycle = cycle;
  now_.start.reset();
  now_.access.reset();
  now_.fill.reset();
  if (start_.valid.get()) {
    now_.start = {
        start_.read(cycle), {start_.field(0), start_.field(1), start_.field(2)}, start_.field(3)};
  }
  if (access_.valid.get()) {
    now_.access = {access_.read(cycle), access_.field(0), static_cast<AccessKind>(access_.field(1)),
                   access_.field(2)};
  }
  if (fill_valid_.get()) {
    now_.fill = static_cast<uint32_t>(fill_address_.get());
    now_.fill_way = fill_way_.get();
  }
  for (size_t k = 0; k < schedulers_.size(); ++k) {
    const Scheduler& from = schedulers_[k];
    SchedulerTrace& to = now_.schedulers[k];
    const std::array<Port, 8>& sets = from.sets;
    to.warps = {sets[0].get(), sets[1].get(), sets[2].get(), sets[3].get(),
                sets[4].get(), sets[5].get(), sets[6].get(), sets[7].get()};
    from.decode.read(cycle, to.decode);
    from.issue.read(cycle, to.issue);
    from.sp.read(cycle, true, to.sp);
    from.write.read(cycle, false, to.write);
  }
  return now_;
}

}  // namespace heddle
