#include <cstddef>

#include "gen/gpu/units.h"
#include "isa/registers.h"

namespace heddle::gen {
namespace {

enum class State : uint8_t { idle, packet, descriptor, measure, check, run, drain, settle };
constexpr int state_bits = 3;

// A field of the packet or descriptor: its name, byte and bits.
struct BlockField {
  std::string name;
  size_t offset;
  int width;
};

// Registers that pick their fields out of a block's beats as they pass.
Bundle capture(Module& m, const Shape& s, const std::string& name, const Signal& enable,
               const Signal& beat_at, const Signal& data, const std::vector<BlockField>& fields) {
  Bundle captured;
  for (const BlockField& field : fields)
    captured.set(field.name, m.reg(name + "_" + field.name, {field.width}));
  m.when(enable, [&] {
    for (const BlockField& field : fields) {
      const int offset = static_cast<int>(field.offset);
      m.when(beat_at == offset / s.bus_bytes,
             [&] { captured[field.name].next(data.slice(offset % s.bus_bytes * 8, field.width)); });
    }
  });
  return captured;
}

std::vector<BlockField> packet_fields() {
  std::vector<BlockField> fields{
      {"type", offsetof(DispatchPacket, header), 8},
      {"dimensions", offsetof(DispatchPacket, setup), 2},
      {"private_size", offsetof(DispatchPacket, private_segment_size), 32},
      {"group_size", offsetof(DispatchPacket, group_segment_size), 32},
      {"object", offsetof(DispatchPacket, kernel_object), 32},
      {"kernarg", offsetof(DispatchPacket, kernarg_address), 32}};
  for (size_t i = 0; i < dimensions.size(); ++i) {
    fields.push_back(
        {"size_" + dimensions.at(i), offsetof(DispatchPacket, workgroup_size) + 2 * i, 16});
    fields.push_back({"grid_" + dimensions.at(i), offsetof(DispatchPacket, grid_size) + 4 * i, 32});
  }
  return fields;
}

// What the kernel needs, and whether the core has it.
struct Needs {
  Bundle dispatch;
  Signal measured;
  Signal malformed;
  Signal too_large;
};

Needs measure(Module& m, const Shape& s, const Signal& begins, const Signal& measuring,
              const Bundle& packet, const Bundle& descriptor) {
  const int size_bits = group_size_bits(s);
  const int warp_count_bits = count_bits(s.config.core.warps);
  const auto size = [&](const std::string& dimension) {
    return packet["size_" + dimension].slice(0, size_bits);
  };
  const auto units_of = [&](const Name& name, const Signal& value, int unit) {
    return m.let(name, value.resize(value.width() + 1) + (unit - 1)).from(index_bits(unit));
  };

  m.comment("Each of these registers needs those before it, and `cycles` waits for the last.");
  const Signal cycles = m.reg("measure_cycles", {2});
  const Bundle first = m.stage(
      "needs", measuring,
      {{"area", size("x").resize(2 * size_bits) * size("y").resize(2 * size_bits)},
       {"warp_rows",
        units_of("registers_padded", descriptor["registers"].slice(0, register_bits + 1),
                 s.register_banks)},
       {"private_words",
        units_of("private_padded", packet["private_size"].slice(0, s.segment_size_bits), 4)},
       {"group_words",
        units_of("group_padded", packet["group_size"].slice(0, s.group_address_bits + 1), 4)}});
  const Signal items = m.stage("needs", measuring,
                               {{"items", first["area"].slice(0, size_bits).resize(2 * size_bits) *
                                              size("z").resize(2 * size_bits)}})["items"];
  const Signal warps =
      m.stage("needs", measuring,
              {{"warps", units_of("items_padded", items.slice(0, size_bits), s.lanes)}})["warps"];

  m.comment("Count the warps that the register files can hold, one for each partition a cycle.");
  const int row_count_bits = count_bits(s.bank_rows + 2 * max_registers);
  const Signal usable = m.reg("usable_warps", {count_bits(s.core_warps)});
  const Signal rows = m.reg("rows_used", {row_count_bits});
  const Signal more_rows = m.let("more_rows", rows + first["warp_rows"].resize(row_count_bits));
  const Signal counted = m.let("counted", (usable == s.core_warps) | (more_rows > s.bank_rows));
  m.when(begins, [&] {
     for (const Signal& count : {cycles, usable, rows}) count.next(0);
   }).else_when(measuring, [&] {
    m.when(~all(cycles), [&] { cycles.next(cycles + 1); }).else_when(~counted, [&] {
      usable.next(usable + s.partitions);
      rows.next(more_rows);
    });
  });
  const Signal usable_warps = m.let("usable", mux(usable > s.config.core.warps, s.config.core.warps,
                                                  usable.resize(warp_count_bits)));

  Signal malformed = (packet["type"] != kernel_dispatch_packet_type) |
                     (descriptor["version"] != descriptor_version) | (descriptor["registers"] == 0);
  Signal too_large =
      (descriptor["registers"] > max_registers) | (packet["private_size"] > max_private_bytes) |
      (packet["group_size"] > s.config.group_memory.size) | any(first["area"].from(size_bits)) |
      any(items.from(size_bits)) | (warps > usable_warps.resize(warps.width()));
  Bundle dispatch = packet.with(
      {{"slot", zeros(s.slot_bits)},
       {"preloads", descriptor["preloads"]},
       {"private_words", first["private_words"].resize(s.segment_size_bits - 2)},
       {"group_words", first["group_words"].resize(s.group_address_bits - 1)},
       {"warp_rows", first["warp_rows"].resize(register_bits + 1 - s.register_bank_bits)},

       {"usable_warps", usable_warps}});
  for (const std::string& dimension : dimensions) {
    malformed = malformed | (packet["size_" + dimension] == 0) | (packet["grid_" + dimension] == 0);
    too_large = too_large | any(packet["size_" + dimension].from(size_bits));
    dispatch.set("size_" + dimension, size(dimension));
  }
  return {dispatch, all(cycles) & counted, m.let("malformed", malformed),
          m.let("too_large", too_large)};
}

}  // namespace

void packet_processor(Module& m, const Shape& s) {
  m.describe(
      "Packet processor: runs the AQL queue, one packet at a time. It reads the packet and the "
      "kernel's descriptor, checks that a work-group fits, and lets the dispatcher run. A fault or "
      "an "
      "abort resets the core; the packet then ends like any other.\n\n"
      "Latency: two memory reads and about a cycle for each warp before the first group.\n"
      "Hazards: a packet ends only when memory has answered every access and the counters have "
      "settled, so the host can read results at once.");
  const Bundle queue = m.input("queue", Layout{{"base", address_bits - 6},
                                               {"size", queue_index_bits},
                                               {"doorbell", queue_index_bits}});
  const Signal abort = m.input("abort");
  const Signal fault_recorded = m.input("fault_recorded");
  const Signal failed = m.let("failed", m.input("core_fault_valid") | m.input("bus_failed"));
  const Bundle beat = m.input("packet_beat", beat_link(s));
  const Signal request_ready = m.input("packet_request_ready");
  const Signal port_idle = m.input("port_idle");
  const Signal groups_done = m.input("groups_done");
  const Signal counters_settled = m.input("counters_settled");

  const Signal state = m.reg("state", {.width = state_bits, .reset = 0});
  const auto is = [&](const Label& candidate) { return state == candidate; };
  const Signal read_index =
      m.output("read_index", m.reg("read_index", {.width = queue_index_bits, .reset = 0}));
  const Signal aborted = m.reg("aborted", {.reset = 0});
  const Signal requesting = m.reg("requesting", {.reset = 0});
  const Signal queued = m.let("queued", read_index != queue["doorbell"]);
  const Signal begins =
      m.output("packet_begins", is(named<State::idle>()) & queued & ~fault_recorded & ~aborted);

  const Signal beats = m.reg("beats", {index_bits(int{sizeof(DispatchPacket)} / s.bus_bytes)});
  m.when(begins, [&] { beats.next(0); }).else_when(beat["valid"], [&] {
    beats.next(next_around(beats, 1 << beats.width()));
  });
  const Bundle packet = capture(m, s, "packet", is(named<State::packet>()) & beat["valid"], beats,
                                beat["data"], packet_fields());
  const Bundle descriptor = capture(
      m, s, "descriptor", is(named<State::descriptor>()) & beat["valid"], beats, beat["data"],
      {{"version", offsetof(KernelDescriptor, version), 32},
       {"registers", offsetof(KernelDescriptor, registers), 32},
       {"preloads", offsetof(KernelDescriptor, preloads), preload_count},
       {"kernarg_size", offsetof(KernelDescriptor, kernarg_bytes), s.segment_size_bits}});
  const Signal object = m.let("object", concat({packet["object"].from(index_bits(code_alignment)),
                                                zeros(index_bits(code_alignment))}));
  const Signal kernarg = m.let("kernarg", concat({packet["kernarg"].from(4), zeros(4)}));
  const Signal in_ring = m.stage(
      "ring", begins,
      {{"place",
        queue["base"] + (read_index & (queue["size"] - 1)).resize(address_bits - 6)}})["place"];
  m.output("packet_request", block_request_link(),
           {{"valid", requesting},
            {"address", mux(is(named<State::descriptor>()), object, concat({in_ring, zeros(6)}))}});

  const Signal measuring = m.let("measuring", is(named<State::measure>()));
  const Needs needs = measure(m, s, begins, measuring, packet, descriptor);
  const Signal private_base = concat({m.input("private_base", address_bits - 8), zeros(8)});
  m.output("dispatch", dispatch_link(s),
           needs.dispatch.with(
               {{"object", object}, {"kernarg", kernarg}, {"private_base", private_base}}));
  m.output("kernel", kernel_link(s),
           {{"code_base", m.stage("code", measuring, {{"base", object + code_alignment}})["base"]},
            {"kernarg_base", kernarg},
            {"kernarg_size", descriptor["kernarg_size"]},
            {"group_size",
             packet["group_size"].slice(0, s.group_address_bits + 1).resize(s.segment_size_bits)},
            {"private_size", packet["private_size"].slice(0, s.segment_size_bits)}});

  const Signal refusal =
      m.output("packet_fault", m.reg("packet_fault", {.width = fault_bits, .reset = 0}));
  const Signal ended = m.output("packet_ended", m.reg("packet_ended", {.reset = 0}));
  const Signal core_reset = m.output("core_reset", m.reg("core_reset", {.reset = 1}));
  const Signal last_beat = m.let("last_beat", beat["valid"] & beat["last"]);
  m.comment("A request that the core made as it was reset reaches the port a cycle later.");
  const Signal was_reset = m.delay("was_reset", core_reset);
  const Signal active = m.let("active", ~is(named<State::idle>()) & ~is(named<State::drain>()) &
                                            ~is(named<State::settle>()));
  const auto go = [&](const Label& next) { state.next(next); };
  const auto stop = [&] {
    go(named<State::drain>());
    core_reset.next(1);
    requesting.next(0);
  };
  refusal.next(0);
  ended.next(0);
  m.when(request_ready, [&] { requesting.next(0); });
  m.when(active & (failed | aborted), stop)
      .else_when(is(named<State::run>()), [&] { m.when(groups_done, stop); })
      .else_when(begins,
                 [&] {
                   go(named<State::packet>());
                   requesting.next(1);
                   core_reset.next(0);
                 })
      .else_when(is(named<State::idle>()) & aborted,
                 [&] {
                   read_index.next(queue["doorbell"]);
                   aborted.next(0);
                 })
      .else_when(is(named<State::packet>()) & last_beat,
                 [&] {
                   go(named<State::descriptor>());
                   requesting.next(1);
                 })
      .else_when(is(named<State::descriptor>()) & last_beat, [&] { go(named<State::measure>()); })
      .else_when(measuring & needs.measured,
                 [&] {
                   go(named<State::check>());
                   m.when(needs.too_large, [&] { refusal.next(named<Fault::group_too_large>()); });
                   m.when(needs.malformed, [&] { refusal.next(named<Fault::bad_packet>()); });
                 })
      .else_when(is(named<State::check>()),
                 [&] { m.when(any(refusal), stop).otherwise([&] { go(named<State::run>()); }); })
      .else_when(is(named<State::drain>()) & was_reset & port_idle,
                 [&] { go(named<State::settle>()); })
      .else_when(is(named<State::settle>()) & counters_settled, [&] {
        go(named<State::idle>());
        read_index.next(read_index + 1);
        ended.next(1);
      });
  m.when(abort, [&] { aborted.next(1); });

  m.output("dispatch_runs", is(named<State::run>()));
  m.output("counting", active | is(named<State::drain>()));
  m.output("busy", queued | aborted | ~is(named<State::idle>()));
}

}  // namespace heddle::gen
