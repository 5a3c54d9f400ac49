// The signals that a wave opens with, stage by stage.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gen/config/config.h"

namespace heddle {

enum class Shown : uint8_t { binary, decimal, hex, by_name };

struct WaveRow {
  std::string label;
  Shown shown;
  std::vector<std::string> signals;  // From heddle_gpu down. Several are joined, the first highest.
};

struct WaveStage {
  std::string title;
  bool open = true;
  std::vector<WaveRow> rows{};
};

// A configuration may lack some of the signals, as one with a single warp lacks warp numbers.
std::vector<WaveStage> wave_stages(const Config& config);

// GTKWave's translation filter for the rows that are shown by name.
std::string wave_names();

}  // namespace heddle
