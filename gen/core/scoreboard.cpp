#include "gen/core/units.h"

namespace heddle::gen {

void scoreboard(Module& m, const Shape& s) {
  m.describe(
      "Scoreboard: each warp has a few entries, one for each instruction that is decoded and not "
      "finished, holding the register or tuple that it will write. A new instruction is compared "
      "with its "
      "warp's entries once, and its place in the I-buffer remembers which of them it waits for.\n\n"
      "Latency: an instruction can issue three cycles after the last of those is released.\n"
      "Hazards: covers read-after-write and write-after-write; operands are read in order, so "
      "there is no write-after-read. An instruction that finds no free entry is refused and "
      "fetched again.");
  const Signal valid = m.input("fetched_valid");
  const Signal warp = m.input("fetched_warp", s.warp_bits);
  const Bundle instruction = m.input("instruction", Layout{{"d", register_bits},
                                                           {"a", register_bits},
                                                           {"b", register_bits},
                                                           {"c", register_bits},
                                                           {"from_register", 3},
                                                           {"writes", 1},
                                                           {"span", s.span_bits},
                                                           {"drains", 1}});
  const Signal decoding = m.input("fetched_as_set", s.warps);
  const Bundle following = m.input("following", Layout{{"valid", 1}, {"warp", s.warp_bits}});
  const Signal is_control = m.input("decoded_is_control");
  m.comment("For each place in the I-buffer, the warps whose next instruction goes there.");
  const Signal tails = m.input("buffer_tails", s.buffer_depth * s.warps);
  const Bundle sp_release = m.input("sp_release", release_link(s));
  const Bundle late_release = m.input("late_release", release_link(s));

  std::vector<Signal> busy_sets;
  std::vector<Table> tables;
  m.comment("For each entry: the warps that are using it, and the register of each.");
  for (int e = 0; e < s.entries; ++e) {
    busy_sets.push_back(m.reg({"busy", e}, {.width = s.warps, .reset = 0}));
    tables.emplace_back(m, Name("targets", e),
                        Layout{{"writes", 1}, {"d", register_bits}, {"span", s.span_bits}},
                        s.warps);
  }
  const auto busy = [&](int e) { return busy_sets[static_cast<size_t>(e)]; };
  const auto table = [&](int e) -> const Table& { return tables[static_cast<size_t>(e)]; };
  m.output("has_free_entry", any_of(s.entries, [&](int e) { return ~busy(e); }));

  m.comment(
      "The decoded warp's entries, looked up a stage earlier. Some may have been freed since.");
  const Signal in_use = m.reg("in_use", {s.entries});
  const Signal free = m.let("free", lowest(~in_use));
  m.output("free_entry", index_of(free));
  const Signal accepted = m.output("decoded_valid", valid & (is_control | ~all(in_use)));
  const Signal taken = m.let("taken", only_if(valid & ~is_control, free));
  m.when(following["valid"], [&] {
    in_use.next(gather(s.entries, [&](int e) { return busy(e)[following["warp"]]; }) |
                only_if(following["warp"] == warp, taken));
  });

  // An address is no tuple.
  const Signal span_of_a =
      s.target.vectors
          ? m.let("span_of_a", only_if(~m.input("instruction_is_lsu"), instruction["span"]))
          : instruction["span"];
  const Signal clashes = gather(s.entries, [&](int e) {
    const Bundle target = table(e).read({"target", e}, warp);
    const auto is = [&](std::string_view field) {
      const Signal& reg = instruction[std::string(field)];
      if (s.span_bits == 0) return reg == target["d"];
      const Signal& own = field == "a" ? span_of_a : instruction["span"];
      return none((reg ^ target["d"]) & ~(own | target["span"]).resize(register_bits));
    };
    const Signal named = concat({is("c"), is("b"), is("a")});
    return m.let({"clashes", e}, target["writes"] & (any(instruction["from_register"] & named) |
                                                     (instruction["writes"] & is("d"))));
  });
  const Signal awaited =
      m.let("awaited", in_use & (clashes | repeat(instruction["drains"], s.entries)));

  const auto warps_of = [&](const char* name, const Bundle& release) {
    return m.let(name, only_if(release["valid"], one_hot(release["warp"], s.warps)));
  };
  const auto entries_of = [&](const char* name, const Bundle& release) {
    return m.let(name, only_if(release["valid"], one_hot(release["entry"], s.entries)));
  };
  const Signal sp_warp = warps_of("sp_warp", sp_release);
  const Signal sp_entry = entries_of("sp_entry", sp_release);
  const Signal late_warp = warps_of("late_warp", late_release);
  const Signal late_entry = entries_of("late_entry", late_release);

  std::vector<std::vector<Signal>> waits(static_cast<size_t>(s.buffer_depth));
  m.comment("waits_P_E: the warps whose instruction in place P waits for entry E.");
  for (int place = 0; place < s.buffer_depth; ++place) {
    for (int e = 0; e < s.entries; ++e) {
      waits[static_cast<size_t>(place)].push_back(
          m.reg({"waits_" + std::to_string(place), e}, {.width = s.warps, .reset = 0}));
    }
  }
  const auto wait = [&](int place, int e) {
    return waits[static_cast<size_t>(place)][static_cast<size_t>(e)];
  };
  const auto arriving = [&](int place) {
    return only_if(accepted, decoding) & tails.part(place, s.warps);
  };

  const Signal changes = m.let("changes", valid | sp_release["valid"] | late_release["valid"]);
  m.comment("A change takes two more cycles to reach `waiting`.");
  const Signal changed = m.reg("changed", {.width = 2, .reset = 0});
  changed.next(concat({changed[0], changes}));
  m.comment("For each place in the I-buffer, the warps whose instruction there must wait.");
  const Signal waiting =
      m.output("waiting", m.reg("waiting", {.width = tails.width(), .reset = 0}));
  m.when(changes | any(changed), [&] {
    waiting.next(gather(s.buffer_depth, [&](int place) {
      return any_of(s.entries, [&](int e) { return wait(place, e); }) |
             only_if(any(awaited), arriving(place));
    }));
    for (int e = 0; e < s.entries; ++e) {
      const Signal released = only_if(sp_entry[e], sp_warp) | only_if(late_entry[e], late_warp);
      busy(e).next((busy(e) & ~released) | only_if(taken[e], decoding));
      for (int place = 0; place < s.buffer_depth; ++place) {
        wait(place, e).next((wait(place, e) | only_if(awaited[e], arriving(place))) & busy(e));
      }
      m.when(taken[e], [&] { table(e).write(warp, instruction); });
    }
  });
}

}  // namespace heddle::gen
