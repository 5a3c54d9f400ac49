// The runtime's functions. Messages on stderr are expected.
#include <vector>

#include "check.cuh"

__global__ void increment(int* values, int by) { values[blockIdx.x * blockDim.x + threadIdx.x] += by; }
__global__ void refuse(int x) { assert(x > 0); }
__constant__ int offsets[4] = {1, 2, 3, 4};
__device__ int unused = 9;
__managed__ int tally = 5;
__global__ void gather() { tally += offsets[3]; }

void device() {
  int count = 0, threads = 0, blocks = 0;
  cudaDeviceProp properties;
  cudaFuncAttributes attributes;
  OK(cudaGetDeviceCount(&count));
  OK(cudaGetDeviceProperties(&properties, 0));
  OK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerBlock, 0));
  CHECK(count == 1 && properties.warpSize == 32 && threads == 1024 && properties.sharedMemPerBlock == 49152);
  OK(cudaFuncGetAttributes(&attributes, increment));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, increment, 512, 0));
  CHECK(attributes.numRegs > 0 && blocks == 3);
  OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, increment));
  CHECK(blocks == 2 && threads == 768);
  CHECK(cudaSetDevice(1) == cudaErrorInvalidDevice && cudaPeekAtLastError() == cudaErrorInvalidDevice);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice && cudaGetLastError() == cudaSuccess);
}

void symbols() {
  CHECK(tally == 5);
  tally = 0;
  int value = 20;
  size_t bytes = 0;
  OK(cudaMemcpyToSymbol(offsets, &value, sizeof value, 12));
  gather<<<1, 1>>>();
  increment<<<1, 1>>>(&tally, 1);
  OK(cudaThreadSynchronize());
  OK(cudaMemcpyFromSymbol(&value, unused, sizeof value));
  OK(cudaGetSymbolSize(&bytes, offsets));
  CHECK(tally == 21 && value == 9 && bytes == 16);
  CHECK(cudaMemcpyToSymbol(offsets, &value, 4, 16) == cudaErrorInvalidValue);
  OK(cudaMemcpyToSymbol("offsets", &value, 4));
  CHECK(cudaMemcpyToSymbol("nothing", &value, 4) == cudaErrorInvalidSymbol);
}

void copies() {
  std::vector<int> host{1, 2, 3, 4, 5, 6, 7, 8}, back(8);
  int *flat, *pitched, *pinned, *mapped;
  size_t pitch = 0;
  OK(cudaMalloc(&flat, 32));
  OK(cudaMallocPitch(&pitched, &pitch, 8, 4));
  OK(cudaMallocHost(&pinned, 32));
  OK(cudaMemcpy2D(pitched, pitch, host.data(), 8, 8, 4, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(pitched + 1, pitch, 0, 4, 2));
  OK(cudaMemcpy2D(flat, 8, pitched, pitch, 8, 4, cudaMemcpyDefault));
  OK(cudaMemcpyAsync(pinned, flat, 32, cudaMemcpyDeviceToHost));
  increment<<<1, 4>>>(pinned + 4, 10);
  OK(cudaMemcpy(back.data(), pinned, 32, cudaMemcpyHostToHost));
  CHECK((back == std::vector{1, 0, 3, 0, 15, 16, 17, 18}));

  cudaMemcpy3DParms box = {};
  OK(cudaMalloc3D(&box.dstPtr, make_cudaExtent(8, 2, 2)));
  box.srcPtr = make_cudaPitchedPtr(host.data(), 8, 2, 2);
  box.extent = make_cudaExtent(8, 2, 2);
  box.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&box));
  OK(cudaMemcpy(back.data(), (char*)box.dstPtr.ptr + 3 * box.dstPtr.pitch, 8, cudaMemcpyDeviceToHost));
  CHECK(back[0] == 7 && back[1] == 8);

  OK(cudaHostRegister(host.data(), 32, cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&mapped, host.data(), 0));
  increment<<<1, 8>>>(mapped, 1);
  OK(cudaHostUnregister(host.data()));
  CHECK(host[7] == 9);

  CHECK(cudaMemcpy(flat + 1, host.data(), 32, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  CHECK(cudaMemcpy(host.data(), flat, 32, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  CHECK(cudaMalloc(&mapped, 1ULL << 40) == cudaErrorMemoryAllocation && mapped == nullptr);
  OK(cudaFree(flat));
  CHECK(cudaFree(flat) == cudaErrorInvalidValue);
  OK(cudaFreeHost(pinned));
}

void streams() {
  cudaStream_t first, second;
  cudaEvent_t start, middle, end;
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  for (cudaEvent_t* event : {&start, &middle, &end}) OK(cudaEventCreate(event));
  int* values = managed<int>(256);
  int* copy;
  OK(cudaMalloc(&copy, 4));
  int seen = 0;
  OK(cudaEventRecord(start));
  increment<<<4, 64, 0, first>>>(values, 1);
  increment<<<4, 64, 0, first>>>(values, 2);
  OK(cudaEventRecord(middle, first));
  CHECK(cudaEventQuery(middle) == cudaErrorNotReady);
  OK(cudaStreamWaitEvent(second, middle));
  OK(cudaMemcpyAsync(copy, values, 4, cudaMemcpyDefault, second));
  increment<<<1, 1, 0, second>>>(copy, 10);
  OK(cudaLaunchHostFunc(second, [](void* flag) { *(int*)flag = 1; }, &seen));
  OK(cudaEventRecord(end, second));
  CHECK(seen == 0);
  while (cudaStreamQuery(second) == cudaErrorNotReady) continue;
  CHECK(seen == 1);
  OK(cudaMemcpy(&seen, copy, 4, cudaMemcpyDeviceToHost));
  float part = 0, whole = 0;
  OK(cudaEventElapsedTime(&part, start, middle));
  OK(cudaEventElapsedTime(&whole, start, end));
  CHECK(seen == 13 && values[255] == 3 && 0 < part && part < whole && whole < 0.1f);
  OK(cudaStreamDestroy(first));
  CHECK(cudaStreamSynchronize(first) == cudaErrorInvalidResourceHandle);
}

texture<int> by_index;
texture<float, 2> by_place;
texture<uchar4, 1, cudaReadModeNormalizedFloat> colours;

__global__ void sample(cudaTextureObject_t wrapped, bool filters) {
  CHECK(tex1Dfetch(by_index, 2) == 30 && tex1Dfetch(by_index, 3) == 0);
  CHECK(tex1Dfetch(colours, 1).x == 20 / 255.0f);
  CHECK(tex2D(by_place, 1.5f, 0.5f) == 2 && tex2D(by_place, -3, 9) == 3);
  CHECK(tex2D(by_place, 1, 1) == (filters ? 2.5f : 4));
  CHECK(tex2D<float>(wrapped, 1.25f, -0.25f) == 3 && tex2D<float>(wrapped, 0, 0.25f) == 1.5f);
}

void textures() {
  int* numbers = managed<int>(4);
  for (int i = 0; i < 4; ++i) numbers[i] = 10 * (i + 1);
  const float texels[] = {1, 2, 3, 4};
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaTextureDesc sampling = {};
  cudaTextureObject_t wrapped = 0;
  sampling.filterMode = cudaFilterModeLinear;
  sampling.normalizedCoords = 1;
  OK(cudaMallocArray(&resource.res.array.array, &by_place.channelDesc, 2, 2));
  OK(cudaMemcpyToArray(resource.res.array.array, 0, 0, texels, 16, cudaMemcpyHostToDevice));
  OK(cudaCreateTextureObject(&wrapped, &resource, &sampling, nullptr));
  OK(cudaBindTextureToArray(by_place, resource.res.array.array));
  OK(cudaBindTexture(nullptr, by_index, numbers, 12));
  OK(cudaBindTexture(nullptr, colours, numbers));
  sample<<<1, 1>>>(wrapped, false);
  by_place.filterMode = cudaFilterModeLinear;
  sample<<<1, 1>>>(wrapped, true);
  OK(cudaDestroyTextureObject(wrapped));
}

void errors() {
  int on_host = 0;
  int* values = managed<int>(1);
  cudaGetLastError();
  increment<<<1, 1025>>>(values, 1);
  CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
  increment<<<1, 1>>>(&on_host, 1);
  OK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  CHECK(cudaGetLastError() == cudaErrorIllegalAddress && cudaMalloc(&values, 4) == cudaErrorIllegalAddress);
  OK(cudaDeviceReset());
  refuse<<<1, 2>>>(0);
  CHECK(cudaDeviceSynchronize() == cudaErrorAssert);
  OK(cudaThreadExit());
  refuse<<<1, 2>>>(1);
}

int main() {
  symbols();
  device();
  copies();
  streams();
  textures();
  errors();
  return done();
}
