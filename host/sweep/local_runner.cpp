#include <fmt/format.h>

#include <list>

#include "host/sweep/child.h"
#include "host/sweep/runners.h"

namespace heddle::sweep {
namespace {

struct Job {
  Job(const Batch& batch, const Task& its_task)
      : task(its_task),
        child({batch.heddle, point_command, batch.folder / task.id}, batch.folder, {},
              Child::Ending::trusted) {}

  const Task& task;
  Child child;
};

// False while the job runs.
bool report_if_ended(const Batch& batch, const Job& job) {
  const std::optional<int> status = job.child.status();
  if (!status) return false;
  Outcome outcome = stored_outcome(batch.folder / job.task.id);
  if (outcome.state == Outcome::State::pending) {
    outcome = {.state = Outcome::State::failed,
               .cause = fmt::format("its process ended with status {} and no result", *status)};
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
