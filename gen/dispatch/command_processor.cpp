#include "gen/dispatch/packet_reading.h"
#include "gen/dispatch/queues.h"

namespace heddle::gen {
namespace {

enum class Stage : uint8_t { idle, packet, sort, signal, descriptor, measure, weigh, admit };

// The largest part of any of the core's resources that one group takes.
Signal dominant_share(Module& m, const Shape& s, const Bundle& needs) {
  constexpr int whole = 1 << (share_bits - 1);
  Signal share = constant(share_bits, whole / s.target.groups);
  for (const Resource& resource : resources(s)) {
    const Signal own =
        m.let("share_of_" + resource.name,
              scale(constant(share_bits, whole / resource.capacity), needs[resource.name]));
    share = m.let("share_with_" + resource.name, mux(own > share, own, share));
  }
  return share;
}

// What a work-group of the kernel takes. Its share follows a cycle after the rest.
Bundle weigh_group(Module& m, const Shape& s, const Needs& needs, const State<Stage>& stage) {
  Bundle group = m.regs("group", needs_layout(s));
  m.when(stage.is(Stage::measure), [&] {
    const Signal warps = needs.group_warps.resize(group["warps"].width());
    const Signal padded =
        m.let("padded_warps", warps.resize(warps.width() + s.partition_bits) + (s.partitions - 1));
    group["warps"].next(warps);
    group["rows"].next(scale(needs.dispatch["warp_rows"].resize(group["rows"].width()),
                             padded.from(s.partition_bits)));
    group["words"].next(needs.dispatch["group_words"].resize(group["words"].width()));
  });
  m.when(stage.is(Stage::weigh), [&] { group["share"].next(dominant_share(m, s, group)); });
  return group;
}

// The slot whose chain goes on next, and what it says of the packet that may continue it.
struct Chain {
  Signal resumes;
  Signal resumed;  // The slot, as a set, while that packet is in hand.
  Signal slot;     // The same, already as it resumes.
  Bundle next;
};

Chain follow_chains(Module& m, const Shape& s, const Signal& idle, const Signal& ready) {
  if (!s.chains) return {zeros(1), zeros(s.slots), zeros(s.slots), {}};
  m.comment("A chain has its slot already, and goes before the queues.");
  const Signal resumed = m.reg("resumed", {.width = s.slots, .reset = 0});
  const Signal slot = m.let("chain_slot", mux(idle, lowest(ready), resumed));
  resumed.next(slot);
  m.output("admit_continuation", any(resumed));
  Bundle next;
  for (int k = 0; k < s.slots; ++k) {
    const Bundle own =
        m.input(slot_prefix(k) + "next", chain_layout())
            .with({{"queue", m.wire(slot_prefix(k) + "packet_queue", s.queue_bits)}});
    next = k == 0 ? own : mux(slot[k], own, next);
  }
  return {m.let("resumes", idle & any(ready)), resumed, slot, m.let("chain", next)};
}

// Returns the slot that the packet takes, as a set. Hardware is reset while every slot is free.
Signal claim_slot(Module& m, const Shape& s, const Signal& claims, const Signal& free,
                  const Bundle& packet) {
  Signal slots = m.output("claimed_slots", only_if(claims, lowest(free)));
  const Signal idle = m.wire("idle_reset");
  idle.next(none(m.wire("kernels_running", s.slots)) & ~claims);
  if (s.slots > 1) m.output("kernel_joins", m.delay("kernel_joins", claims & ~idle));
  const Bundle record =
      m.stage("trace_kernel", claims,
              {{"slot", index_of(slots)}, {"queue", packet["queue"]}, {"packet", packet["number"]}})
          .with({{"valid", m.delay("trace_kernel_valid", claims)}});
  m.output("trace_kernel", record.layout(), record);
  return slots;
}

}  // namespace

void command_processor(Module& m, const Shape& s) {
  m.describe(
      std::string("Command processor: visits the queues by turns. It reads a queue's next packet "
                  "and its kernel's descriptor, checks that a work-group fits a core, and gives "
                  "them to the lowest free kernel slot. ") +
      (s.signals ? "A packet with the barrier bit waits until those before it have ended, and a "
                   "barrier-AND packet until its signals are 0; meanwhile the other queues go on."
                 : "No packet has to wait, so each has its slot from the start.") +
      (s.chains ? " When a packet of a chain has run, it reads the one that this names. If a "
                  "kernel has rung that one's doorbell bit, it runs in the same slot; otherwise "
                  "the slot gets an empty packet, which ends the chain."
                : "") +
      "\n\nLatency: two memory reads and about a cycle for each warp of a core.\n"
      "Hazards: a queue stands still while one of its packets has a fault that is not cleared.");
  const Bundle ring = m.input("ring", Layout{{"bases", s.queues * (address_bits - packet_bits)},
                                             {"sizes", s.queues * queue_index_bits},
                                             {"doorbells", s.queues * queue_index_bits}});
  const StreamOut request(m, "packet_request", packet_request_link());
  const Bundle beat = m.input("packet_beat", beat_link(s));
  const Signal idle_reset = m.output("idle_reset", m.reg("idle_reset", {.reset = 1}));

  const Signal is_clean = s.slots == 1 ? idle_reset : ones(1);
  const Signal unused = ~(m.input("kernels_running", s.slots) |
                          m.input("kernels_faulted", s.slots) | m.input("slots_held", s.slots));

  const State<Stage> stage(m, "stage");
  const Signal idle = m.let("idle", stage.is(Stage::idle));
  const Signal visited = m.reg("visited", {.width = s.queues, .reset = 0});
  const Signal current = s.queues == 1 ? ones(1) : visited;
  const Signal queue = m.let("queue", index_of(current));
  const Queues queues = follow_queues(m, s, ring["doorbells"], only_if(~idle, current));
  m.comment("A lone slot waits for the reset that empties the caches.");
  const Signal free = m.let("free_slots", only_if(is_clean, unused & ~queues.following));
  const Chain chain = follow_chains(m, s, idle, only_if(is_clean, queues.following));
  const Signal continuing = any(chain.resumed);
  m.comment("The queues that wait for their own packets, and those that wait for a signal.");
  const Signal ordered = m.reg("ordered", {.width = s.queues, .reset = 0});
  const Signal polling = m.reg("polling", {.width = s.queues, .reset = 0});
  const Signal waiting = s.signals ? ordered | polling : zeros(s.queues);
  const Signal eligible = m.let("eligible", queues.nonempty & ~queues.stopped & ~waiting);
  const Signal begins = m.let("begins", (idle & any(eligible) & any(free)) | chain.resumes);
  m.comment("Kernels that were queued together wait for each other, and so share from the start.");
  m.output("packets_quiet", s.slots == 1 ? idle : m.delay("packets_quiet", idle & ~begins));

  const Signal beats =
      m.reg("beats", {.width = index_bits(int{sizeof(DispatchPacket)} / s.bus_bytes), .reset = 0});
  m.when(beat["valid"], [&] { beats.next(next_around(beats, 1 << beats.width())); });
  const Bundle packet = capture(m, s, "packet", stage.is(Stage::packet) & beat["valid"], beats,
                                beat["data"], packet_fields());
  const Bundle descriptor = capture(m, s, "descriptor", stage.is(Stage::descriptor) & beat["valid"],
                                    beats, beat["data"], descriptor_fields(s));
  const Bundle addresses = aligned_addresses(m, packet);
  const Signal measuring = m.let("measuring", stage.is(Stage::measure));
  const Needs needs = measure(m, s, begins, measuring, packet, descriptor);

  const Signal requesting = m.reg("requesting", {.reset = 0});
  m.comment("The packet's first word, or a signal. Its whole block is read.");
  const Signal word = m.reg("word", {address_bits - 2});
  const Signal reads_descriptor = m.reg("reads_descriptor", {});
  const Signal block =
      m.let("block", mux(reads_descriptor, addresses["object"],
                         concat({word.from(packet_bits - 2), zeros(packet_bits)})));
  request.offer(requesting, {{"address", block}});
  m.when(request.ready(), [&] { requesting.next(0); });
  const auto read = [&](Stage next) {
    stage.go(next);
    requesting.next(1);
    reads_descriptor.next(next == Stage::descriptor);
  };
  const int column_bits = index_bits(s.bus_bytes / 4);
  const Signal is_raised = m.reg("is_raised", {});
  m.when(beat["valid"] & (beats == word.slice(column_bits, beats.width())),
         [&] { is_raised.next(any(beat["data"].part(word.slice(0, column_bits), word_bits))); });

  const Signal refusal = m.reg("refusal", {fault_bits});
  const Signal is_sound = m.reg("is_sound", {});
  const Signal checked = m.reg("signals_checked", {packet_dependencies});
  const Signal is_kernel = m.let("is_kernel", packet["type"] == kernel_dispatch_packet_type);
  const Signal is_barrier = m.let(
      "is_barrier", only_if(constant(1, s.signals), packet["type"] == barrier_and_packet_type));
  const auto header_has = [&](uint16_t bit) {
    return packet["upper_header"][index_bits(bit >> 8)];
  };
  const Signal is_absent =
      s.chains ? m.let("is_absent",
                       continuing & (header_has(packet_doorbell_bit) != chain.next["doorbell"]))
               : zeros(1);
  const auto awaited = [&](int i) { return packet[Name("awaits", i)]; };
  const Signal unchecked = m.let(
      "unchecked", ~checked & gather(packet_dependencies, [&](int i) { return any(awaited(i)); }));
  const Signal pause = m.reg("polling_pause", {.width = 8, .reset = 0});
  m.when(idle & any(polling), [&] { pause.next(pause + 1); });
  ordered.next(ordered & queues.running);
  m.when(all(pause) | m.wire("packet_ended"), [&] { polling.next(0); });

  const auto visit = [&] {
    const Signal next = first_after(m, "next_visited", eligible, visited);
    const auto own = [&, q = m.let("next_queue", index_of(next))](const Signal& parts) {
      return part_of(parts, s.queues, q);
    };
    const Signal place = own(queues.taken) & (own(ring["sizes"]) - 1);
    visited.next(next);
    for (const Signal& cleared : {refusal, is_sound, checked}) cleared.next(0);
    word.next(concat(
        {own(ring["bases"]) + place.resize(address_bits - packet_bits), zeros(packet_bits - 2)}));
    read(Stage::packet);
    if (!s.chains) return;
    m.when(chain.resumes, [&] {
      visited.next(one_hot(chain.next["queue"], s.queues));
      word.next(concat({chain.next["block"], zeros(packet_bits - 2)}));
    });
  };
  const auto refuse = [&](Fault cause) {
    refusal.next(cause);
    stage.go(Stage::admit);
  };
  const auto await_block = [&](const Body& then) -> Body {
    return [&, then] {
      m.when(beat["valid"] & beat["last"],
             [&] { m.when(beat["error"], [&] { refuse(Fault::bus_error); }).otherwise(then); });
    };
  };
  const auto sort = [&] {
    is_sound.next(is_barrier | is_kernel);
    m.when(packet["barrier"] & any(current & queues.running),
           [&] {
             ordered.next((ordered | current) & queues.running);
             stage.go(Stage::idle);
           })
        .else_when(is_kernel, [&] { read(Stage::descriptor); })
        .else_when(~is_barrier, [&] { refuse(Fault::bad_packet); })
        .else_when(any(checked) & is_raised,
                   [&] {
                     polling.next(polling | current);
                     stage.go(Stage::idle);
                   })
        .else_when(any(unchecked),
                   [&] {
                     const Signal next = m.let("next_signal", lowest(unchecked));
                     checked.next(checked | next);
                     word.next(any_of(packet_dependencies,
                                      [&](int i) { return only_if(next[i], awaited(i).from(2)); }));
                     read(Stage::signal);
                   })
        .otherwise([&] { stage.go(Stage::admit); });
  };
  const auto continue_chain = [&] {
    m.when(is_absent, [&] { stage.go(Stage::admit); }).otherwise([&] { read(Stage::descriptor); });
  };
  const auto judge = [&] {
    stage.go(s.signals ? Stage::weigh : Stage::admit);
    m.when(needs.too_large, [&] { refusal.next(Fault::group_too_large); });
    m.when(needs.malformed, [&] { refusal.next(Fault::bad_packet); });
  };
  const Signal gives_up =
      s.signals ? m.let("gives_up", any(current & queues.stopped) & ~continuing) : zeros(1);
  const Signal admits = m.let("admits", stage.is(Stage::admit) & ~gives_up &
                                            (s.signals ? any(free) | continuing : ones(1)));
  const Body to_sort = await_block([&] { stage.go(Stage::sort); });
  const Body to_descriptor = await_block([&] {
    read(Stage::descriptor);
    if (!s.chains) return;
    m.when(continuing, [&] {
      stage.go(Stage::sort);
      requesting.next(0);
    });
  });
  Cases<Body> steps{{Stage::idle,
                     [&] {
                       m.when(begins, visit).else_when(idle_reset & none(queues.nonempty), [&] {
                         visited.next(0);
                       });
                     }},
                    {Stage::packet, s.signals ? to_sort : to_descriptor},
                    {Stage::descriptor, await_block([&] { stage.go(Stage::measure); })},
                    {Stage::measure, [&] { m.when(needs.measured, judge); }},
                    {Stage::admit, [&] { stage.go_if(gives_up | admits, Stage::idle); }}};
  if (s.signals) {
    steps.insert(
        steps.end(),
        {{Stage::sort,
          [&] { s.chains ? void(m.when(continuing, continue_chain).otherwise(sort)) : sort(); }},
         {Stage::signal, to_sort},
         {Stage::weigh, [&] { stage.go(Stage::admit); }}});
  } else if (s.chains) {
    steps.emplace_back(Stage::sort, continue_chain);
  }
  stage.cases(steps);

  const Signal number = m.let("number", part_of(queues.taken, s.queues, queue));
  if (s.slots > 1)
    m.when(admits & ~continuing,
           [&] { set_part(m, queues.taken, s.queues, queue, m.let("next_number", number + 1)); });
  const Signal runs = none(refusal) & ~is_barrier & ~is_absent;
  const Bundle identity =
      m.output("admit_packet", packet_layout(s),
               {{"queue", queue},
                {"number", number},
                {"is_kernel", runs},
                {"continues", s.chains ? runs & header_has(packet_continues_bit) : Signal()},
                {"block", packet["next"].from(packet_bits)},
                {"doorbell", packet["next"][0]},
                {"sample", s.has_trace ? packet["sample"] : Signal()},
                {"signals", only_if(constant(1, s.signals), is_sound & any(packet["signal"]))},
                {"signal_word", only_if(constant(1, s.signals), packet["signal"].from(2))}});
  const Signal slots = claim_slot(m, s, s.signals ? admits : begins,
                                  mux(any(chain.slot), chain.slot, free), identity);
  m.output("admit_slots", s.signals ? slots : admits);
  if (s.has_l2) {
    const Signal keeps = (is_sound & header_has(packet_keeps_l2_bit)) | continuing;
    m.output("all_stale", m.delay("all_stale", admits & ~keeps));
  }
  const Signal own_private = only_if(constant(1, s.signals), packet["own_private"].from(8));
  const Bundle bases = m.stage(
      "base_of", measuring,
      {{"code", addresses["object"] + code_alignment},
       {"private", mux(any(own_private), own_private, m.input("private_base", address_bits - 8))}});
  m.output("admit_dispatch", dispatch_link(s),
           needs.dispatch.with(addresses).with(
               {{"private_base", concat({bases["private"], zeros(8)})}}));
  m.output("admit_segments", segments_layout(s),
           segments_of(s, packet, descriptor, addresses).with({{"code_base", bases["code"]}}));
  if (s.signals) m.output("admit_needs", needs_layout(s), weigh_group(m, s, needs, stage));
  m.output("admit_refusal", refusal);
  m.output("admit_address", only_if(refusal == Fault::bus_error, block));
}

}  // namespace heddle::gen
