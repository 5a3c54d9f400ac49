#include "gen/gpu/units.h"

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
  return layout;
}

Layout group_link(const Shape& s) {
  Layout layout{{"valid", 1},
                {"place", s.group_bits},

                {"memory_base", s.group_address_bits}};
  for (const std::string& dimension : dimensions) {
    layout.push_back({"id_" + dimension, word_bits});
    layout.push_back({"origin_" + dimension, word_bits});
    layout.push_back({"size_" + dimension, group_size_bits(s)});
  }
  return layout;
}

}  // namespace heddle::gen
