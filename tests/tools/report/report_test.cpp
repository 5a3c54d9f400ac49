#include <random>

#include "gen/config/load.h"
#include "host/driver/compile.h"
#include "isa/emulator/simt_stack.h"
#include "tests/host/sharing/shared_gpu.h"
#include "tests/tools/report/report_fixture.h"
#include "tools/report/page.h"

namespace heddle {
namespace {

using testing::HasSubstr;

const std::string here = HEDDLE_SOURCE_DIR "/tests/tools/report/";
const Words paths{"run",   here + "paths.cl",   "--grid", "256",
                  "--arg", "in=random:u32:256", "--arg",  "out=zeros:u32:257"};
const Words reported{"--report", "r.html"};
const Words tiny{"-c", "tiny"};

class Report : public ReportFixture {
 protected:
  // Runs a scenario of drive.js on r.html.
  void drive(const std::string& scenario) const {
    std::string page = read("r.html");
    page.insert(page.rfind("</body>"), "<script>drive('" + scenario + "');</script>");
    page.insert(page.find("<title>"),
                "<script>" + read_file(here + "drive.js", SIZE_MAX) + "</script>");
    write("driven.html", page);
    const ProcessResult result = run_process(
        {"timeout", "100", "chromium", "--headless", "--no-sandbox", "--no-zygote", "--disable-gpu",
         "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--user-data-dir=" + (folder / "profile").string(), "--window-size=1400,1200",
         "--dump-dom", "file://" + (folder / "driven.html").string()});
    EXPECT_THAT(result.out.substr(0, 4000), HasSubstr("<body>all is well")) << result.err;
  }

  // Runs a kernel `k` whose parameter is the buffer `out`.
  ProcessResult run(const std::string& body, const Words& options) const {
    write("k.cl", "kernel void k(global uint* out) {\n" + body + "\n}\n");
    return heddle(Words{"run", "k.cl", "--arg", "out=zeros:u32:4096"} + reported + options);
  }
};

TEST_F(Report, CountsWhatTheHardwareCounts) {
  for (const char* preset : {"tiny", "small", "fermi"}) {
    succeed(paths + reported + Words{"-c", preset, "--group", "16", "--stats", "s.json"});
    EXPECT_EQ(disagreements("r.html"), "") << preset;
    EXPECT_EQ(
        query("r.html", ".launches[0].counters | [.cycles, .issued, .lsu_busy]") + "\n",
        run_process({"jq", "-c", ".launches[0] | [.cycles, .issue_slots[\"issued\", \"lsu_busy\"]]",
                     "s.json"},
                    folder)
            .out);
    EXPECT_EQ(
        query("r.html", "[.version, .exit_status, (.launches[0].buffers | map(.name) | sort)]"),
        R"([1,0,["in","out","shared","the kernel's arguments"]])");
  }
  // Only the kernel's mistakes depend on the checks.
  std::string checked = read("r.html");
  const size_t mistakes = checked.find(R"("mistakes":[{)") + 12;
  checked.erase(mistakes, checked.find("}]", mistakes) + 1 - mistakes);
  succeed(paths + reported + Words{"-c", "fermi", "--group", "16", "--no-check"});
  EXPECT_TRUE(read("r.html") == checked);
}

TEST_F(Report, AReaderCanChooseAndZoom) {
  succeed(paths + reported + tiny);
  drive("reading");
}

TEST_F(Report, HasEachLaunchOfAProgramAndTheChosenWindow) {
  succeed(Words{"exec", "--report-cycles", "1000:1999"} + reported + Words{"--", ATAX, "256x16"});
  EXPECT_EQ(query("r.html", ".launches | length"), "2");
  EXPECT_EQ(disagreements("r.html"), "");
  drive("switching");
}

TEST_F(Report, ColoursWarpsByKernelWhereKernelsShare) {
  succeed(Words{"exec", "-c", shared_gpu_file, "--set", "gpu.sharing=smk"} + reported +
          Words{"--", TWO_QUEUES, "apart"});
  EXPECT_EQ(query("r.html", "[.launches[].kernel] | sort"), R"(["one","other"])");
  EXPECT_EQ(disagreements("r.html"), "");
  drive("kernels");
}

// Only the driver's own callers can give such names.
TEST_F(Report, ManyLaunchesShareTheirTotalsAndNamesStayText) {
  const Config config = load_config("tiny");
  report::Recorder recorder(config);
  Driver driver = open_driver(DeviceKind::rtl, config, {.check = false, .observer = &recorder});
  CodeObject object = compile_file(here + "paths.cl", {}, driver.target());
  object.kernels[0].name = "<img src=k>";
  Program program = driver.load(object);
  const Buffer in = driver.allocate("<img src=z></script>\xFF", 1024);
  driver.write(in, std::vector<uint8_t>(1024, 1));
  const Buffer out = driver.allocate("out", 2048);
  for (int i = 0; i < 100; ++i) driver.launch(program, {.grid = {4}, .arguments = {in, out}});
  write("r.html", report::page_of(recorder.finish(driver.launches()), 0));
  EXPECT_EQ(query("r.html", "[.launches[].count] | [length, add]"), "[65,100]");
  EXPECT_EQ(disagreements("r.html"), "");
  drive("sharing");
}

TEST_F(Report, ALongRunKeepsItsTotalsAndCutsItsTimeline) {
  const ProcessResult result =
      run("for (uint i = 0; i < 30000; ++i) out[get_global_id(0)] += out[i % 64 + 16];",
          tiny + Words{"--grid", "16", "--no-check"});
  EXPECT_THAT(result.err, HasSubstr("its timeline is full at cycle"));
  EXPECT_EQ(query("r.html", ".cycles > 900000"), "true");
  EXPECT_EQ(disagreements("r.html"), "");
  EXPECT_LT(read("r.html").size(), 2'500'000U);
}

TEST_F(Report, SourceAndFileNamesStayText) {
  const std::string name = "<img src=y>&amp;.cl";
  write(name,
        "\xEF\xBB\xBF// </script><img src=x onerror=\"problems.push(1)\"><!--<script>{{detail}} "
        "\xFF\xFE \xC3\xA9\r\n"
        "// \r"
        "kernel void k(global uint* out) {\r\n"
        "  out[get_global_id(0)] += 1;\r\n"
        "}\r\n");
  expect_failure(Words{"run", name, "--grid", "64", "--arg", "out=zeros:u32:60"} + tiny + reported,
                 3, "out");
  EXPECT_EQ(query("r.html", ".exit_status"), "3");
  drive("hostile");
}

TEST_F(Report, TakesInNoFileButSource) {
  write("notes.txt", "private words\n");
  write("twice.h", "uint twice(uint x) { return 2 * x; }  // public words\n");
  write("k.cl",
        "#include \"twice.h\"\n#line 1 \"notes.txt\"\n"
        "kernel void k(global uint* out) { out[0] = twice(out[1]); }\n");
  succeed(Words{"run", "k.cl", "--grid", "1", "--arg", "out=zeros:u32:2"} + tiny + reported);
  EXPECT_TRUE(read("r.html").find("public words") != std::string::npos);
  EXPECT_TRUE(read("r.html").find("private words") == std::string::npos);
}

TEST_F(Report, TellsOfAHangAFaultOrAnInterruption) {
  const std::string spin = "for (;;) atomic_inc(out);";
  EXPECT_EQ(run(spin, tiny + Words{"--grid", "8", "--max-cycles", "5000"}).status, 3);
  EXPECT_EQ(query("r.html", ".launches[0].traced.global_atomics > 50"), "true");
  drive("hung");

  EXPECT_EQ(run("*(global uint*)((global char*)out + out[0] + 1) = 1;",
                tiny + Words{"--grid", "8", "--no-check"})
                .status,
            3);
  EXPECT_THAT(query("r.html", ".failures[0].message"), HasSubstr("k.cl:2"));

  // The kernel never ends, and the wave's view appears once its model is loaded.
  write("k.cl", "kernel void k(global uint* out) { " + spin + " }");
  const Words interrupter{"timeout",
                          "300",
                          "sh",
                          "-c",
                          R"("$@" & until [ -e w.gtkw ]; do sleep 0.1; done; kill $!; wait $!)",
                          "sh"};
  EXPECT_EQ(heddle(Words{"run", "k.cl", "--grid", "8", "--arg", "out=zeros:u32:1", "--wave",
                         "w.fst", "--max-cycles", "0"} +
                       tiny + reported,
                   interrupter)
                .status,
            1);
  EXPECT_EQ(query("r.html", "[.exit_status, .failures[0].message, .cycles > 0]"),
            R"([1,"interrupted",true])");
}

TEST_F(Report, OfAProgramThatLaunchesNothingSaysSo) {
  succeed(Words{"exec"} + reported + Words{"--", "true"});
  drive("empty");
}

TEST_F(Report, IsRefusedBeforeARunThatCannotHaveOne) {
  expect_failure(paths + reported + Words{"--device", "emulator"}, 2, "the emulator has no trace");
  expect_failure(paths + reported + Words{"--device", "serial:none"}, 2, "a board has no trace");
  expect_failure(Words{"exec", "--device", "emulator"} + reported + Words{"--", "touch", "ran"}, 2,
                 "the emulator has no trace");
  expect_failure(paths + reported + Words{"--report-cycles", "9:1"}, 2, "FIRST is after LAST");
  expect_failure(paths + reported + Words{"--stats", "r.html"}, 2, "would overwrite");
  EXPECT_FALSE(exists("r.html") || exists("ran"));
}

TEST_F(Report, PointsOutALiteralThatMakesADouble) {
  const auto found = [&](const std::string& factor) {
    run("out[get_global_id(0)] = as_uint(as_float(out[get_global_id(0)] + 1) * " + factor + ");",
        tiny + Words{"--grid", "16"});
    return query("r.html",
                 R"([.launches[0].findings[].kind] | index("accidental_double") != null)");
  };
  EXPECT_EQ(found("(float)0.3"), "false");
  EXPECT_EQ(found("1 + 0 * (float)(as_float(out[99]) * 0.3)"), "true");
  EXPECT_EQ(found("1 + 0 * (float)((double)as_float(out[99]) * 0.3)"), "false");
}

TEST_F(Report, BlamesNeitherAnAcquireNorAnOffsetOnTheKernelsLayout) {
  run(R"(uint sum = 0;
         for (uint i = 0; i < 64; ++i) {
           sum += out[get_global_id(0) + 1 + i % 2];
           read_mem_fence(CLK_GLOBAL_MEM_FENCE);
         }
         out[1024 + get_global_id(0)] = sum;)",
      tiny + Words{"--grid", "16"});
  EXPECT_EQ(query("r.html", R"(.launches[0].buffers[] | select(.name == "out")
                               | [.invalidated > 50, .capacity + .conflict, .transactions > .fewest])"),
            "[true,0,true]");
  EXPECT_EQ(findings("r.html"), "");
}

TEST_F(Report, NamesCampingAndPoorRowLocality) {
  write("k.cl",
        "kernel void k(global const uint* in, global uint* out, uint stride) {\n"
        "  if (in[get_global_id(0) * stride] != 0) *out = 1;\n}");
  const auto found_with = [&](const std::string& stride) {
    succeed({"run", "k.cl", "--grid", "512", "--arg", "in=zeros:u32:34000000", "--arg",
             "out=zeros:u32:1", "--arg", "stride=" + stride, "--set", "memory.model=dram", "--set",
             "dram.channels=4", "--set", "dram.core_mhz=3000", "--report", "r.html"});
    return findings("r.html");
  };
  EXPECT_EQ(found_with("65536"), "partition_camping 2 in; row_locality 2 in");
  EXPECT_EQ(found_with("65600"), "row_locality 2 in; uncoalesced 2 in");
  EXPECT_EQ(found_with("64"), "uncoalesced 2 in");
  EXPECT_EQ(query("r.html", "[.launches[0].dram.channels[].bytes > 8000]"),
            "[true,true,true,true]");
}

TEST_F(Report, NamesWhatLimitsOccupancy) {
  const auto limit = [&](const std::string& body, const std::string& grid,
                         const std::string& group) {
    run(body, {"--grid", grid, "--group", group});
    return query("r.html", R"jq(.launches[0] | .occupancy_limits[0] as $limit | "\($limit.name) \(
        $limit.warps) \(.resident_warps | . <= $limit.warps and . > 0.7 * $limit.warps)")jq");
  };
  const std::string work = "uint i = get_global_id(0), x = 0; while (x < 40) x += out[i + x] + 1;";
  EXPECT_EQ(limit(work + "out[i] = x / 99;", "1024", "64"), "warps 32 true");
  EXPECT_EQ(limit(work + "out[i] = x / 99;", "512", "12"), "groups 16 true");
  EXPECT_EQ(limit(work + "out[i] = x / 99;", "25", "12"), "grid 5 true");
  EXPECT_EQ(
      limit(work + "local uint big[3000]; big[i] = x; out[i] = big[x] * (x / 99);", "256", "16"),
      "group_memory 4 true");
  EXPECT_THAT(query("r.html", ".launches[0].findings[].text"),
              HasSubstr("12000 of the 32768 bytes"));
}

// Runs a kernel's control flow with random branches, on the emulator's stack and on the report's.
TEST(PathStack, HasAsManyFramesAsTheEmulatorsAndAccountsForIdleLanes) {
  const CodeObject object = compile_file(here + "paths.cl", {}, {});
  std::vector<Instruction> code;
  for (const uint64_t word : object.kernels[0].code) code.push_back(decode(word));
  std::mt19937_64 random(1);
  size_t deepest = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<report::InstructionProfile> profile(code.size());
    report::PathStack rebuilt;
    LaneMask together = random() | 1;
    LaneMask left = 0;  // Ended or parked. These are charged only while a frame holds them.
    uint64_t idle = 0;
    uint64_t waiting = 0;
    for (SimtStack real(together); real.state() != SimtStack::State::ended;) {
      if (real.state() == SimtStack::State::at_barrier) {
        real.leave_barrier();
        together = real.mask();
        left = 0;
      }
      const Instruction& next = code.at(real.pc());
      rebuilt.advance(real.pc(), real.mask(), next, profile);
      ASSERT_EQ(std::ranges::count(rebuilt.frames(), true, &report::PathStack::Frame::in_hardware),
                real.depth());
      deepest = std::max(deepest, real.depth());
      idle += static_cast<uint64_t>(std::popcount(together & ~real.mask()));
      waiting += static_cast<uint64_t>(std::popcount(together & ~real.mask() & ~left));
      if (next.opcode == Opcode::barrier || next.opcode == Opcode::ret) left |= real.mask();
      const LaneMask taken =
          std::array{LaneMask{0}, ~LaneMask{0}, random()}.at(std::min(random() % 8, 2UL));
      if (row_of(next.opcode).form == Form::branch) {
        real.branch(real.mask() & taken, next.target, next.reconvergence);
      } else if (next.opcode == Opcode::barrier) {
        ASSERT_TRUE(real.park_lanes());
      } else if (next.opcode == Opcode::ret) {
        real.end_lanes();
      } else {
        real.go_to(next.opcode == Opcode::br ? next.target : real.pc() + 1);
      }
    }
    rebuilt.clear(profile);
    uint64_t charged = 0;
    for (const report::InstructionProfile& instruction : profile) charged += instruction.idle_lanes;
    ASSERT_GE(charged, waiting);
    ASSERT_LE(charged, idle);
  }
  EXPECT_GE(deepest, 3U);
}

}  // namespace
}  // namespace heddle
