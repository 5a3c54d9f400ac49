#include "gen/core/units.h"

namespace heddle::gen {

void write_back(Module& m, const Shape& s) {
  m.describe(
      "Write-back of the results whose time is not known at issue: the LSU's, the SFU's, the DP "
      "unit's and the "
      "dispatcher's preloads, in that order of priority. It also keeps each warp's register "
      "base.\n\n"
      "Latency: one cycle.\n"
      "Hazards: a result waits while the SP writes its bank. If that goes on, the scheduler is "
      "asked to leave the SP a gap.");
  const StreamIn lsu(m, "lsu_result", result_link(s, s.warp_bits));
  const StreamIn sfu(m, "sfu_result", result_link(s, s.warp_bits));
  const StreamIn preload(m, "preload", preload_link(s));
  const Bundle launch = m.input("launch", launch_link(s));
  const Signal sp_writes = m.input("sp_next_valid");
  const Signal sp_bank = m.input("sp_next_bank", s.register_bank_bits);

  m.comment("In rows of a bank.");
  const Ram bases = m.ram("register_bases", {.width = s.row_bits, .depth = s.warps});
  m.when(preload["valid"] | launch["valid"],
         [&] { bases[launch["warp"]].next(launch["register_base"]); });
  m.output("issue_register_base", bases[m.input("issue_warp", s.warp_bits)]);

  m.comment("`chosen` holds a result whose bank the SP is writing in this cycle.");
  const Signal blocked = m.output("write_back_blocked", m.reg("write_back_blocked", {.reset = 0}));
  const Signal takes_load = lsu.accept_if(~blocked);
  const Signal takes_sfu = sfu.accept_if(~blocked & ~lsu["valid"]);
  std::optional<StreamIn> dp;
  if (s.has_dp) dp.emplace(m, "dp_result", result_link(s, s.warp_bits));
  const Signal is_spare = m.let("is_spare", ~blocked & ~lsu["valid"] & ~sfu["valid"]);
  const Signal dp_valid = dp ? (*dp)["valid"] : zeros(1);
  const Signal takes_preload = preload.accept_if(is_spare & ~dp_valid);

  const Bundle chosen = m.regs("chosen", {{"slot", s.slot_bits},
                                          {"warp", s.warp_bits},
                                          {"d", register_bits},
                                          {"entry", s.entry_bits},
                                          {"mask", s.lanes},
                                          {"data", s.data_bits}});
  const Signal writes = m.reg("writes", {.reset = 0});
  const Signal releases = m.reg("releases", {.reset = 0});
  m.comment("A store's result only frees its scoreboard entry, and needs no bank.");
  const Signal will_write =
      m.let("will_write",
            blocked | mux(lsu["valid"], lsu["writes"], sfu["valid"] | dp_valid | preload["valid"]));
  const Signal next_d = mux(blocked, chosen["d"],
                            mux(lsu["valid"], lsu["d"],
                                mux(sfu["valid"], sfu["d"],
                                    dp ? mux(dp_valid, (*dp)["d"], preload["d"]) : preload["d"])));
  writes.next(will_write);
  blocked.next(will_write & sp_writes & (next_d.slice(0, s.register_bank_bits) == sp_bank));
  m.when(~blocked, [&] {
    releases.next(mux(lsu["valid"], lsu["last"],
                      dp ? sfu["valid"] | (dp_valid & (*dp)["last"]) : sfu["valid"]));
  });
  m.when(takes_load, [&] { chosen.next(lsu); })
      .else_when(takes_sfu, [&] { chosen.next(sfu); })
      .else_when(takes_preload, [&] {
        // Adding the lane's number can carry out of the low bits once, so two upper parts serve all
        // lanes.
        const Signal upper = m.let("upper", preload["value"].from(s.lane_bits));
        const Signal carried = m.let("upper_carried", upper + 1);
        const Signal data = gather(s.lanes, [&](int lane) {
          const Signal low = m.let(
              {"low", lane}, preload["value"].slice(0, s.lane_bits).resize(s.lane_bits + 1) +
                                 only_if(preload["by_lane"], constant(s.lane_bits + 1, lane)));
          return concat({mux(low[s.lane_bits], carried, upper), low.slice(0, s.lane_bits)});
        });
        chosen.without("entry").next(
            preload.with({{"warp", launch["warp"]}, {"slot", launch["slot"]}, {"data", data}}));
      });
  if (dp) m.when(dp->accept_if(is_spare), [&] { chosen.next(*dp); });

  const Signal row =
      bases[chosen["warp"]] + chosen["d"].from(s.register_bank_bits).resize(s.row_bits);
  m.output("late_write", write_link(s), chosen.with({{"valid", writes & ~blocked}, {"row", row}}));
  m.output("late_release", release_link(s), chosen.with({{"valid", releases & ~blocked}}));

  m.comment("The gap takes about ten cycles to get here, so one is asked for every sixteen.");
  const Signal refusals = m.reg("refusals", {.width = 4, .reset = 0});
  refusals.next(only_if(blocked, refusals + 1));
  m.output("sp_yields", m.delay("sp_yields", refusals == 3));
}

}  // namespace heddle::gen
