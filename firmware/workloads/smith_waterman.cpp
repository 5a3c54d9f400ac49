#include <algorithm>
#include <string>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

using Letters = std::vector<unsigned char>;

constexpr int kAlphabet = 4;
constexpr int kSeed = 20, kMatch = 2, kMismatch = 3, kGapOpen = 4, kGapExtend = 1;

std::string define(const char* name, int value) {
  return std::string(" -D") + name + "=" + std::to_string(value);
}

// A copy of the query in which about one letter in five is changed, dropped or added.
Letters mutated(const Letters& query, int length) {
  Letters target = random_bytes(length, kAlphabet);
  size_t next = 0;
  for (unsigned char& letter : target) {
    enum { kChange, kDrop, kAdd };
    const int event = random_below(15);
    if (event == kDrop) ++next;
    if (event != kChange && event != kAdd && next < query.size()) letter = query[next];
    if (event != kAdd) ++next;
  }
  return target;
}

// Fills the whole table, and tries every length of gap instead of carrying gaps along.
int best_score_on_host(const Letters& query, const Letters& target) {
  const int width = static_cast<int>(query.size()) + 1,
            height = static_cast<int>(target.size()) + 1;
  std::vector<int> table(width * height);
  table[0] = kSeed;
  for (int cell = 1; cell < width * height; ++cell) {
    const int i = cell / width, j = cell % width;
    const auto consider = [&](int up, int left, int gain) {
      const int from = table[cell - up * width - left];
      if (from > 0) table[cell] = std::max(table[cell], from + gain);
    };
    if (i > 0 && j > 0) consider(1, 1, target[i - 1] == query[j - 1] ? kMatch : -kMismatch);
    for (int gap = 1; gap <= i; ++gap) consider(gap, 0, -kGapOpen - gap * kGapExtend);
    for (int gap = 1; gap <= j; ++gap) consider(0, gap, -kGapOpen - gap * kGapExtend);
  }
  return *std::max_element(table.begin(), table.end());
}

void run(const Size& size) {
  const int pairs = size[0], query_length = size[1], target_length = size[2];
  Letters queries(pairs * query_length), targets(pairs * target_length);
  std::vector<int> expected(pairs);
  for (int pair = 0; pair < pairs; ++pair) {
    const Letters query = random_bytes(query_length, kAlphabet);
    const Letters target = mutated(query, target_length);
    for (int j = 0; j < query_length; ++j) queries[j * pairs + pair] = query[j];
    for (int i = 0; i < target_length; ++i) targets[i * pairs + pair] = target[i];
    expected[pair] = best_score_on_host(query, target);
  }

  const std::string options = define("QUERY_LENGTH", query_length) + define("SEED", kSeed) +
                              define("MATCH", kMatch) + define("MISMATCH", kMismatch) +
                              define("GAP_OPEN", kGapOpen) + define("GAP_EXTEND", kGapExtend);
  Device device(options.c_str());
  const Buffer query_buffer = device.upload(queries), target_buffer = device.upload(targets);
  const Buffer best_scores = device.zeros<int>(pairs);
  device.launch("extend", {pairs}, {256}, pairs, target_length, query_buffer, target_buffer,
                best_scores);

  expect_equal("best scores", device.download(best_scores), expected);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  return workloads::run_workload(
      argc, argv,
      "Extends a seed along PAIRS pairs of DNA sequences, and finds each pair's best score.",
      {{"PAIRS", 1536, 1, 1 << 20}, {"QUERY", 16, 1, 256}, {"TARGET", 16, 1, 1024}},
      workloads::run);
}
