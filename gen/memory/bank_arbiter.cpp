#include "gen/memory/units.h"

namespace heddle::gen {

void bank_arbiter(Module& m, const Shape& s) {
  m.describe(
      "Bank arbiter: splits a request into passes that use each bank once. The lowest lane that is "
      "left wins its bank, and the lanes that want the same word go with it. Stores to different "
      "bytes of one word take a pass each." +
      std::string(s.has_updates ? " So do updates of one word." : "") +
      (s.has_replay_queue ? " A pass from the replay queue goes first." : "") +
      "\n\n"
      "Latency: one cycle, a pass each cycle.\n"
      "Hazards: none.");
  const StreamIn request(m, "request", request_link(s));
  const StreamOut out(m, "pass", pass_link(s));

  const Signal valid = m.reg("pass_valid", {.reset = 0});
  const Signal served = m.reg("served", {.width = s.beat_lanes, .reset = 0});
  const Signal pending = m.let("pending", request["lanes"] & ~served);
  const Signal contends =
      m.let("contends", request["valid"] & (request["in_group"] | request["is_store"]) &
                            ~request["is_atomic"] & ~request["is_fence"]);
  const auto meets = [&](const Signal& lanes, const char* relation) {
    return only_if(contends, gather(s.beat_lanes, [&](int lane) {
                     return lane == 0 ? zeros(1)
                                      : any(lanes.slice(0, lane) & request[Name(relation, lane)]);
                   }));
  };
  const Signal winners = m.let("winners", pending & ~meets(pending, "same_bank"));
  const Signal lanes = m.let("lanes", winners | only_if(none(request["is_update"]),
                                                        pending & meets(winners, "same_word")));
  const Signal last = m.let("last", lanes == pending);
  const Signal moves = m.let("moves", ~valid | out.ready());
  const Bundle retry = s.has_replay_queue ? m.input("retry", pass_link(s)) : blank(pass_link(s));
  const Signal has_turn =
      s.has_replay_queue ? m.let("has_turn", moves & ~retry["valid"] & ~m.input("request_held"))
                         : moves;
  request.accept_if(has_turn & last);
  const Signal retries = moves & retry["valid"];
  const Signal enters = m.output("pass_enters", retries | (has_turn & request["valid"]));
  const Signal line = mux(retry["valid"], retry["line"], request["line"]);
  const Signal set = m.output(
      "entering_set", set_of(s, s.has_replay_queue ? m.output("entering_line", line) : line));

  const Bundle pass = m.regs("pass", payload(pass_link(s)));
  const Bundle head = pass.without("banks_used").without("bank_lanes");
  valid.next(enters | (valid & ~m.input("pass_leaves")));
  if (s.has_replay_queue)
    m.when(m.output("retry_enters", retries), [&] { head.next(retry.with({{"set", set}})); });
  m.when(enters & ~retry["valid"], [&] {
    served.next(only_if(~last, served | lanes));
    head.next(request.with({{"lanes", lanes},
                            {"again", zeros(pass["again"].width())},
                            {"late", zeros(pass["late"].width())},
                            {"set", set},
                            {"first", request["first"] & none(served)},
                            {"last", request["last"] & last}}));
    m.when(contends | request["is_atomic"], [&] {
      const Signal drivers = m.let("drivers", mux(request["is_atomic"], 1, winners));
      std::vector<Signal> by_bank;
      for (int bank = 0; bank < s.banks; ++bank) {
        Signal here = drivers;
        for (int bit = 0; bit < s.bank_bits; ++bit) {
          const Signal plane = request["bank_bits"].part(bit, s.beat_lanes);
          const bool may_be_within =
              bit < s.vector_bits;  // A vector takes the banks after its first too.
          here = here & ((bank >> bit & 1) == 0 ? ~plane
                         : may_be_within        ? plane | repeat(request["span"][bit], s.beat_lanes)
                                                : plane);
        }
        by_bank.push_back(m.let({"driver_of_bank", bank}, here));
      }
      pass["banks_used"].next(
          gather(s.banks, [&](int bank) { return any(by_bank[static_cast<size_t>(bank)]); }));
      pass["bank_lanes"].next(
          gather(s.banks, [&](int bank) { return index_of(by_bank[static_cast<size_t>(bank)]); }));
    });
  });
  out.offer(valid, pass);
}

}  // namespace heddle::gen
