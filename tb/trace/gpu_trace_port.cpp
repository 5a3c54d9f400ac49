#include "tb/trace/gpu_trace_port.h"

#include <fmt/format.h>

namespace heddle {

GpuTracePort::Source::Source(const Ports& ports, const std::string& name,
                             const std::vector<std::string>& names)
    : valid(port_named(ports, fmt::format("trace_{}_valid", name))) {
  for (const std::string& field : names) fields.push_back(trace_field(ports, name, field));
}

GpuTracePort::GpuTracePort(const Ports& ports, const Config& config)
    : running_(port_named(ports, "trace_kernels_running")),
      dying_(port_named(ports, "trace_kernels_dying")),
      kernel_(ports, "kernel", {"slot", "queue", "packet"}) {
  if (config.gpu.device_queue) following_ = port_named(ports, "trace_kernels_following");
  if (config.is_shared()) signal_ = {ports, "signal", {"slot", "address"}};
  for (int bank = 0; config.is_shared() && bank < (config.l2.enabled ? config.l2.banks : 1);
       ++bank) {
    orders_.emplace_back(ports, fmt::format("b{}_order", bank),
                         std::vector<std::string>{"core", "slot", "kind", "address"});
  }
  for (int bank = 0; config.l2.enabled && bank < config.l2.banks; ++bank)
    write_backs_.emplace_back(ports, fmt::format("b{}_write_back", bank),
                              std::vector<std::string>{"address"});
  for (int core = 0; core < config.gpu.cores; ++core)
    cores_.emplace_back(ports, config.core.schedulers, config.core_prefix(core));
  now_.cores.resize(cores_.size());
}

const GpuTrace& GpuTracePort::read(uint64_t cycle) {
  now_.cycle = cycle;
  now_.running = running();
  now_.dying = static_cast<uint32_t>(dying_.get());
  now_.following = following();
  now_.kernel.reset();
  now_.signal.reset();
  now_.orders.clear();
  now_.write_backs.clear();
  for (const Source& write_back : write_backs_) {
    if (write_back.valid.get()) now_.write_backs.push_back(write_back[0]);
  }
  if (kernel_.valid.get()) now_.kernel = {kernel_[0], kernel_[1], kernel_[2]};
  if (signal_ && signal_->valid.get()) now_.signal = {(*signal_)[0], (*signal_)[1]};
  for (uint32_t bank = 0; bank < orders_.size(); ++bank) {
    const Source& order = orders_[bank];
    if (order.valid.get())
      now_.orders.push_back(
          {bank, order[0], order[1], static_cast<AccessKind>(order[2]), order[3]});
  }
  for (size_t core = 0; core < cores_.size(); ++core) now_.cores[core] = &cores_[core].read(cycle);
  return now_;
}

}  // namespace heddle
