// N-Queens as a tree of launches. Each places two more queens on one board, a work-item for each
// pair of columns. Every way that is legal gets a launch of its own, or is searched to its end.

#define MAX_SIDE 16
#define LAUNCHED_ROWS 4

// The lines that are taken in the next row: columns, and the diagonals of either slope.
typedef uint3 Board;

uint open_columns(Board board, int side) { return ~(board.x | board.y | board.z) & ((1 << side) - 1); }

Board with_queen(Board board, uint queen) {
  return (Board)(board.x | queen, (board.y | queen) << 1, (board.z | queen) >> 1);
}

int count_solutions(Board first, int side, int rows) {
  Board boards[MAX_SIDE] = {first};
  uint untried[MAX_SIDE] = {open_columns(first, side)};
  int found = 0;
  for (int row = 0; row >= 0;) {
    const uint queen = untried[row] & -untried[row];
    untried[row] ^= queen;
    if (queen == 0) {
      --row;
    } else if (row + 1 == rows) {
      ++found;
    } else {
      boards[row + 1] = with_queen(boards[row], queen);
      ++row;
      untried[row] = open_columns(boards[row], side);
    }
  }
  return found;
}

// `tasks` is a count, and then three words for each board that the host is to launch.
kernel void place_two(int side, int row, uint columns, uint rising, uint falling,
                      global uint* tasks, global int* solutions) {
  Board board = (Board)(columns, rising, falling);
  for (int d = 0; d < 2; ++d) {
    const uint queen = 1 << get_global_id(d);
    if ((queen & open_columns(board, side)) == 0) return;
    board = with_queen(board, queen);
  }
  if (row + 2 < LAUNCHED_ROWS) {
#ifdef ON_DEVICE
    const size_t sizes[] = {side, side};
    if (enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(sizes, sizes), ^{
          place_two(side, row + 2, board.x, board.y, board.z, tasks, solutions);
        }) == CLK_SUCCESS) {
      return;
    }
#else
    vstore3(board, atomic_inc(tasks), tasks + 1);
    return;
#endif
  }
  atomic_add(solutions, count_solutions(board, side, side - row - 2));
}
