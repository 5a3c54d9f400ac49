#include "compiler/hsail/brig.h"

#include <array>
#include <cstring>

#include "compiler/hsail/module.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace heddle::hsail {
namespace {

struct BrigHeader {
  std::array<char, 16> identification_and_version;
  uint64_t bytes;
  std::array<char, 68> hash_and_reserved;
  uint32_t sections;
  uint64_t index;  // Where the sections' offsets are. Each section starts with its size.
};

template <typename T>
bool read_at(std::string_view bytes, uint64_t offset, T& record) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof record) return false;
  std::memcpy(&record, &bytes[offset], sizeof record);
  return true;
}

}  // namespace

std::string without_extra_sections(std::string_view brig) {
  BrigHeader header{};
  std::array<uint64_t, 3> offsets{};
  if (!read_at(brig, 0, header) || header.sections <= offsets.size() ||
      !read_at(brig, header.index, offsets)) {
    return std::string(brig);
  }
  constexpr size_t alignment = 16;
  std::string kept(round_up(sizeof header + sizeof offsets, alignment), '\0');
  for (uint64_t& offset : offsets) {
    uint64_t size = 0;
    if (!read_at(brig, offset, size) || size > brig.size() - offset) return std::string(brig);
    const std::string_view section = brig.substr(offset, size);
    offset = kept.size();
    kept += section;
    kept.resize(round_up(kept.size(), alignment));
  }
  header.bytes = kept.size();
  header.sections = offsets.size();
  header.index = sizeof header;
  std::memcpy(kept.data(), &header, sizeof header);
  std::memcpy(&kept[header.index], offsets.data(), sizeof offsets);
  return kept;
}

std::string disassemble_brig(std::string_view brig, const std::string& name) {
  const TemporaryFolder folder;
  // HSAILasm holds other tools' sections, such as debug information, to rules that they break.
  write_file(folder.path() / "in.brig", without_extra_sections(brig));
  const ProcessResult result =
      run_process({"HSAILasm", "-disassemble", "in.brig", "-o", "out.hsail"}, folder.path());
  if (result.status != 0) {
    fail(Status::bad_input, "{} is not valid BRIG; HSAILasm says: {}{}", name, result.out,
         result.err);
  }
  return read_file(folder.path() / "out.hsail", max_source_bytes);
}

}  // namespace heddle::hsail
