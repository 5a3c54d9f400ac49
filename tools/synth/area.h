// How the cells of a netlist count against an FPGA's resources.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/synth/reports.h"

namespace heddle::synth {

struct Area {
  int64_t luts = 0;  // LUT sites, the next two included.
  int64_t carry_luts = 0;
  int64_t ram_luts = 0;
  int64_t flip_flops = 0;
  int64_t dsps = 0;
  int64_t block_rams = 0;  // Of 18 Kibit.

  void add(const Area& other, int64_t times = 1);
  bool operator==(const Area&) const = default;
};

// The area of each of the module's cells, in order. Heddle's own modules count as nothing; any
// other unknown cell is an error, since the totals would be too low.
std::vector<Area> cell_areas(const Module& module);

}  // namespace heddle::synth
