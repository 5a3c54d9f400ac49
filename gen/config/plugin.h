// What a plugin can declare. docs/guides/plugins.md has examples. Heddle's own policies and
// parameters are declared through the same calls.
#pragma once

#include <functional>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include "gen/config/config.h"
#include "isa/plugin_instructions.h"

namespace heddle {

namespace hdl {
class Signal;
}
namespace gen {
struct Policy;
struct PolicyInputs;
struct ReplacementInputs;
struct BypassInputs;
class Lane;
}  // namespace gen
namespace timing {
class PolicyModel;
class ReplacementModel;
}  // namespace timing

// The hardware that declares it calls `count` with its name.
struct CounterDeclaration {
  std::string name;
  std::string meaning;
};

// A value of scheduler.policy.
struct PolicyDeclaration {
  std::string name;
  gen::Policy (*build)(const gen::PolicyInputs&) = nullptr;
  std::vector<CounterDeclaration> counters{};
  // Without a model, the checkers hold it only to the rules that all policies obey.
  std::shared_ptr<timing::PolicyModel> (*model)(const Config&) = nullptr;
};

// A value of l1.replacement. `build` returns the way that the set's next line takes, one-hot.
struct ReplacementDeclaration {
  std::string name;
  hdl::Signal (*build)(const gen::ReplacementInputs&) = nullptr;
  std::vector<CounterDeclaration> counters{};
  std::shared_ptr<timing::ReplacementModel> (*model)(const Config&) = nullptr;
};

// Built whenever its plugin is loaded. `build` returns whether a miss stays out of the L1.
struct BypassDeclaration {
  std::string name;
  hdl::Signal (*build)(const gen::BypassInputs&) = nullptr;
  std::vector<CounterDeclaration> counters{};
};

// A key and a register. Policies read it as `tuning[NAME]`.
struct ParameterDeclaration {
  std::string key;  // scheduler.NAME or l1.NAME.
  int value = 0;    // The default.
  int least = 0;
  int most = 0;
  std::string meaning{};
};

struct InstructionDeclaration {
  std::string signature;     // As kernels call it: "int dot4(uint a, uint b, int sum)".
  int latency = sp_latency;  // The most stages that the datapath may have.
  hdl::Signal (*datapath)(gen::Lane&) = nullptr;
  LaneMeaning meaning = nullptr;  // For the emulator, and so for lockstep.
};

class Plugin {
 public:
  using Location = std::source_location;

  // `file` is empty for what is built in.
  explicit Plugin(std::string file) : file_(std::move(file)) {}

  void policy(const PolicyDeclaration& policy, Location at = Location::current());
  void replacement(const ReplacementDeclaration& policy, Location at = Location::current());
  void bypass(const BypassDeclaration& policy, Location at = Location::current());
  void parameter(const ParameterDeclaration& parameter, Location at = Location::current());
  void instruction(const InstructionDeclaration& instruction, Location at = Location::current());

 private:
  std::string file_;
};

}  // namespace heddle

// Opens the function that Heddle calls when it has loaded the file.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a parameter.
#define HEDDLE_PLUGIN(plugin) extern "C" void heddle_plugin(heddle::Plugin& plugin)
