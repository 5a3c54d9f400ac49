#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "tb/sim/model/verilated_model.h"
#include "tb/stimulus/random/coverage.h"

namespace heddle {

class Driver;
class MeddlingHost;
class Program;
struct Launch;

// What is left of a random program after shrinking.
struct Selection {
  uint32_t groups = UINT32_MAX;  // At most, in each dimension.
  std::set<uint32_t> statements;

  // GROUPS:STATEMENT,STATEMENT…
  static Selection parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

struct Failure {
  std::string message;
  uint64_t cycle = 0;  // The last of a launch that it reached.
};

// Where trials run.
struct Bench {
  Config config;
  std::function<std::unique_ptr<Model>(uint64_t initial_state_seed)> open_model;
  Coverage& coverage;
  const std::atomic<bool>* interrupt = nullptr;
  bool check_cycles = true;
  uint64_t cycles = 0;  // Of all launches so far.
  // Far more than any trial takes. Only a core that sends a warp round for ever gets here.
  uint64_t most_cycles = 50'000'000;
};

// A random program, with a random policy, memory and initial state. They depend on the seed and on
// the hardware's keys alone. On a shared GPU, other random programs run beside it.
class Trial {
 public:
  Trial(const Config& config, uint64_t seed);

  [[nodiscard]] Selection whole() const;
  [[nodiscard]] CodeObject object(const Selection& selection) const;
  // Its policy and memory, in words.
  [[nodiscard]] std::string setting() const;

  // On a fresh model, with every checker.
  [[nodiscard]] std::optional<Failure> run(Bench& bench, const Selection& selection) const;
  // A selection that still fails, and from which no one statement can go.
  [[nodiscard]] Selection shrink(Bench& bench) const;

 private:
  void launch(Bench& bench, const Selection& selection) const;
  void launch_together(Bench& bench, Driver& driver, MeddlingHost& host, Program& own,
                       const Launch& launch, bool may_race) const;

  uint64_t seed_;
  Config::Scheduler scheduling_;  // What the host sets, in place of the reset values.
  Config config_;
  bool stresses_memory_ = false;
  RandomProgram program_;
};

}  // namespace heddle
