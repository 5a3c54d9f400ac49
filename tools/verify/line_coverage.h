#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace heddle {

// The sum of Verilator's coverage files.
class LineCoverage {
 public:
  void add(const std::string& file_text);

  // In Verilator's format, for verilator_coverage.
  [[nodiscard]] std::string file_text() const;
  // A line counts once all its points have been reached, in any instance of its module.
  [[nodiscard]] std::string report() const;

 private:
  std::map<std::string, uint64_t> counts_;  // By the text that describes the point.
};

}  // namespace heddle
