// All that has been declared in this process, by Heddle itself and by plugins. A configuration has
// what is built in, and what the plugins that it names declare.
#pragma once

#include <algorithm>
#include <deque>
#include <filesystem>

#include "gen/config/plugin.h"
#include "isa/registers.h"

namespace heddle {

struct Origin {
  std::string plugin;  // Its file; empty if it is built in.
  std::source_location location;
  uint32_t number = 0;  // A policy's, an opcode, or a register's offset.

  [[nodiscard]] bool is_in(const Config& config) const {
    return plugin.empty() || std::ranges::count(config.plugins, plugin) > 0;
  }
};

template <typename Declaration>
struct Declared : Declaration, Origin {};

// A parameter.
struct Tuning : Declared<ParameterDeclaration> {
  std::string name;
  int bits = 0;
  int Config::Scheduler::* member = nullptr;  // Unless a plugin has declared it.
  std::string policy{};  // The register is built only with this policy; always if it is empty.

  [[nodiscard]] Register offset() const { return static_cast<Register>(number); }
  int& in(Config::Scheduler& scheduler) const {
    return member != nullptr ? scheduler.*member
                             : scheduler.of_plugins.try_emplace(name, value).first->second;
  }
  [[nodiscard]] int of(Config::Scheduler scheduler) const { return in(scheduler); }
  [[nodiscard]] bool is_built(const Config& config) const {
    return is_in(config) &&
           (policy.empty() || std::ranges::count(config.scheduler.policies, policy) > 0);
  }
};

struct PluginCounter : Declared<CounterDeclaration> {
  enum class Of : uint8_t { policy, replacement, bypass } of = Of::policy;
  std::string owner;
};

struct Declarations {
  std::deque<Declared<PolicyDeclaration>> policies;
  std::deque<Declared<ReplacementDeclaration>> replacements;
  std::deque<Declared<BypassDeclaration>> bypasses;
  std::deque<Declared<InstructionDeclaration>> instructions;
  std::deque<Tuning> parameters;
  std::deque<PluginCounter> counters;
};

const Declarations& declarations();

// Compiles the file unless that is cached, and runs its declarations, once in a process. Returns
// the name by which Config::plugins knows it. A mistake in it is bad input.
std::string load_plugin(const std::filesystem::path& file);

// An unknown name is bad input.
const Declared<PolicyDeclaration>& policy_named(std::string_view name);
inline uint32_t policy_number(std::string_view name) { return policy_named(name).number; }

const Declared<ReplacementDeclaration>& replacement_of(const Config& config);
const Declared<BypassDeclaration>* bypass_of(const Config& config);  // Null if it has none.
std::vector<PluginCounter> plugin_counters(const Config& config);
// For the `plugins` register.
uint32_t plugins_checksum(const Config& config);

// Whether the key only sets a register. In the Verilog it changes nothing but a reset value.
bool is_register_key(std::string_view key);
// The same hardware, whatever those keys say.
Config with_default_registers(Config config);

inline uint32_t sharing_register(const Config& config) {
  return static_cast<uint32_t>(std::ranges::find(sharing_names, config.gpu.sharing) -
                               sharing_names.begin());
}

inline uint32_t protection_register(const Config& config) {
  return (config.protection.balanced_issue ? protection_balanced_issue : 0) |
         (config.protection.dynamic_limit ? protection_dynamic_limit : 0);
}

}  // namespace heddle
