#include "gen/config/plugins.h"

#include <cctype>

#include "gen/config/keys.h"
#include "isa/counters.h"
#include "support/error.h"
#include "support/hash.h"

namespace heddle {

namespace gen {
// The hardware that is built in, in gen/policies and gen/memory.
void declare_policies(Plugin& plugin);
void declare_replacements(Plugin& plugin);
}  // namespace gen

namespace {

using Location = Plugin::Location;

Declarations& all_declared() {
  static Declarations declared;
  return declared;
}

void require(bool holds, const Location& at, const std::string& problem) {
  if (!holds) fail(Status::bad_input, "{}:{}: {}", at.file_name(), at.line(), problem);
}

// It becomes a name in Verilog, C and TOML.
template <typename List>
void check_name(const std::string& name, const List& taken, const Location& at) {
  require(!name.empty() && name.size() <= 40 && std::islower(name[0]) != 0 &&
              name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos,
          at, fmt::format("{:?} is no name: write up to 40 small letters, digits and _", name));
  for (const auto& other : taken) require(other.name != name, at, name + " is declared already");
}

template <typename List>
uint32_t count_added(const List& list) {
  return static_cast<uint32_t>(
      std::ranges::count_if(list, [](const Origin& each) { return !each.plugin.empty(); }));
}

template <typename Declaration>
void add_hardware(std::deque<Declared<Declaration>>& list, const Declaration& declaration,
                  const Origin& origin, PluginCounter::Of kind) {
  const Location& at = origin.location;
  check_name(declaration.name, list, at);
  require(declaration.build != nullptr, at, declaration.name + " needs a .build function");
  std::deque<PluginCounter>& counters = all_declared().counters;
  for (const CounterDeclaration& counter : declaration.counters) {
    check_name(counter.name, counters, at);
    check_name(counter.name, counter_table, at);
    require(counters.size() < max_plugin_registers, at, "plugins may add at most 32 counters");
    const uint32_t offset = first_plugin_counter + 8 * count_added(counters);
    counters.push_back({{counter, {origin.plugin, at, offset}}, kind, declaration.name});
  }
  list.push_back({declaration, origin});
}

}  // namespace

void Plugin::policy(const PolicyDeclaration& policy, Location at) {
  auto& policies = all_declared().policies;
  const uint32_t number = file_.empty() ? static_cast<uint32_t>(policies.size())
                                        : first_plugin_policy + count_added(policies);
  require(number < 32, at, "plugins may add at most 16 policies");
  add_hardware(policies, policy, {file_, at, number}, PluginCounter::Of::policy);
}

void Plugin::replacement(const ReplacementDeclaration& policy, Location at) {
  add_hardware(all_declared().replacements, policy, {file_, at}, PluginCounter::Of::replacement);
}

void Plugin::bypass(const BypassDeclaration& policy, Location at) {
  add_hardware(all_declared().bypasses, policy, {file_, at}, PluginCounter::Of::bypass);
}

void Plugin::parameter(const ParameterDeclaration& parameter, Location at) {
  const auto& [key, value, least, most, meaning] = parameter;
  auto& parameters = all_declared().parameters;
  require(key.starts_with("scheduler.") || key.starts_with("l1."), at,
          fmt::format("write the key {:?} as scheduler.NAME or l1.NAME", key));
  const std::string name = key.substr(key.find('.') + 1);
  check_name(name, parameters, at);
  if (!file_.empty()) {
    check_name(name, register_table, at);
    require(std::ranges::count(config_keys({}), key, &Key::name) == 0, at,
            key + " is a key already");
  }
  require(0 <= least && least <= value && value <= most && most > 0, at,
          key + " needs 0 ≤ .least ≤ .value ≤ .most, and .most above 0");
  require(meaning.find('\n') == std::string::npos, at, "a meaning is one line");
  require(count_added(parameters) < max_plugin_registers, at,
          "plugins may add at most 32 parameters");
  const uint32_t offset = first_plugin_parameter + 4 * count_added(parameters);
  parameters.push_back({{parameter, {file_, at, offset}}, name, count_bits(most)});
}

void Plugin::instruction(const InstructionDeclaration& instruction, Location at) {
  require(instruction.datapath != nullptr && instruction.meaning != nullptr, at,
          "an instruction needs a .datapath and a .meaning");
  try {
    const Opcode opcode =
        add_plugin_instruction(instruction.signature, instruction.latency, instruction.meaning);
    all_declared().instructions.push_back(
        {instruction, {file_, at, static_cast<uint32_t>(opcode)}});
  } catch (const Error& error) {
    require(false, at, error.what());
  }
}

const Declarations& declarations() {
  static const Declarations& declared = []() -> const Declarations& {
    Plugin own("");
    gen::declare_policies(own);
    gen::declare_replacements(own);
    // Released hosts know these registers' places and widths.
    const auto add = [&](const ParameterDeclaration& parameter, uint32_t offset, int bits,
                         int Config::Scheduler::* member, const char* policy) {
      own.parameter(parameter);
      Tuning& added = all_declared().parameters.back();
      std::tie(added.number, added.bits, added.member, added.policy) =
          std::tie(offset, bits, member, policy);
    };
#define HEDDLE_ADD(name, offset, bits, usual, least, most, policy, meaning)                      \
  add({"scheduler." #name, usual, least, most, meaning}, offset, bits, &Config::Scheduler::name, \
      policy);
    HEDDLE_PARAMETERS(HEDDLE_ADD)
#undef HEDDLE_ADD
    return all_declared();
  }();
  return declared;
}

const Declared<PolicyDeclaration>& policy_named(std::string_view name) {
  for (const auto& policy : declarations().policies) {
    if (policy.name == name) return policy;
  }
  fail(Status::bad_input, "there is no scheduling policy '{}'", name);
}

const Declared<ReplacementDeclaration>& replacement_of(const Config& config) {
  for (const auto& policy : declarations().replacements) {
    if (policy.name == config.l1.replacement) return policy;
  }
  fail(Status::bad_input, "there is no replacement policy '{}'", config.l1.replacement);
}

const Declared<BypassDeclaration>* bypass_of(const Config& config) {
  const Declared<BypassDeclaration>* found = nullptr;
  for (const auto& policy : declarations().bypasses) {
    if (!policy.is_in(config)) continue;
    require(found == nullptr, policy.location, "a GPU can have only one bypass policy");
    found = &policy;
  }
  return found;
}

std::vector<PluginCounter> plugin_counters(const Config& config) {
  std::vector<PluginCounter> built;
  for (const PluginCounter& counter : declarations().counters) {
    const std::array<bool, 3> has_owner{
        std::ranges::count(config.scheduler.policies, counter.owner) > 0,
        config.l1.replacement == counter.owner, true};
    if (counter.is_in(config) && has_owner.at(static_cast<size_t>(counter.of)))
      built.push_back(counter);
  }
  return built;
}

uint32_t Config::plugin_opcodes() const {
  uint32_t opcodes = 0;
  for (const auto& instruction : declarations().instructions) {
    if (instruction.is_in(*this)) opcodes |= 1U << (instruction.number - first_plugin_opcode);
  }
  return opcodes;
}

uint32_t plugins_checksum(const Config& config) {
  std::string text;
  const auto add = [&](const auto& list, auto name) {
    for (const auto& each : list) {
      if (!each.plugin.empty() && each.is_in(config))
        text += fmt::format("{} {}\n", each.*name, each.number);
    }
  };
  add(declarations().policies, &PolicyDeclaration::name);
  add(declarations().instructions, &InstructionDeclaration::signature);
  add(declarations().parameters, &Tuning::name);
  add(declarations().counters, &CounterDeclaration::name);
  return text.empty() ? 0 : static_cast<uint32_t>(checksum_of(text));
}

bool is_register_key(std::string_view key) {
  return key == "gpu.sharing" || key.starts_with("protection.") || key == "scheduler.policy" ||
         std::ranges::count(declarations().parameters, key, &Tuning::key) > 0;
}

Config with_default_registers(Config config) {
  const Config usual;
  const std::vector<std::string> built = config.scheduler.policies;
  config.scheduler = {.policies = built};
  if (std::ranges::count(built, usual.scheduler.policy) == 0)
    config.scheduler.policy = built.front();
  config.gpu.sharing = usual.gpu.sharing;
  config.protection = usual.protection;
  return config;
}

}  // namespace heddle
