// Device memory for the workloads in CUDA. Every failure throws.
#pragma once

#include <stdexcept>
#include <vector>

namespace workloads {

inline void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

template <typename T>
class CudaBuffer {
 public:
  explicit CudaBuffer(const std::vector<T>& values) : count_(values.size()) {
    check(cudaMalloc(&data_, count_ * sizeof(T)));
    check(cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit CudaBuffer(size_t count) : CudaBuffer(std::vector<T>(count)) {}
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer() { cudaFree(data_); }

  T* data() const { return data_; }

  // Also reports the launches that were refused.
  std::vector<T> download() const {
    check(cudaGetLastError());
    std::vector<T> values(count_);
    check(cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t count_;
};

}  // namespace workloads
