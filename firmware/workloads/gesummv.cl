// y = alpha A x + beta B x, a row for each work-item. A lane keeps a line of each matrix in use.
kernel void gesummv(int rows, int columns, float alpha, float beta, global const float* a,
                    global const float* b, global const float* x, global float* ax,
                    global float* y) {
  const int i = get_global_id(0);
  if (i >= rows) return;
  for (int j = 0; j < columns; ++j) {
    ax[i] += a[i * columns + j] * x[j];
    y[i] += b[i * columns + j] * x[j];
  }
  y[i] = alpha * ax[i] + beta * y[i];
}
