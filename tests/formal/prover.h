// Proves properties of generated Verilog with Yosys and z3. docs/internals/proofs.md has the
// method.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gen/generate.h"

namespace heddle::test {

struct Proof {
  std::string name;                              // With its sizes, for the report.
  std::vector<VerilogFile> files;                // The first is the module under proof.
  std::string properties;                        // A file of this folder, which goes inside it.
  std::map<std::string, std::string> defines{};  // For that file.
  std::string free_rams{};  // A Yosys selection of RAMs whose reads may give anything.
  int induction = 1;        // The cycles that the induction step looks back.
};

// An edit of the Verilog that must break the assertion called `breaks`.
struct PlantedFault {
  std::string right;
  std::string wrong;
  std::string breaks;
};

// Every assertion holds in all cycles, and every cover statement can be reached.
void expect_proved(const Proof& proof);

// With the fault, a run from reset breaks the assertion.
void expect_refuted(Proof proof, const PlantedFault& fault);

}  // namespace heddle::test
