#include <fmt/format.h>

#include <list>

#include "support/process.h"
#include "tools/sweep/runners.h"

namespace heddle::sweep {
namespace {

struct Job {
  Job(const Batch& batch, const Task& its_task)
      : task(its_task),
        // It stores its outcome as it ends, so it is given the time.
        child({batch.heddle, point_command, batch.folder / task.id},
              {.folder = batch.folder,
               .in = "/dev/null",
               .leads_group = true,
               .grace = std::chrono::hours(1)}) {}

  const Task& task;
  Process child;
};

// False while the job runs.
bool report_if_ended(const Batch& batch, const Job& job) {
  const std::optional<Process::Ending> ending = job.child.ending();
  if (!ending) return false;
  Outcome outcome = stored_outcome(batch.folder / job.task.id);
  if (outcome.state == Outcome::State::pending) {
    outcome = {
        .state = Outcome::State::failed,
        .cause = fmt::format("its process ended with status {} and no result", ending->status)};
  }
  batch.ended(job.task, outcome);
  return true;
}

}  // namespace

void run_locally(const Batch& batch) {
  std::list<Job> running;
  auto next = batch.tasks.begin();
  while (!*batch.interrupt && (next != batch.tasks.end() || !running.empty())) {
    while (next != batch.tasks.end() && running.size() < batch.jobs) {
      running.emplace_back(batch, *next++);
    }
    pause_briefly();
    running.remove_if([&](const Job& job) { return report_if_ended(batch, job); });
  }
}

}  // namespace heddle::sweep
