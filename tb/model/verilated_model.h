#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gen/gpu/generate.h"
#include "tb/model/model.h"

namespace heddle {

struct ModelOptions {
  std::filesystem::path wave{};     // An FST file, complete once the model is destroyed.
  uint64_t initial_state_seed = 0;  // Unless it is 0, registers and RAMs start at random.
  std::function<void(const std::string&)> announce{};  // Told if the model must be built.
  const std::atomic<bool>* interrupt = nullptr;        // Stops a build.
};

// Simulates the design with Verilator, building it only if the cache does not hold it.
std::unique_ptr<Model> load_model(const std::vector<VerilogFile>& files, const std::string& top,
                                  const ModelOptions& options = {});

}  // namespace heddle
