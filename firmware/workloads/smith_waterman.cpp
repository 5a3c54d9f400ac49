#include <algorithm>
#include <string>

#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

using Letters = std::vector<unsigned char>;

constexpr size_t kAlphabet = 4;
constexpr int kSeed = 20, kMatch = 2, kMismatch = 3, kGapOpen = 4, kGapExtend = 1;

std::string define(const char* name, int value) {
  return std::string(" -D") + name + "=" + std::to_string(value);
}

// A copy of the query in which about one letter in five is changed, dropped or added.
Letters mutated(const Letters& query, size_t length) {
  Letters target = random_bytes(length, kAlphabet);
  size_t next = 0;
  for (unsigned char& letter : target) {
    enum { kChange, kDrop, kAdd };
    const size_t event = random_below(15);
    if (event == kDrop) ++next;
    if (event != kChange && event != kAdd && next < query.size()) letter = query[next];
    if (event != kAdd) ++next;
  }
  return target;
}

int gap_cost(size_t length) { return kGapOpen + static_cast<int>(length) * kGapExtend; }

// Fills the whole table, and tries every length of gap instead of carrying gaps along.
int best_score_on_host(const Letters& query, const Letters& target) {
  const size_t width = query.size() + 1, height = target.size() + 1;
  std::vector<int> table(width * height);
  table[0] = kSeed;
  for (size_t cell = 1; cell < width * height; ++cell) {
    const size_t i = cell / width, j = cell % width;
    const auto consider = [&](size_t up, size_t left, int gain) {
      const int from = table[cell - up * width - left];
      if (from > 0) table[cell] = std::max(table[cell], from + gain);
    };
    if (i > 0 && j > 0) consider(1, 1, target[i - 1] == query[j - 1] ? kMatch : -kMismatch);
    for (size_t gap = 1; gap <= i; ++gap) consider(gap, 0, -gap_cost(gap));
    for (size_t gap = 1; gap <= j; ++gap) consider(0, gap, -gap_cost(gap));
  }
  return *std::max_element(table.begin(), table.end());
}

void run(const Size& size) {
  const size_t pairs = size[0], query_length = size[1], target_length = size[2];
  Letters queries(pairs * query_length), targets(pairs * target_length);
  std::vector<int> expected(pairs);
  for (size_t pair = 0; pair < pairs; ++pair) {
    const Letters query = random_bytes(query_length, kAlphabet);
    const Letters target = mutated(query, target_length);
    for (size_t j = 0; j < query_length; ++j) queries[j * pairs + pair] = query[j];
    for (size_t i = 0; i < target_length; ++i) targets[i * pairs + pair] = target[i];
    expected[pair] = best_score_on_host(query, target);
  }

  const std::string options = define("QUERY_LENGTH", static_cast<int>(query_length)) +
                              define("SEED", kSeed) + define("MATCH", kMatch) +
                              define("MISMATCH", kMismatch) + define("GAP_OPEN", kGapOpen) +
                              define("GAP_EXTEND", kGapExtend);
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
