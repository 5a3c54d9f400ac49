// Which charts a sweep gets.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "tools/sweep/pairs.h"
#include "tools/sweep/reports.h"
#include "tools/sweep/svg_chart.h"

namespace heddle::sweep {
namespace {

Chart bars_of(const Comparison& table, const std::string& title) {
  Chart chart{Chart::Style::bars, title, "", {}, {}};
  for (const Column& column : table.columns) chart.series.push_back({column.name, {}});
  for (const Comparison::Row& row : table.rows) {
    chart.categories.push_back(row.name);
    for (size_t i = 0; i < row.cells.size(); ++i) chart.series[i].cells.push_back(row.cells[i]);
  }
  return chart;
}

// A line for each workload; or, if other keys vary too, for the mean of each combination of them.
Chart lines_along(const Sweep& sweep, const Grid& grid, const std::string& axis) {
  const Comparison means = means_along(sweep, grid, axis);
  const bool alone = grid.axes.size() == 1;
  Chart chart{Chart::Style::lines,
              fmt::format("{}: {} over {}", grid.name, alone ? "speed-up" : "geometric mean",
                          sweep.baseline),
              axis,
              {},
              alone ? compare_grid(sweep, grid).rows : means.rows};
  for (const Column& column : means.columns) chart.categories.push_back(column.name);
  return chart;
}

// A key may come from a results file, and must not lead out of the folder.
std::string file_name(size_t grid, std::string key) {
  std::ranges::replace_if(key, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return fmt::format("grid{}-{}.svg", grid + 1, key);
}

}  // namespace

std::map<std::string, std::string> charts(const Sweep& sweep) {
  std::map<std::string, std::string> files{
      {"speedup.svg", to_svg(bars_of(compare_all(sweep), "Speed-up over " + sweep.baseline))}};
  if (!sweep.pairs.empty())
    files["stp.svg"] = to_svg(bars_of(compare_pairs(sweep, Metric::stp), "System throughput"));
  for (size_t i = 0; i < sweep.grids.size(); ++i) {
    const Grid& grid = sweep.grids[i];
    for (const auto& [key, value] : with_keys(sweep.variant(grid.variants[0]).keys, grid.axes)) {
      if (!std::holds_alternative<int>(value)) continue;
      files[file_name(i, key)] = to_svg(lines_along(sweep, grid, key));
    }
  }
  return files;
}

}  // namespace heddle::sweep
