// Hyvärinen's FastICA. The device sums over the samples, and the host works on the small matrices.
#include <array>

#include "firmware/workloads/host/cuda_buffer.cuh"
#include "firmware/workloads/host/workload.h"

namespace workloads {
namespace {

constexpr int kSignals = 4;
constexpr int kBlock = 256;
constexpr int kBlocks = 6;
constexpr int kMostSteps = 40;

using Vector = std::array<float, kSignals>;
using Matrix = std::array<Vector, kSignals>;

__host__ __device__ float dot(const Vector& a, const Vector& b) {
  float sum = 0;
  for (int i = 0; i < kSignals; ++i) sum += a[i] * b[i];
  return sum;
}

// Both kinds of term give `kSignals` + 1 numbers for each row of a matrix.
struct Moments {
  __host__ __device__ float operator()(const Vector& x, int row, int column) const {
    return x[row] * (column < kSignals ? x[column] : 1);
  }
};

struct Contrast {
  __host__ __device__ float operator()(const Vector& x, int row, int column) const {
    const float g = tanhf(dot(unmixing[row], x));
    return column < kSignals ? g * x[column] : 1 - g * g;
  }

  Matrix unmixing;
};

// blockIdx.y is the row. Signal i has samples[i * count] onwards.
template <typename Term>
__global__ void average(const float* samples, int count, Term term, float* means) {
  float sums[kSignals + 1] = {};
  for (int n = blockIdx.x * blockDim.x + threadIdx.x; n < count; n += gridDim.x * blockDim.x) {
    Vector x;
    for (int i = 0; i < kSignals; ++i) x[i] = samples[i * count + n];
    for (int column = 0; column <= kSignals; ++column) sums[column] += term(x, blockIdx.y, column);
  }
  for (int column = 0; column <= kSignals; ++column) {
    float sum = sums[column];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % warpSize == 0) atomicAdd(&means[blockIdx.y * (kSignals + 1) + column], sum / count);
  }
}

__global__ void transform(float* samples, int count, Vector centre, Matrix matrix) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n >= count) return;
  Vector x;
  for (int i = 0; i < kSignals; ++i) x[i] = samples[i * count + n] - centre[i];
  for (int i = 0; i < kSignals; ++i) samples[i * count + n] = dot(matrix[i], x);
}

struct Means {
  Matrix products{};
  Vector last{};
};

template <typename Term>
Means means_of(const CudaBuffer<float>& samples, int count, const Term& term) {
  const CudaBuffer<float> sums(kSignals * (kSignals + 1));
  average<<<dim3(kBlocks, kSignals), kBlock>>>(samples.data(), count, term, sums.data());
  const std::vector<float> found = sums.download(), values = samples.download();
  std::vector<double> expected(found.size());
  Means means;
  for (int row = 0, at = 0; row < kSignals; ++row) {
    for (int column = 0; column <= kSignals; ++column, ++at) {
      (column < kSignals ? means.products[row][column] : means.last[row]) = found[at];
      for (int n = 0; n < count; ++n) {
        const Vector x{values[n], values[count + n], values[2 * count + n], values[3 * count + n]};
        expected[at] += double{term(x, row, column)} / count;
      }
    }
  }
  expect_close("means", found, expected, 1);
  return means;
}

// Gram and Schmidt's method, where the product of two rows is a · metric · b.
Matrix orthonormal(Matrix rows, const Matrix& metric) {
  const auto product = [&](const Vector& a, const Vector& b) {
    float sum = 0;
    for (int i = 0; i < kSignals; ++i) sum += a[i] * dot(metric[i], b);
    return sum;
  };
  for (int i = 0; i < kSignals; ++i) {
    for (int j = 0; j < i; ++j) {
      const float along = product(rows[i], rows[j]);
      for (int k = 0; k < kSignals; ++k) rows[i][k] -= along * rows[j][k];
    }
    const float length = std::sqrt(product(rows[i], rows[i]));
    for (float& element : rows[i]) element /= length;
  }
  return rows;
}

// A sine, a square wave, a sawtooth and noise, each with a mean of 0 and a variance of 1.
std::vector<float> make_sources(int count) {
  std::vector<float> sources = random_floats(kSignals * count);
  for (int n = 0; n < count; ++n) {
    sources[n] = std::sqrt(2.0F) * std::sin(0.21F * n);
    sources[count + n] = n % 46 < 23 ? 1 : -1;
    sources[2 * count + n] = (n % 17 - 8) / std::sqrt(24.0F);
    sources[3 * count + n] = (sources[3 * count + n] - 0.5F) * std::sqrt(12.0F);
  }
  return sources;
}

void run(const Size& size) {
  const int count = static_cast<int>(size[0]);
  const int blocks = (count + kBlock - 1) / kBlock;
  const Matrix identity{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  const Matrix mixing{{{1, 0.6F, -0.5F, 0.4F}, {0.5F, 1, 0.7F, -0.3F}, {-0.4F, 0.3F, 1, 0.6F}, {0.7F, -0.5F, 0.2F, 1}}};
  const std::vector<float> sources = make_sources(count);
  const CudaBuffer<float> samples(sources);
  transform<<<blocks, kBlock>>>(samples.data(), count, {0.5F, 0, -0.25F, 0}, mixing);

  auto [covariance, centre] = means_of(samples, count, Moments{});
  for (int i = 0; i < kSignals; ++i) {
    for (int j = 0; j < kSignals; ++j) covariance[i][j] -= centre[i] * centre[j];
  }
  transform<<<blocks, kBlock>>>(samples.data(), count, centre, orthonormal(identity, covariance));

  Matrix unmixing = identity;
  float likeness = 0;
  for (int step = 0; step < kMostSteps && likeness < 0.999F; ++step) {
    auto [next, slopes] = means_of(samples, count, Contrast{unmixing});
    for (int i = 0; i < kSignals; ++i) {
      for (int j = 0; j < kSignals; ++j) next[i][j] -= slopes[i] * unmixing[i][j];
    }
    next = orthonormal(next, identity);
    likeness = 1;
    for (int i = 0; i < kSignals; ++i) likeness = std::min(likeness, std::abs(dot(next[i], unmixing[i])));
    unmixing = next;
  }
  transform<<<blocks, kBlock>>>(samples.data(), count, {}, unmixing);

  // Each source must come out once, with either sign.
  const std::vector<float> separated = samples.download();
  std::vector<int> matches(kSignals);
  for (int pair = 0; pair < kSignals * kSignals; ++pair) {
    double correlation = 0;
    for (int n = 0; n < count; ++n)
      correlation += sources[pair / kSignals * count + n] * separated[pair % kSignals * count + n] / count;
    matches[pair / kSignals] += std::abs(correlation) > 0.9;
  }
  expect_equal("matches", matches, std::vector<int>(kSignals, 1));
}

}  // namespace
}  // namespace workloads

int main(int argc, char** argv) {
  using namespace workloads;
  return run_workload(argc, argv, "Separates four mixed signals of SAMPLES samples by FastICA.", {{"SAMPLES", 8192, 500}}, run);
}
