#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>
#include <thread>

#include "support/cache.h"
#include "support/files.h"
#include "tb/sim/model/build.h"
#include "tests/support/expect_error.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// Points the cache at an empty folder with an awkward name.
class Cache : public testing::Test {
 protected:
  Cache() {
    if (const char* old = std::getenv("HEDDLE_CACHE")) old_ = old;
    setenv("HEDDLE_CACHE", (folder.path() / "a cache's $folder").c_str(), 1);
  }
  ~Cache() override { setenv("HEDDLE_CACHE", old_.c_str(), 1); }

  // Runs the action in another process.
  static pid_t spawn(const std::function<void()>& action) {
    const pid_t child = fork();
    if (child != 0) return child;
    action();
    _exit(0);
  }

  TemporaryFolder folder;

 private:
  std::string old_;
};

TEST_F(Cache, OneOfSeveralProcessesFillsAnEntry) {
  const fs::path log = folder.path() / "log";
  const auto use = [&] {
    const fs::path entry = cached("thing", "key", [&](const fs::path& draft) {
      std::ofstream(log, std::ios::app) << "filled ";
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      write_file(draft / "content", "whole");
    });
    std::ofstream(log, std::ios::app) << read_file(entry / "content", 100) << " ";
  };
  for (const pid_t child : {spawn(use), spawn(use), spawn(use)}) waitpid(child, nullptr, 0);
  EXPECT_EQ(read_file(log, 100), "filled whole whole whole ");
}

TEST_F(Cache, AKilledOrFailedFillLeavesNoEntry) {
  const auto killed = [](const fs::path& draft) {
    write_file(draft / "half", "");
    raise(SIGKILL);
  };
  waitpid(spawn([&] { cached("thing", "key", killed); }), nullptr, 0);
  expect_error(Status::failure, {"no luck"}, [] {
    cached("thing", "key", [](const fs::path&) { fail(Status::failure, "no luck"); });
  });
  bool filled = false;
  EXPECT_FALSE(
      fs::exists(cached("thing", "key", [&](const fs::path&) { filled = true; }) / "half"));
  EXPECT_TRUE(filled);
}

TEST_F(Cache, ADamagedEntryIsFilledAgain) {
  const auto fill = [](const fs::path& draft) { write_file(draft / "model.so", "whole"); };
  fs::resize_file(cached("model", "key", fill) / "model.so", 2);
  EXPECT_EQ(read_file(cached("model", "key", fill) / "model.so", 100), "whole");
}

TEST_F(Cache, TheEntriesThatWentUnusedLongestMakeRoom) {
  setenv("HEDDLE_CACHE_MIB", "1", 1);
  const auto add = [](const char* key, int hours_ago) {
    const fs::path entry = cached("model", key, [](const fs::path& draft) {
      write_file(draft / "model.so", std::string(400'000, 'x'));
    });
    fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
    return entry;
  };
  const fs::path used_lately = add("a", 1);
  const fs::path forgotten = add("b", 2);
  add("c", 0);
  unsetenv("HEDDLE_CACHE_MIB");
  EXPECT_TRUE(fs::exists(used_lately));
  EXPECT_FALSE(fs::exists(forgotten));
  EXPECT_EQ(cache_use().entries, 2);
}

TEST_F(Cache, WaitingForAnotherRunCanBeInterrupted) {
  const std::atomic<bool> interrupt = true;
  cached("thing", "key", [&](const fs::path&) {
    expect_error(Status::failure, {"interrupted"}, [&] { cached("thing", "key", {}, &interrupt); });
  });
}

TEST_F(Cache, AnUnusableFolderIsNamed) {
  write_file(cache_folder(), "a file");
  expect_error(Status::failure, {"a cache's $folder", "HEDDLE_CACHE"},
               [] { cached("thing", "key", {}); });
}

std::vector<VerilogFile> counter(int step) {
  return {{"counter.v", fmt::format(R"(
module counter(input clk, input rst, input [11:0] extra, output reg [39:0] count,
               output [95:0] wide, output reg [31:0] never_reset);
  always @(posedge clk) count <= rst ? 40'd0 : count + 40'd{} + extra;
  always @(posedge clk) never_reset <= never_reset;
  assign wide = {{count[31:0], 64'd0}};
endmodule
)",
                                    step)}};
}

uint64_t count_after_three_cycles(Model& model) {
  const Ports& ports = model.ports();
  ports.at("rst").set(1);
  model.tick();
  ports.at("rst").set(0);
  ports.at("extra").set(1000);
  for (int cycle = 0; cycle < 3; ++cycle) model.tick();
  return ports.at("count").get();
}

TEST_F(Cache, AModelIsBuiltOnceForEachText) {
  std::atomic<int> builds = 0;
  const ModelOptions options{.announce = [&](const std::string&) { ++builds; }};
  auto other_run =
      std::async(std::launch::async, [&] { model_library(counter(1), "counter", options); });
  const std::unique_ptr<Model> model = load_model(counter(1), "counter", options);
  other_run.get();
  EXPECT_EQ(builds, 1);
  EXPECT_EQ(count_after_three_cycles(*model), 3003);
  EXPECT_EQ(model->ports().at("wide").width, 96);
  EXPECT_EQ(static_cast<uint32_t*>(model->ports().at("wide").data)[2], 3003);

  EXPECT_EQ(count_after_three_cycles(*load_model(counter(2), "counter", options)), 3006);
  EXPECT_EQ(builds, 2);
  expect_error(Status::failure, {"verilator", "broken.v:1"},
               [] { load_model({{"broken.v", "modul"}}, "counter"); });
}

TEST(Model, WritesAWaveAndStartsInASeededState) {
  const TemporaryFolder folder;
  const fs::path wave = folder.path() / "a wave.fst";
  const auto initial_state = [&](uint64_t seed) {
    const std::unique_ptr<Model> model =
        load_model(counter(1), "counter", {.wave = wave, .initial_state_seed = seed});
    EXPECT_EQ(count_after_three_cycles(*model), 3003);
    return model->ports().at("never_reset").get();
  };
  EXPECT_EQ(initial_state(0), 0);
  EXPECT_EQ(initial_state(5), initial_state(5));
  EXPECT_NE(initial_state(5), initial_state(6));
  // An FST header has the last time, big-endian, in bytes 17 to 24. It is set on closing.
  const auto last_time = [&] { return read_file(wave, 10000).at(24); };
  EXPECT_EQ(last_time(), 35);  // In tenths of a cycle.
  count_after_three_cycles(
      *load_model(counter(1), "counter", {.wave = wave, .wave_ticks = {2, 2, 1}}));
  EXPECT_EQ(last_time(), 15);
  count_after_three_cycles(*load_model(counter(1), "counter", {.wave = wave, .wave_ticks = {9}}));
  EXPECT_EQ(last_time(), 45);
  expect_error(Status::bad_input, {"cannot write"},
               [&] { load_model(counter(1), "counter", {.wave = wave / "nowhere"}); });
}

}  // namespace
}  // namespace heddle
