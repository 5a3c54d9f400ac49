#include <algorithm>
#include <stdexcept>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

using Letters = std::vector<unsigned char>;

constexpr size_t kAlphabet = 4;
constexpr size_t kChunk = 32;
constexpr unsigned kNoBorder = ~0U;  // The kernel reads it as -1, and adding 1 gives 0.

// For each length, how long the longest shorter prefix is that also ends the prefix of that length.
std::vector<unsigned> find_borders(const Letters& pattern) {
  std::vector<unsigned> borders{kNoBorder};
  for (const unsigned char letter : pattern) {
    unsigned border = borders.back();
    while (border != kNoBorder && pattern[border] != letter) border = borders[border];
    borders.push_back(border + 1);
  }
  return borders;
}

void run(const Size& size) {
  const size_t length = size[0], pattern_length = size[1];
  if (pattern_length > length) throw std::invalid_argument("PATTERN must be at most TEXT");
  const size_t starts = length - pattern_length + 1;
  const size_t chunks = (length + kChunk - 1) / kChunk;
  const Letters pattern = random_bytes(pattern_length, kAlphabet);
  Letters text = random_bytes(length, kAlphabet);
  // Chance alone would leave hardly a match to find.
  for (size_t copy = 0; copy <= length / (16 * pattern_length); ++copy) {
    std::copy(pattern.begin(), pattern.end(), text.begin() + random_below(starts));
  }

  Device device;
  const Buffer text_buffer = device.upload(text), pattern_buffer = device.upload(pattern);
  const Buffer borders = device.upload(find_borders(pattern));
  const Buffer matches = device.zeros<int>(chunks);
  device.launch("search", {chunks}, {256}, length, pattern_length, kChunk, text_buffer,
                pattern_buffer, borders, matches);

  std::vector<int> expected(chunks);
  for (size_t start = 0; start < starts; ++start) {
    if (std::equal(pattern.begin(), pattern.end(), &text[start])) ++expected[start / kChunk];
  }
  expect_equal("matches", device.download(matches), expected);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv, "Counts the matches of a pattern of PATTERN letters in a text of TEXT letters.",
      {{"TEXT", 98304, 1, 1 << 24}, {"PATTERN", 8, 1, 1024}}, workloads::run);
}
