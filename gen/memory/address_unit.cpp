#include "gen/memory/units.h"
#include "isa/registers.h"

namespace heddle::gen {
namespace {

// Takes one instruction from the partitions' queues, by turns.
Bundle dequeue(Module& m, const Shape& s, const Signal& ready) {
  const Layout queued{{"slot", s.slot_bits},    {"warp", s.core_warp_bits},
                      {"pc", pc_bits},          {"mask", s.lanes},
                      {"d", register_bits},     {"entry", s.entry_bits},
                      {"opcode", opcode_bits},  {"segment", field::segment.width},
                      {"offset", address_bits}, {"fresh", 1}};
  std::vector<Fifo> queues;
  std::vector<Fifo> bases;
  for (int k = 0; k < s.partitions; ++k) {
    const Bundle execute = m.input(partition_prefix(k) + "execute", execute_link(s));
    // An absolute address has come through the collector as operand a already.
    const Signal offset = only_if(~execute["ftz"], execute["immediate"]);
    queues.emplace_back(m, Name("queue", k), queued, s.config.lsu.queue)
        .push(execute["lsu"],
              execute.with({{"warp", concat({execute["warp"], constant(s.partition_bits, k)})},
                            {"offset", offset}}));
    bases.emplace_back(m, Name("bases", k), Layout{{"a", s.data_bits}}, s.config.lsu.queue)
        .push(execute["lsu"], execute);
  }
  const auto queue = [&](int k) -> const Fifo& { return queues[static_cast<size_t>(k)]; };
  const Signal waiting =
      m.let("waiting", gather(s.partitions, [&](int k) { return queue(k).holds_any(); }));
  const Signal turn = round_robin(m, "turn", waiting, ready & any(waiting));
  Bundle head;
  for (int k = 0; k < s.partitions; ++k) {
    const Fifo& base = bases[static_cast<size_t>(k)];
    const Signal leaves = m.let({"leaves", k}, ready & turn[k]);
    queue(k).pop(leaves);
    base.pop(leaves);
    m.output(partition_prefix(k) + "lsu_freed", m.delay(partition_prefix(k) + "lsu_freed", leaves));
    const Bundle own = queue(k).head().with(base.head());
    head = k == 0 ? own : mux(turn[k], own, head);
  }
  return m.let("next", head.without("a")).with({{"a", head["a"]}, {"valid", any(waiting)}});
}

Bundle classify(const Shape& s, const Bundle& instruction) {
  const auto column = [&](const std::string& name, int width, const auto& value) {
    return decode_column(s, name, instruction["opcode"], width,
                         [&](const InstructionRow& row) -> uint64_t {
                           return row.unit == Unit::lsu ? static_cast<uint64_t>(value(row)) : 0;
                         });
  };
  using Row = const InstructionRow&;
  Bundle kind{{"size", column("size_of", 2,
                              [](Row row) { return index_bits(row.access_bytes / row.words); })},
              {"span", s.target.vectors
                           ? column("span_of", s.vector_bits, [](Row row) { return row.words - 1; })
                           : Signal()},
              {"is_signed", column("extends_sign", 1, [](Row row) { return row.extends_sign; })},
              {"is_store", column("stores", 1, [](Row row) { return row.form == Form::store; })},
              {"is_atomic", column("is_atomic", 1, [](Row row) { return row.is_atomic(); })},
              {"is_fence", column("is_fence", 1, [](Row row) { return !row.accesses_memory(); })}};
  const auto is_in = [&](Segment segment) { return instruction["segment"] == segment; };
  kind.set("is_update", s.has_updates ? kind["is_atomic"] & ~is_in(Segment::group) : Signal());
  kind.set("is_read", s.has_replay_queue
                          ? column("loads", 1, [](Row row) { return row.form == Form::load; }) &
                                (is_in(Segment::global) | is_in(Segment::private_))
                          : Signal());
  return kind;
}

}  // namespace

void address_unit(Module& m, const Shape& s) {
  m.describe(
      "Address unit: queues the schedulers' memory instructions, adds the offset to each "
      "lane's base, checks the sum against its segment, and translates it. Private and kernarg "
      "addresses become global ones.\n\n"
      "Latency: three cycles (the queue, add and check stages), an instruction each cycle.\n"
      "Hazards: an instruction that faults in any lane does nothing, nor do those of its kernel "
      "after it. They pass on as fences, to free their scoreboard entries.");
  const Bundle kernel = m.input("kernel", kernel_link(s));
  const Bundle start = m.input("start", start_link(s));
  const StreamOut accesses(m, "access", access_link(s));

  const Table windows(m, "windows",
                      {{"group_base", s.group_address_bits}, {"private_base", address_bits}},
                      s.core_warps);
  m.when(start["valid"], [&] { windows.write(start["warp"], start); });

  const Signal faults = m.reg("faults", {.reset = 0});
  const Signal added_valid = m.reg("added_valid", {.reset = 0});
  const Signal access_valid = m.reg("access_valid", {.reset = 0});
  const Signal checks = m.let("checks", ~access_valid | accesses.ready());
  const Signal adds = m.let("adds", ~added_valid | checks);
  const Bundle next = dequeue(m, s, adds);

  const Bundle window = windows.read("window", next["warp"]);
  const auto by_segment = [&](const char* name, const Signal& group, const Signal& private_,
                              const Signal& kernarg) {
    return m.select(
        name, next["segment"],
        {{Segment::group, group}, {Segment::private_, private_}, {Segment::kernarg, kernarg}},
        zeros(group.width()));
  };
  const auto of_kernel = [&](const char* name) {
    return choose(next["slot"], s.slots, [&](int slot) {
      return kernel[name].part(slot, kernel[name].width() / s.slots);
    });
  };
  m.comment("Add stage.");
  const Bundle added = m.stage(
      "added", adds & next["valid"],
      next.without("a")
          .without("valid")
          .with(classify(s, next))
          .with({{"in_group", next["segment"] == Segment::group},
                 {"base", by_segment("segment_base", window["group_base"].resize(address_bits),
                                     window["private_base"], of_kernel("kernarg_base"))},
                 {"limit", by_segment("segment_size", of_kernel("group_size"),
                                      of_kernel("private_size"), of_kernel("kernarg_size"))},
                 {"addresses", gather(s.lanes, [&](int lane) {
                    return next["a"].part(lane, word_bits) + next["offset"];
                  })}}));
  m.when(adds, [&] { added_valid.next(next["valid"]); });

  const auto address = [&](int lane) { return added["addresses"].part(lane, address_bits); };
  const Signal reach =
      m.let("reach", concat({added["span"], added["size"][1], any(added["size"])}));
  const Signal checked = m.let("checked", only_if(~added["is_fence"], added["mask"]));
  const Signal misaligned =
      m.let("misaligned", checked & gather(s.lanes, [&](int lane) {
                            return any(address(lane).slice(0, reach.width()) & reach);
                          }));
  const Signal outside = m.let(
      "outside", only_if(added["segment"] != Segment::global,
                         checked & gather(s.lanes, [&](int lane) {
                           const Signal last_byte = address(lane).slice(0, s.segment_size_bits) |
                                                    reach.resize(s.segment_size_bits);
                           return any(address(lane).from(s.segment_size_bits)) |
                                  (last_byte >= added["limit"]);
                         })));
  const Signal wrong = m.let("wrong", misaligned | outside);
  const Signal is_private = m.let("is_private", added["segment"] == Segment::private_);
  const Signal translated = m.let(
      "translated", gather(s.lanes, [&](int lane) {
        const Signal interleaved = concat({address(lane).slice(2, s.segment_size_bits - 2),
                                           constant(s.lane_bits, lane), address(lane).slice(0, 2)});
        return added["base"] + mux(is_private, interleaved.resize(address_bits), address(lane));
      }));
  const auto line = [&](int lane) {
    return translated.part(lane, address_bits).from(s.line_offset_bits);
  };
  m.comment("Whether the access is sure to be a single request: see the coalescer.");
  const Signal in_one_line =
      splits_lines(s) ? zeros(1) : all(added["mask"]) & all(gather(s.lanes - 1, [&](int lane) {
                                     return line(lane) == line(lane + 1);
                                   }));
  const Signal in_one_beat =
      s.beat_lanes == s.lanes ? added["in_group"] | added["is_fence"] : zeros(1);
  const Signal undivided = m.let("undivided", ~added["is_atomic"] & (in_one_beat | in_one_line));

  const Bundle access = m.regs("access", payload(access_link(s)));
  const Bundle fault = m.regs(
      "access_fault", {{"cause", fault_bits}, {"lane", s.lane_bits}, {"address", address_bits}});
  m.when(checks, [&] { access_valid.next(0); });
  m.comment("The slots that have faulted here, until the whole GPU knows.");
  const Signal faulted = m.reg("faulted", {.width = s.slots, .reset = 0});
  const Signal dying = m.input("kernels_dying", s.slots);
  const Signal known =
      m.let("known_dead", faulted | only_if(faults, one_hot(access["slot"], s.slots)));
  faulted.next(known & ~dying);
  const Signal doomed = m.let("dead", known | dying)[added["slot"]];
  const Signal idle = m.let("does_nothing", doomed | any(wrong));
  faults.next(0);
  m.comment("Check stage.");
  m.when(checks & added_valid, [&] {
    // As a store, an atomic that does nothing still takes its operands out of their queue.
    const Signal as_store = idle | any(added["is_update"]);
    access.next(added.with(
        {{"addresses", translated},
         {"undivided", mux(idle, s.beat_lanes == s.lanes, undivided)},
         {"first_lane", leader_of(m, s, "first", added["mask"], added["is_store"] & ~idle)},
         {"is_fence", added["is_fence"] | idle},
         {"is_store", added["is_store"] | (as_store & added["is_atomic"])},
         {"is_atomic", added["is_atomic"] & ~as_store},
         {"is_update", only_if(~idle, added["is_update"])}}));
    access_valid.next(1);
    faults.next(any(wrong) & ~doomed);
    const Signal culprit = m.let("culprit", lowest(wrong));
    const Signal lane = m.let("culprit_lane", index_of(culprit));
    const Signal outside_cause =
        lookup("fault_of", added["segment"], constant(Fault::outside_group_segment),
               {{Segment::private_, Fault::outside_private_segment},
                {Segment::kernarg, Fault::outside_kernarg_segment}});
    fault.next({{"cause", mux(any(culprit & misaligned), Fault::misaligned, outside_cause)},
                {"lane", lane},
                {"address", added["addresses"].part(lane, address_bits)}});
  });
  accesses.offer(access_valid, access);
  m.output("access_fault", fault_link(s, s.core_warp_bits),
           access.with(fault).with({{"valid", faults}, {"core", m.input("core_id", s.core_bits)}}));
}

}  // namespace heddle::gen
