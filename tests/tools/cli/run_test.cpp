#include <nlohmann/json.hpp>

#include "tests/support/program.h"
#include "tools/cli/arguments/arguments.h"
#include "tools/cli/arguments/npy.h"

namespace heddle {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

constexpr const char* kernels = R"(
#ifndef STEP
#define STEP 1
#endif
__kernel void scale(float a, __global const float *x, __global float *y) {
  y[get_global_id(0)] = a * x[get_global_id(0)] + STEP;
}
__kernel void spin(volatile __global uint *count) {
  while (true) *count += 1;
}
)";

class Run : public ProgramTest {
 protected:
  Run() { write("my kernels.cl", kernels); }

  static Words scale(const std::string& file = "my kernels.cl", const std::string& x = "iota:f32:3",
                     const std::string& grid = "3") {
    return {"run",   file,    "--kernel", "scale",  "--grid", grid,
            "--arg", "a=0.5", "--arg",    "x=" + x, "--arg",  "y=zeros:f32:3"};
  }

  [[nodiscard]] nlohmann::json statistics() const { return nlohmann::json::parse(read("s.json")); }

  const Words spin{"run", "my kernels.cl", "--kernel",          "spin",    "--grid",
                   "1",   "--arg",         "count=zeros:u32:1", "--stats", "s.json"};
  const Words emulator{"--device", "emulator"};
  const Words print_y = emulator + Words{"--print", "y"};
};

TEST_F(Run, TakesDoublesAndHalves) {
  write("k.cl", R"(kernel void k(double a, global const half* x, global double* y) {
                     y[get_global_id(0)] += a * vload_half(get_global_id(0), x);
                   })");
  write("x.csv", "0.5\n-2\n");
  const Words words{"run", "k.cl", "--grid", "2", "--arg", "a=0.1", "--arg", "y=iota:f64:2"};
  EXPECT_EQ(succeed(words + print_y + Words{"--arg", "x=x.csv"}), "0.05\n0.8\n");
  EXPECT_EQ(succeed(words + print_y + Words{"--arg", "x=zeros:u16:2"}), "0\n1\n");
}

TEST_F(Run, TakesAnArrayAsAnImage) {
  write("k.cl", R"(kernel void k(read_only image2d_t in, sampler_t s, global float* y) {
                     y[0] = get_image_width(in), y[1] = read_imagef(in, s, (float2)(1, 9)).y;
                   })");
  write("in.npy", to_npy({ScalarType::u8, {1, 2, 2}, {7, 0, 7, 255}}));
  write("flat.npy", to_npy({ScalarType::u8, {1, 2, 3}, {1, 2, 3, 4, 5, 6}}));
  const Words words{"run", "k.cl", "--grid", "1", "--arg", "s=0x22", "--arg", "y=zeros:f32:2"};
  EXPECT_EQ(succeed(words + print_y + Words{"--arg", "in=in.npy"}), "2\n0.5\n");
  expect_failure(words + print_y + Words{"--arg", "in=flat.npy"}, 2, "1, 2 or 4 channels");
}

TEST_F(Run, PrintsResultsToStdoutAndASummaryToStderr) {
  const ProcessResult result = heddle(scale() + print_y + Words{"--print", "x"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "1\n1.5\n2\n\n0\n1\n2\n");
  EXPECT_THAT(result.err, testing::StartsWith("scale: "));
  EXPECT_THAT(result.err, testing::Not(HasSubstr("\r")));
}

TEST_F(Run, PassesDefinesAndIncludeFolders) {
  std::filesystem::create_directory(folder / "my headers");
  write("my headers/all.h", kernels);
  write("k.cl", "#include <all.h>\n");
  EXPECT_EQ(succeed(scale("k.cl") + print_y + Words{"-DSTEP=(1,7)", "-I", "my headers"}),
            "7\n7.5\n8\n");
}

TEST_F(Run, TakesEveryKindOfParameter) {
  write("k.cl", R"(
    typedef struct { short low; int high; } Pair;
    __kernel void k(char c, int3 v, Pair p, ulong big, __local int *shared, __global long *out) {
      shared[get_local_id(0)] = c + get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) != 0) return;
      out[0] = shared[1];
      out[1] = v.x * 100 + v.y * 10 + v.z;
      out[2] = p.high - p.low;
      out[3] = big;
    })");
  write("pair.bin", "\2\0..\11\0\0\0"s);
  EXPECT_EQ(succeed(Words{"run", "k.cl", "--grid", "2", "--arg", "out=zeros:i64:4", "--arg", "c=-5",
                          "--arg", "v=1,2,3", "--arg", "p=pair.bin", "--arg", "big=0x100000001",
                          "--arg", "shared=local:8", "--print", "out"} +
                    emulator),
            "-4\n123\n7\n4294967297\n");
}

TEST_F(Run, ReadsAndSavesNpyAndRawFiles) {
  const std::string floats = "\0\0\0\x40\0\0\x80\x40\0\0\0\xC0"s;  // 2, 4, -2
  const Array x{ScalarType::f32, {1, 3}, {floats.begin(), floats.end()}};
  write("x.npy", to_npy(x));
  succeed(scale("my kernels.cl", "x.npy") + emulator +
          Words{"--save", "x=x.npy", "--save", "y=Y.NPY", "--save", "y=y.bin"});
  const std::string results = "\0\0\0\x40\0\0\x40\x40\0\0\0\0"s;  // 2, 3, 0
  EXPECT_EQ(read("x.npy"), to_npy(x));
  EXPECT_EQ(read("y.bin"), results);
  EXPECT_EQ(read("Y.NPY"), to_npy({ScalarType::f32, {3}, {results.begin(), results.end()}}));
  EXPECT_EQ(succeed(scale("my kernels.cl", "y.bin") + print_y), "2\n2.5\n1\n");
}

TEST_F(Run, AcceptsWhatCompileWrites) {
  EXPECT_THAT(succeed({"compile", "my kernels.cl"}), HasSubstr("fma_f32 r"));
  succeed({"compile", "my kernels.cl", "-o", "k.hsail"});
  EXPECT_EQ(succeed({"compile", "my kernels.cl", "--emit", "hsail"}), read("k.hsail"));
  succeed({"compile", "-c", "fermi", "my kernels.cl", "-o", "k.o"});
  ASSERT_EQ(run_process({"HSAILasm", "k.hsail", "-o", "k.brig"}, folder).status, 0);
  for (const std::string file : {"k.hsail", "k.o", "k.brig"}) {
    EXPECT_EQ(succeed(scale(file) + print_y), "1\n1.5\n2\n") << file;
  }
}

TEST_F(Run, AcceptsBrigWithAnExtraSectionOfAnySize) {
  succeed({"compile", "my kernels.cl", "-o", "k.hsail"});
  ASSERT_EQ(run_process({"HSAILasm", "k.hsail", "-o", "k.brig"}, folder).status, 0);
  // The module gains a section of 39 bytes, and then a new index of its four.
  std::string brig = read("k.brig");
  const auto bytes_of = [](auto number) {
    return std::string(reinterpret_cast<char*>(&number), sizeof number);
  };
  uint64_t index = 0;
  std::memcpy(&index, &brig[96], sizeof index);
  const std::string offsets = brig.substr(index, 24) + bytes_of(uint64_t{brig.size()});
  brig += bytes_of(uint64_t{39}) + bytes_of(32U) + bytes_of(5U) + "debug" + std::string(27, '\0');
  brig.replace(92, 12, bytes_of(4U) + bytes_of(uint64_t{brig.size()}));
  brig += offsets;
  brig.replace(16, 8, bytes_of(uint64_t{brig.size()}));
  write("k.brig", brig);
  EXPECT_EQ(succeed(scale("k.brig") + print_y), "1\n1.5\n2\n");
}

TEST_F(Run, TheDefaultGroupDividesTheGrid) {
  write("k.cl",
        "kernel void k(global uint* o) { o[0] = get_local_size(0) * get_num_groups(0); "
        "o[1] = get_local_size(1) * get_num_groups(1); }");
  const Words run = Words{"run", "k.cl", "--arg", "o=zeros:u32:2", "--print", "o"} + emulator;
  EXPECT_EQ(succeed(run + Words{"--grid", "1000"}), "1000\n1\n");
  EXPECT_EQ(succeed(run + Words{"--grid", "10,263"}), "10\n263\n");
}

TEST_F(Run, ReadsAndSavesNumbersAsText) {
  write("x.csv", "x\r\n2\r\n4\r\n-3\r\n");
  succeed(scale("my kernels.cl", "x.csv") + emulator + Words{"--save", "y=y.csv"});
  EXPECT_EQ(read("y.csv"), "2\n3\n-0.5\n");
}

TEST_F(Run, RunningOutOfMemoryIsSaidInPlainWords) {
  succeed({"compile", "my kernels.cl", "-o", "k.hsail"});
  const ProcessResult result = heddle(
      scale("k.hsail", "zeros:f32:200000000") + emulator + Words{"--set", "memory.size_mib=1024"},
      {"prlimit", "--as=300000000"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("run out of memory"));
}

TEST_F(Run, ASourceErrorLeavesTheOldOutput) {
  write("bad.cl", "\n__kernel void k() { nothing(); }");
  write("k.o", "old");
  expect_failure({"compile", "bad.cl", "-o", "k.o"}, 2, "bad.cl:2");
  expect_failure({"compile", "bad.cl", "-o", "./bad.cl"}, 2, "would overwrite the source");
  EXPECT_EQ(read("k.o"), "old");
}

TEST_F(Run, RefusesBeforeItBuildsAModel) {
  write("x.bin", std::string(12, '\0'));
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--arg", "b=1"}, "no parameter b\nscale takes:\n  a "},
      {{"--print", "a"}, "the buffers are x, y"},
      {{"--save", "y=nowhere/y.npy"}, "there is no folder"},
      {{"--save", "y=same", "--stats", "./same"}, "would overwrite the file of --stats"},
      {{"--stats", "x.bin"}, "would overwrite the file of --arg"},
      {{"--wave", "."}, "this is a folder"},
      {{"--wave", "w.fst", "--device", "emulator"}, "--wave needs --device rtl"},
      {{"--max-cycles", "-1"}, "--max-cycles -1"},
      {{"--group", "257"}, "too large"},
  };
  for (const auto& [options, message] : cases) {
    const ProcessResult result =
        heddle(scale("my kernels.cl", "x.bin") + options, {"env", "HEDDLE_CACHE=cache"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_FALSE(exists("cache"));
  expect_failure({"run", "my kernels.cl", "--grid", "1"}, 2, "--kernel");
}

TEST_F(Run, AFaultWritesStatisticsButNoResults) {
  expect_failure(scale("my kernels.cl", "iota:f32:4", "4") + print_y +
                     Words{"--stats", "s.json", "--save", "y=y.bin"},
                 3, "my kernels.cl:6");
  EXPECT_EQ(statistics()["exit_status"], 3);
  EXPECT_EQ(statistics()["launches"][0]["kernel"], "scale");
  EXPECT_FALSE(exists("y.bin"));
  succeed(scale("my kernels.cl", "iota:f32:4", "4") + emulator + Words{"--no-check"});
}

TEST_F(Run, PrintsWhatAKernelPrintedEvenIfItFaults) {
  write("k.cl", R"(kernel void k(global int* p) { printf("p has %d\n", p[0]); p[1] = 1; })");
  const Words run = Words{"run", "k.cl", "--grid", "1", "--print", "p"} + emulator;
  EXPECT_EQ(succeed(run + Words{"--arg", "p=zeros:i32:2"}), "p has 0\n0\n1\n");
  const ProcessResult fault = heddle(run + Words{"--arg", "p=zeros:i32:1"});
  EXPECT_EQ(fault.status, 3);
  EXPECT_EQ(fault.out, "p has 0\n");
}

TEST_F(Run, AHangWritesStatisticsAndWave) {
  expect_failure(spin + Words{"-c", "tiny", "--max-cycles", "2000", "--wave", "w.fst"}, 3, "2000");
  EXPECT_GE(statistics()["cycles"], 1900);
  EXPECT_THAT(run_process({"fst2vcd", "w.fst"}, folder).out, HasSubstr("$scope module heddle_gpu"));
}

// `script` gives the program a terminal, into which Ctrl-C is typed once progress has appeared.
TEST_F(Run, ShowsProgressOnATerminalAndSurvivesCtrlC) {
  const std::string command =
      shell_command(Words{"exec", HEDDLE_PROGRAM} + spin + emulator + Words{"--max-cycles", "0"});
  const std::string typist =
      R"((until grep -qs 'warp instructions' log; do sleep 0.1; done; printf '\003') | script -qefc "$0" log)";
  const ProcessResult result = run_process({"timeout", "120", "sh", "-c", typist, command}, folder);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("heddle: interrupted"));
  EXPECT_GT(statistics()["launches"][0]["warp_instructions"], 0);
}

TEST_F(Run, TheVerilogsStatisticsAddUpAndMatchTheEmulators) {
  const Words options{"-c", "tiny", "--print", "y", "--stats", "s.json"};
  succeed(scale() + options + emulator);
  const nlohmann::json emulated = statistics()["launches"][0];
  EXPECT_EQ(succeed(scale() + options), "1\n1.5\n2\n");
  const nlohmann::json all = statistics();
  const nlohmann::json& launch = all.at("launches").at(0);
  EXPECT_EQ(all.at("version"), 1);
  EXPECT_EQ(all.at("config").at("core").at("lanes"), 4);
  EXPECT_GT(all.at("simulation_seconds"), 0);
  EXPECT_EQ(all.at("cycles"), launch.at("cycles"));
  EXPECT_EQ(launch.at("queue"), 0);
  EXPECT_GT(launch.at("start_cycle"), 0);
  EXPECT_EQ(launch.at("warp_instructions"), emulated.at("warp_instructions"));
  EXPECT_EQ(launch.at("warp_instructions"), launch.at("issue_slots").at("issued"));
  EXPECT_EQ(launch.at("lane_instructions"), 3 * launch.at("warp_instructions").get<int>());
  int slots = 0;
  for (const int count : launch.at("issue_slots")) slots += count;
  EXPECT_EQ(launch.at("cycles"), slots);
}

}  // namespace
}  // namespace heddle
