// A Jacobi step: each inner cell becomes the mean of itself and its four neighbours. Loads
// coalesce, and the rows above and below are those that the group's other warps read.
kernel void relax(int width, int height, global const float* before, global float* after) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x < 1 || x >= width - 1 || y < 1 || y >= height - 1) return;
  const int i = y * width + x;
  after[i] = 0.2f * (before[i] + before[i - 1] + before[i + 1] + before[i - width] +
                     before[i + width]);
}
