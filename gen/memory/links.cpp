#include "gen/memory/units.h"

namespace heddle::gen {

int lane_offset_bits(const Shape& s) { return std::max(s.group_address_bits, s.line_offset_bits); }

Layout memory_operation(const Shape& s) {
  return {{"slot", s.slot_bits},
          {"warp", s.core_warp_bits},
          {"pc", pc_bits},
          {"mask", s.lanes},
          {"d", register_bits},
          {"entry", s.entry_bits},
          {"opcode", opcode_bits},
          {"size", 2},
          {"is_signed", 1},
          {"is_store", 1},
          {"is_atomic", 1},
          {"is_fence", 1},
          {"in_group", 1},
          {"fresh", 1},
          {"span", s.vector_bits},
          {"is_update", s.has_updates ? 1 : 0},
          {"is_read", s.has_replay_queue ? 1 : 0}};
}

Layout access_link(const Shape& s) {
  return typed("access", Layout{{"valid", 1}} + memory_operation(s) +
                             Layout{{"undivided", 1},
                                    {"first_lane", s.lane_bits},
                                    {"addresses", s.lanes * address_bits}});
}

Layout request_link(const Shape& s) {
  Layout layout = Layout{{"valid", 1}} + memory_operation(s) +
                  Layout{{"beat", s.lane_beat_bits},
                         {"lanes", s.beat_lanes},
                         {"first", 1},
                         {"last", 1},
                         {"line", s.line_bits},
                         {"offsets", s.beat_lanes * lane_offset_bits(s)},
                         {"bank_bits", s.bank_bits * s.beat_lanes}};
  for (int lane = 1; lane < s.beat_lanes; ++lane) {
    layout.push_back({Name("same_bank", lane), lane});
    layout.push_back({Name("same_word", lane), lane});
  }
  return typed("request", layout);
}

Layout pass_link(const Shape& s) {
  return typed("pass",
               Layout{{"valid", 1}} + memory_operation(s) +
                   Layout{{"beat", s.lane_beat_bits},
                          {"lanes", s.beat_lanes},
                          {"first", 1},
                          {"last", 1},
                          {"line", s.line_bits},
                          {"set", s.set_bits},
                          {"offsets", s.beat_lanes * lane_offset_bits(s)},
                          {"again", s.has_replay_queue ? 1 : 0},
                          {"late", s.has_replay_queue && s.config.l1.bypass_after > 0 ? 1 : 0},
                          {"banks_used", s.banks},
                          {"bank_lanes", s.banks * s.beat_lane_bits}});
}

Layout delivery_layout(const Shape& s) {
  return {{"slot", s.slot_bits},
          {"warp", s.core_warp_bits},
          {"d", register_bits},
          {"entry", s.entry_bits},
          {"size", 2},
          {"span", s.vector_bits},
          {"is_signed", 1},
          {"beat", s.lane_beat_bits},
          {"lanes", s.beat_lanes},
          {"places", s.beat_lanes * (s.bank_bits + 2)}};
}

Layout command_link(const Shape& s) {
  return typed("command", Layout{{"valid", 1}} + delivery_layout(s) +
                              Layout{{"mask", s.lanes},
                                     {"first", 1},
                                     {"missed", 1},
                                     {"reads", 1},
                                     {"writes_l1", 1},
                                     {"writes_group", 1},
                                     {"in_group", 1},
                                     {"is_atomic", 1},
                                     {"set", s.set_bits},
                                     {"way", s.way_bits},
                                     {"bypasses", s.bypass_bits}});
}

Layout own_order_link() {
  return typed("own_order",
               {{"valid", 1}, {"write", 1}, {"word", address_bits - 2}, {"value", word_bits}});
}

Layout order_link(const Shape& s) {
  const int beat_bits = index_bits(s.line_beats);
  return typed("order", {{"valid", 1},
                         {"write", 1},
                         {"is_store", 1},
                         {"is_atomic", 1},
                         {"line", s.line_bits},
                         {"first", beat_bits},
                         {"last", beat_bits}});
}

Signal is_plain_global_load(const Bundle& operation) {
  return ~(operation["in_group"] | operation["is_store"] | operation["is_atomic"] |
           operation["is_fence"] | operation["fresh"]);
}

bool splits_lines(const Shape& s) { return s.beat_lanes < s.lanes || !s.config.lsu.coalescing; }

Signal leader_of(Module& m, const Shape& s, const Name& name, const Signal& lanes,
                 const Signal& is_store) {
  const Signal low = m.let(name, lowest(lanes));
  if (!splits_lines(s)) return index_of(low);
  // Of stores to one address the lowest lane's stays, so it must come last.
  const Signal high =
      m.let(name.dot("from_top"),
            gather(s.lanes, [&](int lane) { return lanes[lane] & none(lanes.from(lane + 1)); }));
  return mux(is_store, index_of(high), index_of(low));
}

Signal of_beat(Module& m, const Shape& s, const Name& name, const Signal& by_lane,
               const Signal& beat) {
  if (s.beat_lanes == s.lanes) return by_lane;
  return m.let(name, by_lane.part(beat, by_lane.width() / s.lanes * s.beat_lanes));
}

Signal in_warp(const Shape& s, const Signal& beat, const Signal& lanes) {
  if (s.beat_lanes == s.lanes) return lanes;
  return gather(s.lanes / s.beat_lanes, [&](int at) { return only_if(beat == at, lanes); });
}

Signal set_of(const Shape& s, const Signal& line) {
  Signal linear = line.slice(0, s.set_bits);
  if (s.config.l1.index == "linear") return linear;
  // The GTX480's hash, moved up where the cache has more sets than that one can.
  constexpr std::array<int, 5> mixed{6, 7, 8, 10, 12};
  const int shift = std::max(0, s.set_bits - mixed[0]);
  return linear ^ gather(s.set_bits, [&](int bit) {
           return bit < 5 ? line[mixed[static_cast<size_t>(bit)] + shift] : zeros(1);
         });
}

}  // namespace heddle::gen
