#include <cstring>
#include <random>

#include "tests/host/opencl/fixture.h"

namespace heddle {
namespace {

class Buffers : public OpenclTest {
 protected:
  cl_mem part_of(cl_mem buffer, size_t origin, size_t size, cl_mem_flags flags = 0) {
    const cl_buffer_region region{origin, size};
    return keep(clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  }

  int* map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
    return static_cast<int*>(clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0,
                                                nullptr, nullptr, &error));
  }
  cl_int unmap(cl_mem buffer, void* view) {
    return clEnqueueUnmapMemObject(queue, buffer, view, 0, nullptr, nullptr);
  }

  cl_int error = CL_SUCCESS;
};

TEST_F(Buffers, LargeOnesSurviveCopyAndFill) {
  const size_t count = 700'001;
  Ints expected = iota(count);
  cl_mem source = buffer_of(expected);
  cl_mem target = keep(clCreateBuffer(context, 0, 4 * count, nullptr, nullptr));
  EXPECT_OK(clEnqueueCopyBuffer(queue, source, target, 0, 0, 4 * count, 0, nullptr, nullptr));
  const int pattern[] = {-1, -2};
  EXPECT_OK(clEnqueueFillBuffer(queue, target, pattern, 8, 16, 400'000, 0, nullptr, nullptr));
  for (size_t i = 0; i < 100'000; ++i) expected[4 + i] = pattern[i % 2];
  EXPECT_TRUE(read(target) == expected);
}

TEST_F(Buffers, SubBuffersShareMemoryAndNarrowAccess) {
  cl_mem whole = buffer_of(iota(96), CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY);
  cl_mem part = part_of(whole, 128, 140);
  EXPECT_EQ(read(part), iota(35, 32));
  EXPECT_EQ(info<cl_mem_flags>(clGetMemObjectInfo, part, cl_mem_info{CL_MEM_FLAGS}),
            CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_COPY_HOST_PTR);
  EXPECT_EQ(clEnqueueWriteBuffer(queue, part, CL_TRUE, 0, 4, &error, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
  EXPECT_EQ(
      clEnqueueCopyBuffer(queue, part, part_of(whole, 256, 8), 128, 0, 4, 0, nullptr, nullptr),
      CL_MEM_COPY_OVERLAP);

  const auto refusal = [](cl_mem parent, cl_mem_flags flags, cl_buffer_region region) {
    const cl_buffer_create_type type = CL_BUFFER_CREATE_TYPE_REGION;
    return error_of(clCreateSubBuffer, parent, flags, type, &region);
  };
  EXPECT_EQ(refusal(part, 0, {0, 4}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(refusal(whole, CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(whole, CL_MEM_HOST_WRITE_ONLY, {0, 4}), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(whole, 0, {128, SIZE_MAX}), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(whole, 0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(refusal(whole, 0, {4, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

TEST_F(Buffers, OnlyAMappingForWritingIsWrittenBack) {
  cl_mem buffer = buffer_of(iota(4));
  int* seen = map(buffer, CL_MAP_READ, 4, 4);
  int* changed = map(buffer, CL_MAP_WRITE, 8, 8);
  EXPECT_EQ(Ints({seen[0], changed[0], changed[1]}), iota(3, 1));
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, buffer, cl_mem_info{CL_MEM_MAP_COUNT}), 2);
  seen[0] = changed[0] = 9;
  EXPECT_OK(unmap(buffer, seen));
  EXPECT_OK(unmap(buffer, changed));
  EXPECT_EQ(unmap(buffer, changed), CL_INVALID_VALUE);
  EXPECT_EQ(read(buffer), Ints({0, 1, 9, 3}));
  EXPECT_EQ(map(buffer, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 4), nullptr);
  EXPECT_EQ(error, CL_INVALID_VALUE);
}

TEST_F(Buffers, HostMemoryIsReadAtFirstUseAndMappedInPlace) {
  Ints home(64);
  cl_mem buffer = keep(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, home.data(), nullptr));
  home[33] = 20;
  cl_mem part = part_of(buffer, 128, 8);
  EXPECT_OK(launch(
      kernel_of(build("kernel void k(global int* p) { p[get_global_id(0)] += 1; }"), part), 2));
  int* view = map(part, CL_MAP_READ, 0, 8);
  EXPECT_EQ(view, &home[32]);
  EXPECT_EQ(Ints(&home[31], &home[35]), Ints({0, 1, 21, 0}));
  EXPECT_OK(unmap(part, view));
}

// A box within 256 bytes, or sometimes beyond them.
struct Box {
  Box(std::mt19937& random, const size_t* region)
      : origin{random() % 9, random() % 3, random() % 3},
        row(region[0] + random() % 5),
        slice(row * (region[1] + random() % 3)) {
    for (size_t i = 0; i < region[0] * region[1] * region[2]; ++i) {
      places.push_back(origin[0] + i % region[0] + (origin[1] + i / region[0] % region[1]) * row +
                       (origin[2] + i / region[0] / region[1]) * slice);
    }
  }

  size_t origin[3];
  size_t row;
  size_t slice;
  std::vector<size_t> places;
};

TEST_F(Buffers, RectanglesMoveExactlyTheirBytes) {
  using Bytes = std::vector<uint8_t>;
  std::mt19937 random(1);
  Bytes model(256);
  cl_mem buffer = buffer_of(Ints(64));
  int copies = 0;
  int overlaps = 0;
  for (int round = 0; round < 400; ++round) {
    const size_t region[] = {1 + random() % 5, 1 + random() % 3, 1 + random() % 3};
    const Box a(random, region);
    const Box b(random, region);
    Bytes host(1024);
    for (uint8_t& byte : host) byte = static_cast<uint8_t>(random());
    const cl_int fits = a.places.back() < model.size() ? CL_SUCCESS : CL_INVALID_VALUE;
    ASSERT_EQ(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, a.origin, b.origin, region, a.row,
                                       a.slice, b.row, b.slice, host.data(), 0, nullptr, nullptr),
              fits);
    if (fits != CL_SUCCESS) continue;
    for (size_t i = 0; i < a.places.size(); ++i) model[a.places[i]] = host[b.places[i]];

    Bytes expected = host;
    for (const size_t place : b.places) host[place] = 0;
    EXPECT_OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, a.origin, b.origin, region, a.row,
                                      a.slice, b.row, b.slice, host.data(), 0, nullptr, nullptr));
    ASSERT_TRUE(host == expected);

    const cl_int copied =
        clEnqueueCopyBufferRect(queue, buffer, buffer, a.origin, b.origin, region, a.row, a.slice,
                                b.row, b.slice, 0, nullptr, nullptr);
    if (b.places.back() >= model.size() || (a.row != b.row && a.slice != b.slice)) {
      EXPECT_EQ(copied, CL_INVALID_VALUE);
    } else if (std::ranges::find_first_of(a.places, b.places) != a.places.end()) {
      EXPECT_EQ(copied, CL_MEM_COPY_OVERLAP);
      ++overlaps;
    } else {
      EXPECT_OK(copied);
      for (size_t i = 0; i < a.places.size(); ++i) model[b.places[i]] = model[a.places[i]];
      ++copies;
    }
    ASSERT_EQ(std::memcmp(read(buffer).data(), model.data(), model.size()), 0);
  }
  EXPECT_GT(copies, 10);
  EXPECT_GT(overlaps, 10);
}

TEST_F(Buffers, SizesThatOverflowAreRefused) {
  cl_mem buffer = buffer_of(iota(4));
  const size_t zero[] = {0, 0, 0};
  const size_t far[] = {0, SIZE_MAX / 4 + 1, 0};
  const size_t region[] = {4, 1, 1};
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, &error, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, far, zero, region, 0, 0, 0, 0, &error,
                                    0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(error_of(clCreateBuffer, context, cl_mem_flags{0}, (size_t{1} << 32) + 4, nullptr),
            CL_INVALID_BUFFER_SIZE);
}

TEST_F(Buffers, ReleasingFreesMemoryAndCallsDestructorsLastFirst) {
  const auto most =
      info<cl_ulong>(clGetDeviceInfo, device, cl_device_info{CL_DEVICE_MAX_MEM_ALLOC_SIZE});
  cl_mem large = clCreateBuffer(context, 0, most, nullptr, nullptr);
  EXPECT_EQ(error_of(clCreateBuffer, context, cl_mem_flags{0}, most, nullptr),
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_NE(heard.find("memory.size_mib"), std::string::npos);

  std::string calls;
  EXPECT_OK(clSetMemObjectDestructorCallback(
      large, [](cl_mem, void* text) { *static_cast<std::string*>(text) += "first"; }, &calls));
  EXPECT_OK(clSetMemObjectDestructorCallback(
      large, [](cl_mem, void* text) { *static_cast<std::string*>(text) += "second "; }, &calls));
  cl_event gate = keep(clCreateUserEvent(context, nullptr));
  EXPECT_OK(clEnqueueFillBuffer(queue, large, &error, 4, 0, 4, 1, &gate, nullptr));
  EXPECT_OK(clReleaseMemObject(large));
  EXPECT_EQ(calls, "");
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(calls, "second first");
  EXPECT_EQ(clReleaseMemObject(large), CL_INVALID_MEM_OBJECT);
  keep(clCreateBuffer(context, 0, most, nullptr, nullptr));
}

TEST_F(Buffers, HandlesOfOtherKindsAndContextsAreRefused) {
  EXPECT_EQ(clRetainMemObject(reinterpret_cast<cl_mem>(queue)), CL_INVALID_MEM_OBJECT);
  cl_context other =
      keep(clCreateContextFromType(nullptr, CL_DEVICE_TYPE_GPU, nullptr, nullptr, nullptr),
           clReleaseContext);
  cl_mem foreign = keep(clCreateBuffer(other, 0, 4, nullptr, nullptr));
  EXPECT_EQ(clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, &error, 0, nullptr, nullptr),
            CL_INVALID_CONTEXT);
  cl_event event = keep(clCreateUserEvent(other, nullptr));
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &event, nullptr), CL_INVALID_CONTEXT);
}

}  // namespace
}  // namespace heddle
