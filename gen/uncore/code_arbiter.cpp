#include "gen/uncore/units.h"

namespace heddle::gen {

void code_arbiter(Module& m, const Shape& s) {
  m.describe(
      "Code arbiter: passes on the cores' requests for instructions by turns, and tells each core "
      "which beats are its own.\n\n"
      "Latency: one cycle, and a request every other cycle. Hazards: none.");
  const Bundle beat = m.input("code_beat", beat_link(s));
  const Signal owner = m.input("code_beat_core", s.core_bits);
  const StreamOut out(m, "code_request", code_request_link(s));
  const Signal valid = m.reg("code_request_valid", {.reset = 0});
  std::vector<StreamIn> requests;
  requests.reserve(static_cast<size_t>(s.cores));
  for (int c = 0; c < s.cores; ++c)
    requests.emplace_back(m, s.config.core_prefix(c) + "code_request", code_request_link(s));
  const auto request = [&](int c) -> const StreamIn& { return requests[static_cast<size_t>(c)]; };
  const Signal asking =
      m.let("asking_for_code",
            only_if(~valid, gather(s.cores, [&](int c) { return request(c)["valid"]; })));
  const Signal turn = round_robin(m, "code_turn", asking, any(asking));
  Bundle chosen = request(0).without("valid");
  for (int c = 0; c < s.cores; ++c) {
    chosen = mux(turn[c], request(c).without("valid"), chosen);
    request(c).accept_if(turn[c]);
    m.output(s.config.core_prefix(c) + "code_beat", beat_link(s),
             beat.with({{"valid", beat["valid"] & (owner == c)}}));
  }
  valid.next(any(asking) | (valid & ~out.ready()));
  out.offer(valid, m.stage("code_request", any(asking), chosen));
}

}  // namespace heddle::gen
