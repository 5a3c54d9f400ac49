// How well workloads run together. A member's progress is its cycles alone over its cycles in the
// pair.
#pragma once

#include "tools/sweep/speedups.h"

namespace heddle::sweep {

// The sum of the progresses, the mean of their reciprocals, and the reciprocal of that.
enum class Metric : uint8_t { stp, antt, harmonic_speedup };

struct MetricRow {
  Metric metric;
  std::string_view key;
  std::string_view name;
};
inline constexpr auto metric_table =
    std::to_array<MetricRow>({{Metric::stp, "stp", "STP"},
                              {Metric::antt, "antt", "ANTT"},
                              {Metric::harmonic_speedup, "harmonic_speedup", "Harmonic speed-up"}});

Speedup measure(const Sweep& sweep, const Workload& pair, const std::string& variant,
                Metric metric);
Speedup ratio(const Speedup& own, const Speedup& baseline);

Column column_of_pairs(const Sweep& sweep, const std::string& variant, Metric metric);
// A column for each variant; a row for each pair, and for the mean of each set of them.
Comparison compare_pairs(const Sweep& sweep, Metric metric);

}  // namespace heddle::sweep
