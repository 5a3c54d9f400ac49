#include <array>

#include "gen/core/units.h"

namespace heddle::gen {
namespace {

constexpr std::array<const char*, 3> source_names{"a", "b", "c"};

// The ports of its bank that a source may use. Tying a and b to one each keeps their multiplexers
// small, and loses nothing as long as c can take whichever is left.
std::vector<int> ports_for(int source, int ports) {
  if (ports == 2 && source == 2) return {0, 1};
  return {std::min(source, ports - 1)};
}

// A source that takes a port of its bank in this cycle.
struct Claim {
  int source;
  int port;
  Signal made;
};

std::vector<Claim> claim_ports(Module& m, const Shape& s, const Signal& wanted,
                               const Bundle& reading) {
  const auto bank = [&](int source) {
    return reading[std::string(source_names[static_cast<size_t>(source)]) + "_bank"];
  };
  std::vector<Claim> claims;
  for (int source = 0; source < 3; ++source) {
    for (const int port : ports_for(source, s.config.registers.read_ports)) {
      Signal made = wanted[source];
      for (const Claim& earlier : claims) {
        if (earlier.source == source) {
          made = made & ~earlier.made;
        } else if (earlier.port == port) {
          made = made & ~(earlier.made & (bank(earlier.source) == bank(source)));
        }
      }
      const Name name(std::string(source_names[static_cast<size_t>(source)]) + "_takes_port", port);
      claims.push_back({source, port, m.let(name, made)});
    }
  }
  return claims;
}

void address_banks(Module& m, const Shape& s, const std::vector<Claim>& claims,
                   const Bundle& reading) {
  Bundle read;
  for (int bank = 0; bank < s.register_banks; ++bank) {
    for (int port = 0; port < s.config.registers.read_ports; ++port) {
      Signal enable = zeros(1);
      std::optional<Signal> row;
      for (const Claim& claim : claims) {
        if (claim.port != port) continue;
        const std::string source = source_names[static_cast<size_t>(claim.source)];
        const Signal here = claim.made & (reading[source + "_bank"] == bank);
        enable = enable | here;
        row = row ? mux(here, reading[source + "_row"], *row) : reading[source + "_row"];
      }
      read.set(register_port_name(bank, port) + "_enable", enable);
      read.set(register_port_name(bank, port) + "_row", row.value_or(Signal()));
    }
  }
  m.output("read", register_read_link(s), read);
}

// The clock instructions are moves of an immediate.
Bundle with_clock(Module& m, const Bundle& instruction) {
  const Signal clock = m.input("clock", 64);
  const Signal low = m.let("reads_clock", instruction["opcode"] == label_of(Opcode::clock_u32));
  const Signal high =
      m.let("reads_clock_high", instruction["opcode"] == label_of(Opcode::clockhi_u32));
  return instruction.with(
      {{"immediate",
        mux(low, clock.part(0, 32), mux(high, clock.part(1, 32), instruction["immediate"]))},
       {"from_immediate", instruction["from_immediate"] | (low | high).resize(3)}});
}

// The registers that take each source as it arrives from its bank, or the immediate at the end.
Bundle gather_operands(Module& m, const Shape& s, const Bundle& gathering, const Signal& arriving,
                       const Signal& complete) {
  const Bundle data = m.input("data", register_data_link(s));

  Bundle operands =
      m.regs("operands", {{"a", s.data_bits}, {"b", s.data_bits}, {"c", s.data_bits}});

  const Signal& immediate = gathering["immediate"];
  m.when(complete | any(arriving), [&] {
    for (int source = 0; source < 3; ++source) {
      const std::string name = source_names[static_cast<size_t>(source)];
      const std::vector<int> ports = ports_for(source, s.config.registers.read_ports);
      const Signal is_immediate = gathering["from_immediate"][source];
      // Written as branches, so that a simulator copies just the row that is wanted.
      Module::Branch branch = m.when(complete & is_immediate, [&] {
        operands[name].next(gather(s.lanes, [&](int) -> const Signal& { return immediate; }));
      });
      branch.else_when(arriving[source], [&] {
        const Signal choice =
            concat({gathering[name + "_bank"], ports.size() > 1 ? gathering["c_port"] : Signal()});
        const int count = static_cast<int>(ports.size());
        m.when_index(choice, s.register_banks * count, [&](int option) {
          operands[name].next(
              data[register_port_name(option / count, ports[static_cast<size_t>(option % count)])]);
        });
      });
    }
  });
  return operands;
}

}  // namespace

void operand_collector(Module& m, const Shape& s) {
  m.describe(
      "Operand collector: reads an instruction's sources from the register banks, as many in a "
      "cycle as their ports allow, and hands it to its unit once it has all. Instructions stay in "
      "order.\n\n"
      "Latency: three cycles (the row, read and gather stages), and one more for each further "
      "round of reads.\n"
      "Hazards: during those further rounds, nothing issues.");
  const Bundle issue =
      m.input("issue", decoded_layout(s) + Layout{{"valid", 1}, {"warp", s.warp_bits}});
  const Signal base = m.input("issue_register_base", s.row_bits);

  const Signal advance = m.output("collector_ready", m.wire("collector_ready"));
  const Signal enters = m.output("collector_takes", advance & issue["valid"]);
  const auto row_of = [&](const Signal& r) {
    return base + r.from(s.register_bank_bits).resize(s.row_bits);
  };
  Bundle located = issue.without("valid").with({{"row", row_of(issue["d"])}});
  for (const std::string source : source_names) {
    located.set(source + "_row", row_of(issue[source]));
    located.set(source + "_bank", issue[source].slice(0, s.register_bank_bits));
  }
  m.comment("Row stage.");
  const Bundle reading = m.stage("reading", enters, located);

  m.comment("Read stage. `wanted` has a bit for each source that is still to be read.");
  const Signal wanted = m.reg("wanted", {.width = 3, .reset = 0});
  const Signal reading_valid = m.reg("reading_valid", {.reset = 0});
  const std::vector<Claim> claims = claim_ports(m, s, wanted, reading);
  address_banks(m, s, claims, reading);
  const Signal served = m.let("served", gather(3, [&](int source) {
                                Signal made = zeros(1);
                                for (const Claim& claim : claims) {
                                  if (claim.source == source) made = made | claim.made;
                                }
                                return made;
                              }));
  advance.drive(served == wanted);
  m.when(advance, [&] {
     reading_valid.next(issue["valid"]);
     wanted.next(only_if(issue["valid"], issue["from_register"]));
   }).otherwise([&] { wanted.next(wanted & ~served); });

  m.comment("Gather stage.");
  const Signal arriving = m.delay("arriving", served);
  const Signal complete = m.delay("complete", reading_valid & advance);
  const Bundle gathering = m.stage("gathering", reading_valid,
                                   with_clock(m, reading).with({{"c_port", claims.back().made}}));
  m.output("gathered_valid", complete);
  m.output("gathered_opcode", gathering["opcode"]);
  const Bundle operands = gather_operands(m, s, gathering, arriving, complete);

  m.comment(
      "Which unit the instruction in `execute` is for: one bit each, in this order from bit 0: SP, "
      "SFU, LSU, control.");
  const Signal unit = m.reg("unit", {.width = 4, .reset = 0});
  m.when(complete, [&] {
     const Signal legal_unit =
         m.let("legal_unit",
               decode_column(s, "unit_of", gathering["opcode"], 4, [](const InstructionRow& row) {
                 return 1U << static_cast<unsigned>(row.unit);
               }));
     unit.next(legal_unit | concat({gathering["opcode"] == 0, zeros(3)}));
   }).otherwise([&] { unit.next(0); });
  m.output("execute", execute_link(s),
           m.stage("collected", complete, gathering)
               .with(operands)
               .with({{"sp", unit[0]}, {"sfu", unit[1]}, {"lsu", unit[2]}, {"control", unit[3]}}));
}

}  // namespace heddle::gen
