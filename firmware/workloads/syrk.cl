// The first rows of C = alpha A Aᵀ + beta C, where A is n × m. An element for each work-item: a
// warp shares row i of A, but each lane reads its own row j, as do the group's other warps.
kernel void syrk(int rows, int n, int m, float alpha, float beta, global const float* a,
                 global float* c) {
  const int j = get_global_id(0);
  const int i = get_global_id(1);
  if (i >= rows || j >= n) return;
  c[i * n + j] *= beta;
  for (int k = 0; k < m; ++k) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
}
