#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <sstream>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "tools/sweep/runners.h"

namespace heddle::sweep {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// sbatch takes only a script. This one never changes, so no path or name is parsed by a shell.
constexpr std::string_view script = R"(#!/bin/sh
heddle=$1 command=$2 folder=$3
shift $((3 + SLURM_ARRAY_TASK_ID))
exec "$heddle" "$command" "$folder/$1"
)";

// The most tasks that the cluster takes in one array.
size_t largest_array() {
  const ProcessResult result = run_process({"scontrol", "show", "config"});
  if (result.status != 0) fail(Status::failure, "cannot reach Slurm: {}", result.err);
  size_t largest = SIZE_MAX;
  for (const char* name : {"MaxArraySize", "max_array_tasks"}) {
    const size_t place = result.out.find(name);
    if (place == std::string::npos) continue;
    const char* value = result.out.c_str() + result.out.find('=', place) + 1;
    largest = std::min(largest, std::strtoul(value, nullptr, 10));
  }
  if (largest == 0) fail(Status::failure, "this cluster allows no job arrays: MaxArraySize is 0");
  return largest;
}

// Slurm reads the whole path as a pattern, in which %A is the job's number.
std::string log_pattern(const fs::path& folder) {
  std::string pattern;
  for (const char c : folder.string()) pattern.append(c == '%' ? 2 : 1, c);
  return pattern + "/slurm-%A.log";
}

// One job array, which is cancelled if the object goes before its tasks have ended.
class JobArray {
 public:
  JobArray(const Batch& batch, std::span<const Task> tasks, const Words& options)
      : batch_(batch),
        sbatch_(command(tasks, options),
                {.in = "/dev/null", .out = log(), .err = log(), .leads_group = true}) {
    for (const Task& task : tasks) waiting_.push_back(&task);
  }
  JobArray(const JobArray&) = delete;
  JobArray& operator=(const JobArray&) = delete;

  ~JobArray() {
    if (job_.empty() || waiting_.empty()) return;
    try {
      const ProcessResult result =
          run_process(cluster_.empty() ? Words{"scancel", job_}
                                       : Words{"scancel", "--clusters=" + cluster_, job_});
      if (result.status != 0) throw Error(Status::failure, result.err);
    } catch (const Error& error) {
      fmt::print(stderr, "heddle: cannot cancel Slurm job {}: {}\n", job_, error.what());
    }
  }

  void follow() {
    await_job_number();
    while (!waiting_.empty() && !*batch_.interrupt) {
      const bool over = sbatch_.ending().has_value();
      waiting_.remove_if([&](const Task* task) { return report_if_ended(*task, over); });
      // Each look asks a shared file system about every waiting task.
      const auto next = std::chrono::steady_clock::now() + 1s;
      while (!sbatch_.ending() && !*batch_.interrupt && std::chrono::steady_clock::now() < next) {
        pause_briefly();
      }
    }
  }

 private:
  [[nodiscard]] fs::path log() const { return scratch_.path() / "sbatch.log"; }

  [[nodiscard]] Words command(std::span<const Task> tasks, const Words& options) const {
    const fs::path file = scratch_.path() / "point.sh";
    write_file(file, script);
    write_file(log(), "");
    Words words{"sbatch", "--job-name=heddle-sweep", "--chdir=" + batch_.folder.string(),
                "--output=" + log_pattern(batch_.folder), "--open-mode=append"};
    words.insert(words.end(), options.begin(), options.end());
    const std::string limit = batch_.jobs == 0 ? "" : fmt::format("%{}", batch_.jobs);
    words.insert(words.end(),
                 {"--parsable", "--wait", fmt::format("--array=0-{}{}", tasks.size() - 1, limit),
                  file, batch_.heddle, point_command, batch_.folder});
    for (const Task& task : tasks) words.push_back(task.id);
    return words;
  }

  // Even an interrupt waits a little for the number, without which the job cannot be cancelled.
  void await_job_number() {
    for (int patience = 250; patience > 0; patience -= *batch_.interrupt ? 1 : 0) {
      const bool over = sbatch_.ending().has_value();
      const std::string said = read_file(log(), SIZE_MAX);
      std::istringstream lines(said);
      for (std::string line; std::getline(lines, line) && !lines.eof();) {
        const std::string job = line.substr(0, line.find(';'));
        if (job.empty() || job.find_first_not_of("0123456789") != std::string::npos) continue;
        job_ = job;
        // On another cluster, the same number is another job.
        if (job != line) cluster_ = line.substr(job.size() + 1);
        fmt::print(stderr, "Submitted {} points as Slurm job {}.\n", waiting_.size(), job_);
        return;
      }
      if (over) {
        fail(Status::failure, "sbatch submitted nothing:\n{}",
             said.substr(0, said.find_last_not_of('\n') + 1));
      }
      pause_briefly();
    }
  }

  [[nodiscard]] bool report_if_ended(const Task& task, bool job_is_over) const {
    Outcome outcome = stored_outcome(batch_.folder / task.id);
    if (outcome.state == Outcome::State::pending) {
      if (!job_is_over) return false;
      outcome = {.state = Outcome::State::failed,
                 .cause = fmt::format("Slurm ended its task early; see points/slurm-{}.log", job_)};
    }
    batch_.ended(task, outcome);
    return true;
  }

  const Batch& batch_;
  TemporaryFolder scratch_;
  Process sbatch_;
  std::string job_;
  std::string cluster_;
  std::list<const Task*> waiting_;
};

}  // namespace

void run_on_slurm(const Batch& batch, const Words& options) {
  const size_t largest = largest_array();
  // One array after another, so that the limit on jobs holds for the whole sweep.
  for (std::span<const Task> rest = batch.tasks; !rest.empty() && !*batch.interrupt;) {
    const size_t count = std::min(largest, rest.size());
    JobArray(batch, rest.first(count), options).follow();
    rest = rest.subspan(count);
  }
}

}  // namespace heddle::sweep
