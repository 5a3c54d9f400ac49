#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

// The host places the queens of this many rows, in every way, and each way is a work-item.
constexpr size_t kHostRows = 5;

// Calls `visit` with each way to extend `queens`, a column for each row, to `rows` rows.
template <typename Visit>
void for_each_placement(size_t side, size_t rows, std::vector<size_t>& queens, const Visit& visit) {
  const size_t row = queens.size();
  if (row == rows) return visit();
  for (size_t column = 0; column < side; ++column) {
    bool attacked = false;
    for (size_t above = 0; above < row && !attacked; ++above) {
      const size_t other = queens[above], rise = row - above;
      attacked = other == column || other == column + rise || other + rise == column;
    }
    if (attacked) continue;
    queens.push_back(column);
    for_each_placement(side, rows, queens, visit);
    queens.pop_back();
  }
}

void run(const Size& size) {
  const size_t side = size[0];
  std::vector<unsigned> boards;
  std::vector<size_t> queens;
  std::vector<int> expected;
  for_each_placement(side, kHostRows, queens, [&] {
    unsigned columns = 0, rising = 0, falling = 0;
    for (size_t row = 0; row < kHostRows; ++row) {
      columns |= 1U << queens[row];
      rising |= 1U << (queens[row] + row);
      falling |= 1U << (queens[row] + side - row);
    }
    boards.insert(boards.end(), {columns, rising, falling});
    expected.push_back(0);
    for_each_placement(side, side, queens, [&] { ++expected.back(); });
  });
  const size_t count = expected.size();

  Device device;
  const Buffer solutions = device.zeros<int>(count);
  device.launch("count_solutions", {count}, {256}, side, kHostRows, count, device.upload(boards),
                solutions);

  expect_equal("solutions", device.download(solutions), expected);
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(
      argc, argv,
      "Counts the ways to place SIDE queens on a board of that side so that none attacks another.",
      {{"SIDE", 10, kHostRows + 1, 16}}, run);
}
