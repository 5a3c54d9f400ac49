// C = alpha A B + beta C for row-major matrices: A is m × k, and B is k × n.
//
// A group computes a TILE × TILE block of C, and each work-item keeps PATCH × PATCH of its sums in
// registers. A step along k then loads 2 × PATCH words, as vectors, for PATCH² multiply-adds.
//
// So many registers leave too few warps to hide a miss. The group therefore fills one pair of tiles
// while it multiplies the other. It fetches a part at a time, because a burst would use up the
// cache's miss entries, and the loads from local memory would queue behind it.

#define SIDE 16  // A group is SIDE × SIDE work-items.
#define PATCH 8
#define TILE (SIDE * PATCH)
#define PART (SIDE * SIDE)  // A part of a tile has two words for each work-item.
#define PARTS (TILE * DEPTH / 2 / PART)  // The host defines DEPTH, the steps along k in a tile.

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
void sgemm(int n, int k, float alpha, float beta, global const float2* a, global const float2* b,
           global float4* c) {
  // A vector of A's tile has two steps of two rows, and one of B's has four columns.
  local float4 a_tiles[2][DEPTH / 2][TILE / 2];
  local float4 b_tiles[2][DEPTH][TILE / 4];
  // 32 neighbours cover 8 × 4 patches, so the vectors that they load together fit 32 banks.
  const uint item = get_local_id(1) * SIDE + get_local_id(0);
  const uint x = item % 8 + item / 32 % 2 * 8, y = item / 8 % 4 + item / 64 * 4;
  const uint top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;

  // The words that this work-item fetches of the first part, and how far it is to the next.
  a += ((top + 2 * item / DEPTH) * k + 2 * item % DEPTH) / 2;
  b += (2 * item / TILE * n + left + 2 * item % TILE) / 2;
  const int a_stride = PART / DEPTH * k, b_stride = PART / TILE * n;
  const uint a_place = item % (DEPTH / 2) * TILE + item / (DEPTH / 2);
  float2 a_first[PARTS], b_first[PARTS];
  EACH(part, PARTS) {
    a_first[part] = a[part * a_stride];
    b_first[part] = b[part * b_stride];
  }
  EACH(part, PARTS) {
    ((local float2*)a_tiles[0])[a_place + part * (TILE / PARTS)] = a_first[part];
    ((local float2*)b_tiles[0])[part * PART + item] = b_first[part];
  }

  // A patch's vectors lie SIDE apart, so that neighbouring lanes use neighbouring ones.
  float4 sums[PATCH][PATCH / 4] = {{0}};
  for (int start = 0, now = 0; start < k; start += DEPTH, now ^= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int next = min(start + DEPTH, k - DEPTH) >> 1;  // The last tiles are fetched twice.
#pragma nounroll
    for (int part = 0; part < PARTS; ++part) {
      const float2 a_words = a[next + part * a_stride];
      float2 b_words;
      EACH(pair, 2) {
        if (pair == 1) {
          mem_fence(CLK_LOCAL_MEM_FENCE);  // Keeps the two fetches apart.
          b_words = b[next * n + part * b_stride];
        }
        EACH(within, 2) EACH(i, PATCH) EACH(j, PATCH / 4) {
          const float4 from_a = a_tiles[now][2 * part + pair][y + i / 2 * SIDE];
          const float4 from_b = b_tiles[now][4 * part + 2 * pair + within][x + j * SIDE];
          sums[i][j] += from_a[i % 2 * 2 + within] * from_b;
        }
      }
      ((local float2*)a_tiles[now ^ 1])[a_place + part * (TILE / PARTS)] = a_words;
      ((local float2*)b_tiles[now ^ 1])[part * PART + item] = b_words;
    }
  }

  // A row's loads come before its stores, which they could not overtake.
  c += ((top + 2 * y) * n + left) / 4 + x;
  EACH(i, PATCH) {
    global float4* row = c + (i / 2 * 2 * SIDE + i % 2) * (n >> 2);
    EACH(j, PATCH / 4) sums[i][j] = alpha * sums[i][j] + beta * row[j * SIDE];
    EACH(j, PATCH / 4) row[j * SIDE] = sums[i][j];
  }
}
