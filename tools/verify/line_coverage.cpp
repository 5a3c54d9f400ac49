#include "tools/verify/line_coverage.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <vector>

namespace heddle {
namespace {

// A point is described by fields, each as \001KEY\002VALUE.
std::string field(const std::string& point, const std::string& key) {
  const size_t first = point.find("\001" + key + "\002") + key.size() + 2;
  return point.substr(first, point.find('\001', first) - first);
}

}  // namespace

void LineCoverage::add(const std::string& file_text) {
  std::istringstream lines(file_text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("C '")) continue;
    const size_t end = line.rfind('\'');
    counts_[line.substr(3, end - 3)] += std::stoull(line.substr(end + 1));
  }
}

std::string LineCoverage::file_text() const {
  std::string text = "# SystemC::Coverage-3\n";
  for (const auto& [point, count] : counts_) text += fmt::format("C '{}' {}\n", point, count);
  return text;
}

std::string LineCoverage::report() const {
  std::map<std::string, std::map<int, std::map<std::string, uint64_t>>> files;
  for (const auto& [point, count] : counts_) {
    files[field(point, "f")][std::stoi(field(point, "l"))][field(point, "n") + field(point, "o")] +=
        count;
  }
  size_t all = 0;
  size_t all_missed = 0;
  std::string details;
  for (const auto& [file, lines] : files) {
    std::vector<int> missed;
    for (const auto& [line, points] : lines) {
      if (std::ranges::any_of(points, [](const auto& point) { return point.second == 0; })) {
        missed.push_back(line);
      }
    }
    all += lines.size();
    all_missed += missed.size();
    if (!missed.empty())
      details += fmt::format("  {:<30} missed: {}\n", file, fmt::join(missed, ", "));
  }
  return fmt::format("Line coverage: {:.1f}%, {} of {} lines\n{}",
                     100.0 * static_cast<double>(all - all_missed) / static_cast<double>(all),
                     all - all_missed, all, details);
}

}  // namespace heddle
