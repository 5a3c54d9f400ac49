// What every function of the CUDA runtime goes through: the lock, the core, and errors.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>
#include <utility>

#include "host/service/client.h"

namespace heddle::cuda {

// Runs the body of a function, one thread at a time. Once a kernel has failed, it returns that
// error instead, until cudaDeviceReset.
cudaError_t call(const std::function<void()>& body);
// The same for a function that works even then.
cudaError_t call_anyway(const std::function<void()>& body);

// These end a body with an error. Since many programs ignore errors, the second prints why.
void require(bool holds, cudaError_t error = cudaErrorInvalidValue);
[[noreturn]] void refuse(cudaError_t error, const std::string& reason);

// Where a function puts its result.
template <typename T>
T& out(T* result) {
  require(result != nullptr);
  return *result;
}

cudaError_t& sticky_error();
Client& core();

}  // namespace heddle::cuda
