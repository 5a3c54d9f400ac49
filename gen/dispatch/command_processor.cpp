#include <cstddef>

#include "gen/dispatch/packet_reading.h"

namespace heddle::gen {
namespace {

enum class Stage : uint8_t { idle, packet, sort, signal, descriptor, measure, weigh, admit };
constexpr int stage_bits = 3;
constexpr int dependencies = std::tuple_size_v<decltype(BarrierPacket::dep_signal)>;
constexpr int block_bits = index_bits(int{sizeof(DispatchPacket)});

std::vector<BlockField> shared_packet_fields() {
  std::vector<BlockField> fields = packet_fields();
  fields.push_back({"barrier", offsetof(DispatchPacket, header) + 1, 1});
  fields.push_back({"own_private", offsetof(DispatchPacket, reserved1), address_bits});
  fields.push_back({"signal", offsetof(DispatchPacket, completion_signal), address_bits});
  for (int i = 0; i < dependencies; ++i)
    fields.push_back({Name("awaits", i),
                      offsetof(BarrierPacket, dep_signal) + 8 * static_cast<size_t>(i),
                      address_bits});
  return fields;
}

// Where each queue stands.
struct Queues {
  Signal taken;    // Packets that have had a slot, for each queue.
  Signal running;  // The rest are sets of queues.
  Signal stopped;  // By a fault or an abort.
  Signal nonempty;
};

Queues follow_queues(Module& m, const Shape& s, const Signal& doorbells, const Signal& reading) {
  const int count = s.queues;
  const auto index = [&](const Signal& parts, int q) { return parts.part(q, queue_index_bits); };
  const Signal taken = m.reg("taken_indexes", {.width = doorbells.width(), .reset = 0});
  const Signal ended =
      m.output("read_indexes", m.reg("read_indexes", {.width = doorbells.width(), .reset = 0}));
  std::vector<Signal> homes;
  homes.reserve(static_cast<size_t>(s.slots));
  for (int k = 0; k < s.slots; ++k)
    homes.push_back(m.let({"queue_of_slot", k},
                          one_hot(m.input(slot_prefix(k) + "packet_queue", s.queue_bits), count)));
  const auto queues_of = [&](const Signal& slots) {
    return any_of(s.slots, [&](int k) { return only_if(slots[k], homes[static_cast<size_t>(k)]); });
  };
  const Signal running = m.let("queues_running", queues_of(m.wire("kernels_running", s.slots)));
  const Signal aborting =
      m.output("queues_aborting", m.reg("queues_aborting", {.width = count, .reset = 0}));
  const Signal dropped = m.let("dropped", aborting & ~running & ~reading);
  aborting.next(m.input("abort", count) | (aborting & ~dropped));

  m.comment("Slots end one at a time.");
  const Signal settled = m.input("kernels_settled", s.slots);
  const Signal ending = m.output("kernels_ending", lowest(settled));
  m.output("packet_ended", any(settled));
  m.when(any(settled) | any(aborting), [&] {
    const Signal advanced = m.let("advanced", queues_of(ending));
    for (int q = 0; q < count; ++q) {
      m.when(advanced[q], [&] { index(ended, q).next(index(ended, q) + 1); });
      m.when(dropped[q], [&] {
        for (const Signal& parts : {taken, ended}) index(parts, q).next(index(doorbells, q));
      });
    }
  });
  const auto behind = [&](const Signal& parts) {
    return gather(count, [&](int q) { return index(parts, q) != index(doorbells, q); });
  };
  const Signal nonempty = m.let("nonempty", behind(taken));
  m.output("queues_busy", nonempty | running | aborting);
  return {taken, running,
          m.let("stopped", aborting | queues_of(m.wire("kernels_faulted", s.slots))), nonempty};
}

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

}  // namespace

void command_processor(Module& m, const Shape& s) {
  m.describe(
      "Command processor: visits the AQL queues by turns, and gives each one's next packet the "
      "lowest free kernel slot. A packet with the barrier bit waits until those before it have "
      "ended, and a barrier-AND packet until its signals are 0; meanwhile the other queues go "
      "on.\n\n"
      "Latency: two memory reads and about a cycle for each warp of a core. A packet that had to "
      "wait is read again.\n"
      "Hazards: a queue stands still while one of its packets has a fault that is not cleared.");
  const Bundle ring = m.input("ring", Layout{{"bases", s.queues * (address_bits - block_bits)},
                                             {"masks", s.queues * queue_index_bits},
                                             {"doorbells", s.queues * queue_index_bits}});
  const Bundle beat = m.input("packet_beat", beat_link(s));
  const Signal free =
      m.let("free_slots", ~(m.input("kernels_running", s.slots) |
                            m.input("kernels_faulted", s.slots) | m.input("slots_held", s.slots)));

  const Signal stage = m.reg("stage", {.width = stage_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return stage == candidate; };
  const Signal idle = m.let("idle", is(named<Stage::idle>()));
  const Signal current = m.reg("current", {s.queues});
  const Signal queue = m.let("queue", index_of(current));
  const Queues queues = follow_queues(m, s, ring["doorbells"], only_if(~idle, current));
  m.comment("The queues that wait for their own packets, and those that wait for a signal.");
  const Signal ordered = m.reg("ordered", {.width = s.queues, .reset = 0});
  const Signal polling = m.reg("polling", {.width = s.queues, .reset = 0});
  const Signal eligible =
      m.let("eligible", queues.nonempty & ~queues.stopped & ~ordered & ~polling);
  const Signal begins = m.let("begins", idle & any(eligible) & any(free));
  m.comment("Kernels that were queued together wait for each other, and so share from the start.");
  m.output("packets_quiet", m.delay("packets_quiet", idle & ~begins));

  const Signal beats =
      m.reg("beats", {.width = index_bits(int{sizeof(DispatchPacket)} / s.bus_bytes), .reset = 0});
  m.when(beat["valid"], [&] { beats.next(next_around(beats, 1 << beats.width())); });
  const Signal last_beat = m.let("last_beat", beat["valid"] & beat["last"]);
  const Bundle packet = capture(m, s, "packet", is(named<Stage::packet>()) & beat["valid"], beats,
                                beat["data"], shared_packet_fields());
  const Bundle descriptor =
      capture(m, s, "descriptor", is(named<Stage::descriptor>()) & beat["valid"], beats,
              beat["data"], descriptor_fields(s));
  const Bundle addresses = aligned_addresses(m, packet);
  const Signal measuring = m.let("measuring", is(named<Stage::measure>()));
  const Needs needs = measure(m, s, begins, measuring, packet, descriptor);

  const Signal requesting = m.reg("requesting", {.reset = 0});
  m.comment("The word that is wanted. Its whole block is read.");
  const Signal word = m.reg("word", {address_bits - 2});
  const Signal block = m.let("block", concat({word.from(block_bits - 2), zeros(block_bits)}));
  m.output("packet_request", block_request_link(), {{"valid", requesting}, {"address", block}});
  m.when(m.input("packet_request_ready"), [&] { requesting.next(0); });
  const auto go = [&](const Label& next) { stage.next(next); };
  const auto read = [&](const Label& next, const Signal& address) {
    go(next);
    requesting.next(1);
    word.next(address.from(2));
  };
  const int column_bits = index_bits(s.bus_bytes / 4);
  const Signal is_raised = m.reg("is_raised", {});
  m.when(beat["valid"] & (beats == word.slice(column_bits, beats.width())),
         [&] { is_raised.next(any(beat["data"].part(word.slice(0, column_bits), word_bits))); });

  const Signal refusal = m.reg("refusal", {fault_bits});
  const Signal is_sound = m.reg("is_sound", {});
  const Signal checked = m.reg("signals_checked", {dependencies});
  const Signal is_barrier = m.let("is_barrier", packet["type"] == barrier_and_packet_type);
  const Signal unchecked =
      m.let("unchecked",
            ~checked & gather(dependencies, [&](int i) { return any(packet[Name("awaits", i)]); }));
  const Signal number = m.let("number", part_of(queues.taken, s.queues, queue));
  const Bundle group = m.regs("group", needs_layout(s));
  const Signal rest = m.reg("rest", {.width = 8, .reset = 0});
  m.when(idle & any(polling), [&] { rest.next(rest + 1); });
  ordered.next(ordered & queues.running);
  m.when(all(rest) | m.wire("packet_ended"), [&] { polling.next(0); });

  const auto sort = [&] {
    is_sound.next(is_barrier | (packet["type"] == kernel_dispatch_packet_type));
    m.when(packet["barrier"] & any(current & queues.running),
           [&] {
             ordered.next((ordered | current) & queues.running);
             go(named<Stage::idle>());
           })
        .else_when(packet["type"] == kernel_dispatch_packet_type,
                   [&] { read(named<Stage::descriptor>(), addresses["object"]); })
        .else_when(~is_barrier,
                   [&] {
                     refusal.next(named<Fault::bad_packet>());
                     go(named<Stage::admit>());
                   })
        .else_when(any(checked) & is_raised,
                   [&] {
                     polling.next(polling | current);
                     go(named<Stage::idle>());
                   })
        .else_when(any(unchecked),
                   [&] {
                     const Signal next = m.let("next_signal", lowest(unchecked));
                     checked.next(checked | next);
                     read(named<Stage::signal>(), m.let("awaited", any_of(dependencies, [&](int i) {
                                                          return only_if(next[i],
                                                                         packet[Name("awaits", i)]);
                                                        })));
                   })
        .otherwise([&] { go(named<Stage::admit>()); });
  };
  const auto weigh = [&] {
    const Signal warps = needs.group_warps.resize(group["warps"].width());
    const Signal padded =
        m.let("padded_warps", warps.resize(warps.width() + s.partition_bits) + (s.partitions - 1));
    group["warps"].next(warps);
    group["rows"].next(scale(needs.dispatch["warp_rows"].resize(group["rows"].width()),
                             padded.from(s.partition_bits)));
    group["words"].next(needs.dispatch["group_words"].resize(group["words"].width()));
    m.when(needs.too_large, [&] { refusal.next(named<Fault::group_too_large>()); });
    m.when(needs.malformed, [&] { refusal.next(named<Fault::bad_packet>()); });
    go(named<Stage::weigh>());
  };
  const Signal gives_up = m.let("gives_up", any(current & queues.stopped));
  const Signal admits = m.let("admits", is(named<Stage::admit>()) & ~gives_up & any(free));
  m.when(begins,
         [&] {
           const Signal next = round_robin(m, "visited", eligible, ones(1));
           const Signal q = m.let("next_queue", index_of(next));
           const Signal place =
               part_of(queues.taken, s.queues, q) & part_of(ring["masks"], s.queues, q);
           current.next(next);
           for (const Signal& cleared : {refusal, is_sound, checked}) cleared.next(0);
           read(named<Stage::packet>(),
                concat({m.let("place", part_of(ring["bases"], s.queues, q) +
                                           place.resize(address_bits - block_bits)),
                        zeros(block_bits)}));
         })
      .else_when(last_beat & beat["error"],
                 [&] {
                   refusal.next(named<Fault::bus_error>());
                   go(named<Stage::admit>());
                 })
      .else_when(last_beat,
                 [&] {
                   stage.next(mux(is(named<Stage::descriptor>()), named<Stage::measure>(),
                                  constant(stage_bits, named<Stage::sort>())));
                 })
      .else_when(is(named<Stage::sort>()), sort)
      .else_when(measuring & needs.measured, weigh)
      .else_when(is(named<Stage::weigh>()),
                 [&] {
                   group["share"].next(dominant_share(m, s, group));
                   go(named<Stage::admit>());
                 })
      .else_when(is(named<Stage::admit>()) & (gives_up | admits),
                 [&] { go(named<Stage::idle>()); });
  m.when(admits,
         [&] { set_part(m, queues.taken, s.queues, queue, m.let("next_number", number + 1)); });

  const Signal slots = m.output("admit_slots", only_if(admits, lowest(free)));
  const Signal own_private = m.let("own_private", packet["own_private"].from(8));
  const Signal private_base =
      mux(any(own_private), own_private, m.input("private_base", address_bits - 8));
  m.output(
      "admit_dispatch", dispatch_link(s),
      needs.dispatch.with(addresses).with({{"private_base", concat({private_base, zeros(8)})}}));
  m.output("admit_segments", segments_layout(s),
           segments_of(s, packet, descriptor, addresses)
               .with({{"code_base", addresses["object"] + code_alignment}}));
  m.output("admit_needs", needs_layout(s), group);
  m.output("admit_packet", packet_layout(s),
           {{"queue", queue},
            {"number", number},
            {"is_kernel", none(refusal) & ~is_barrier},
            {"signals", is_sound & any(packet["signal"])},
            {"signal_word", packet["signal"].from(2)}});
  m.output("admit_refusal", refusal);
  m.output("admit_address", only_if(refusal == named<Fault::bus_error>(), block));

  m.comment("Whatever the host has written so far, the new kernel must see.");
  const Bundle record = m.stage("trace_kernel", admits,
                                {{"slot", index_of(slots)}, {"queue", queue}, {"packet", number}})
                            .with({{"valid", m.output("flush", m.delay("flush", admits))}});
  m.output("trace_kernel", record.layout(), record);
}

}  // namespace heddle::gen
