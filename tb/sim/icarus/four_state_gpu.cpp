#include "tb/sim/icarus/four_state_gpu.h"

#include <algorithm>

#include "support/error.h"

namespace heddle {

// The valid that a port is a payload of, or nothing: m_axi_arvalid for m_axi_araddr.
std::string FourStateGpu::valid_of(const std::string& name) const {
  if (name.ends_with("valid") || (name.ends_with("ready") && !name.starts_with("trace_")))
    return "";
  for (size_t length = name.size(); length > 0; --length) {
    std::string valid = name.substr(0, length) + "valid";
    if (ports().contains(valid)) return valid;
  }
  return "";
}

bool FourStateGpu::is_exempt(const Wire& output, size_t byte) const {
  const std::string valid = valid_of(output.name);
  if (valid.empty() || !output.name.starts_with("trace_")) return false;
  if (ports().at(valid).get() == 0) return true;
  if (!output.name.ends_with("_data")) return false;
  const uint64_t mask = ports().at(valid.substr(0, valid.rfind('_')) + "_mask").get();
  return ((mask >> (byte / sizeof(uint32_t))) & 1) == 0;
}

void FourStateGpu::tick() {
  for (Wire& input : inputs_) {
    const std::string valid = valid_of(input.name);
    std::ranges::fill(input.unknown, !valid.empty() && ports().at(valid).get() == 0 ? 0xFF : 0);
  }
  IcarusModel::tick();
  if (++ticks_ < shortest_reset || failed_) return;
  for (const Wire& output : outputs_) {
    for (size_t byte = 0; byte < output.unknown.size(); ++byte) {
      if (output.unknown[byte] == 0 || is_exempt(output, byte)) continue;
      failed_ = true;
      fail(Status::hardware_wrong, "bit {} of {} is unknown after clock edge {}",
           8 * byte + static_cast<size_t>(std::countr_zero(output.unknown[byte])), output.name,
           ticks_);
    }
  }
}

}  // namespace heddle
