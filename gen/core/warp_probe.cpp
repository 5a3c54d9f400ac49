#include <ranges>

#include "gen/core/units.h"
#include "isa/registers.h"

namespace heddle::gen {

void warp_probe(Module& m, const Shape& s) {
  m.describe(
      "Warp probe: tells the debug registers where one warp stands and what it waits for.\n\n"
      "Latency: one cycle. Hazards: none; it disturbs nothing.");
  const Signal valid = m.input("probe_valid");
  const Signal warp = m.input("probe_warp", s.warp_bits);
  const auto is = [&](const char* set) { return m.input(set, s.warps)[warp]; };
  const Signal buffered = is("next_present");
  const std::vector<std::pair<Signal, Label>> causes{
      {~is("resident"), WarpState::idle},
      {is("at_barrier"), WarpState::barrier},
      {~buffered, WarpState::instruction},
      {~is("next_independent"), WarpState::dependency},
      {~is("warps_allowed"), WarpState::throttled},
      {~is("warps_ready"), WarpState::unit}};
  Signal state = constant(WarpState::ready);
  for (const auto& [holds, cause] : causes | std::views::reverse) state = mux(holds, cause, state);

  const Bundle in_buffer = m.input("probed_buffer", Layout{{"pc", pc_bits}, {"mask", s.lanes}});
  const Bundle seen = m.stage("seen", valid,
                              {{"state", state},
                               {"buffered", buffered},
                               {"depth", m.input("probed_path_depth", s.lane_bits)},
                               {"pc", m.input("probed_fetch_pc", pc_bits)},
                               {"mask", m.input("probed_path_mask", s.lanes)},
                               {"slot", m.input("probed_path_slot", s.slot_bits)}});
  m.output("warp_report", probe_link(s), seen.with(mux(seen["buffered"], in_buffer, seen)));
}

}  // namespace heddle::gen
