#include "tools/sweep/pairs.h"

#include <algorithm>

namespace heddle::sweep {

Speedup measure(const Sweep& sweep, const Workload& pair, const std::string& variant,
                Metric metric) {
  using enum Speedup::State;
  const auto point = sweep.points.find({pair.name, variant});
  if (point == sweep.points.end()) return {not_swept};
  const Outcome& together = point->second.outcome;
  std::vector<const Outcome*> outcomes;
  for (const std::string& member : pair.command)
    outcomes.push_back(&sweep.points.at({member, variant}).outcome);
  outcomes.push_back(&together);
  if (std::ranges::count(outcomes, Outcome::State::failed, &Outcome::state) > 0) return {failed};
  if (std::ranges::count(outcomes, Outcome::State::pending, &Outcome::state) > 0) return {pending};

  double throughput = 0;
  double turnaround = 0;
  for (size_t i = 0; i < pair.command.size(); ++i) {
    const double progress = static_cast<double>(outcomes[i]->turnarounds.at(0)) /
                            static_cast<double>(together.turnarounds.at(i));
    throughput += progress;
    turnaround += 1 / progress / static_cast<double>(pair.command.size());
  }
  if (metric == Metric::stp) return {ok, throughput};
  return {ok, metric == Metric::antt ? turnaround : 1 / turnaround};
}

Speedup ratio(const Speedup& own, const Speedup& baseline) {
  using enum Speedup::State;
  if (own.ok() && baseline.ok()) return {ok, own.value / baseline.value};
  return {std::max(own.state, baseline.state == failed ? no_baseline : baseline.state)};
}

Column column_of_pairs(const Sweep& sweep, const std::string& variant, Metric metric) {
  Column column{variant, {}, {}};
  for (const Workload& pair : sweep.pairs)
    column.speedups[pair.name] = measure(sweep, pair, variant, metric);
  return column;
}

Comparison compare_pairs(const Sweep& sweep, Metric metric) {
  Comparison table;
  for (const Workload& pair : sweep.pairs) table.rows.push_back({pair.name, {}});
  for (const WorkloadSet& set : sweep.pair_sets) table.rows.push_back({"geomean " + set.name, {}});
  for (const Variant& variant : sweep.variants) {
    const Column& column = table.columns.emplace_back(column_of_pairs(sweep, variant.name, metric));
    auto row = table.rows.begin();
    for (const Workload& pair : sweep.pairs)
      (row++)->cells.push_back(column.speedups.at(pair.name));
    for (const WorkloadSet& set : sweep.pair_sets)
      (row++)->cells.push_back(column.mean(set.workloads));
  }
  return table;
}

}  // namespace heddle::sweep
