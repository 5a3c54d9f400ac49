#pragma once

#include "tb/sim/icarus/icarus_model.h"

namespace heddle {

// heddle_gpu in Icarus, with X on every bus payload that it receives while its valid is low.
//
// From the end of the shortest reset on, a tick is Status::hardware_wrong if it leaves X or Z on an
// output. Exempt are the fields of a trace record while its valid is low, and the lanes of its
// data outside its mask.
class FourStateGpu final : public IcarusModel {
 public:
  static constexpr uint64_t shortest_reset = 6;

  explicit FourStateGpu(const std::vector<VerilogFile>& files) : IcarusModel(files, "heddle_gpu") {}

  void tick() override;

 private:
  [[nodiscard]] std::string valid_of(const std::string& name) const;
  [[nodiscard]] bool is_exempt(const Wire& output, size_t byte) const;

  uint64_t ticks_ = 0;
  bool failed_ = false;  // The check then rests, so that the driver can abort the launch.
};

}  // namespace heddle
