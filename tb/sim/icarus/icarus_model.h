#pragma once

#include <deque>
#include <string>
#include <vector>

#include "gen/generate.h"
#include "support/files.h"
#include "support/process.h"
#include "tb/sim/model/model.h"

namespace heddle {

// A generated design in Icarus Verilog, where every register and RAM starts as X. The simulator is
// a child process, which gets a line of inputs and gives a line of outputs for each tick.
class IcarusModel : public Model {
 public:
  IcarusModel(const std::vector<VerilogFile>& files, const std::string& top);

  // An output's bit that is X or Z reads as 0.
  [[nodiscard]] const Ports& ports() const final { return ports_; }
  // The same ports, with a 1 for each bit that is X or Z. Setting an input's drives it with X.
  [[nodiscard]] const Ports& unknown() const { return unknown_; }
  void tick() override;

 protected:
  struct Wire {
    std::string name;
    int width = 0;
    std::vector<uint8_t> value{};
    std::vector<uint8_t> unknown{};
  };

  std::deque<Wire> inputs_;
  std::deque<Wire> outputs_;

 private:
  void find_ports(const std::string& module);
  [[nodiscard]] std::string bench(const std::string& top) const;

  TemporaryFolder folder_;
  Ports ports_;
  Ports unknown_;
  std::optional<Process> simulator_;
};

}  // namespace heddle
