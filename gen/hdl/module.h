// Modules, and the design that holds them. There is one clock, `clk`, and one synchronous reset,
// `rst`; a module gets those ports if it needs them.
#pragma once

#include <map>
#include <set>

#include "gen/hdl/bundle.h"

namespace heddle::hdl {

// {"elders", 3} is elders_3.
struct Name : std::string {
  Name(const char* name, Location location = Location::current())
      : std::string(name), location(location) {}
  Name(std::string name, Location location = Location::current())
      : std::string(std::move(name)), location(location) {}
  Name(const std::string& name, int index, Location location = Location::current())
      : std::string(name + "_" + std::to_string(index)), location(location) {}

  [[nodiscard]] Name dot(const std::string& member) const {
    return {*this + "_" + member, location};
  }

  Location location;
};

struct RegShape {
  int width = 1;
  std::optional<uint64_t> reset{};
};

// What an FPGA builds a RAM from. Synthesis chooses by size alone unless it is told.
enum class RamStyle : uint8_t { automatic, block, registers };

struct RamShape {
  int width = 1;
  int depth = 1;
  // A read of the word that is being written gives the old value. Saying that nothing depends on
  // this spares an FPGA the bypass logic.
  bool collisions_matter = true;
  RamStyle style = RamStyle::automatic;
};

// An array with one write port. Assign `ram[address]` to a register for a block RAM's read port.
class Ram {
 public:
  explicit Ram(Net* net) : net_(net) {}
  [[nodiscard]] Signal operator[](const Operand& address) const;

 private:
  Net* net_;  // Null where the words have no bits.
};

// How an instance's ports are joined to its parent's nets: by name, with these exceptions.
struct Wiring {
  std::string prefix{};            // Put before each port's name …
  std::set<std::string> shared{};  // … unless it is one of these signals or bundles.
  std::string reset = "rst";
  std::string leading{};  // Names that start with this keep it before the prefix.
};

// A hand-written module with a `clk` port.
struct Cell {
  std::string module;
  std::vector<std::pair<std::string, int>> parameters{};
  Bundle inputs{};
  Layout outputs{};
  bool has_reset = false;
};

using Body = std::function<void()>;

class Module {
 public:
  // What `when` returns, so that an else can follow.
  class Branch {
   public:
    Branch(Module& module, Statement& statement) : module_(module), statement_(statement) {}
    Branch else_when(const Operand& condition, const Body& body);
    void otherwise(const Body& body);

   private:
    Module& module_;
    Statement& statement_;
  };

  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() = default;

  // The comment that opens the file: what the unit does, its latency and its hazards.
  void describe(std::string text) { netlist_.description = std::move(text); }
  // Goes before whatever is declared or assigned next.
  void comment(std::string text) { comment_ = std::move(text); }

  // Verilog attributes for a port, without their brackets.
  void annotate(const std::string& port, std::string attributes) {
    nets_.at(port)->attributes = std::move(attributes);
  }

  Signal input(const Name& name, int width = 1);
  Bundle input(const Name& name, const Layout& layout);
  // Makes a port of a value, or of the net if it has this name already.
  Signal output(const Name& name, const Signal& value);
  Bundle output(const Name& name, const Layout& layout, const Bundle& values);

  // A net that is driven later, or by an instance. Asking again gives the same net.
  Signal wire(const Name& name, int width = 1);
  Bundle wire(const Name& name, const Layout& layout);
  // Names a value. It is computed only under the conditions that all its readers share.
  Signal let(const Name& name, const Signal& value);
  Bundle let(const Name& name, const Bundle& values);
  // A register holds its value until `next` gives it another.
  Signal reg(const Name& name, const RegShape& shape);
  Bundle regs(const Name& name, const Layout& layout);
  Ram ram(const Name& name, const RamShape& shape);

  // Registers that take `values` when enabled. Those that nothing reads are left out, so a stage
  // can simply carry everything on.
  Bundle stage(const Name& name, const Signal& enable, const Bundle& values);
  // `value` one cycle later, and 0 after reset.
  Signal delay(const Name& name, const Signal& value);

  Branch when(const Operand& condition, const Body& body);
  // body(index), for an index below `count`.
  void when_index(const Signal& index, int count, const std::function<void(int)>& body,
                  Location location = Location::current());

  // Instantiates module heddle_<unit>, which `build` defines the first time that it is asked for.
  void instance(const Name& name, const std::string& unit,
                const std::function<void(Module&)>& build, const Wiring& wiring = {});
  Bundle cell(const Name& name, const Cell& cell);
  [[nodiscard]] bool has_net(const std::string& name) const { return nets_.contains(name); }
  // Makes ports of these signals and bundles: inputs of the wires that nothing drives.
  void export_nets(const std::set<std::string>& names);

 private:
  friend class Design;
  friend class Signal;

  Module(class Design& design, std::string name);
  static void assign(const Signal& target, const Operand& value, bool clocked);
  Net* declare(const Name& name, NetKind kind, int width);
  Statement& append(Statement statement);
  void fill(std::list<Statement>& block, const Body& body);

  Design& design_;
  Netlist netlist_;
  std::map<std::string, Net*> nets_;
  std::list<Statement>* block_ = &netlist_.statements;
  std::string comment_;
};

class Design {
 public:
  // Module names start with `prefix`.
  explicit Design(std::string prefix) : prefix_(std::move(prefix)) {}

  // Builds and checks the module, unless that is done already.
  const Netlist& define(const std::string& unit, const std::function<void(Module&)>& build);

  // Each module's name and Verilog, those that others instantiate first.
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& verilog() const {
    return verilog_;
  }

 private:
  std::string prefix_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::vector<std::pair<std::string, std::string>> verilog_;
};

}  // namespace heddle::hdl
