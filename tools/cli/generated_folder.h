#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace heddle {

// Makes `files` (texts by name) the generated content of a folder that may also hold the user's.
//
// A hidden manifest records the name and checksum of each file written. A file that still matches
// it is Heddle's to replace or, once stale, to remove. Any other stays as it is, and if one is in
// the way, that is bad input and nothing changes. Each `owner` has a manifest of its own.
void write_generated_folder(const std::filesystem::path& folder,
                            const std::map<std::string, std::string>& files,
                            const std::string& owner = "heddle");

// Whether the file is as write_generated_folder left it.
bool is_generated(const std::filesystem::path& path, const std::string& owner = "heddle");

}  // namespace heddle
