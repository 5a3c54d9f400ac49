#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "compiler/frontend/opencl.h"
#include "support/files.h"
#include "tools/cli/chosen_device.h"
#include "tools/cli/commands.h"
#include "tools/cli/generated_folder.h"
#include "tools/sweep/folder_lock.h"
#include "tools/sweep/json.h"
#include "tools/sweep/plan.h"
#include "tools/sweep/reports.h"
#include "tools/sweep/runners.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using namespace sweep;
using State = Outcome::State;

void stop_at_interrupts() {
  catch_interrupts([](int, siginfo_t*, void*) { interrupted = true; });
}

void write_reports(const Sweep& results, const fs::path& folder) {
  // They share a manifest, by which each would take the other's files for its own stale ones.
  if (is_generated(folder / "heddle.f")) {
    fail(Status::bad_input, "{} holds generated Verilog; choose another folder", folder.string());
  }
  std::map<std::string, std::string> files = charts(results);
  files["results.json"] = to_json(results);
  files["results.csv"] = results_csv(results);
  files["summary.md"] = markdown_summary(results);
  write_generated_folder(folder, files);
}

// Prints the table, and fails unless every point has a result.
void conclude(const Sweep& results, const fs::path& folder) {
  fmt::print("{}", speedup_table(results));
  std::fflush(stdout);
  size_t failed = 0;
  size_t pending = 0;
  results.for_each_point([&](const Workload& workload, const Variant& variant, const Point& point) {
    if (point.outcome.state == State::pending) ++pending;
    if (point.outcome.state != State::failed) return;
    ++failed;
    const fs::path log = folder / "points" / point.id / log_name;
    fmt::print(stderr, "{}, {} failed: {}\n", workload.name, variant.name, point.outcome.cause);
    if (fs::exists(log)) fmt::print(stderr, "  log: {}\n", log.string());
  });
  if (failed + pending == 0) return;
  fail(Status::failure,
       "of {} points, {} failed and {} have not run; run the sweep again for those",
       results.points.size(), failed, pending);
}

Plan plan_for(const SweepRequest& request, const fs::path& program) {
  SweepFile file = read_sweep_file(request.file);
  if (!request.config.empty()) file.config = request.config;
  file.plugins.insert(file.plugins.end(), request.plugins.begin(), request.plugins.end());
  Plan plan = make_plan(file, request.overrides,
                        {request.version, program, opencl_library_path(), opencl_compiler_files(),
                         check_opencl_tools().front().detail});
  for (const std::string& warning : plan.warnings)
    fmt::print(stderr, "heddle: warning: {}\n", warning);
  return plan;
}

class SweepCommand {
 public:
  explicit SweepCommand(const SweepRequest& request)
      : request_(request),
        plan_(plan_for(request, program_)),
        folder_(request.folder.empty() ? fs::path(request.file).stem().string() + "-results"
                                       : request.folder),
        points_(fs::absolute(folder_ / "points")) {}

  void run() {
    std::error_code error;
    fs::create_directories(points_, error);
    if (error) fail(Status::bad_input, "-o {}: {}", folder_.string(), error.message());
    const FolderLock lock(points_);
    if (!lock.try_acquire()) fail(Status::bad_input, "another sweep is using {}", folder_.string());
    for (const Task& task : plan_.tasks) {
      const Outcome outcome = stored_outcome(points_ / task.id);
      if (outcome.state == State::ok && is_up_to_date(points_ / task.id, task)) {
        outcomes_[task.id] = outcome;
      } else {
        waiting_.push_back(task);
      }
    }
    // Now, so that a file in the way is found before the long part.
    report();
    fmt::print(stderr, "{} points need {} runs: {} stored, {} to do.\n", plan_.sweep.points.size(),
               plan_.tasks.size(), outcomes_.size(), waiting_.size());
    if (!waiting_.empty()) run_waiting();
    report();
    fmt::print(stderr, "The results are in {}.\n", folder_.string());
    conclude(plan_.sweep, folder_);
  }

 private:
  void run_waiting() {
    for (const Task& task : waiting_) prepare_task(points_ / task.id, task);
    stop_at_interrupts();
    Batch batch{
        program_,     points_,
        waiting_,     request_.jobs,
        &interrupted, [this](const Task& task, const Outcome& outcome) { note(task, outcome); }};
    if (request_.slurm) return run_on_slurm(batch, request_.sbatch_options);
    if (batch.jobs == 0) batch.jobs = std::max(1U, std::thread::hardware_concurrency());
    run_locally(batch);
  }

  void note(const Task& task, const Outcome& outcome) {
    using namespace std::chrono_literals;
    outcomes_[task.id] = outcome;
    fmt::print(stderr, "[{}/{}, {} s] {}: {}\n", outcomes_.size(), plan_.tasks.size(),
               (std::chrono::steady_clock::now() - start_) / 1s, task.title,
               outcome.state == State::ok ? fmt::format("{} cycles", outcome.counters.at("cycles"))
                                          : "failed: " + outcome.cause);
  }

  void report() {
    for (auto& [name, point] : plan_.sweep.points) {
      if (outcomes_.contains(point.id)) point.outcome = outcomes_[point.id];
    }
    write_reports(plan_.sweep, folder_);
  }

  const SweepRequest& request_;
  fs::path program_ = fs::read_symlink("/proc/self/exe");
  Plan plan_;
  fs::path folder_;
  fs::path points_;
  std::vector<Task> waiting_;
  std::map<std::string, Outcome> outcomes_;  // By id.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

void sweep_command(const SweepRequest& request) {
  if (!has_extension(request.file, ".json")) return SweepCommand(request).run();
  if (!request.config.empty() || !request.overrides.empty() || request.slurm) {
    fail(Status::bad_input, "{} holds results, so -c, --set and --slurm have nothing to run",
         request.file);
  }
  const Sweep results = read_results(request.file);
  if (!request.folder.empty()) write_reports(results, request.folder);
  conclude(results, fs::path(request.file).parent_path());
}

int sweep_point_command(const std::string& folder) {
  stop_at_interrupts();
  run_task(fs::absolute(folder), interrupted);
  return stored_outcome(folder).state == State::ok ? 0 : 1;
}

}  // namespace heddle
