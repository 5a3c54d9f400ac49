#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "tb/sim/model/model.h"

namespace heddle {

// A model of heddle_gpu that sums up, in `fingerprint`, all that its ports say after reset and
// when. It knows nothing of the checkers. Payloads count only while they are valid.
class FingerprintedModel final : public Model {
 public:
  FingerprintedModel(std::unique_ptr<Model> model, uint64_t& fingerprint);

  [[nodiscard]] const Ports& ports() const override { return model_->ports(); }
  void tick() override;

 private:
  struct Field {
    Port port;
    Port enables{};  // If it has any, a bit for each part of the port that counts.
  };
  struct Channel {
    Pin valid;
    std::vector<Field> fields;
  };

  void add(uint64_t value) {
    fingerprint_ = (std::rotl(fingerprint_, 5) ^ value) * 0x9E3779B97F4A7C15;
  }
  void add(const Field& field);

  std::unique_ptr<Model> model_;
  uint64_t& fingerprint_;
  Pin reset_;
  std::vector<Channel> channels_;
  std::vector<Field> always_;
};

}  // namespace heddle
