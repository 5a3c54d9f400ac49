// The registers as an integrator's host finds them, with no driver to set them up.
#include <gtest/gtest.h>

#include "gen/config/load.h"
#include "gen/config/plugins.h"
#include "isa/policies.h"
#include "tb/bus/axi_lite_master.h"
#include "tb/sim/model/verilated_model.h"

namespace heddle {
namespace {

class BareRegisters : public testing::Test {
 protected:
  BareRegisters() {
    model_->ports().at("rst").set(1);
    for (int cycle = 0; cycle < 4; ++cycle) model_->tick();
    model_->ports().at("rst").set(0);
  }

  uint32_t read(Register offset) { return bus_.read(static_cast<uint32_t>(offset)); }

  const Config config_ =
      load_config("tiny", {"core.floating_point=false", "scheduler.policies=lrr,gto,two_level",
                           "scheduler.policy=two_level", "scheduler.warp_limit=3",
                           "scheduler.time_slice=777", "scheduler.active_warps=1"});
  std::unique_ptr<Model> model_ = load_model(generate_verilog(config_), "heddle_gpu");
  AxiLiteMaster bus_{model_->ports(), [this] { model_->tick(); }};
};

TEST_F(BareRegisters, ResetToTheConfiguredValues) {
  EXPECT_EQ(policy_names.at(read(Register::policy)), "two_level");
  for (const Tuning& row : declarations().parameters) {
    if (!row.is_built(config_)) continue;
    EXPECT_EQ(read(row.offset()), row.of(config_.scheduler)) << row.name;
  }
}

TEST_F(BareRegisters, AWriteChangesOnlyTheBytesOfItsStrobes) {
  const auto offset = static_cast<uint32_t>(Register::private_base);
  bus_.write(offset, 0x11223300);
  bus_.write_bytes(offset, 0x5555AA55, 0b0010);
  EXPECT_EQ(bus_.read(offset), 0x1122AA00);
  bus_.write_bytes(offset, 0xFFFFFFFF, 0);
  EXPECT_EQ(bus_.read(offset), 0x1122AA00);
  bus_.write_bytes(offset, 0xBBCC0000, 0b1100);
  EXPECT_EQ(bus_.read(offset), 0xBBCCAA00);
}

}  // namespace
}  // namespace heddle
