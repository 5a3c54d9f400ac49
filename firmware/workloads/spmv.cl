// y = A x for A in compressed sparse rows, a row for each work-item. Rows differ in length, so
// lanes finish at different times, and the loads of x scatter.
kernel void spmv(int rows, global const int* row_start, global const int* columns,
                 global const float* values, global const float* x, global float* y) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (int i = row_start[row]; i < row_start[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}
