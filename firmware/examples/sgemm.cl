// c = a × b for row-major matrices: a is m × k, and b is k × n. A group computes one tile of c. It
// stages tiles of a and b in group memory, so that each word it loads is used TILE times.
//
//   heddle run firmware/examples/sgemm.cl --grid 32,32 --arg m=32 --arg n=32 --arg k=32 \
//       --arg a=random:f32:1024 --arg b=random:f32:1024 --arg c=zeros:f32:1024 --print c
//
// The grid is n by m, each rounded up to a multiple of TILE. Add -DTILE=4 for the `tiny` preset,
// whose groups hold 16 work-items.

#ifndef TILE
#define TILE 16
#endif

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void sgemm(uint m, uint n, uint k, global const float* a, global const float* b, global float* c) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  const uint x = get_local_id(0);
  const uint y = get_local_id(1);
  const uint column = get_global_id(0);
  const uint row = get_global_id(1);

  float sum = 0;
  for (uint start = 0; start < k; start += TILE) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < TILE; ++i) sum += a_tile[y][i] * b_tile[i][x];
    barrier(CLK_LOCAL_MEM_FENCE);  // No one may overwrite a tile that others still read.
  }
  if (row < m && column < n) c[row * n + column] = sum;
}
