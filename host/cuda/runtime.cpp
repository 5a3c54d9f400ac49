#include "host/cuda/runtime.h"

#include <cstdio>

#include "gen/config/load.h"
#include "host/cuda/mirrors.h"

namespace heddle::cuda {
namespace {

struct Refusal {
  cudaError_t error;
};

thread_local cudaError_t last_error = cudaSuccess;

void complain(const std::string& reason) {
  static int complaints = 0;
  if (++complaints <= 5) fmt::print(stderr, "heddle: {}\n", reason);
}

cudaError_t outcome_of(const std::function<void()>& body) {
  try {
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    return refusal.error;
  } catch (const Error&) {
    return cudaErrorInitializationError;  // The core has said what is wrong.
  } catch (const std::exception& error) {
    complain(error.what());
    return cudaErrorUnknown;
  }
}

}  // namespace

cudaError_t call_anyway(const std::function<void()>& body) {
  static auto& mutex = *new std::recursive_mutex;
  const std::scoped_lock lock(mutex);
  const cudaError_t error = outcome_of(body);
  outcome_of(update_host_mirrors);
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error = error;
  return error;
}

cudaError_t call(const std::function<void()>& body) {
  return call_anyway([&] {
    if (sticky_error() == cudaSuccess) body();
    require(sticky_error() == cudaSuccess, sticky_error());
  });
}

void require(bool holds, cudaError_t error) {
  if (!holds) throw Refusal{error};
}

void refuse(cudaError_t error, const std::string& reason) {
  complain(reason);
  throw Refusal{error};
}

cudaError_t& sticky_error() {
  static cudaError_t error = cudaSuccess;
  return error;
}

Client& core() {
  if (std::getenv(default_core_variable) != nullptr) {
    refuse(cudaErrorInitializationError,
           "`heddle exec` cannot see that its command starts a CUDA program, and has chosen a core "
           "with warps of 8; add -c fermi");
  }
  static Client& client = *new Client(preset("fermi"));
  return client;
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaPeekAtLastError() {
  call([] {});
  return last_error;
}

cudaError_t cudaGetLastError() {
  cudaPeekAtLastError();
  return std::exchange(last_error, cudaSuccess);
}

const char* cudaGetErrorName(cudaError_t error) {
#define NAME_OF(name, value, text) \
  if (error == (name)) return #name;
  __HEDDLE_ERRORS(NAME_OF)
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define TEXT_OF(name, value, text) \
  if (error == (name)) return text;
  __HEDDLE_ERRORS(TEXT_OF)
  return "unrecognized error code";
}
