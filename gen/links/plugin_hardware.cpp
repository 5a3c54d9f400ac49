#include "gen/links/plugin_hardware.h"

#include "support/error.h"

namespace heddle::gen {

void count(Module& m, const Name& counter, const Signal& event) {
  const Name name("event_" + counter, counter.location);
  m.output(name, m.delay(name, Operand(event, counter.location).sized(1)));
}

void build_declared(Module& m, const Origin& origin,
                    const std::vector<CounterDeclaration>& counters, const Body& build) {
  try {
    build();
    for (const CounterDeclaration& counter : counters) {
      if (m.has_net("event_" + counter.name)) continue;
      design_error(origin.location, "nothing calls count for the counter " + counter.name);
    }
  } catch (const std::exception& error) {
    if (origin.plugin.empty()) throw;
    const std::string declared = describe(origin.location);
    const std::string_view said = error.what();
    if (said.starts_with(declared.substr(0, declared.rfind(':') + 1)))
      fail(Status::bad_input, "{}", said);
    fail(Status::bad_input, "{}: in what is declared here: {}", declared, said);
  }
}

}  // namespace heddle::gen
