#include "gen/memory/units.h"

namespace heddle::gen {

void coalescer(Module& m, const Shape& s) {
  m.describe(
      "Coalescer: splits an access into requests. One of the lanes that are left leads, and takes "
      "along those of its beat that share its line, unless coalescing is off. Group memory is one "
      "request a beat. An atomic has one for each lane, unless the L2 performs it and it has only "
      "one operand.\n\n"
      "Latency: one cycle, a request each cycle. An access that is divided, or has "
      "inactive lanes in global memory, takes a cycle more.\n"
      "Hazards: none. It holds two requests, so that a stall reaches the address unit a cycle "
      "later.");
  const StreamIn access(m, "access", access_link(s));
  const StreamOut out(m, "request", request_link(s));
  const int offset_bits = lane_offset_bits(s);

  const DoubleBuffer requests(m, "requests", payload(request_link(s)));
  const Signal served = m.reg("served", {.width = s.lanes, .reset = 0});
  const Signal pending = m.let("pending", access["mask"] & ~served);
  m.comment(
      "The leader is chosen a cycle ahead, since choosing and comparing would not fit in one.");
  const Signal resumes = m.reg("resumes", {.reset = 0});
  const Signal next_leader = m.reg("next_leader", {s.lane_bits});
  const Signal leader = m.let("leader", mux(resumes, next_leader, access["first_lane"]));
  const Signal beat = leader.from(s.beat_lane_bits);
  const Signal addresses = of_beat(m, s, "beat_addresses", access["addresses"], beat);
  const Signal in_beat = of_beat(m, s, "in_beat", pending, beat);
  const Signal leader_in_beat = leader.slice(0, s.beat_lane_bits);
  const Signal leading = m.let("leading", addresses.part(leader_in_beat, address_bits));
  const auto address = [&](int lane) { return addresses.part(lane, address_bits); };
  const Signal alone = one_hot(leader_in_beat, s.beat_lanes);
  const Signal in_line = gather(s.beat_lanes, [&](int lane) {
    return address(lane).from(s.line_offset_bits) == leading.from(s.line_offset_bits);
  });
  const Signal is_update = any(access["is_update"]);
  const Signal swaps = is_update & (access["opcode"] == label_of(Opcode::atomic_cas_b32));
  const Signal lanes =
      m.let("lanes", mux(access["is_atomic"] | swaps, alone,
                         mux(~access["valid"] | access["in_group"] | access["is_fence"], in_beat,
                             s.config.lsu.coalescing ? in_beat & in_line : alone)));
  const Signal taken = in_warp(s, beat, lanes);
  const Signal last = m.let("last", taken == pending);
  const Signal& moves = requests.has_room();
  m.comment(
      "`last` comes too late to steer the earlier stages. Unless they could tell that an access is "
      "undivided, it leaves a cycle after its last request.");
  const Signal spent = m.reg("spent", {.reset = 0});
  const Signal offered = m.let("offered", access["valid"] & ~spent);
  access.accept_if(spent | (moves & access["undivided"]));
  spent.next(moves & offered & last & ~access["undivided"]);

  // An atomic always travels in lane 0 too, which spares the later stages a multiplexer.
  const auto offset = [&](int lane) {
    return (lane == 0 ? mux(access["is_atomic"], leading, address(0)) : address(lane))
        .slice(0, offset_bits);
  };
  const Signal bank_mask =
      m.let("bank_mask",
            mux(access["in_group"], constant(s.bank_bits, s.group_banks - 1), s.line_words - 1));
  const auto bank = [&](int lane) { return offset(lane).from(2).resize(s.bank_bits); };

  const Bundle request = requests.tail();
  requests.update(moves & offered, requests.holds_any() & out.ready());
  m.when(moves & offered, [&] {
    served.next(only_if(~last, served | taken));
    resumes.next(~last);
    const Signal left = m.let("left", pending & ~taken);
    next_leader.next(
        leader_of(m, s, "first_left", left, access["is_store"] & ~access["is_fence"] & ~is_update));
    request.only(memory_operation(s)).next(access);
    request["beat"].next(beat);
    request["lanes"].next(lanes);
    request["first"].next(~resumes);
    request["last"].next(last);
    request["line"].next(leading.from(s.line_offset_bits));
    request["offsets"].next(gather(s.beat_lanes, offset));
    // Every lane of a global load can read its word of the line, so only these have conflicts.
    m.when(access["in_group"] | access["is_store"] | access["is_atomic"], [&] {
      m.comment("One set of lanes for each bit of the bank's number.");
      const Signal planes =
          m.let("bank_bits", gather(s.bank_bits, [&](int bit) {
                  return only_if(bank_mask[bit],
                                 gather(s.beat_lanes, [&](int lane) { return bank(lane)[bit]; }));
                }));
      request["bank_bits"].next(planes);
      m.comment("Loads of one word share it; stores share only the very same address.");
      const Signal compared =
          m.let("compared", concat({ones(offset_bits - 2), repeat(access["is_store"], 2)}));
      std::vector<Signal> keys;
      keys.reserve(static_cast<size_t>(s.beat_lanes));
      for (int lane = 0; lane < s.beat_lanes; ++lane)
        keys.push_back(m.let({"key", lane}, address(lane).slice(0, offset_bits) & compared));
      for (int lane = 1; lane < s.beat_lanes; ++lane) {
        Signal same_bank = ones(lane);
        for (int bit = 0; bit < s.bank_bits; ++bit) {
          const Signal plane = planes.part(bit, s.beat_lanes);
          same_bank = same_bank & mux(plane[lane], plane.slice(0, lane), ~plane.slice(0, lane));
        }
        request[Name("same_bank", lane)].next(same_bank);
        request[Name("same_word", lane)].next(gather(lane, [&](int lower) {
          return keys[static_cast<size_t>(lower)] == keys[static_cast<size_t>(lane)];
        }));
      }
    });
  });
  out.offer(requests.holds_any(), requests.head());
}

}  // namespace heddle::gen
