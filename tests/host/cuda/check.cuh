// The checks of the CUDA programs here. Each prints what is wrong, on the host or the device.
#pragma once

#include <cstdio>

#define CHECK(condition) ((condition) ? 0 : printf("line %d: %s\n", __LINE__, #condition))
#define OK(call) CHECK((call) == cudaSuccess)

template <class T>
T* managed(size_t count) {
  T* values = nullptr;
  OK(cudaMallocManaged(&values, count * sizeof(T)));
  return values;
}

inline int done() {
  OK(cudaDeviceSynchronize());
  OK(cudaGetLastError());
  puts("done");
  return 0;
}
