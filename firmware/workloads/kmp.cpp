#include <algorithm>
#include <stdexcept>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

using Letters = std::vector<unsigned char>;

constexpr int kAlphabet = 4;
constexpr int kChunk = 32;

// For each length, how long the longest shorter prefix is that also ends the prefix of that length.
std::vector<int> find_borders(const Letters& pattern) {
  std::vector<int> borders{-1};
  for (const unsigned char letter : pattern) {
    int border = borders.back();
    while (border >= 0 && pattern[border] != letter) border = borders[border];
    borders.push_back(border + 1);
  }
  return borders;
}

void run(const Size& size) {
  const int length = size[0], pattern_length = size[1];
  if (pattern_length > length) throw std::invalid_argument("PATTERN must be at most TEXT");
  const int starts = length - pattern_length + 1;
  const int chunks = (length + kChunk - 1) / kChunk;
  const Letters pattern = random_bytes(pattern_length, kAlphabet);
  Letters text = random_bytes(length, kAlphabet);
  // Chance alone would leave hardly a match to find.
  for (int copy = 0; copy <= length / (16 * pattern_length); ++copy) {
    std::copy(pattern.begin(), pattern.end(), text.begin() + random_below(starts));
  }

  Device device;
  const Buffer text_buffer = device.upload(text), pattern_buffer = device.upload(pattern);
  const Buffer borders = device.upload(find_borders(pattern)), matches = device.zeros<int>(chunks);
  device.launch("search", {chunks}, {256}, length, pattern_length, kChunk, text_buffer,
                pattern_buffer, borders, matches);

  std::vector<int> expected(chunks);
  for (int start = 0; start < starts; ++start) {
    if (std::equal(pattern.begin(), pattern.end(), text.begin() + start))
      ++expected[start / kChunk];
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
