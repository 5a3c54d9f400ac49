// y = Aᵀ (A x). Both kernels accumulate in global memory, as PolyBench/GPU's do.

// A row for each work-item: every lane reads its own cache line, and returns to it 31 times.
kernel void a_times_x(int rows, int columns, global const float* a, global const float* x,
                      global float* ax) {
  const int i = get_global_id(0);
  if (i >= rows) return;
  for (int j = 0; j < columns; ++j) ax[i] += a[i * columns + j] * x[j];
}

// A slice of a column for each work-item: a warp reads one line at a time, and never again.
kernel void transpose_times_ax(int rows, int columns, int slice_rows, global const float* a,
                               global const float* ax, global float* y_slices) {
  const int j = get_global_id(0);
  const int slice = get_global_id(1);
  if (j >= columns) return;
  for (int i = slice * slice_rows; i < min(rows, (slice + 1) * slice_rows); ++i) {
    y_slices[slice * columns + j] += a[i * columns + j] * ax[i];
  }
}
