#pragma once

#include "tests/support/program.h"

namespace heddle {

// Reads reports as docs/guides/report.md tells scripts to.
class ReportFixture : public ProgramTest {
 protected:
  // What the jq filter prints for the report's data, a value a line but for the last line's end.
  [[nodiscard]] std::string query(const std::string& report, const std::string& filter) const {
    const ProcessResult line =
        run_process({"grep", R"(^{"format":"heddle-report")", report}, folder);
    EXPECT_EQ(line.status, 0) << report << " has no data. " << line.err;
    write("data.json", line.out);
    const ProcessResult result = run_process({"jq", "-cr", filter, "data.json"}, folder);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out.substr(0, result.out.rfind('\n'));
  }

  // As "KIND LINE BUFFER", sorted, with "; " between them.
  [[nodiscard]] std::string findings(const std::string& report) const {
    return query(report, R"jq([.launches[].findings[] | "\(.kind) \(.line) \(.buffer)"
                               | rtrimstr(" ")] | sort | join("; "))jq");
  }

  // Each counter that the trace counts differently, or a complaint if it counts too few. On a
  // shared GPU it lacks two, since it cannot tell whose the bus's bytes are.
  [[nodiscard]] std::string disagreements(const std::string& report) const {
    return query(report, R"jq(.launches[] | .counters as $hardware | .traced
        | if length < (if $hardware | has("other_kernel") then 17 else 19 end) then "too few"
          else to_entries[] | select(.value != $hardware[.key])
        | "\(.key): \(.value), not \($hardware[.key])" end)jq");
  }
};

}  // namespace heddle
