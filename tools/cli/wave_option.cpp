#include "tools/cli/wave_option.h"

#include <optional>

#include "tools/cli/cycle_range.h"
#include "tools/waves/save_file.h"

namespace heddle {

std::optional<std::string> wave_failure;

void plan_wave(const DeviceRequest& request, DeviceKind kind, DriverOptions& options,
               OutputPlan& outputs) {
  options.wave_failed = [](const std::string& message) { wave_failure = message; };
  if (request.wave.empty()) return;
  if (!is_simulated(kind)) {
    fail(Status::bad_input, "--wave needs --device rtl: {} has no signals to record",
         kind == DeviceKind::emulator ? "the emulator" : "a board");
  }
  outputs.add(request.wave, "--wave");
  for (const std::filesystem::path& file : companions_of(request.wave)) outputs.add(file, "--wave");
  options.wave = request.wave;
  if (request.wave_cycles.empty()) return;
  const CycleRange range = parse_cycle_range("--wave-cycles", request.wave_cycles);
  options.wave_first = range.first;
  options.wave_last = range.last;
}

Driver open_with_wave(DeviceKind kind, const Config& config, const DriverOptions& options) {
  if (options.wave.empty()) return open_driver(kind, config, options);
  // A run opens one device, and this outlives it.
  static std::optional<SaveFileAtFirstIssue> save_file;
  DriverOptions watched = options;
  watched.observer = &save_file.emplace(config, options.wave, options.wave_first, options.wave_last,
                                        options.observer);
  Driver driver = open_driver(kind, config, watched);
  write_save_file(config, options.wave, options.wave_first);  // In case nothing issues.
  return driver;
}

}  // namespace heddle
