// C = alpha A B + beta C for row-major matrices: A is m × k, and B is k × n.
//
// A group computes a TILE × TILE block of C, and each work-item keeps PATCH × PATCH of its sums in
// registers. A step along k then costs 2 × PATCH loads for PATCH² multiply-adds.
//
// So many registers leave too few warps to hide a miss. The group therefore fills one pair of tiles
// while it multiplies the other. It fetches a part at a time, because a burst would use up the
// cache's miss entries, and the loads from local memory would queue behind it.

#define SIDE 16  // A group is SIDE × SIDE work-items.
#define PATCH 8
#define TILE (SIDE * PATCH)
#define PART (SIDE * SIDE)  // A part of a tile has a word for each work-item.
#define PARTS (TILE * DEPTH / PART)  // The host defines DEPTH, the steps along k in a tile.

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
void sgemm(int n, int k, float alpha, float beta, global const float* a, global const float* b,
           global float* c) {
  local float a_tiles[2][TILE * DEPTH];
  local float b_tiles[2][DEPTH * TILE];
  const uint x = get_local_id(0), y = get_local_id(1), item = y * SIDE + x;
  const uint top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;

  // The words that this work-item fetches of the first part, and how far it is to the next.
  a += (top + item / DEPTH) * k + item % DEPTH;
  b += item / TILE * n + left + item % TILE;
  const int a_stride = PART / DEPTH * k, b_stride = PART / TILE * n;
  float a_first[PARTS], b_first[PARTS];
  EACH(part, PARTS) {
    a_first[part] = a[part * a_stride];
    b_first[part] = b[part * b_stride];
  }
  EACH(part, PARTS) {
    a_tiles[0][part * PART + item] = a_first[part];
    b_tiles[0][part * PART + item] = b_first[part];
  }

  // A patch's rows and columns lie SIDE apart, so that neighbouring lanes use neighbouring words.
  float sums[PATCH][PATCH] = {{0}};
  for (int start = 0, now = 0; start < k; start += DEPTH, now ^= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int next = min(start + DEPTH, k - DEPTH);  // The last tiles are fetched twice.
#pragma nounroll
    for (int part = 0; part < PARTS; ++part) {
      const float a_word = a[next + part * a_stride];
      const float b_word = b[next * n + part * b_stride];
      EACH(offset, DEPTH / PARTS) {
        const int step = part * (DEPTH / PARTS) + offset;
        EACH(i, PATCH) EACH(j, PATCH) {
          sums[i][j] += a_tiles[now][(y + i * SIDE) * DEPTH + step] *
                        b_tiles[now][step * TILE + x + j * SIDE];
        }
      }
      a_tiles[now ^ 1][part * PART + item] = a_word;
      b_tiles[now ^ 1][part * PART + item] = b_word;
    }
  }

  // A row's loads come before its stores, which they could not overtake.
  c += (top + y) * n + left + x;
  EACH(i, PATCH) {
    EACH(j, PATCH) sums[i][j] = alpha * sums[i][j] + beta * c[(i * n + j) * SIDE];
    EACH(j, PATCH) c[(i * n + j) * SIDE] = sums[i][j];
  }
}
