#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gen/generate.h"
#include "tb/sim/model/verilated_model.h"

namespace heddle {

// The design's shared library, from the cache or else built with Verilator and g++.
std::filesystem::path model_library(const std::vector<VerilogFile>& files, const std::string& top,
                                    const ModelOptions& options);

}  // namespace heddle
