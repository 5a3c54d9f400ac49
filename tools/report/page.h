#pragma once

#include <string>

#include "tools/report/recorder.h"

namespace heddle::report {

inline constexpr int report_version = 1;

// The report: one HTML file that needs nothing else. docs/guides/report.md describes the data in
// it.
std::string page_of(const Recording& recording, int exit_status);

// A line for each of the weightiest findings, for a terminal.
std::string summarize_findings(const Recording& recording);

}  // namespace heddle::report
