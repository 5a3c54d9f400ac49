// heddle cc firmware/examples/vector_add.cu -o vector_add
// heddle exec --report vector_add.html -- ./vector_add
#include <cstdio>
#include <vector>

__global__ void add(int n, const float* a, const float* b, float* sum) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

int main() {
  const int n = 10000;
  const size_t bytes = n * sizeof(float);
  std::vector<float> numbers(n);
  for (int i = 0; i < n; ++i) numbers[i] = i;

  float *a, *b, *sum;
  for (float** buffer : {&a, &b, &sum}) cudaMalloc(buffer, bytes);
  for (float* input : {a, b}) cudaMemcpy(input, numbers.data(), bytes, cudaMemcpyHostToDevice);
  add<<<(n + 255) / 256, 256>>>(n, a, b, sum);
  cudaMemcpy(numbers.data(), sum, bytes, cudaMemcpyDeviceToHost);

  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += numbers[i] != 2 * i;
  printf("%d of %d sums are wrong (%s)\n", wrong, n, cudaGetErrorString(cudaGetLastError()));
  return wrong != 0;
}
