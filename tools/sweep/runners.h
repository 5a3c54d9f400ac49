// Two ways to run prepared tasks. Both start `heddle sweep-point FOLDER`, which is run_task.
#pragma once

#include <functional>
#include <span>

#include "tools/sweep/task.h"

namespace heddle::sweep {

inline constexpr const char* point_command = "sweep-point";

struct Batch {
  std::filesystem::path heddle;
  std::filesystem::path folder;  // Absolute. It holds each task's folder.
  std::span<const Task> tasks;
  size_t jobs;  // How many may run at once. Under Slurm, 0 is no limit.
  const std::atomic<bool>* interrupt;
  // Called once for each task that succeeds or fails.
  std::function<void(const Task&, const Outcome&)> ended;
};

void run_locally(const Batch& batch);

// `options` are added to sbatch's.
void run_on_slurm(const Batch& batch, const Words& options);

}  // namespace heddle::sweep
