#include <CL/cl_ext.h>
#include <gmock/gmock-matchers.h>

#include <cfenv>
#include <cstring>

#include "tests/host/opencl/fixture.h"

namespace heddle {
namespace {

using testing::HasSubstr;

class Programs : public OpenclTest {
 protected:
  // Through its binary, as a program that caches them would.
  cl_program stored_and_loaded(cl_program program, cl_program_binary_type type) {
    const auto size =
        info<size_t>(clGetProgramInfo, program, cl_program_info{CL_PROGRAM_BINARY_SIZES});
    std::vector<unsigned char> bytes(size);
    const unsigned char* place = bytes.data();
    EXPECT_OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(char*),
                               static_cast<void*>(&place), nullptr));
    cl_int status = -1;
    cl_program loaded =
        keep(clCreateProgramWithBinary(context, 1, &device, &size, &place, &status, nullptr));
    EXPECT_OK(status);
    EXPECT_EQ(info<cl_uint>(clGetProgramBuildInfo, loaded, device,
                            cl_program_build_info{CL_PROGRAM_BINARY_TYPE}),
              type);
    bytes[size / 2] ^= 1;
    EXPECT_EQ(error_of(clCreateProgramWithBinary, context, 1U, &device, &size, &place, &status),
              CL_INVALID_BINARY);
    EXPECT_EQ(status, CL_INVALID_BINARY);
    return loaded;
  }

  cl_program link(std::vector<cl_program> inputs, const char* options, cl_int expected = 0) {
    cl_int error = 1;
    cl_program program =
        keep(clLinkProgram(context, 0, nullptr, options, static_cast<cl_uint>(inputs.size()),
                           inputs.data(), nullptr, nullptr, &error));
    EXPECT_EQ(error, expected) << log_of(program);
    return program;
  }

  Ints result_of(cl_program program, size_t items, size_t group = 0) {
    cl_mem out = buffer_of(Ints(items));
    EXPECT_OK(launch(kernel_of(program, out), items, group));
    EXPECT_OK(clFinish(queue));
    return read(out);
  }
};

TEST_F(Programs, AFailedBuildHasALogAndCanBeRepeated) {
  cl_program program = program_of("\nkernel void k(global int* p) { *p = VALUE; }");
  int calls = 0;
  const auto count = [](cl_program, void* counter) { ++*static_cast<int*>(counter); };
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", count, &calls), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(program), HasSubstr("program.cl:2"));
  EXPECT_THAT(heard, HasSubstr("VALUE"));
  EXPECT_EQ(error_of(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-o x", count, &calls), CL_INVALID_BUILD_OPTIONS);
  EXPECT_OK(clBuildProgram(program, 1, &device, "-D VALUE=5", count, &calls));
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(log_of(program), "");
  EXPECT_EQ(result_of(program, 1), Ints{5});
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_INVALID_OPERATION);
}

TEST_F(Programs, CompileLinkAndReloadAtEveryStage) {
  cl_program header = program_of("int twice(int);");
  const char* name = "sub/twice.h";
  cl_program user = program_of(R"(#include "sub/twice.h"
    kernel void k(global int* p) { p[get_global_id(0)] = twice(get_global_id(0)); })");
  cl_program helper = program_of("int twice(int x) { return 2 * x; }");
  for (cl_program part : {user, helper}) {
    EXPECT_OK(clCompileProgram(part, 0, nullptr, "", 1, &header, &name, nullptr, nullptr));
  }
  EXPECT_THAT(log_of(link({user}, "", CL_LINK_PROGRAM_FAILURE)), HasSubstr("twice"));
  cl_program whole =
      link({stored_and_loaded(user, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT),
            stored_and_loaded(link({helper}, "-create-library"), CL_PROGRAM_BINARY_TYPE_LIBRARY)},
           "");
  cl_program loaded = stored_and_loaded(whole, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  EXPECT_OK(clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(result_of(loaded, 3), Ints({0, 2, 4}));
}

TEST_F(Programs, ArgumentsAreDescribedCheckedAndCopiedAtTheEnqueue) {
  cl_mem out = buffer_of(Ints(2));
  cl_kernel kernel = kernel_of(build(R"(typedef struct { char c; long n; } Pair;
    __attribute__((reqd_work_group_size(2, 1, 1)))
    kernel void k(global volatile int* out, local int* t, int3 v, Pair pair, constant float4* no) {
      t[get_local_id(0)] = get_local_id(0) ? v.z : pair.n;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_local_id(0)] = t[1 - get_local_id(0)] + (no != 0);
    })",
                                     "-cl-kernel-arg-info"),
                               out);
  const auto about = [&](cl_uint index, cl_kernel_arg_info name) {
    return text_info(clGetKernelArgInfo, kernel, index, name);
  };
  EXPECT_EQ(about(4, CL_KERNEL_ARG_TYPE_NAME) + about(3, CL_KERNEL_ARG_NAME), "float4*pair");
  EXPECT_EQ(info<cl_uint>(clGetKernelArgInfo, kernel, 1U, cl_uint{CL_KERNEL_ARG_ADDRESS_QUALIFIER}),
            CL_KERNEL_ARG_ADDRESS_LOCAL);
  EXPECT_EQ(info<cl_ulong>(clGetKernelArgInfo, kernel, 0U, cl_uint{CL_KERNEL_ARG_TYPE_QUALIFIER}),
            CL_KERNEL_ARG_TYPE_VOLATILE);

  cl_int3 vector{{1, 2, 3}};
  const cl_long pair[] = {0, 7};
  EXPECT_EQ(clSetKernelArg(kernel, 5, 4, pair), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 0, 4, pair), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), &pair[1]), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 4, pair), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 12, &vector), CL_INVALID_ARG_SIZE);
  EXPECT_OK(clSetKernelArg(kernel, 1, size_t{1} << 32, nullptr));
  EXPECT_OK(clSetKernelArg(kernel, 2, sizeof vector, &vector));
  EXPECT_OK(clSetKernelArg(kernel, 3, sizeof pair, pair));
  EXPECT_EQ(launch(kernel, 2, 2), CL_INVALID_KERNEL_ARGS);
  cl_mem brief = clCreateBuffer(context, 0, 16, nullptr, nullptr);
  EXPECT_OK(clSetKernelArg(kernel, 4, sizeof(cl_mem), static_cast<void*>(&brief)));
  EXPECT_OK(clReleaseMemObject(brief));
  EXPECT_EQ(launch(kernel, 2, 2), CL_INVALID_KERNEL_ARGS);
  EXPECT_OK(clSetKernelArg(kernel, 4, sizeof(cl_mem), nullptr));
  EXPECT_EQ(launch(kernel, 2, 2), CL_OUT_OF_RESOURCES);
  EXPECT_OK(clSetKernelArg(kernel, 1, 8, nullptr));
  EXPECT_EQ(launch(kernel, 2), CL_INVALID_WORK_GROUP_SIZE);

  cl_event gate = keep(clCreateUserEvent(context, nullptr));
  EXPECT_OK(clEnqueueWaitForEvents(queue, 1, &gate));
  EXPECT_OK(launch(kernel, 2, 2));
  vector.s[2] = 99;
  EXPECT_OK(clSetKernelArg(kernel, 2, sizeof vector, &vector));
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(read(out), Ints({3, 7}));
}

TEST_F(Programs, AChosenGroupDividesTheGrid) {
  cl_mem out = buffer_of(Ints(6));
  cl_kernel kernel = kernel_of(build(R"(kernel void k(global int* p) {
    for (int d = 0; d < 3; ++d) {
      atomic_max(&p[d], get_global_id(d));
      atomic_max(&p[3 + d], get_local_size(d));
    }
  })"),
                               out);
  const size_t offset[] = {1000, 20, 5};
  const size_t grid[] = {50, 7, 2};
  EXPECT_OK(clEnqueueNDRangeKernel(queue, kernel, 3, offset, grid, nullptr, 0, nullptr, nullptr));
  EXPECT_EQ(read(out), Ints({1049, 26, 6, 50, 1, 2}));

  const size_t beyond = UINT32_MAX;
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 1, &beyond, grid, nullptr, 0, nullptr, nullptr),
            CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, grid, grid, 0, nullptr, nullptr),
            CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 4, nullptr, grid, nullptr, 0, nullptr, nullptr),
            CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch(kernel, 0), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(launch(kernel, 10, 3), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch(kernel, 512, 512), CL_INVALID_WORK_ITEM_SIZE);

  const auto ask = reinterpret_cast<decltype(&clGetKernelSubGroupInfo)>(
      clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSubGroupInfoKHR"));
  EXPECT_EQ(info<size_t>(ask, kernel, device, cl_uint{CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE_KHR},
                         sizeof(size_t), grid),
            7);
}

// A full group of the default core leaves each work-item 64 registers.
TEST_F(Programs, AKernelWithTooManyRegistersForItsGroupSpills) {
  constexpr int kept = 90;
  constexpr int items = 256;
  cl_program program = build(R"(kernel void k(global volatile int* p) {
    int kept[90], sum = 0, id = get_global_id(0);
    #pragma unroll
    for (int i = 0; i < 90; ++i) kept[i] = p[id] + id + i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    #pragma unroll
    for (int i = 0; i < 90; ++i) sum += kept[i] ^ p[id];
    p[id] = sum;
  })");
  cl_kernel kernel = kernel_of(program, nullptr);
  EXPECT_EQ(
      info<size_t>(clGetKernelWorkGroupInfo, kernel, device, cl_uint{CL_KERNEL_WORK_GROUP_SIZE}),
      items);
  const Ints sums = result_of(program, items, items);
  for (int id = 0; id < items; ++id) {
    ASSERT_EQ(sums[static_cast<size_t>(id)], kept * id + kept * (kept - 1) / 2);
  }
}

TEST_F(Programs, TheHostsRoundingModeChangesNothing) {
  std::fesetround(FE_DOWNWARD);
  const Ints bits = result_of(
      build("kernel void k(global float* p) { *p = (*p + 1) / (get_global_size(0) + 2); }"), 1);
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(bits, Ints{0x3EAAAAAB});
}

}  // namespace
}  // namespace heddle
