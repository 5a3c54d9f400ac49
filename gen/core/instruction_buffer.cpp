#include "gen/core/units.h"

namespace heddle::gen {
namespace {

int ram_places(const Shape& s) { return s.buffer_depth * (s.span_bits > 0 ? 2 : 1); }

// A ring pointer for every warp, kept as one set of warps for each of its bits.
class Pointers {
 public:
  Pointers(Module& m, const std::string& name, const Shape& s)
      : warps_(s.warps), place_bits_(static_cast<size_t>(index_bits(s.buffer_depth))) {
    for (int bit = 0; bit < index_bits(ram_places(s)); ++bit) {
      bits_.push_back(m.reg({name + "_bit", bit}, {.width = s.warps, .reset = 0}));
    }
  }

  // The warps whose pointer is at `place`.
  [[nodiscard]] Signal at(int place) const {
    Signal warps = ones(warps_);
    for (size_t bit = 0; bit < place_bits_; ++bit) {
      warps = warps & ((place >> bit & 1) != 0 ? bits_[bit] : ~bits_[bit]);
    }
    return warps;
  }

  [[nodiscard]] Signal of(const Signal& warp) const {
    return gather(static_cast<int>(bits_.size()),
                  [&](int bit) { return bits_[static_cast<size_t>(bit)][warp]; });
  }

  // The same for the only member of a set.
  [[nodiscard]] Signal of_member(const Signal& warps) const {
    return gather(static_cast<int>(bits_.size()),
                  [&](int bit) { return any(bits_[static_cast<size_t>(bit)] & warps); });
  }

  void advance(Signal warps) const {
    for (const Signal& bit : bits_) {
      bit.next(bit ^ warps);
      warps = warps & bit;
    }
  }

 private:
  int warps_;
  size_t place_bits_;
  std::vector<Signal> bits_;
};

}  // namespace

void instruction_buffer(Module& m, const Shape& s) {
  m.describe(
      "I-buffer: a short ring of decoded instructions for each warp. The scheduler sees only a few "
      "flags of each ring's oldest; the rest lies in a RAM that is read after the grant.\n\n"
      "Latency: an instruction can be granted in the cycle after it is decoded, and comes out two "
      "cycles after that, or later while the operand collector holds.\n"
      "Hazards: a place is free from its grant on. Refilling it takes fetch four cycles, and the "
      "collector holds for two at most, so it is always read first. Tuples make it hold for "
      "longer, so with them the ring goes round a RAM of twice its size.");
  const Signal arrives = m.input("decoded_valid");
  const Signal arriving_warp = m.input("fetched_warp", s.warp_bits);
  const Bundle instruction =
      m.input("instruction", decoded_layout(s) +
                                 Layout{{"is_sfu", 1}, {"is_lsu", 1}, {"is_dp", s.has_dp ? 1 : 0}});
  const Signal is_control = m.input("decoded_is_control");
  const Signal waiting = m.input("waiting", s.buffer_depth * s.warps);
  const Signal grant = m.input("grant", s.warps);
  const Signal granted = m.input("last_granted", s.warps);
  const Signal advance = m.input("collector_ready");
  const Signal probe_warp = m.input("probe_warp", s.warp_bits);

  const Table instructions(m, "instructions", decoded_layout(s), s.warps * ram_places(s), false,
                           RamStyle::block);
  const Pointers heads(m, "head", s);
  const Pointers tails(m, "tail", s);
  const auto by_place = [&](const auto& warps) { return gather(s.buffer_depth, warps); };
  m.output("buffer_tails", by_place([&](int place) { return tails.at(place); }));

  m.comment("A set of warps for each place.");
  const int flag_bits = s.buffer_depth * s.warps;
  const Signal filled = m.output("buffered", m.reg("buffered", {.width = flag_bits, .reset = 0}));
  Bundle unit{{"sp", ~(instruction["is_sfu"] | instruction["is_lsu"] | is_control)},
              {"sfu", instruction["is_sfu"]},
              {"lsu", instruction["is_lsu"]}};
  Layout flag_sets{{"sp", flag_bits}, {"sfu", flag_bits}, {"lsu", flag_bits}};
  if (s.has_dp) {
    unit.set("sp", unit["sp"] & ~instruction["is_dp"]);
    unit.set("dp", instruction["is_dp"]);
    flag_sets.push_back({"dp", flag_bits});
  }
  if (s.policies_watch || s.has_replay_queue) {
    unit.set("l1_read", m.input("instruction_is_load"));
    flag_sets.push_back({"l1_read", flag_bits});
  }
  if (s.slots > 1) {
    unit.set("global", instruction["is_lsu"] & (instruction["segment"] != Segment::group));
    flag_sets.push_back({"global", flag_bits});
  }
  const Bundle needs = m.regs("needs", flag_sets);

  const Signal decoding = m.input("fetched_as_set", s.warps);
  const Signal arriving = m.let("arriving", only_if(arrives, decoding));
  const Signal written =
      m.let("written", by_place([&](int place) { return arriving & tails.at(place); }));
  m.when(arrives, [&] {
    instructions.write(concat({arriving_warp, tails.of_member(decoding)}), instruction);
    tails.advance(arriving);
    for (const auto& [name, flags] : needs.members()) {
      flags.next((flags & ~written) | only_if(unit[name], written));
    }
  });
  filled.next((filled | written) & ~by_place([&](int place) { return grant & heads.at(place); }));
  heads.advance(grant);

  const auto oldest = [&](const Signal& flags) {
    return any_of(s.buffer_depth,
                  [&](int place) { return heads.at(place) & flags.part(place, s.warps); });
  };
  m.output("next_present", oldest(filled));
  m.output("next_independent", oldest(filled & ~waiting));
  for (const auto& [name, flags] : needs.members()) m.output("next_needs_" + name, oldest(flags));

  m.comment("Grant stage.");
  const Signal granted_valid = m.reg("granted_valid", {.reset = 0});
  const Signal issue_valid = m.output("issue_valid", m.reg("issue_valid", {.reset = 0}));
  const Signal granted_warp = m.let("granted_warp", index_of(granted));
  m.when(advance, [&] {
    granted_valid.next(m.input("grant_valid"));
    issue_valid.next(granted_valid);
  });
  const Signal reads = m.let("reads", advance & granted_valid);
  // The head has moved on already.
  const Signal place = ram_places(s) == 1 ? Signal() : heads.of_member(granted) - 1;
  m.output("issue", decoded_layout(s),
           instructions.read_next("issued", reads, concat({granted_warp, place})));
  m.output("issue_warp", m.stage("issue", reads, {{"warp", granted_warp}})["warp"]);

  m.output("probed_buffer", {{"pc", pc_bits}, {"mask", s.lanes}},
           instructions.read_next("probed", m.input("probe_valid"),
                                  concat({probe_warp, heads.of(probe_warp)})));
}

}  // namespace heddle::gen
