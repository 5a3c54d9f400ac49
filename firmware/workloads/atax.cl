// y = Aᵀ (A x). Both kernels accumulate in global memory, as PolyBench/GPU's do.

// A row for each work-item: every lane reads its own cache line, and returns to it 31 times.
kernel void a_times_x(int rows, int columns, global const float* a, global const float* x,
                      global float* ax) {
  const int i = get_global_id(0);
  if (i >= rows) return;
  for (int j = 0; j < columns; ++j) ax[i] += a[i * columns + j] * x[j];
}

// A column for each work-item: a warp reads one line at a time, and never again.
kernel void transpose_times_ax(int rows, int columns, global const float* a, global const float* ax,
                               global float* y) {
  const int j = get_global_id(0);
  if (j >= columns) return;
  for (int i = 0; i < rows; ++i) y[j] += a[i * columns + j] * ax[i];
}
