#include "gen/core/units.h"

namespace heddle::gen {

void fetch(Module& m, const Shape& s) {
  m.describe(
      "Fetch: picks a warp round-robin and reads its next instruction, one a cycle.\n\n"
      "Latency: an instruction is decoded three cycles after its warp is picked (the address, tag "
      "and decode stages).\n"
      "Hazards: a warp may be in several stages at once, and is assumed to run straight on. If its "
      "instruction misses, is refused by the scoreboard, stands at the reconvergence point or is "
      "a control instruction, the younger ones are cancelled. The PC advances only in the decode "
      "stage, so nothing needs undoing.");
  const Signal resumed = m.input("resumed", s.warps);
  const Signal buffered = m.input("buffered", s.buffer_depth * s.warps);
  const Signal has_entry = m.input("has_free_entry", s.warps);
  const Signal cache_usable = m.input("icache_usable");
  const Signal cache_filling = m.input("icache_filling");
  const Bundle path = m.input("path", path_layout(s));

  const Signal accepted = m.input("decoded_valid");
  const Signal is_control = m.input("decoded_is_control");
  const Signal probe_warp = m.input("probe_warp", s.warp_bits);

  m.comment("Warps whose next PC is known, and those among them that wait for the cache.");
  const Signal running = m.reg("running", {.width = s.warps, .reset = 0});
  const Signal asleep = m.reg("asleep", {.width = s.warps, .reset = 0});
  m.comment("Warps whose PC comes from the SIMT stack instead of next_pcs.");
  const Signal redirected = m.reg("redirected", {.width = s.warps, .reset = 0});
  const Ram next_pcs = m.ram("next_pcs", {.width = pc_bits, .depth = s.warps});

  m.comment("The warp in each stage, as a set.");
  const Signal in_address = m.reg("in_address", {.width = s.warps, .reset = 0});
  const Signal in_tag = m.delay("in_tag", in_address);
  const Signal in_decode = m.delay("in_decode", in_tag);

  // at_least[n]: the warps with more than n instructions buffered or on their way.
  std::vector<Signal> at_least(static_cast<size_t>(s.buffer_depth), zeros(s.warps));
  std::vector<Signal> claims{in_address, in_tag, in_decode};
  for (int place = 0; place < s.buffer_depth; ++place)
    claims.push_back(buffered.part(place, s.warps));
  m.comment(
      "claimed_N_I: warps for which at least N of the first I stages and buffer places hold an "
      "instruction.");
  for (size_t claim = 0; claim < claims.size(); ++claim) {
    for (size_t n = at_least.size(); n-- > 0;) {
      const Signal reached = n == 0 ? claims[claim] : at_least[n - 1] & claims[claim];
      at_least[n] = m.let({"claimed_" + std::to_string(n + 1), static_cast<int>(claim) + 1},
                          at_least[n] | reached);
    }
  }
  const Signal eligible = m.let("eligible", running & ~asleep & has_entry & ~at_least.back());
  Signal contending = eligible;
  if (s.config.core.fair_fetch) {
    m.comment(
        "A ready warp that the scheduler passed over keeps its turn even if nothing can be fetched "
        "for it. It issues in the gap that this leaves, so no slot is lost, and it is not left to "
        "run alone at the end, when one warp cannot fill the pipeline.");
    contending = m.let("contending", eligible | m.input("passed_over", s.warps));
  }
  const Signal picked = round_robin(m, "picked", contending, any(contending));
  in_address.next(only_if(cache_usable, picked & eligible));

  m.comment("Address stage.");
  const Signal address_valid = m.let("address_valid", any(in_address));
  const Signal address_warp =
      m.stage("address", any(contending), {{"warp", index_of(picked)}})["warp"];
  const Signal tag_valid = m.reg("tag_valid", {.reset = 0});
  const Bundle tag = m.regs("tag", path_layout(s) + Layout{{"warp", s.warp_bits}});
  const Signal decode_valid = m.reg("decode_valid", {.reset = 0});
  const Bundle decoding =
      m.regs("decode", payload(fetched_link(s) + Layout{{"hit", 1}, {"reconverges", 1}}));
  const Signal successor = m.let("successor", decoding["pc"] + 1);
  const auto stored_pc = [&](const Signal& warp, const Signal& path_pc) {
    return mux(redirected[warp], path_pc, next_pcs[warp]);
  };
  const Signal pc =
      m.let("address_pc", mux(tag_valid & (tag["warp"] == address_warp), tag["pc"] + 1,
                              mux(decode_valid & (decoding["warp"] == address_warp), successor,
                                  stored_pc(address_warp, path["pc"]))));
  m.output("path_warp", address_warp);
  m.output("lookup_valid", address_valid);
  m.output("lookup_slot", path["slot"]);
  m.output("lookup_pc", pc);
  m.when(address_valid, [&] { tag.next(path.with({{"pc", pc}, {"warp", address_warp}})); });

  m.comment("The decoder gives a dying kernel's warp its last instruction, so it needs no hit.");
  const Signal dies = m.output("following_dies", m.input("kernels_dying", s.slots)[tag["slot"]]);
  const Signal hit = m.input("lookup_hit") | dies;
  m.comment("Tag stage.");
  m.when(tag_valid, [&] {
    decoding.next(tag.with({{"hit", hit}, {"reconverges", tag["pc"] == tag["reconvergence"]}}));
  });

  m.comment("Decode stage.");
  const Signal reconverges = m.let("reconverges", decode_valid & decoding["reconverges"]);
  const Signal wanted = m.let("wanted", decode_valid & ~decoding["reconverges"]);
  const Signal missed = m.let("missed", wanted & ~decoding["hit"]);
  m.output("fetched", fetched_link(s), decoding.with({{"valid", wanted & decoding["hit"]}}));
  m.output("fetched_as_set", in_decode);
  m.output("fetched_miss", missed);
  m.output("following_valid", tag_valid);
  m.output("following_warp", tag["warp"]);
  m.output("reconverging", only_if(reconverges, in_decode));
  m.when(accepted, [&] { next_pcs[decoding["warp"]].next(successor); });
  redirected.next((redirected & ~only_if(accepted, in_decode)) | resumed);
  running.next((running & ~only_if(reconverges | (accepted & is_control), in_decode)) | resumed);
  asleep.next(only_if(cache_filling, asleep) | only_if(missed, in_decode));

  const Signal cancel = m.let("cancel", decode_valid & (~accepted | is_control));
  m.comment("The warp that is picked during a cancellation is caught a cycle later.");
  const Signal cancelled = m.delay("cancelled", cancel);
  const Signal cancelled_warp = m.stage("cancelled", cancel, {{"warp", decoding["warp"]}})["warp"];
  tag_valid.next(address_valid & ~(cancel & (decoding["warp"] == address_warp)) &
                 ~(cancelled & (cancelled_warp == address_warp)));
  decode_valid.next(tag_valid & ~(cancel & (decoding["warp"] == tag["warp"])));

  m.output("probed_fetch_pc", stored_pc(probe_warp, m.input("probed_path_pc", pc_bits)));
}

}  // namespace heddle::gen
