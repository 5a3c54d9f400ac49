// From a sweep file to its points, and from outcomes to reports. Nothing is simulated.
#include "tools/sweep/plan.h"

#include "support/error.h"
#include "tests/support/program.h"
#include "tools/sweep/json.h"
#include "tools/sweep/reports.h"
#include "tools/sweep/speedups.h"

namespace heddle::sweep {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string head = "version = 1\nconfig = 'tiny'\n";
const std::string two_workloads = head + "workloads = ['atax', 'bfs']\n";
const std::string policies = two_workloads + R"(
[sets]
dense = ["atax"]
[baseline]
scheduler.policy = "lrr"
[[grid]]
scheduler.policy = ["lrr", "gto"]
[[grid]]
set = "dense"
best = true
scheduler.policy = "swl"
scheduler.warp_limit = [1, 2, 3]
)";

class PlanTest : public ProgramTest {
 protected:
  PlanTest() {
    fs::create_directory(folder / "workloads");
    for (const char* name : {"heddle", "library", "workloads/atax", "workloads/bfs", "solver"}) {
      write(name, name);
      fs::permissions(folder / name, fs::perms::owner_all);
    }
  }

  [[nodiscard]] Plan plan(const std::string& text, const Words& overrides = {}) const {
    write("s.toml", text);
    return make_plan(read_sweep_file(folder / "s.toml"), overrides,
                     {version, folder / "heddle", folder / "library"});
  }

  void expect_refusal(const std::string& text, const std::string& message) const {
    try {
      ADD_FAILURE() << plan(text).tasks.size() << " tasks from:\n" << text;
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::bad_input);
      EXPECT_THAT(error.what(), HasSubstr(message));
    }
  }

  // Gives the points these cycles, in order. 0 is a failure.
  [[nodiscard]] Sweep with_cycles(const std::string& text, std::vector<uint64_t> cycles) const {
    Sweep sweep = plan(text).sweep;
    EXPECT_EQ(sweep.points.size(), cycles.size());
    size_t next = 0;
    sweep.for_each_point([&](const Workload& workload, const Variant& variant, const Point&) {
      const uint64_t count = cycles.at(next++);
      sweep.points[{workload.name, variant.name}].outcome =
          count == 0 ? Outcome{.state = Outcome::State::failed, .cause = "@broken"}
                     : Outcome{.state = Outcome::State::ok, .counters = {{"cycles", count}}};
    });
    return sweep;
  }

  std::string version = "1.0";
};

std::string setting(const Sweep& sweep, const std::string& variant, const std::string& key) {
  return plain(with_keys(sweep.variant(variant).config, {key}).at(0).second);
}

TEST_F(PlanTest, GridsUniteAndShareTheBaseline) {
  Words titles;
  for (const Task& task : plan(policies).tasks) titles.push_back(task.title);
  EXPECT_THAT(titles, ElementsAre("atax, lrr", "atax, gto", "atax, swl warp_limit=1",
                                  "atax, swl warp_limit=2", "atax, swl warp_limit=3", "bfs, lrr",
                                  "bfs, gto"));
}

TEST_F(PlanTest, PointsThatWouldDoTheSameRunOnce) {
  const Plan made = plan(two_workloads + "[[grid]]\nmemory.latency = [10, 20]");
  EXPECT_EQ(made.sweep.points.size(), 6);
  EXPECT_EQ(made.tasks.size(), 4);
}

TEST_F(PlanTest, EverySweptPolicyIsBuiltIntoEveryVariant) {
  const Sweep sweep = plan(policies + "[[grid]]\nscheduler.policies = [['gto']]").sweep;
  for (const char* variant : {"lrr", "gto", "swl warp_limit=2"}) {
    EXPECT_EQ(setting(sweep, variant, "scheduler.policies"), "lrr,gto,swl");
  }
  EXPECT_EQ(setting(sweep, "policies=gto", "scheduler.policies"), "gto");
}

TEST_F(PlanTest, SetComesAfterBaseAndBeforeGrids) {
  write("core.toml", "preset = 'tiny'\nl1.mshrs = 1\nl1.merges = 1\n");
  const Sweep sweep = plan(R"(version = 1
    config = "core.toml"
    workloads = ["bfs"]
    base = { l1.mshrs = 2, memory.latency = 2 }
    [[grid]]
    "memory.latency" = 4)",
                           {"memory.latency=3"})
                          .sweep;
  EXPECT_EQ(setting(sweep, "base", "l1.merges"), "1");
  EXPECT_EQ(setting(sweep, "base", "l1.mshrs"), "2");
  EXPECT_EQ(setting(sweep, "base", "memory.latency"), "3");
  EXPECT_EQ(setting(sweep, "memory.latency=4", "memory.latency"), "4");
}

TEST_F(PlanTest, AnIdCoversAllThatAResultDependsOn) {
  const std::string workload = "workloads.w = { inputs = ['k.cl'], exec = ['./solver', 'in=mesh'";
  write("k.cl", "old");
  write("mesh", "old");
  const auto id = [&](const std::string& more = "", const std::string& arguments = "") {
    return plan(head + workload + arguments + "] }\n" + more).tasks.at(0).id;
  };
  Words seen{id()};
  EXPECT_EQ(id("# A comment."), seen[0]);
  const auto expect_new = [&](const std::string& next) {
    EXPECT_THAT(seen, Not(testing::Contains(next)));
    seen.push_back(next);
  };
  for (const char* more : {"check = false", "max_cycles = 5", "base.memory.latency = 7"}) {
    expect_new(id(more));
  }
  expect_new(id("", ", 8"));
  for (const char* file : {"k.cl", "mesh", "solver", "heddle", "library"}) {
    write(file, "new");
    fs::permissions(folder / file, fs::perms::owner_all);
    expect_new(id());
  }
  version = "1.1";
  expect_new(id());
}

TEST_F(PlanTest, MistakesAreRefusedWithTheirPlace) {
  write("k.cl", "");
  const std::string grid = two_workloads + "[[grid]]\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "s.toml: version is missing"},
      {"version = 2\nnew_key = 1", "s.toml:1: version = 2, but it must be 1"},
      {"version = ", "s.toml:1: "},
      {head, "workloads is missing"},
      {"version = 1\nconfig = 'tinny'", "s.toml:2: config = \"tinny\", but it must be a preset"},
      {head + "chek = true", "s.toml:3: unknown key chek; the nearest is check"},
      {head + "max_cycles = -1", "s.toml:3: max_cycles = -1, but"},
      {head + "workloads = ['attax']", "s.toml:3: unknown workload attax; the nearest is atax"},
      {head + "workloads = ['bfs', 'bfs']", "s.toml:3: workloads has bfs twice"},
      {head + "workloads.bfs = { sise = 1 }", "unknown key sise; the nearest is size"},
      {head + "workloads.w = { exec = ['solver'] }", "write ./solver"},
      {head + "workloads.w = { exec = './solver 1' }", "must be a list"},
      {head + "workloads.w = { exec = ['./solver'], size = 1 }", "without a size"},
      {head + "workloads.w = { exec = ['./solver'], run = ['k.cl'] }", "only one of"},
      {head + "workloads.w = { run = ['no.cl'] }", "s.toml:3: there is no file no.cl"},
      {head + "workloads.w = { run = ['k.cl', '--save=y=y'] }", "run cannot take --save"},
      {two_workloads + "sets.s = ['bsf']", "s.toml:4: unknown workload bsf; the nearest is bfs"},
      {two_workloads + "base.l1.sise = 1", "s.toml:4: unknown key l1.sise; the nearest is l1.size"},
      {two_workloads + "baseline.l1.ways = [1, 2]", "s.toml:4: l1.ways = [ 1, 2 ], but"},
      {two_workloads + "[grid]\nl1.ways = 1", "must be written [[grid]]"},
      {grid, "s.toml:4: grid must be given a key"},
      {grid + "bset = true", "s.toml:5: unknown key bset"},
      {grid + "set = 'dense'", "s.toml:5: unknown set dense"},
      {grid + "policy = 'gto'", "s.toml:5: unknown key policy; the nearest is scheduler.policy"},
      {grid + "l1.ways = []", "s.toml:5: l1.ways must be a list"},
      {grid + "l1.ways = [1, 1]", "l1.ways has 1 twice"},
      {grid + "core.lanes = [4, 12]", "s.toml:5: core.lanes = 12, but"},
      {grid + "l1.size = 2048\nl1.ways = [2, 3]", "s.toml:6: l1.size = 2048, but"}};
  for (const auto& [text, message] : cases) expect_refusal(text, message);
}

TEST_F(PlanTest, AHugeGridIsRefusedUnexpanded) {
  std::string text = two_workloads + "[[grid]]\n";
  for (int key = 0; key < 64; ++key) text += "a.k" + std::to_string(key) + " = [1, 2]\n";
  expect_refusal(text, "s.toml:4: with this grid the sweep passes the limit of 10000 points");
}

TEST_F(PlanTest, MeansAreGeometricAndTheBestIsNamed) {
  const Sweep sweep = with_cycles(policies, {800, 100, 400, 200, 1600, 600, 300});
  EXPECT_EQ(speedup_table(sweep),
            "speed-up        lrr   gto             best swl\n"
            "atax           1.00  8.00  4.00 (warp_limit=2)\n"
            "bfs            1.00  2.00                    -\n"
            "geomean dense  1.00  8.00                 4.00\n"
            "geomean all    1.00  4.00                    -\n");
  EXPECT_THAT(markdown_summary(sweep), HasSubstr("| atax | 2.00 | 4.00 | 0.50 |\n"));
}

TEST_F(PlanTest, NoMeanOrBestLeavesOutAFailure) {
  Sweep sweep = with_cycles(policies, {800, 100, 400, 200, 0, 0, 300});
  EXPECT_EQ(speedup_table(sweep),
            "speed-up          lrr          gto  best swl\n"
            "atax             1.00         8.00    failed\n"
            "bfs            failed  no baseline         -\n"
            "geomean dense    1.00         8.00    failed\n"
            "geomean all    failed  no baseline         -\n");
  EXPECT_THAT(charts(sweep).at("speedup.svg"), HasSubstr(">failed<"));
  EXPECT_THAT(to_json(sweep), HasSubstr(R"("all": null)"));
  sweep.points[{"atax", "gto"}].outcome = {};
  EXPECT_EQ(column_of(sweep, "gto").mean({"atax"}).text(), "pending");
}

TEST_F(PlanTest, TwoListsGiveAMatrixAndAChartAlongEach) {
  const Sweep sweep = with_cycles(head + R"(workloads = ["bfs"]
    [[grid]]
    memory.latency = [1, 2]
    l1.mshrs = [1, 2, 3])",
                                  {60, 10, 20, 30, 40, 50, 120});
  EXPECT_THAT(markdown_summary(sweep), HasSubstr("| memory.latency=1 | 6.00 | 3.00 | 2.00 |\n"
                                                 "| memory.latency=2 | 1.50 | 1.20 | 0.50 |\n"));
  EXPECT_THAT(means_along(sweep, sweep.grids[0], "memory.latency").rows.at(2).cells,
              ElementsAre(testing::Field(&Speedup::value, testing::DoubleEq(2)),
                          testing::Field(&Speedup::value, testing::DoubleEq(0.5))));
  EXPECT_THAT(charts(sweep),
              ElementsAre(testing::Key("grid1-l1_mshrs.svg"),
                          testing::Key("grid1-memory_latency.svg"), testing::Key("speedup.svg")));
}

TEST_F(PlanTest, UsersTextStaysText) {
  const Sweep sweep = with_cycles(head + R"(workloads.'=A1,"<b>|' = { workload = "bfs" })", {0});
  EXPECT_THAT(results_csv(sweep),
              AllOf(HasSubstr("\n\"'=A1,\"\"<b>|\",base,failed,,"), HasSubstr(",\"'@broken\",")));
  EXPECT_THAT(markdown_summary(sweep), HasSubstr(R"(| =A1,"\<b\>\| | failed |)"));
  EXPECT_THAT(charts(sweep).at("speedup.svg"), HasSubstr("=A1,\"&#60;b&#62;|"));
}

TEST_F(PlanTest, ResultsReadBackUnchanged) {
  const std::string json = to_json(with_cycles(policies, {800, 100, 400, 200, 0, 600, 300}));
  write("results.json", json);
  EXPECT_EQ(to_json(read_results(folder / "results.json")), json);
}

}  // namespace
}  // namespace heddle::sweep
