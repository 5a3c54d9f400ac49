#include "gen/memory/l1_policies.h"
#include "gen/memory/units.h"

namespace heddle::gen {
namespace {

// For each lane, the bank and the byte within its word.
Signal places_of(const Shape& s, const Bundle& pass, const Signal& bank_mask) {
  return gather(s.beat_lanes, [&](int lane) {
    const Signal offset = pass["offsets"].part(lane, lane_offset_bits(s));
    return concat({offset.from(2).resize(s.bank_bits) & bank_mask, offset.slice(0, 2)});
  });
}

// Whether the pass's instruction has had `l1.bypass_after` passes before it.
Signal is_late_line(Module& m, const Shape& s, const Bundle& pass, const Signal& passes) {
  const int kept = s.config.l1.bypass_after;
  const Signal before = m.reg("passes_before", {.width = count_bits(kept), .reset = 0});
  m.when(passes & none(pass["again"]),
         [&] { before.next(only_if(~pass["last"], mux(before == kept, before, before + 1))); });
  const Signal is_late =
      m.let("is_late", mux(any(pass["again"]), any(pass["late"]), before == kept));
  return s.has_replay_queue ? m.output("pass_is_late", is_late) : is_late;
}

// What the pass does in this cycle; at most one holds.
struct Actions {
  Signal hits, misses, stores, updates, fences, uses_group, begins_update, ends_update;
};

void report(Module& m, const Shape& s, const Bundle& pass, const Actions& does,
            const Signal& pending) {
  const Signal core = m.wire("core_id", s.core_bits);
  const Signal global_update =
      m.let("global_update", s.has_updates ? does.updates : does.begins_update & ~pass["in_group"]);
  const Signal group_access =
      m.let("group_access", does.uses_group | (does.begins_update & pass["in_group"]));
  const std::vector<std::tuple<const char*, Label, Signal>> events{
      {"l1_hits", AccessKind::hit, does.hits},
      {"l1_misses", AccessKind::miss, does.misses & ~pending},
      {"l1_merges", AccessKind::merge, does.misses & pending},
      {"l1_writes", AccessKind::store, does.stores},
      {"global_atomics", AccessKind::atomic, global_update},
      {"group_accesses", AccessKind::group, group_access}};
  Signal kind = constant(AccessKind::fence);
  for (const auto& [counter, label, happens] : events) {
    const std::string name = std::string("event_") + counter;
    const bool has_lanes = s.has_updates && name == "event_global_atomics";
    m.output(name,
             m.delay(name, has_lanes ? only_if(happens, count_ones(pass["lanes"])) : happens));
    kind = mux(happens, label, kind);
  }
  m.output("l1_hit", m.wire("event_l1_hits"));
  m.output("l1_miss", m.wire("event_l1_misses"));

  const Signal fence_ends = s.beat_lanes == s.lanes ? does.fences : does.fences & pass["last"];
  const Signal traced = m.let("traced", does.hits | does.misses | does.stores | fence_ends |
                                            does.uses_group | does.begins_update | does.updates);
  const Bundle record =
      m.stage("trace_access", traced,
              {{"slot", pass["slot"]},
               {"warp", pass["warp"]},
               {"pc", pass["pc"]},
               {"mask", in_warp(s, pass["beat"], pass["lanes"])},
               {"kind", kind},
               {"address",
                only_if(~pass["is_fence"], concat({pass["line"], zeros(s.line_offset_bits)}))}})
          .with({{"core", core}, {"valid", m.delay("trace_access_valid", traced)}});
  m.output("trace_access", record.layout(), record);
}

// Each load that waited for a line that came with an error faults its own kernel.
void raise_fill_faults(Module& m, const Shape& s, const Signal& fills, const Bundle& fill,
                       const Bundle& replay) {
  const Bundle filled = m.stage("filled", fills, fill);
  m.output("fill_fault", fault_link(s, s.core_warp_bits),
           bus_fault(s, replay["valid"] & filled["failed"], m.wire("core_id", s.core_bits),
                     replay["slot"], concat({filled["line"], zeros(s.line_offset_bits)})));
}

}  // namespace

void access_control(Module& m, const Shape& s) {
  m.describe(
      "Access control: each cycle, gives the data banks to a replay, a fill or a pass, in that "
      "order of priority. The L1 is non-blocking and write-through; a store updates or evicts a "
      "line that is present and allocates none, and an atomic drops its line. A fresh load drops "
      "its line and misses.\n\n"
      "Latency: one cycle. Misses and stores go to the memory port at most every other cycle.\n"
      "Hazards: a store, an atomic or a fresh load waits while its line is being fetched, so a "
      "fill is never stale. A pass waits here or in the replay queue, never further on, for room "
      "in the MSHRs or the port: fills can always drain.");
  const StreamIn pass(m, "pass", pass_link(s));
  const Bundle tags =
      m.input("tags", Layout{{"current", 1}, {"emptying", 1}, {"hit", 1}, {"way", s.way_bits}});
  const Bundle mshr = m.input("mshr", Layout{{"pending", 1}, {"room", 1}, {"recording", 1}});
  const Bundle fill = m.input("fill", Layout{{"waits", 1},
                                             {"failed", 1},
                                             {"line", s.line_bits},
                                             {"set", s.set_bits},
                                             {"bypasses", s.bypass_bits}});
  const Bundle replay = m.input("replay", delivery_layout(s) + Layout{{"valid", 1}});
  const Bundle update = m.input("update", Layout{{"may_begin", 1}, {"may_end", 1}});
  const Signal core = m.input("core_id", s.core_bits);
  const Signal banks_free = m.input("return_moves");
  const Signal answer_in_use = m.input("answer_in_use");
  const Signal port_room = m.input("line_request_ready");

  const Signal sending = m.reg("line_request_valid", {.reset = 0});
  const Signal all_answered =
      m.delay("all_answered", m.input("mshrs_idle") & m.input("port_data_idle") & ~sending);
  const Signal replays = m.output("replay_starts", banks_free & replay["valid"]);
  const Signal fills = m.output("fill_starts", banks_free & fill["waits"] & ~replay["valid"] &
                                                   ~mshr["recording"] & ~tags["emptying"]);
  const Signal keeps = m.output("fill_keeps", fills & none(fill["bypasses"]));
  raise_fill_faults(m, s, fills, fill, replay);
  m.comment(
      "A kernel that joins others must not hit their lines, nor any a line that failed. Those on "
      "their way are as outdated, so emptying the cache waits for them.");
  const Signal flush_due = m.reg("flush_due", {.width = s.slots > 1 ? 1 : 0, .reset = 0});
  const Signal flushes =
      m.let("flushes", any(flush_due) & m.wire("mshrs_idle") & ~mshr["recording"] &
                           ~replay["valid"] & ~tags["emptying"]);
  if (s.slots > 1)
    flush_due.next(kernel_joins(m, s) | (fills & fill["failed"]) | (flush_due & ~flushes));
  const Signal turn = m.let("turn", pass["valid"] & banks_free & ~replay["valid"] & ~fill["waits"] &
                                        tags["current"] & none(flush_due));

  const Signal is_atomic = s.target.atomics ? pass["is_atomic"] : zeros(1);
  const Signal is_plain = m.let("is_plain", ~is_atomic & ~pass["is_fence"]);
  const Signal is_global = m.let("is_global", is_plain & ~pass["in_group"]);
  const Signal is_load = m.let("is_load", is_global & ~pass["is_store"]);
  const Signal may_send = m.let("may_send", port_room & ~sending);
  const Signal may_update =
      m.let("may_update", pass["in_group"] | (~mshr["pending"] & ~sending & ~answer_in_use));
  m.comment("What the pass would do if it had the turn, worked out beside that.");
  const Signal is_behind = s.has_replay_queue ? m.input("pass_is_behind") : zeros(1);
  const Signal may_look = s.has_replay_queue ? ~is_behind | m.input("hits_may_pass") : ones(1);
  const Signal may_miss =
      m.let("may_miss",
            is_load & mshr["room"] & mux(mshr["pending"], ~pass["fresh"], may_send) & ~is_behind);
  const Signal is_cached = m.let("is_cached", tags["hit"] & ~pass["fresh"] & may_look);
  const Signal is_update = any(pass["is_update"]);
  const Signal may_store =
      m.let("may_store", is_global & pass["is_store"] & ~mshr["pending"] & may_send &
                             (s.has_updates ? ~is_update | mshr["room"] : ones(1)));
  const Signal may_fence = m.let("may_fence", pass["is_fence"] & all_answered & ~sending);
  const Signal may_use_group = m.let("may_use_group", is_plain & pass["in_group"]);
  const Signal may_end = m.let("may_end", is_atomic & update["may_end"]);
  const Signal misses = turn & may_miss & ~is_cached;
  const Actions does{
      .hits = m.let("hits", turn & is_load & is_cached),
      .misses = s.has_updates ? m.let("misses", misses) : m.output("pass_misses", misses),
      .stores = m.let("stores", turn & may_store & ~is_update),
      .updates = s.has_updates ? m.let("updates", turn & may_store & is_update) : zeros(1),
      .fences = m.let("fences", turn & may_fence),
      .uses_group = m.let("uses_group", turn & may_use_group),
      .begins_update =
          m.output("update_begins", turn & is_atomic & update["may_begin"] & may_update),
      .ends_update = m.output("update_ends", turn & may_end)};
  if (s.has_updates) m.output("pass_misses", does.misses | does.updates);
  const Signal sets_aside =
      s.has_replay_queue ? m.output("pass_set_aside", turn & is_plain_global_load(pass) &
                                                          ~is_cached & (is_behind | ~mshr["room"]))
                         : zeros(1);
  m.comment(
      "The tags answer too late to steer the earlier stages. A load that could not miss may still "
      "hit, but then the next pass follows a cycle later.");
  const Signal surely_passes =
      m.let("surely_passes",
            turn & ((may_miss | may_store) | (may_fence | may_use_group | may_end | is_behind)));
  pass.accept_if(surely_passes);
  const Signal passes = m.output("pass_leaves", surely_passes | does.hits | sets_aside);
  const Signal is_served = passes & ~sets_aside;
  const bool evicts = s.config.l1.on_write == "evict";
  m.output("tags_touch", turn & (evicts ? is_load : is_global & ~is_update) & may_look);
  m.output("tags_drop", (does.begins_update & ~pass["in_group"]) |
                            (turn & may_miss & pass["fresh"]) | (evicts ? does.stores : zeros(1)) |
                            does.updates);
  m.output("tags_empty",
           (does.fences & (pass["opcode"] == label_of(Opcode::memfence_scacq))) | flushes);

  m.output("store_operands_used", surely_passes & pass["last"] & (pass["is_store"] | is_atomic));

  Signal stays_out = zeros(s.bypass_bits);
  if (s.config.l1.bypass_after > 0) stays_out = is_late_line(m, s, pass, passes);
  if (const auto* policy = bypass_of(s.config)) {
    build_declared(m, *policy, policy->counters, [&] {
      const Signal wish =
          policy->build({m, s, m.input("tuning", tuning_link(s)), does.hits, does.misses,
                         pass["pc"], pass["warp"], pass["line"], pass["first"]});
      stays_out = stays_out | Operand(wish, policy->location);
    });
  }
  const Signal valid = m.reg("command_valid", {.reset = 0});
  const Bundle command = m.regs("command", payload(command_link(s)));
  m.when(banks_free, [&] {
    valid.next(replays | fills | passes | (does.begins_update & pass["in_group"]));
    const Bundle nothing = blank({{"first", 1},
                                  {"missed", 1},
                                  {"writes_l1", 1},
                                  {"writes_group", 1},
                                  {"in_group", 1},
                                  {"is_atomic", 1}});
    m.when(replay["valid"],
           [&] {
             // The set, way and bypass are still the fill's.
             command.only(delivery_layout(s) + nothing.layout()).next(replay.with(nothing));
             command["reads"].next(1);
           })
        .else_when(fill["waits"],
                   [&] {
                     command.only(nothing.layout()).next(nothing.with({{"writes_l1", ones(1)}}));
                     command["reads"].next(0);
                     command["lanes"].next(0);
                     command["set"].next(fill["set"]);
                     command["way"].next(tags["way"]);
                     command["bypasses"].next(fill["bypasses"]);
                   })
        .else_when(pass["valid"], [&] {
          const Signal writes_back =
              m.let("writes_back", is_atomic & pass["in_group"] & update["may_end"]);
          // A dying kernel's store is a fence as well.
          const Signal stores = pass["is_store"] & ~pass["is_fence"] & ~is_update;
          const Signal writes = m.let("writes", stores | writes_back);
          m.comment("A global atomic's answer takes the place of bank 0's word.");
          const Signal bank_mask =
              m.let("bank_mask", mux(pass["in_group"], constant(s.bank_bits, s.group_banks - 1),
                                     only_if(~is_atomic, constant(s.bank_bits, s.line_words - 1))));
          command.next(pass.with(
              {{"places", places_of(s, pass, bank_mask)},
               {"lanes", only_if(~writes_back, pass["lanes"])},
               {"first", pass["first"] & ~writes_back & none(pass["again"])},
               {"missed",
                (is_plain & ~pass["in_group"] & ~pass["is_store"] & ~is_cached) | is_update},
               {"reads", ~writes & ~pass["is_fence"]},
               {"writes_l1", evicts ? zeros(1) : stores & ~pass["in_group"] & tags["hit"]},
               {"writes_group", writes & pass["in_group"]},
               {"is_atomic", is_atomic},
               {"way", tags["way"]},
               {"bypasses",
                only_if(is_load & ~is_cached, stays_out) | is_update.resize(s.bypass_bits)}}));
        });
  });
  m.output("command", command_link(s), command.with({{"valid", valid}}));

  sending.next((does.misses & ~mshr["pending"]) | does.stores | does.updates);
  if (s.has_updates) {
    m.output("line_request_updates", m.delay("line_request_updates", does.updates));
    m.output("line_request_opcode",
             m.stage("line_request", turn, {{"opcode", pass["opcode"]}})["opcode"]);
  }
  m.output("line_request",
           {{"valid", 1},
            {"core", s.core_bits},
            {"slot", s.slot_bits},
            {"write", 1},
            {"line", s.line_bits}},
           m.stage("line_request", turn,
                   {{"slot", pass["slot"]}, {"write", pass["is_store"]}, {"line", pass["line"]}})
               .with({{"valid", sending}, {"core", core}}));

  report(m, s, pass, does, mshr["pending"]);
  const Signal only_waiting =
      s.has_replay_queue ? m.let("only_waiting", m.input("loads_wait") & ~pass["valid"]) : zeros(1);
  m.output("l1_stall", m.output("event_lsu_stall_cycles",
                                m.delay("event_lsu_stall_cycles",
                                        (pass["valid"] & ~is_served) | only_waiting)));
  if (s.slots > 1) {
    m.comment(
        "Whose the events are, and whether it found no room or was the last of its instruction.");
    m.output("passed_slot",
             m.delay("passed_slot",
                     s.has_replay_queue
                         ? mux(only_waiting, m.input("retry_slot", s.slot_bits), pass["slot"])
                         : pass["slot"]));
    m.output("passed_refused",
             m.delay("passed_refused", (turn & is_global & ~is_served) | only_waiting));
    m.output("passed_last", m.delay("passed_last", is_served & pass["last"] & ~pass["in_group"]));
  }
  const Bundle filled = m.stage("trace_fill", keeps,
                                {{"address", concat({fill["line"], zeros(s.line_offset_bits)})},
                                 {"way", s.has_l1_plugin ? tags["way"] : Signal()}})
                            .with({{"core", core}, {"valid", m.delay("trace_fill_valid", keeps)}});
  m.output("trace_fill", filled.layout(), filled);
}

}  // namespace heddle::gen
