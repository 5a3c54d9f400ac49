// x1 += A y1 and x2 += Aᵀ y2.

// One line of A for each lane, reused along the row.
kernel void update_x1(int height, int width, global const float* a, global const float* y1,
                      global float* x1) {
  const int i = get_global_id(0);
  if (i < height) {
    for (int j = 0; j < width; ++j) x1[i] += a[i * width + j] * y1[j];
  }
}

// One line of A for each warp, used once.
kernel void update_x2(int height, int width, global const float* a, global const float* y2,
                      global float* x2) {
  const int i = get_global_id(0);
  if (i < width) {
    for (int j = 0; j < height; ++j) x2[i] += a[j * width + i] * y2[j];
  }
}
