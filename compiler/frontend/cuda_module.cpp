// The stored form of a CudaModule: a header, and then fields that each start with a 64-bit length.
#include <cstring>

#include "compiler/frontend/cuda.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"

namespace heddle {
namespace {

struct ModuleHeader {
  char magic[8] = "\177HEDDLC";
  uint32_t version = 1;
  uint32_t is_relocatable = 0;
  uint64_t bytes = 0;  // Of all that follows, as is the checksum.
  uint64_t checksum = 0;
};

}  // namespace

std::map<std::string, std::string> CudaModule::texts() const {
  std::map<std::string, std::string> unchanged;
  for (const Source& source : sources) {
    try {
      std::string text = read_file(source.path, max_opencl_source_bytes);
      if (checksum_of(text) == source.checksum) unchanged[source.name] = std::move(text);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a report says that it lacks the text.
    }
  }
  return unchanged;
}

std::string pack_cuda_module(const CudaModule& module) {
  std::string body;
  const auto put = [&](std::string_view field) {
    const uint64_t size = field.size();
    body.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
  };
  put(module.bitcode);
  for (const CudaModule::Source& source : module.sources) {
    for (const std::string& field : {source.name, source.path, std::to_string(source.checksum)})
      put(field);
  }
  const ModuleHeader header{.is_relocatable = module.is_relocatable ? 1U : 0U,
                            .bytes = body.size(),
                            .checksum = checksum_of(body)};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + body;
}

CudaModule unpack_cuda_module(const char* bytes) {
  const auto require = [](bool holds) {
    if (holds) return;
    fail(Status::bad_input,
         "the program's device code is damaged, or is not from `heddle cc` of this version or an "
         "earlier one; build it again");
  };
  ModuleHeader header;
  require(std::memcmp(bytes, &header, offsetof(ModuleHeader, is_relocatable)) == 0);
  std::memcpy(&header, bytes, sizeof header);
  std::string_view rest(bytes + sizeof header, header.bytes);
  require(checksum_of(rest) == header.checksum);
  const auto take = [&] {
    uint64_t size = 0;
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&size), sizeof size));
    const std::string_view field = rest.substr(0, size);
    rest.remove_prefix(field.size());
    return std::string(field);
  };
  CudaModule module{take(), header.is_relocatable != 0};
  while (!rest.empty()) module.sources.push_back({take(), take(), std::stoull(take())});
  return module;
}

}  // namespace heddle
