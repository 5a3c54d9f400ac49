#include <gmock/gmock.h>

#include <array>
#include <bit>

#include "tests/host/opencl/fixture.h"

namespace heddle {
namespace {

using testing::ElementsAre;
using Extent = std::array<size_t, 3>;

class Images : public OpenclTest {
 protected:
  cl_mem image_of(cl_image_format format, cl_image_desc shape, void* pixels = nullptr,
                  cl_mem_flags flags = CL_MEM_COPY_HOST_PTR) {
    return keep(
        clCreateImage(context, pixels != nullptr ? flags : 0, &format, &shape, pixels, nullptr));
  }

  static cl_image_desc shape_of(cl_mem_object_type type, Extent size, size_t row_pitch = 0) {
    const size_t layers = size.at(type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2);
    return {type, size[0], size[1], size[2], layers, row_pitch, 0, 0, 0, {}};
  }

  template <typename T>
  std::vector<T> pixels_of(cl_mem image, Extent region, size_t channels = 1) {
    std::vector<T> pixels(region[0] * region[1] * region[2] * channels);
    EXPECT_OK(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0,
                                 pixels.data(), 0, nullptr, nullptr));
    return pixels;
  }

  // Each expression gives a float, and may use the image `in` and the sampler `s`.
  std::vector<float> evaluate(const std::string& type, cl_mem image,
                              const std::vector<std::string>& expressions, cl_sampler sampler) {
    std::string source =
        "kernel void k(global float* out, read_only " + type + " in, sampler_t s) {";
    for (const std::string& expression : expressions) source += "*out++ = " + expression + ";";
    cl_mem out = buffer_of(Ints(expressions.size()));
    cl_kernel kernel = kernel_of(build(source + "}"), out);
    EXPECT_OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), static_cast<void*>(&image)));
    EXPECT_OK(clSetKernelArg(kernel, 2, sizeof(cl_sampler), static_cast<void*>(&sampler)));
    EXPECT_OK(launch(kernel, 1));
    std::vector<float> results;
    for (const int bits : read(out)) results.push_back(std::bit_cast<float>(bits));
    return results;
  }

  cl_sampler sampler_of(cl_bool normalised, cl_addressing_mode addressing, cl_filter_mode filter) {
    return keep(clCreateSampler(context, normalised, addressing, filter, nullptr),
                clReleaseSampler);
  }

  Extent origin{};
};

TEST_F(Images, SamplersAddressAndFilter) {
  std::array<float, 8> pixels{0, 1, 2, 3, 10, 11, 12, 13};
  cl_mem image = image_of({CL_R, CL_FLOAT}, shape_of(CL_MEM_OBJECT_IMAGE2D, {4, 2}), pixels.data());
  const auto at = [&](cl_addressing_mode addressing, cl_filter_mode filter) {
    return evaluate("image2d_t", image,
                    {"read_imagef(in, s, (float2)(0.5f, 0.5f)).x",
                     "read_imagef(in, s, (float2)(1.375f, 0.75f)).x",
                     "read_imagef(in, s, (float2)(0, 0.75f)).x"},
                    sampler_of(CL_TRUE, addressing, filter));
  };
  EXPECT_THAT(at(CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST), ElementsAre(12, 13, 10));
  EXPECT_THAT(at(CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR), ElementsAre(6.5, 13, 10));
  EXPECT_THAT(at(CL_ADDRESS_CLAMP, CL_FILTER_LINEAR), ElementsAre(6.5, 0, 5));
  EXPECT_THAT(at(CL_ADDRESS_REPEAT, CL_FILTER_LINEAR), ElementsAre(6.5, 11, 11.5));
  EXPECT_THAT(at(CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST), ElementsAre(12, 12, 10));
}

TEST_F(Images, ChannelsAreOrderedAndScaled) {
  std::array<uint8_t, 8> pixels{0, 51, 255, 102, 1, 2, 3, 4};
  cl_mem image = image_of({CL_BGRA, CL_UNORM_INT8}, shape_of(CL_MEM_OBJECT_IMAGE1D_ARRAY, {1, 2}),
                          pixels.data());
  EXPECT_THAT(evaluate("image1d_array_t", image,
                       {"read_imagef(in, s, (float2)(0, -3)).x", "read_imagef(in, (int2)0).z",
                        "rint(255 * read_imagef(in, s, (float2)(0, 0.6f)).x)",
                        "get_image_array_size(in)", "get_image_channel_order(in) == CLK_BGRA"},
                       sampler_of(CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST)),
              ElementsAre(1, 0, 3, 2, 1));
}

TEST_F(Images, KernelsAndFillsSaturateAlike) {
  cl_mem image = image_of({CL_RG, CL_SIGNED_INT8}, shape_of(CL_MEM_OBJECT_IMAGE3D, {1, 1, 2}));
  const std::array colour{-300, 200, 0, 0};
  const Extent one{1, 1, 1};
  EXPECT_OK(clEnqueueFillImage(queue, image, colour.data(), origin.data(), one.data(), 0, nullptr,
                               nullptr));
  EXPECT_OK(launch(kernel_of(build(R"(
      #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
      kernel void k(write_only image3d_t out) {
        write_imagei(out, (int4)(0, 0, get_global_id(0) + 1, 0), (int4)(-300, 200, 1, 1));
      })"),
                             image),
                   4));
  EXPECT_THAT(pixels_of<int8_t>(image, {1, 1, 2}, 2), ElementsAre(-128, 127, -128, 127));
}

TEST_F(Images, CopiesAndMapsKeepToTheirBox) {
  Ints memory = iota(12);
  cl_mem image = image_of({CL_R, CL_SIGNED_INT32}, shape_of(CL_MEM_OBJECT_IMAGE2D, {3, 3}, 16),
                          memory.data(), CL_MEM_USE_HOST_PTR);
  const Extent corner{1, 1, 0};
  const Extent square{2, 2, 1};
  cl_mem buffer = buffer_of(Ints(5));
  EXPECT_OK(clEnqueueCopyImageToBuffer(queue, image, buffer, corner.data(), square.data(), 4, 0,
                                       nullptr, nullptr));
  EXPECT_THAT(read(buffer), ElementsAre(0, 5, 6, 9, 10));
  size_t pitch = 0;
  auto* view = static_cast<int*>(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE,
                                                   corner.data(), square.data(), &pitch, nullptr, 0,
                                                   nullptr, nullptr, nullptr));
  EXPECT_EQ(view, &memory[5]);
  view[pitch / 4] = memory[8] = -1;
  EXPECT_OK(clEnqueueUnmapMemObject(queue, image, view, 0, nullptr, nullptr));
  EXPECT_THAT(pixels_of<int>(image, {3, 3, 1}), ElementsAre(0, 1, 2, 4, 5, 6, 8, -1, 10));
}

TEST_F(Images, MistakesAreRefused) {
  const auto refusal = [&](cl_image_format format, cl_image_desc shape) {
    return error_of(clCreateImage, context, cl_mem_flags{0}, &format, &shape, nullptr);
  };
  const cl_image_desc square = shape_of(CL_MEM_OBJECT_IMAGE2D, {2, 2});
  EXPECT_EQ(refusal({CL_RGB, CL_UNORM_SHORT_565}, square), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(refusal({CL_R, CL_FLOAT}, shape_of(CL_MEM_OBJECT_IMAGE2D, {8193, 2})),
            CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(refusal({CL_RGBA, CL_FLOAT}, shape_of(CL_MEM_OBJECT_IMAGE3D, {2048, 2048, 2048})),
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
  cl_mem image = image_of({CL_R, CL_FLOAT}, square);
  std::array<float, 6> pixels{};
  const Extent wide{3, 1, 1};
  EXPECT_EQ(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), wide.data(), 0, 0,
                               pixels.data(), 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue, image, CL_TRUE, 0, 4, pixels.data(), 0, nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
  cl_mem buffer = buffer_of({0});
  cl_kernel kernel =
      kernel_of(build("kernel void k(global int* out, read_only image2d_t in) {}"), buffer);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<void*>(&image)),
            CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_mem), static_cast<void*>(&buffer)),
            CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(info<cl_uint>(clGetKernelInfo, kernel, cl_kernel_info{CL_KERNEL_NUM_ARGS}), 2);
}

}  // namespace
}  // namespace heddle
