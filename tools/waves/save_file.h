// GTKWave's save file for a wave of heddle_gpu: `gtkwave run.gtkw` opens run.fst with it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "gen/config/config.h"
#include "tb/trace/observer.h"

namespace heddle {

// The save file, and the names of values that it shows. A pipe or a device has none.
std::vector<std::filesystem::path> companions_of(const std::filesystem::path& wave);

// Writes both. GTKWave will open with its marker at `cycle`. The wave need not exist yet.
void write_save_file(const Config& config, const std::filesystem::path& wave, uint64_t cycle);

// Writes them when an instruction first issues in the cycles `from` to `to`, for that cycle.
class SaveFileAtFirstIssue final : public TraceObserver {
 public:
  // `next` is told all that this is, unless it is null.
  SaveFileAtFirstIssue(Config config, std::filesystem::path wave, uint64_t from, uint64_t to,
                       TraceObserver* next);

  void begin_kernel(uint32_t slot, const LaunchHints& hints, const Ports& ports) override;
  void observe(const GpuTrace& trace) override;
  void end_kernel(uint32_t slot) override;

 private:
  void look_for_issue(const TraceCycle& trace);

  Config config_;
  std::filesystem::path wave_;
  uint64_t from_;
  uint64_t to_;
  TraceObserver* next_;
};

}  // namespace heddle
