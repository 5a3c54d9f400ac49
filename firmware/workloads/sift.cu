// The first stage of Lowe's SIFT: octaves of ever more blurred images, their differences, and the
// points at which a difference exceeds its 26 neighbours in place and scale.
#include <algorithm>

#include "firmware/workloads/host/cuda_buffer.cuh"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr int kLevels = 5;  // Of blur in an octave. Every second one doubles it.
constexpr int kRadius = 12;
constexpr int kTile = 16;
constexpr float kFirstSigma = 1.6F;
constexpr float kLeastContrast = 0.02F;

// From each level to the next. The first takes the image to the first level.
__constant__ float weights[kLevels][kRadius + 1];

__host__ __device__ int clamped(int at, int side) { return min(max(at, 0), side - 1); }

// Blurs along the rows, and writes them as columns, so that a second launch blurs the other way.
__global__ void blur_and_transpose(const float* from, float* to, int side, int level) {
  __shared__ float rows[kTile][kTile + 2 * kRadius + 1];
  const int left = blockIdx.x * kTile, top = blockIdx.y * kTile;
  for (int i = threadIdx.x; i < kTile + 2 * kRadius; i += kTile)
    rows[threadIdx.y][i] = from[(top + threadIdx.y) * side + clamped(left + i - kRadius, side)];
  __syncthreads();
  const float* centre = &rows[threadIdx.x][threadIdx.y + kRadius];
  float sum = weights[level][0] * *centre;
#pragma unroll 4
  for (int i = 1; i <= kRadius; ++i) sum += weights[level][i] * (centre[i] + centre[-i]);
  to[(left + threadIdx.y) * side + top + threadIdx.x] = sum;
}

__global__ void halve(const float* from, float* to, int side) {
  const int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  to[y * side + x] = from[4 * y * side + 2 * x];
}

__global__ void subtract(const float* levels, float* differences, int pixels) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  differences[at] = levels[at + pixels] - levels[at];
}

__host__ __device__ bool is_extremum(const float* differences, int side, int x, int y, int level) {
  if (min(x, y) == 0 || max(x, y) == side - 1) return false;
  const float* own = differences + (level * side + y) * side + x;
  if (fabsf(*own) < kLeastContrast) return false;
  for (int near = 0; near < 27; ++near) {
    const float other = own[((near / 9 - 1) * side + near / 3 % 3 - 1) * side + near % 3 - 1];
    if (near != 13 && (*own > 0 ? other >= *own : other <= *own)) return false;
  }
  return true;
}

// `points` is a count, and then each one's place among the differences.
__global__ void find_extrema(const float* differences, int side, int* points) {
  const int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  const int level = blockIdx.z + 1;
  if (is_extremum(differences, side, x, y, level)) points[1 + atomicAdd(points, 1)] = (level * side + y) * side + x;
}

using Weights = float[kRadius + 1];

std::vector<double> blurred(std::vector<double> image, int side, const Weights& taps) {
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<double> turned(image.size());
    for (int at = 0; at < side * side; ++at) {
      for (int i = -kRadius; i <= kRadius; ++i)
        turned[at % side * side + at / side] += taps[abs(i)] * image[at / side * side + clamped(at % side + i, side)];
    }
    image = turned;
  }
  return image;
}

void set_weights(Weights (&all)[kLevels]) {
  for (int level = 0; level < kLevels; ++level) {
    const float variance = kFirstSigma * kFirstSigma * static_cast<float>(1 << std::max(level - 1, 0));
    float sum = 0;
    for (int i = -kRadius; i <= kRadius; ++i) sum += all[level][abs(i)] = std::exp(i * i / (-2 * variance));
    for (float& weight : all[level]) weight /= sum;
  }
  check(cudaMemcpyToSymbol(weights, all, sizeof all));
}

// Bright and dark spots of several sizes.
std::vector<float> make_image(int side) {
  std::vector<float> image(side * side, 0.5F);
  for (int spot = 0; spot < side * side / 256; ++spot) {
    const int centre = random_below(side * side);
    const float sigma = 2.5F + random_below(3), height = spot % 2 == 0 ? 0.4F : -0.4F;
    for (int y = clamped(centre / side - 16, side); y <= clamped(centre / side + 16, side); ++y) {
      for (int x = clamped(centre % side - 16, side); x <= clamped(centre % side + 16, side); ++x) {
        const float distance = std::hypot(x - centre % side, y - centre / side) / sigma;
        image[y * side + x] += height * std::exp(-distance * distance / 2);
      }
    }
  }
  return image;
}

// Checks the points against the device's own differences, in which no rounding can move one.
size_t check_extrema(const std::vector<float>& differences, int side, std::vector<int> points) {
  std::vector<int> expected{0};
  for (int at = side * side; at < (kLevels - 2) * side * side; ++at) {
    if (is_extremum(differences.data(), side, at % side, at / side % side, at / side / side)) expected.push_back(at);
  }
  expected[0] = static_cast<int>(expected.size() - 1);
  points.resize(expected.size());
  std::sort(points.begin() + 1, points.end());
  expect_equal("points", points, expected);
  return expected.size() - 1;
}

void run(const Size& size) {
  Weights taps[kLevels];
  set_weights(taps);
  const int first_side = static_cast<int>(size[0]);
  const std::vector<float> picture = make_image(first_side);
  const CudaBuffer<float> image(picture), turned(picture.size()), levels(kLevels * picture.size());
  std::vector<double> base = blurred({picture.begin(), picture.end()}, first_side, taps[0]);
  size_t found = 0;
  for (int side = first_side; side % kTile == 0; side /= 2) {
    const int pixels = side * side;
    const dim3 tiles(side / kTile, side / kTile), tile(kTile, kTile);
    const auto blur = [&](const float* from, int level) {
      blur_and_transpose<<<tiles, tile>>>(from, turned.data(), side, level);
      blur_and_transpose<<<tiles, tile>>>(turned.data(), levels.data() + level * pixels, side, level);
    };
    if (side == first_side) {
      blur(image.data(), 0);
    } else {
      halve<<<tiles, tile>>>(levels.data() + 2 * 4 * pixels, levels.data(), side);
    }
    for (int level = 1; level < kLevels; ++level) blur(levels.data() + (level - 1) * pixels, level);
    const CudaBuffer<float> differences((kLevels - 1) * pixels);
    const CudaBuffer<int> points(1 + 2 * pixels);
    subtract<<<(kLevels - 1) * pixels / 256, 256>>>(levels.data(), differences.data(), pixels);
    find_extrema<<<dim3(tiles.x, tiles.y, kLevels - 3), tile>>>(differences.data(), side, points.data());

    std::vector<double> expected, level = base;
    for (int next = 1; next < kLevels; ++next) {
      const std::vector<double> softer = blurred(level, side, taps[next]);
      for (int at = 0; at < pixels; ++at) expected.push_back(softer[at] - level[at]);
      level = softer;
      for (int at = 0; next == 2 && at < pixels / 4; ++at) base[at] = level[at / (side / 2) * 2 * side + at % (side / 2) * 2];
    }
    base.resize(pixels / 4);
    const std::vector<float> computed = differences.download();
    expect_close("differences", computed, expected, 0.1);
    found += check_extrema(computed, side, points.download());
  }
  if (found == 0) throw std::runtime_error("the image has no extremum");
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(argc, argv, "Builds SIFT's scale space of a square image, and finds its extrema.",
                      {{"SIDE", 128, 32, 4096, 16}}, run);
}
