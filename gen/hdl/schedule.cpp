#include "gen/hdl/schedule.h"

#include <algorithm>
#include <ranges>

namespace heddle::hdl {
namespace {

const Net* target_of(const Statement& assignment) {
  return assigned_bits(*assignment.target).first;
}

// The statement without the branches that a constant condition rules out.
void append_simplified(const Statement& statement, Block& into) {
  if (!statement.condition) return into.push_back(statement);
  if (statement.condition->op == Op::constant) {
    const Block& taken = statement.condition->value != 0 ? statement.then : statement.otherwise;
    for (const Statement& inner : taken) append_simplified(inner, into);
    return;
  }
  Statement& copy = into.emplace_back(Statement{.location = statement.location,
                                                .comment = statement.comment,
                                                .condition = statement.condition,
                                                .is_case = statement.is_case});
  for (const Statement& inner : statement.then) append_simplified(inner, copy.then);
  for (const Statement& inner : statement.otherwise) append_simplified(inner, copy.otherwise);
}

class Scheduler {
 public:
  explicit Scheduler(const Netlist& netlist) : netlist_(netlist) {
    for (const Statement& statement : netlist.statements) {
      append_simplified(statement, simplified_[&statement]);
    }
    find_live_nets();
    form_processes();
    sink_lets();
    for (const Net& net : netlist.nets) {
      if (net.kind == NetKind::input && net.name != "clk" && net.name != "rst") keep(net);
      if ((net.kind == NetKind::input || net.is_output) && schedule_.is_live(&net)) {
        schedule_.ports.push_back(&net);
      }
    }
    // The members of a bundle stand together, where the first of them was declared.
    std::map<std::string, size_t> first_members;
    std::map<const Net*, size_t> places;
    for (const Net* port : schedule_.ports) {
      const std::string& group = port->bundle.empty() ? port->name : port->bundle;
      places[port] = first_members.try_emplace(group, first_members.size()).first->second;
    }
    std::ranges::stable_sort(schedule_.ports, {}, [&](const Net* port) { return places[port]; });
  }

  Schedule take() { return std::move(schedule_); }

 private:
  // Where a value is read: the blocks from a process inwards. Empty outside any process.
  using Scope = std::vector<const Block*>;

  void keep(const Net& net) {
    if (!schedule_.read_bits.try_emplace(&net, static_cast<size_t>(net.width)).second) return;
    if (net.kind == NetKind::reg || net.kind == NetKind::memory) read(netlist_.clock(), 0, 1);
    if (net.reset) read(netlist_.reset(), 0, 1);
    for (const Node* source : sources_[&net]) read_all(*source);
  }

  void read(const Net& net, int low, int width) {
    keep(net);
    std::fill_n(schedule_.read_bits[&net].begin() + low, width, true);
  }

  void read_all(const Node& node) {
    for_each_read(node, [&](const Net& net, int low, int width) { read(net, low, width); });
  }

  void find_live_nets() {
    for (const Net& net : netlist_.nets) {
      if (net.definition) sources_[&net].insert(net.definition.get());
    }
    for (const Block& block : simplified_ | std::views::values) {
      for (const Statement& statement : block) {
        for_each_assignment(statement, [&](const Statement& assignment, const auto& conditions) {
          std::set<const Node*>& sources = sources_[target_of(assignment)];
          sources.insert(conditions.begin(), conditions.end());
          sources.insert(assignment.value.get());
          if (const Node* address = assigned_address(*assignment.target)) sources.insert(address);
        });
      }
    }
    for (const Net& net : netlist_.nets) {
      if (net.is_output) read(net, 0, net.width);
    }
    for (const Instance& instance : netlist_.instances) {
      for (const Connection& connection : instance.connections) {
        connection.is_output ? keep(*connection.signal->net) : read_all(*connection.signal);
      }
    }
  }

  // Drops the assignments to dead nets, and lists the nets that the others assign.
  void prune(Block& block, std::vector<const Net*>& targets) {
    block.remove_if([&](Statement& statement) {
      if (statement.condition) {
        prune(statement.then, targets);
        prune(statement.otherwise, targets);
        return statement.then.empty() && statement.otherwise.empty();
      }
      const Net* net = target_of(statement);
      if (!schedule_.is_live(net)) return true;
      if (std::ranges::count(targets, net) == 0) targets.push_back(net);
      return false;
    });
  }

  void form_processes() {
    std::map<const Net*, const Statement*> owner;
    for (const Statement& statement : netlist_.statements) {
      Block& block = simplified_[&statement];
      std::vector<const Net*> targets;
      prune(block, targets);
      if (targets.empty()) continue;
      if (targets[0]->kind == NetKind::wire) {
        note_reads(*statement.value, {});
        continue;
      }
      // Processes with no register in common can be joined in any order.
      Process process;
      for (const Net* net : targets) {
        if (auto earlier = schedule_.processes.extract(owner[net])) {
          process.statements.splice(process.statements.end(), earlier.mapped().statements);
        }
      }
      process.statements.splice(process.statements.end(), block);
      prune(process.statements, process.registers);
      for (const Net* net : process.registers) owner[net] = &statement;
      schedule_.processes[&statement] = std::move(process);
    }
  }

  void note_reads(const Node& node, const Scope& scope) {
    for_each_read(node, [&](const Net& net, int, int) {
      Scope& common = scopes_.try_emplace(&net, scope).first->second;
      common.erase(std::ranges::mismatch(common, scope).in1, common.end());
    });
  }

  // Nothing can be computed between two cases.
  void note_block(const Block& block, Scope scope, bool is_later_case = false) {
    if (!is_later_case) scope.push_back(&block);
    for (const Statement& statement : block) {
      if (statement.condition) {
        note_reads(*statement.condition, scope);
        note_block(statement.then, scope);
        note_block(statement.otherwise, scope, statement.is_case);
      } else {
        note_reads(*statement.value, scope);
        if (const Node* address = assigned_address(*statement.target)) note_reads(*address, scope);
      }
    }
  }

  void sink_lets() {
    std::map<const Block*, Process*> process_of;
    for (Process& process : schedule_.processes | std::views::values) {
      process_of[&process.statements] = &process;
      note_block(process.statements, {});
    }
    for (const Instance& instance : netlist_.instances) {
      for (const Connection& connection : instance.connections) note_reads(*connection.signal, {});
    }
    for (const Assertion& assertion : netlist_.assertions) {
      bool is_live = schedule_.is_live(&netlist_.reset());
      for_each_read(*assertion.holds, [&](const Net& net, int, int) {
        is_live = is_live && (net.kind == NetKind::input || schedule_.is_live(&net));
      });
      if (!is_live) continue;
      note_reads(*assertion.holds, {});
      schedule_.assertions.push_back(&assertion);
    }
    // A let reads only earlier ones, so going backwards settles all its readers first.
    for (const Net& net : netlist_.nets | std::views::reverse) {
      if (net.kind != NetKind::let || !schedule_.is_live(&net)) continue;
      Scope scope = scopes_[&net];
      if (net.is_output || scope.size() < 2) scope.clear();
      note_reads(*net.definition, scope);
      if (scope.empty()) continue;
      schedule_.sunk.insert(&net);
      for (auto* list :
           {&schedule_.computed_in[scope.back()], &process_of[scope[0]]->temporaries}) {
        list->insert(list->begin(), &net);
      }
    }
  }

  const Netlist& netlist_;
  Schedule schedule_;
  std::map<const Statement*, Block> simplified_;
  std::map<const Net*, std::set<const Node*>> sources_;
  std::map<const Net*, Scope> scopes_;
};

}  // namespace

Schedule schedule_logic(const Netlist& netlist) { return Scheduler(netlist).take(); }

}  // namespace heddle::hdl
