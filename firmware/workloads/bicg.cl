// The two products of a BiCGStab step: s = Aᵀ r and q = A p.

// Neighbouring lanes walk down neighbouring columns, so their loads coalesce.
kernel void find_s(int rows, int columns, global const float* a, global const float* r,
                   global float* s) {
  const int column = get_global_id(0);
  if (column >= columns) return;
  s[column] = 0;
  for (int row = 0; row < rows; ++row) s[column] += r[row] * a[row * columns + column];
}

// Each lane walks along its own row, so a warp needs as many cache lines as it has lanes.
kernel void find_q(int rows, int columns, global const float* a, global const float* p,
                   global float* q) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  q[row] = 0;
  for (int column = 0; column < columns; ++column) q[row] += a[row * columns + column] * p[column];
}
