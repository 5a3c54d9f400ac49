#include "gen/dispatch/packet_reading.h"

#include <cstddef>

namespace heddle::gen {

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
      {"kernarg", offsetof(DispatchPacket, kernarg_address), 32},
      {"barrier", offsetof(DispatchPacket, header) + 1, 1},
      {"upper_header", offsetof(DispatchPacket, header) + 1, 8},
      {"sample", offsetof(DispatchPacket, reserved0), 16},
      {"own_private", offsetof(DispatchPacket, reserved1), 32},
      {"next", offsetof(DispatchPacket, reserved1) + 4, 32},
      {"signal", offsetof(DispatchPacket, completion_signal), 32}};
  for (size_t i = 0; i < packet_dependencies; ++i)
    fields.push_back(
        {"awaits_" + std::to_string(i), offsetof(BarrierPacket, dep_signal) + 8 * i, 32});
  for (size_t i = 0; i < dimensions.size(); ++i) {
    fields.push_back(
        {"size_" + dimensions.at(i), offsetof(DispatchPacket, workgroup_size) + 2 * i, 16});
    fields.push_back({"grid_" + dimensions.at(i), offsetof(DispatchPacket, grid_size) + 4 * i, 32});
  }
  return fields;
}

std::vector<BlockField> descriptor_fields(const Shape& s) {
  return {{"version", offsetof(KernelDescriptor, version), 32},
          {"registers", offsetof(KernelDescriptor, registers), 32},
          {"preloads", offsetof(KernelDescriptor, preloads), preload_count},
          {"kernarg_size", offsetof(KernelDescriptor, kernarg_bytes), s.segment_size_bits}};
}

Bundle aligned_addresses(Module& m, const Bundle& packet) {
  const int low = index_bits(code_alignment);
  return {{"object", m.let("object", concat({packet["object"].from(low), zeros(low)}))},
          {"kernarg", m.let("kernarg", concat({packet["kernarg"].from(4), zeros(4)}))}};
}

Bundle segments_of(const Shape& s, const Bundle& packet, const Bundle& descriptor,
                   const Bundle& addresses) {
  return {{"kernarg_base", addresses["kernarg"]},
          {"kernarg_size", descriptor["kernarg_size"]},
          {"group_size",
           packet["group_size"].slice(0, s.group_address_bits + 1).resize(s.segment_size_bits)},
          {"private_size", packet["private_size"].slice(0, s.segment_size_bits)}};
}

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
        concat({units_of("group_padded", packet["group_size"].slice(0, s.group_address_bits + 1),
                         s.target.group_memory_unit()),
                zeros(s.vector_bits)})}});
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
  return {dispatch, warps, all(cycles) & counted, m.let("malformed", malformed),
          m.let("too_large", too_large)};
}

}  // namespace heddle::gen
