// The first rows of C = alpha (A Bᵀ + B Aᵀ) + beta C, where A and B are n × m. The accesses
// are those of syrk.cl, to two matrices.
kernel void syr2k(int rows, int n, int m, float alpha, float beta, global const float* a,
                  global const float* b, global float* c) {
  const int j = get_global_id(0);
  const int i = get_global_id(1);
  if (i >= rows || j >= n) return;
  c[i * n + j] *= beta;
  for (int k = 0; k < m; ++k) {
    c[i * n + j] += alpha * a[i * m + k] * b[j * m + k] + alpha * b[i * m + k] * a[j * m + k];
  }
}
