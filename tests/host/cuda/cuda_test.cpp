#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/host/cuda/random_source.h"
#include "tests/support/program.h"

namespace heddle {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Cuda : public ProgramTest {
 protected:
  static std::string here(const std::string& name) {
    return HEDDLE_SOURCE_DIR "/tests/host/cuda/" + name;
  }

  // Both return the program's output.
  std::string exec(const Words& options = {"--device", "emulator"}) const {
    return succeed(Words{"exec"} + options + Words{"--", "./a.out"});
  }
  std::string run(const Words& command) const {
    const ProcessResult result = run_process(command, folder);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    return result.out;
  }

  void expect_refused(const std::string& source, const Words& words) const {
    write("k.cu", source);
    const ProcessResult result = heddle({"cc", "-c", "k.cu"});
    EXPECT_EQ(result.status, 2);
    for (const std::string& word : words) EXPECT_THAT(result.err, HasSubstr(word));
    EXPECT_FALSE(exists("k.o"));
  }

  [[nodiscard]] std::string toolkit() const {
    const std::string line = succeed({"cc", "--print-folder"});
    return line.substr(0, line.size() - 1);
  }

  // A kernel in one file calls a function, and the host reads a variable, of another.
  void write_linked_files() const {
    write("part.cu",
          "__device__ int base = 40;\nstatic __global__ void k() {}\n"
          "__device__ int plus(int x) { return base + x; }\nvoid other() { k<<<1, 1>>>(); }");
    write("main.cu", R"(
      extern __device__ int base;
      __device__ int plus(int);
      extern "C" int from_c(void);
      void other();
      static __global__ void k(int x) { printf("%d\n", plus(x)); }
      int main() {
        const int more = 50;
        cudaMemcpyToSymbol(base, &more, 4);
        other();
        k<<<1, 1>>>(from_c());
      })");
    write("plain.c",
          "#include <cuda_runtime.h>\nint from_c(void) { int new; cudaGetDeviceCount(&new); return "
          "new + TWO; }");
  }

  const std::string example = HEDDLE_SOURCE_DIR "/firmware/examples/vector_add.cu";
  const std::string all_right = "0 of 10000 sums are wrong (no error)\n";
};

TEST_F(Cuda, GoesFromSourceToAReportOnFermiOrRunsAlone) {
  succeed({"cc", example});
  EXPECT_EQ(exec({"--report", "r.html", "--stats", "s.json"}), all_right);
  const auto statistics = nlohmann::json::parse(read("s.json"));
  EXPECT_EQ(statistics.at("config").at("preset"), "fermi");
  EXPECT_EQ(statistics.at("launches").at(0).at("kernel"), "add");
  EXPECT_THAT(read("r.html"), HasSubstr("sum[i] = a[i] + b[i];"));
  EXPECT_EQ(run({"./a.out"}), all_right);

  // Behind a shell it would have got warps of 8 unnoticed.
  EXPECT_THAT(heddle({"exec", "--", "sh", "-c", "exec ./a.out"}).err, HasSubstr("add -c fermi"));
  EXPECT_THAT(heddle({"exec", "--build-options=-DN=1", "--", "./a.out"}).err,
              HasSubstr("give -D, -U and -I to `heddle cc`"));
}

TEST_F(Cuda, TheLanguageWorksWithAnyWarpSizeAndUnoptimised) {
  succeed({"cc", "-O2", here("language.cu")});
  for (const Words& options : {Words{}, Words{"-c", "small", "--device", "emulator"},
                               Words{"--device", "emulator", "--set", "core.lanes=64",
                                     "--build-options=-cl-opt-disable"}}) {
    EXPECT_EQ(exec(options), "hello device x -1 1099511627776 0.50\ndone\n");
  }
}

TEST_F(Cuda, TheRuntimeWorksAndNamesMistakes) {
  succeed({"cc", here("runtime.cu")});
  for (const char* device : {"emulator", "rtl"}) {
    const ProcessResult result = heddle({"exec", "--device", device, "--", "./a.out"});
    EXPECT_EQ(result.status, 3);
    EXPECT_EQ(result.out, "done\n");
    EXPECT_THAT(
        result.err,
        AllOf(HasSubstr("argument 'values' of kernel increment points to the host's memory"),
              testing::ContainsRegex("runtime.cu:[0-9]+: kernel refuse faulted: .*assert.x > 0")));
  }
}

TEST_F(Cuda, StreamsOverlapOnHardwareQueuesAndEventsCountCycles) {
  write("k.cu", R"(
    __global__ void spin(int* out) { for (volatile int i = 0; i < 20; i = i + 1) *out = i; }
    int main() {
      int* out;
      cudaStream_t streams[2];
      cudaEvent_t start, end;
      float milliseconds;
      cudaMalloc(&out, 512);
      cudaEventCreate(&start), cudaEventCreate(&end);
      for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
      cudaEventRecord(start);
      for (int i = 0; i < 2; ++i) spin<<<1, 1, 0, streams[i]>>>(out + 64 * i);
      cudaEventRecord(end);
      cudaEventSynchronize(end);
      cudaEventElapsedTime(&milliseconds, start, end);
      printf("%.0f", milliseconds * 1e6);
    })");
  succeed({"cc", "k.cu"});
  const int elapsed = std::stoi(
      exec({"-c", HEDDLE_SOURCE_DIR "/tests/host/sharing/shared.toml", "--stats", "s.json"}));
  const auto launches = nlohmann::json::parse(read("s.json")).at("launches");
  const auto end_of = [&](size_t i) {
    return launches[i].at("start_cycle").get<int>() + launches[i].at("cycles").get<int>();
  };
  EXPECT_NE(launches[0].at("hardware_queue"), launches[1].at("hardware_queue"));
  EXPECT_LT(launches[1].at("start_cycle"), end_of(0));
  EXPECT_EQ(elapsed, end_of(1));
}

TEST_F(Cuda, RunAndCompileTakeAKernelAsTheSourceSpellsIt) {
  write("k.cu", R"(namespace maths {
    template <class T, int n> __global__ void scale(T* x, T by) {
      extern __shared__ T staged[];
      staged[threadIdx.x] = x[threadIdx.x] * by + n;
      x[threadIdx.x] = __shfl_xor_sync(~0U, staged[threadIdx.x], 1, WIDTH);
    }
    template __global__ void scale<float, 1>(float*, float);
    __global__ void wait(volatile int* flag) {
      while (*flag == 0) continue;
    }
    })");
  const Words scale{"run",
                    "k.cu",
                    "-DWIDTH=32",
                    "--device",
                    "emulator",
                    "--kernel",
                    "maths::scale<float,1>",
                    "--grid",
                    "2",
                    "--arg",
                    "x=iota:f32:2",
                    "--arg",
                    "by=2.5",
                    "--arg",
                    "dynamic_shared=local:8",
                    "--print",
                    "x"};
  EXPECT_EQ(succeed(scale), "3.5\n1\n");
  expect_failure(scale + Words{"-c", "small"}, 3,
                 "k.cu:5: kernel maths::scale<float, 1> faulted: a shuffle or a tile is wider");
  const ProcessResult hung =
      heddle({"run", "k.cu", "-DWIDTH=32", "--device", "emulator", "--kernel", "maths::wait",
              "--grid", "1", "--arg", "flag=zeros:i32:1"});
  EXPECT_THAT(hung.err, AllOf(HasSubstr("kernel maths::wait hung"), HasSubstr("k.cu:9")));
}

TEST_F(Cuda, AKernelCostsWhatItsOpenclTwinCosts) {
  const std::string body = R"({
      SHARED float tile[64];
      float own[4] = {1, 2, 3, 4};
      tile[ID] = in[ID] + own[n & 3];
      BARRIER;
      for (int i = 0; i < n; ++i) out[ID] += in[i * 64 + ID] * pick(tile, i);
    })";
  write("k.cu",
        "#define SHARED __shared__\n#define ID threadIdx.x\n#define BARRIER __syncthreads()\n"
        "__device__ float pick(const float* from, int i) { return from[i & 63]; }\n"
        "__global__ void k(const float* in, float* out, int n)" +
            body);
  write("k.cl",
        "#define SHARED local\n#define ID get_local_id(0)\n#define BARRIER barrier(1)\n"
        "float pick(local const float* from, int i) { return from[i & 63]; }\n"
        "kernel void k(global const float* in, global float* out, int n)" +
            body);
  const auto instructions = [&](const std::string& file) {
    succeed({"run", file, "-c", "fermi", "--device", "emulator", "--grid", "64", "--arg",
             "in=iota:f32:4096", "--arg", "out=zeros:f32:64", "--arg", "n=64", "--stats",
             "s.json"});
    return nlohmann::json::parse(read("s.json"))
        .at("launches")
        .at(0)
        .at("warp_instructions")
        .get<double>();
  };
  EXPECT_NEAR(instructions("k.cu") / instructions("k.cl"), 1, 0.03);
}

TEST_F(Cuda, RefusesWhatItLacksWithTheLineAndAWayOut) {
  expect_refused("__global__ void k(int* p) {\n asm(\"mov.u32 %0, %%smid;\" : \"=r\"(*p));\n}",
                 {"k.cu:2: error", "inline PTX", "an intrinsic"});
  expect_refused("\n#include <thrust/sort.h>",
                 {"k.cu:2:", "NVIDIA's libraries", "a kernel of your own"});
  expect_refused("__global__ void a() {}\n__global__ void k() { a<<<1, 1>>>(); }",
                 {"k.cu:2:", "<<<>>> in device code", "enqueue_kernel"});
  expect_refused("__global__ void k(void** p) {\n *p = malloc(4);\n}",
                 {"k.cu:2: error", "cudaMalloc on the host"});
  expect_failure({"cc", "k.cu", "-lcublas"}, 2,
                 "-lcublas: Heddle does not have NVIDIA's libraries");
  expect_failure({"cc", "k.cu", "--frobnicate"}, 2, "does not know the option --frobnicate");
  expect_failure({"cc", "k.cu", "-o"}, 2, "-o needs a value");
  expect_failure({"cc", "-o", "k.cu", "k.cu"}, 2, "would overwrite k.cu");
}

TEST_F(Cuda, TakesNvccsPlaceInAMakefile) {
  write_linked_files();
  write("Makefile",
        "a.out: main.o part.o plain.o\n\tnvcc -arch=sm_35 $^ -L/usr/local/cuda/lib64 -lcudart "
        "-lcuda -lm -o $@\n"
        "%.o: %.cu\n\tnvcc -dc -O3 -g -G -gencode arch=compute_70,code=sm_70 --use_fast_math "
        "-std=c++14 -Xcompiler -Wall,-fPIC $<\n"
        "%.o: %.c\n\tnvcc -c -I /usr/local/cuda/include -D TWO=2 $<\n");
  run({"env", fmt::format("PATH={}/bin:{}", toolkit(), std::getenv("PATH")), "make", "-j2"});
  EXPECT_EQ(exec(), "53\n");
}

TEST_F(Cuda, IsCMakesCompiler) {
  write_linked_files();
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(p LANGUAGES C "
        "CUDA)\nfind_package(CUDAToolkit REQUIRED)\n"
        "add_executable(a.out main.cu part.cu plain.c)\ntarget_compile_definitions(a.out PRIVATE "
        "TWO=2)\n"
        "target_link_libraries(a.out CUDA::cudart)\nset_target_properties(a.out PROPERTIES "
        "CUDA_SEPARABLE_COMPILATION ON)\n");
  run({"cmake", "-G", "Ninja", ".", "-DCMAKE_CUDA_COMPILER=" + toolkit() + "/bin/nvcc"});
  run({"ninja"});
  EXPECT_EQ(exec(), "53\n");
}

TEST_F(Cuda, ReadsLaunchesAsEditorsSpaceThem) {
  write("k.cu",
        "\xEF\xBB\xBF__global__ void k() { printf(\"%d\\n\", __LINE__); }\r\nint main() { k << <1, "
        "(4 >> 2) >> > (); }\r\n");
  succeed({"cc", "-cuda", "k.cu"});
  run({"c++", "k.cu.cpp.ii", "-L" + toolkit() + "/lib64", "-lcudart"});
  EXPECT_EQ(exec(), "1\n");
}

// HEDDLE_LONG_TESTS asks for 1,000 kernels.
TEST_F(Cuda, RandomKernelsAgreeWithTheHost) {
  constexpr int at_once = 10;
  const uint64_t kernels = std::getenv("HEDDLE_LONG_TESTS") != nullptr ? 1000 : at_once;
  for (uint64_t seed = 0; seed < kernels; seed += at_once) {
    SCOPED_TRACE(seed);
    write("k.cu", random_cuda_program(seed, at_once));
    succeed({"cc", "-w", "k.cu"});
    EXPECT_EQ(exec({"-c", "small", "--device", seed % 100 == 0 ? "rtl" : "emulator"}), "done\n");
  }
}

}  // namespace
}  // namespace heddle
