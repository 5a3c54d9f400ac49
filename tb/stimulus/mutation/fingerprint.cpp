#include "tb/stimulus/mutation/fingerprint.h"

#include "tb/stimulus/mutation/mutate.h"

namespace heddle {
namespace {

std::string with_end(const std::string& name, const std::string& end, const std::string& other) {
  return name.substr(0, name.size() - end.size()) + other;
}

}  // namespace

FingerprintedModel::FingerprintedModel(std::unique_ptr<Model> model, uint64_t& fingerprint)
    : model_(std::move(model)), fingerprint_(fingerprint), reset_(port_named(ports(), "rst")) {
  std::map<std::string, size_t> prefixes;
  for (const auto& [name, port] : ports()) {
    if (!name.ends_with("valid")) continue;
    prefixes[with_end(name, "valid", "")] = channels_.size();
    channels_.push_back({Pin(port), {}});
  }
  for (const auto& [name, port] : ports()) {
    if (name == "clk" || name == fault_port) continue;
    Field field{port};
    if (name.ends_with("_data")) field.enables = ports().at(with_end(name, "data", "mask"));
    if (name.ends_with("_wdata")) field.enables = ports().at(with_end(name, "data", "strb"));
    if (name.ends_with("_allowed"))
      field.enables = ports().at(with_end(name, "allowed", "buffered"));
    const auto channel = std::ranges::find_if(
        prefixes, [&, &name = name](const auto& prefix) { return name.starts_with(prefix.first); });
    const bool is_payload =
        channel != prefixes.end() && !name.ends_with("ready") && !name.ends_with("valid");
    (is_payload ? channels_[channel->second].fields : always_).push_back(field);
  }
}

void FingerprintedModel::tick() {
  if (!reset_.get()) {
    for (const Field& field : always_) add(field);
    for (const Channel& channel : channels_) {
      if (!channel.valid.get()) continue;
      for (const Field& field : channel.fields) add(field);
    }
  }
  model_->tick();
}

void FingerprintedModel::add(const Field& field) {
  const Port& port = field.port;
  if (field.enables.width == 0 || field.enables.width == port.width) {
    add(port.get() & (field.enables.width == 0 ? UINT64_MAX : field.enables.get()));
    return;
  }
  const int part_bytes = port.width / field.enables.width / 8;
  for (int byte = 0; byte < port.width / 8; ++byte) {
    if (((field.enables.get() >> (byte / part_bytes)) & 1) == 0) continue;
    add(static_cast<const uint8_t*>(port.data)[byte]);
  }
}

}  // namespace heddle
