// Device code. It works with warps of any size.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <complex>

#include "check.cuh"

namespace cg = cooperative_groups;

struct Node {
  char tag;
  Node* next;
  double weight;
};

__global__ void walk(Node* first, Node** last, double* total) {
  static_assert(sizeof(Node) == 24);
  for (Node* node = first; node; node = node->next) *total += node->weight, *last = node;
  (*last)->next = first + 1;
}

void pointers_have_the_hosts_layout() {
  Node* nodes = managed<Node>(3);
  Node** last = managed<Node*>(1);
  double* total = managed<double>(1);
  nodes[0] = {'a', nodes + 2, 1.5};
  nodes[2] = {'c', nullptr, 2};
  walk<<<1, 1>>>(nodes, last, total);
  OK(cudaDeviceSynchronize());
  CHECK(*total == 3.5 && *last == nodes + 2 && nodes[2].next == nodes + 1);
}

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
  int side;
};
struct Point : Shape {
  __device__ int area() const override { return 0; }
};

__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*operations[2])(int) = {twice, negated};
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ void add_to(int* place, int x) { *place += x; }
// OpenCL's library has a function of this name too.
__device__ float clamp(float x, float, float) { return x + 1; }

enum class Mode : short { off, on = 300 };
__constant__ int table[3] = {5, 6, 7};
__device__ int counter = 40;

template <class T, int n, class Function>
__global__ void apply(T* out, bool flag, char small, Mode mode, float3 triple, Function function) {
  const int t = threadIdx.x;
  CHECK(flag && small == -3 && mode == Mode::on && triple.z == 3);
  out[t] = function(t) + n;

  Square square(t);
  Point point;
  const Shape* shape = t % 2 ? (Shape*)&square : &point;
  CHECK(shape->area() == t % 2 * t * t);
  CHECK(operations[t % 2](t) == (t % 2 ? -t : 2 * t));
  CHECK(fibonacci(t % 7) == (t % 7 == 6 ? 8 : (std::array<int, 6>{0, 1, 1, 2, 3, 5}[t % 7])));
  CHECK(clamp(t, 0, 0) == t + 1 && std::max(t, 3) == (t > 3 ? t : 3));
  CHECK(norm(std::complex<float>(t, 1) * std::complex<float>(0, 1)) == t * t + 1);

  // One pointer leads to each kind of memory.
  __shared__ int fixed[16];
  extern __shared__ int sized[];
  int own[2] = {0, 0};
  fixed[t] = sized[t] = 0;
  int* const places[] = {&own[t / 8], &fixed[t], &sized[t], (int*)&out[16 + t]};
  add_to(places[t % 4], t + 1);
  CHECK(own[t / 8] + fixed[t] + sized[t] + (int)out[16 + t] == t + 1 && *places[t % 4] == t + 1);
  int* maybe = t < 8 ? fixed : nullptr;
  CHECK((maybe != nullptr) == (t < 8));
  CHECK(table[t % 3] == 5 + t % 3);
  atomicAdd(&counter, 1);
}

void templates_classes_and_lambdas() {
  long* out = managed<long>(32);
  const int scale = 3;
  apply<long, 100><<<1, 16, 64>>>(out, true, -3, Mode::on, {1, 2, 3},
                                  [=] __device__(int t) { return scale * t; });
  int count = 0;
  OK(cudaMemcpyFromSymbol(&count, counter, sizeof count));
  CHECK(count == 56 && out[15] == 145);
}

struct Totals {
  int sum, least, swapped;
  unsigned wrapped, bits;
  unsigned long long wide;
  float real;
  double precise;
  __half halves[2];
};

__global__ void count(Totals* totals) {
  __shared__ float in_block;
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  atomicAdd(&in_block, 0.5f);
  atomicAdd(&totals->sum, t);
  atomicMin(&totals->least, -t);
  atomicCAS(&totals->swapped, 0, 7);
  atomicInc(&totals->wrapped, 9);
  atomicOr(&totals->bits, 1U << t % 32);
  atomicAdd(&totals->wide, 1ULL << 31);
  atomicAdd(&totals->precise, 0.25);
  atomicAdd(&totals->halves[t % 2], __half(1 + t % 2));
  __threadfence();
  CHECK(__syncthreads_count(t % 4 == 0) == 8 && __syncthreads_or(threadIdx.x == 5) && !__syncthreads_and(t % 2));
  if (threadIdx.x == 0) atomicAdd(&totals->real, in_block);
}

void atomics() {
  Totals* totals = managed<Totals>(1);
  count<<<2, 32>>>(totals);
  OK(cudaDeviceSynchronize());
  CHECK(totals->sum == 2016 && totals->least == -63 && totals->swapped == 7);
  CHECK(totals->wrapped == 4 && totals->bits == ~0U && totals->wide == 1ULL << 37);
  CHECK(totals->real == 32 && totals->precise == 16);
  CHECK(totals->halves[0] == 32.0f && totals->halves[1] == 64.0f);
}

__global__ void warps() {
  const int t = threadIdx.y * blockDim.x + threadIdx.x, lane = t % warpSize;
  const unsigned all = ~0U >> (32 - warpSize);
  CHECK(dim3(gridDim).y == 2 && blockIdx.y < 2 && blockDim.y == 8);
  int sum = t;
  for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  CHECK(__shfl_sync(~0U, sum, 0) == (t - lane) * warpSize + warpSize * (warpSize - 1) / 2);
  CHECK(__shfl_up(t + 0.5, 1, 4) == (t % 4 ? t - 0.5 : t + 0.5));
  CHECK(__shfl_down(t, 3, 4) == (t % 4 ? t : t + 3));
  CHECK(__shfl_xor_sync(~0U, (long)t << 32, 1) == (long)(t ^ 1) << 32);
  CHECK(__shfl_xor(t, 2, 2) == (t & 2 ? t ^ 2 : t));
  CHECK(__ballot_sync(~0U, lane % 2) == (0xAAAAAAAA & all) && __activemask() == all);
  CHECK(__any(lane == 1) && !__all_sync(~0U, lane == 1) && __all_sync(2, lane == 1));
  CHECK(__match_any_sync(~0U, lane / 2) == 3U << (lane & ~1));

  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<4> tile = cg::tiled_partition<4>(block);
  CHECK(block.thread_rank() == t && block.size() == 64 && tile.meta_group_rank() == t / 4);
  CHECK(cg::reduce(tile, t, cg::plus<int>()) == t / 4 * 16 + 6 && tile.ballot(t % 4 == 1) == 2);
  CHECK(cg::exclusive_scan(tile, 1) == t % 4);
  cg::sync(block);
  if (lane % 2 == 1) {
    const cg::coalesced_group odd = cg::coalesced_threads();
    CHECK(odd.size() == warpSize / 2 && odd.thread_rank() == lane / 2 && odd.shfl(lane, 1) == 3);
  }
}

template <class T>
__host__ __device__ T math(int function, T x) {
  int exponent = 0;
  T whole = 0;
  switch (function) {
    case 0: return sin(x) + std::cos(x) + tan(x);
    case 1: return exp(x) + log(x) + pow(x, (T)1.5) + pow(x, 2);
    case 2: return std::atan2(x, (T)2) + tanh(x) + erf(x) + cbrt(x) + sqrt(x);
    case 3: return fmod(7 * x, (T)2) + floor(x) + round(x) + fabs(-x) + fmin(x, (T)1) + max(x, (T)1);
    case 4: return frexp(9 * x, &exponent) + ldexp(x, 3) + modf(x, &whole) + lgamma(x + 3);
    default: return std::exp(function - 4) + std::isnan(x) + lrint(x) + abs(function);
  }
}

__global__ void compute(float* floats, double* doubles, float x) {
  floats[threadIdx.x] = math(threadIdx.x, x);
  doubles[threadIdx.x] = math<double>(threadIdx.x, x);
  const auto near = [](float a, float b) { return fabsf(a - b) < 1e-5f; };
  const int one = x * 1.5f;
  CHECK(near(__expf(__logf(x)), x) && near(__sinf(x), sinf(x)) && near(__fdividef(x, x), 1));
  CHECK(near(erfinvf(erff(x)), x) && near(normcdfinvf(normcdff(-5 * x)), -5 * x) && near(rsqrtf(x) * sqrtf(x), 1));
  CHECK(__float2int_rd(-x) == -1 && __float2int_ru(x) == 1 && __int2float_ru(one << 24 | 1) == 16777218);
  CHECK(__fadd_rn(__fmul_rn(x, x), -(x * x)) == 0 && __saturatef(2 * x) == 1);
  CHECK(__mul24(one << 23, 1) == -(1 << 23) && __umulhi(one << 30, 8) == 2 && __clz(one - 1) == 32);
  CHECK(7U << (31 + one) == 0 && 7U >> (32 + one) == 0 && -7 >> (40 * one) == -1);
  CHECK(__brev(one) == 1U << 31 && __ffs(one << 4) == 5 && __byte_perm(one, 0x2200, 0x1051) == 0x12200);
  CHECK(__hiloint2double(__double2hiint(x), __double2loint(x)) == x && __dp4a(-one, 0x01020304, 1) == -9);
  const __half2 pair = __hfma2(__floats2half2_rn(x, 2), __half2(2, 3), __float2half2_rn(1));
  CHECK(__low2float(pair) == 2.5f && pair.y * pair.y == 49 && hsqrt(__half(4 * one)) == 2);
  const long long start = clock64();
  __syncthreads();
  CHECK(clock64() >= start);
}

void math_library() {
  float* floats = managed<float>(6);
  double* doubles = managed<double>(6);
  compute<<<1, 6>>>(floats, doubles, 0.75f);
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < 6; ++i) CHECK(fabs(floats[i] - math(i, 0.75)) < 1e-5 && fabs(doubles[i] - math(i, 0.75)) < 1e-13);
}

__global__ void greet(const char* name) {
  __shared__ char letter[2];
  letter[0] = 'x', letter[1] = 0;
  printf("%s %s %s %d %lld %.2f\n", "hello", name, letter, -1, 1LL << 40, 0.5f);
}

int main() {
  pointers_have_the_hosts_layout();
  templates_classes_and_lambdas();
  atomics();
  warps<<<dim3(1, 2), dim3(8, 8)>>>();
  math_library();
  greet<<<1, 1>>>(strcpy(managed<char>(8), "device"));
  return done();
}
