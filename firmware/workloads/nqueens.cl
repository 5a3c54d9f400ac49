// Each work-item counts the ways to finish a board whose first rows hold queens. Searches differ in
// length and in direction, so lanes diverge all the time. The stack is in private memory.

#define MAX_SIDE 16

// A board is three masks of the lines that are taken: columns, and the diagonals of either slope.
kernel void count_solutions(int side, int first_row, int count, global const uint* boards,
                            global int* solutions) {
  const int id = get_global_id(0);
  if (id >= count) return;
  uint columns = boards[3 * id], rising = boards[3 * id + 1], falling = boards[3 * id + 2];
  uint queens[MAX_SIDE];
  uint untried = -1;
  int found = 0;
  for (int row = first_row;;) {
    const uint attacked = columns | rising >> row | falling >> (side - row);
    const uint open = untried & ~attacked & ((1 << side) - 1);
    if (open == 0 && row == first_row) break;
    // Either place the next queen that fits, or lift the one in the row before.
    const uint queen = open != 0 ? open & -open : queens[--row];
    columns ^= queen;
    rising ^= queen << row;
    falling ^= queen << (side - row);
    if (open != 0) {
      queens[row++] = queen;
      untried = -1;
      found += row == side;
    } else {
      untried = -(queen << 1);
    }
  }
  solutions[id] = found;
}
