#include "gen/dispatch/units.h"

namespace heddle::gen {

int group_size_bits(const Shape& s) { return count_bits(int64_t{s.config.core.warps} * s.lanes); }

Layout dispatch_link(const Shape& s) {
  Layout layout{{"slot", s.slot_bits},
                {"dimensions", 2},
                {"preloads", preload_count},
                {"object", address_bits},
                {"kernarg", address_bits},
                {"private_base", address_bits},
                {"private_words", s.segment_size_bits - 2},
                {"group_words", s.group_address_bits - 1},
                {"warp_rows", register_bits + 1 - s.register_bank_bits},

                {"usable_warps", count_bits(s.config.core.warps)}};
  for (const std::string& dimension : dimensions) {
    layout.push_back({"size_" + dimension, group_size_bits(s)});
    layout.push_back({"grid_" + dimension, word_bits});
  }
  return typed("dispatch", layout);
}

Layout group_link(const Shape& s) {
  return typed("group", Layout{{"valid", 1},
                               {"place", s.group_bits},
                               {"memory_base", s.group_address_bits},
                               {"warps", s.core_warps},
                               {"first_warp", s.core_warp_bits},
                               {"first_row", s.row_bits}} +
                            work_group_layout(s));
}

std::array<Resource, 3> resources(const Shape& s) {
  return {{{"warps", s.config.core.warps},
           {"rows", s.bank_rows},
           {"words", s.config.group_memory.size / 4}}};
}

Layout needs_layout(const Shape& s) {
  Layout layout{{"share", share_bits}};
  for (const Resource& resource : resources(s)) layout.push_back({resource.name, resource.bits()});
  return layout;
}

Layout segments_layout(const Shape& s) {
  Layout layout = kernel_link(s);
  for (Field& field : layout) field.width /= s.slots;
  return typed("segments", layout);
}

Layout chain_layout() { return {{"block", address_bits - packet_bits}, {"doorbell", 1}}; }

Layout packet_layout(const Shape& s) {
  return Layout{{"queue", s.queue_bits},
                {"number", queue_index_bits},
                {"is_kernel", 1},
                {"signals", 1},
                {"signal_word", address_bits - 2},
                {"sample", s.has_trace ? 16 : 0},
                {"continues", s.chains ? 1 : 0}} +
         (s.chains ? chain_layout() : Layout{});
}

Layout slot_status_layout(const Shape& s) {
  return typed("status", payload(fault_link(s, s.core_warp_bits)) + Layout{{"start_cycle", 64}});
}

Bundle own_copy(Module& m, const Name& name, int users, const Signal& enable,
                const Bundle& values) {
  return users == 1 ? values : m.stage(name, enable, values);
}

void set_part(Module& m, const Signal& parts, int count, const Signal& index, const Signal& value) {
  for (int i = 0; i < count; ++i)
    m.when(index == i, [&] { parts.part(i, value.width()).next(value); });
}

Signal part_of(const Signal& parts, int count, const Signal& index) {
  return choose(index, count, [&](int i) { return parts.part(i, parts.width() / count); });
}

Layout work_group_layout(const Shape& s) {
  Layout layout;
  for (const std::string& dimension : dimensions) {
    layout.push_back({"id_" + dimension, word_bits});
    layout.push_back({"origin_" + dimension, word_bits});
    layout.push_back({"size_" + dimension, group_size_bits(s)});
  }
  return layout;
}

}  // namespace heddle::gen
