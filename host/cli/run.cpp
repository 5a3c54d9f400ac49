#include <csignal>
#include <cstdio>
#include <optional>

#include "gen/config/keys.h"
#include "host/cli/arguments/arguments.h"
#include "host/cli/arguments/npy.h"
#include "host/cli/commands.h"
#include "host/cli/device_option.h"
#include "host/cli/outputs.h"
#include "host/cli/statistics.h"
#include "host/cli/status_line.h"
#include "host/driver/driver.h"
#include "host/serial/board.h"
#include "isa/support/error.h"
#include "isa/support/files.h"

namespace heddle {
namespace {

using Kind = BoundArgument::Kind;

std::atomic<bool> interrupted = false;

// From here on a signal asks the driver to stop, so that statistics and wave are still written.
void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // One that was ignored, as under nohup, stays so.
    if (std::signal(number, [](int) { interrupted = true; }) == SIG_IGN) {
      std::signal(number, SIG_IGN);
    }
  }
}

void print_elements(const Array& array) {
  for (size_t i = 0; i < array.bytes.size(); i += element_type(array.type).bytes) {
    fmt::print("{}\n", format_element(std::span(array.bytes).subspan(i), array.type));
  }
}

void save(const Array& array, const std::string& path) {
  write_file(path, has_extension(path, ".npy")
                       ? to_npy(array)
                       : std::string(array.bytes.begin(), array.bytes.end()));
}

DeviceKind device_kind(const std::string& device) {
  if (serial_path(device)) return DeviceKind::serial;
  return device == "rtl" ? DeviceKind::rtl : DeviceKind::emulator;
}

// Warns of the first key that the user has set to something other than the board has.
void warn_of_ignored_keys(const Config& config, const BoardFacts& board) {
  for (const Key& key : config_keys()) {
    const KeyValue value = key.value(config);
    const bool confirmed =
        std::ranges::count(board_keys, key.name) != 0 && value == key.value(board.config);
    if (confirmed || value == key.value(Config{})) continue;
    fmt::print(stderr,
               "heddle: warning: the board's hardware is fixed, so {} = {} has no effect; only "
               "scheduler.policy and scheduler.warp_limit apply\n",
               key.name, to_toml(value));
    return;
  }
}

class Run {
 public:
  // Refuses all that it can before the slow steps: building a model and simulating.
  Run(const Config& config, const RunRequest& request)
      : config_(config), request_(request), device_(device_kind(request.device)) {
    read_options();
    check_outputs();
    if (const std::optional<std::string> path = serial_path(request.device)) {
      board_.emplace(open_board(*path, config.scheduler, options_));
      warn_of_ignored_keys(config, board_->board);
    }
    object_ = compile_file(request.source.file, request.source.options, target());
    const Kernel& kernel = find_kernel(object_, request.kernel);
    bind(kernel);
    check_launch(kernel, launch_, target());
  }

  void execute() {
    catch_interrupts();
    status_.emplace();
    try {
      simulate();
      status_.reset();
    } catch (const Error& error) {
      status_.reset();
      // Ctrl-C also reaches the tools that build a model, whose complaints are then of no use.
      const Error cause = interrupted ? Error(Status::failure, "interrupted") : error;
      report_failure(cause.status());
      throw Error(cause);
    }
    for (const auto& [index, path] : saves_) save(arguments_[index].content, path);
    report(Status::success);
    for (size_t i = 0; i < prints_.size(); ++i) {
      if (i > 0) fmt::print("\n");
      print_elements(arguments_[prints_[i]].content);
    }
  }

 private:
  [[nodiscard]] Target target() const {
    return board_ ? board_->driver.target() : config_.target();
  }

  void read_options() {
    launch_.kernel = request_.kernel;
    launch_.grid = parse_sizes(request_.grid, "--grid");
    if (!request_.group.empty()) launch_.group = parse_sizes(request_.group, "--group");
    if (!request_.max_cycles.empty()) {
      const std::optional<uint64_t> limit = parse_unsigned(request_.max_cycles);
      if (!limit) {
        fail(Status::bad_input, "--max-cycles {}: write an integer, or 0 for no limit",
             request_.max_cycles);
      }
      options_.max_cycles = *limit;
    }
    if (!request_.wave.empty() && device_ != DeviceKind::rtl) {
      fail(Status::bad_input, "--wave needs --device rtl: {} has no signals to record",
           device_ == DeviceKind::emulator ? "the emulator" : "a board");
    }
    options_.check = !request_.no_check;
    options_.wave = request_.wave;
    options_.interrupt = &interrupted;
    options_.announce = [this](const std::string& step) { status_->show(step); };
    options_.progress = [this](const LaunchStatistics& so_far) {
      status_->show(fmt::format("{}: {} cycles, {} warp instructions", so_far.kernel,
                                so_far[Counter::cycles], so_far[Counter::issued]));
    };
  }

  void check_outputs() const {
    OutputPlan outputs;
    outputs.protect(request_.source.file, "the source");
    // Saving a buffer over an argument's file is an update in place, but nothing else may go there.
    for (const std::string& assignment : request_.saves) {
      outputs.add(split_assignment(assignment, "--save").second, "--save");
    }
    for (const std::string& assignment : request_.arguments) {
      outputs.protect(assignment.substr(assignment.find('=') + 1), "the file of --arg");
    }
    outputs.add(request_.statistics, "--stats");
    outputs.add(request_.wave, "--wave");
  }

  void bind(const Kernel& kernel) {
    arguments_ = bind_arguments(
        kernel, request_.arguments,
        board_ ? board_->board.memory_bytes : static_cast<uint64_t>(config_.memory.size_mib) << 20);
    for (const BoundArgument& argument : arguments_) {
      if (!argument.warning.empty()) fmt::print(stderr, "heddle: warning: {}\n", argument.warning);
      if (argument.kind == Kind::value) launch_.arguments.emplace_back(argument.content.bytes);
      if (argument.kind == Kind::buffer) launch_.arguments.emplace_back(Buffer{});
      if (argument.kind == Kind::local) {
        launch_.arguments.emplace_back(LocalArgument{argument.local_bytes});
      }
    }
    for (const std::string& name : request_.prints) {
      prints_.push_back(find_buffer(arguments_, name, "--print"));
    }
    for (const std::string& assignment : request_.saves) {
      const auto [name, path] = split_assignment(assignment, "--save");
      saves_.emplace_back(find_buffer(arguments_, name, "--save"), path);
    }
  }

  // Leaves the buffers' results in arguments_. However it ends, the wave is then complete.
  void simulate() {
    Driver driver = board_ ? std::move(board_->driver) : open_driver(device_, config_, options_);
    Program program = driver.load(object_);
    for_each_buffer([&](Buffer& buffer, BoundArgument& argument) {
      buffer = driver.allocate(argument.name, argument.content.bytes.size());
      driver.write(buffer, argument.content.bytes);
    });
    try {
      launches_ = {driver.launch(program, launch_)};
    } catch (const Error&) {
      launches_ = driver.launches();
      throw;
    }
    for_each_buffer([&](const Buffer& buffer, BoundArgument& argument) {
      driver.read(buffer, argument.content.bytes);
    });
  }

  void for_each_buffer(const std::function<void(Buffer&, BoundArgument&)>& action) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (auto* buffer = std::get_if<Buffer>(&launch_.arguments[i])) action(*buffer, arguments_[i]);
    }
  }

  void report(Status status) const {
    for (const LaunchStatistics& launch : launches_) {
      fmt::print(stderr, "{}", summarize(launch, device_, object_.target.lanes));
    }
    if (board_) fmt::print(stderr, "  board         {}\n", board_->board.describe());
    if (status == Status::success && device_ == DeviceKind::rtl && options_.check) {
      fmt::print(stderr, "  lockstep      the Verilog agreed with the emulator throughout\n");
    }
    if (!request_.statistics.empty()) {
      write_file(request_.statistics, statistics_json(config_, device_, status, launches_,
                                                      board_ ? &board_->board : nullptr));
    }
  }

  // Trouble with the statistics must not hide why the run failed.
  void report_failure(Status status) const {
    if (status == Status::bad_input) return;
    try {
      report(status);
    } catch (const Error& error) {
      fmt::print(stderr, "heddle: {}\n", error.what());
    }
  }

  const Config& config_;
  const RunRequest& request_;
  DeviceKind device_;
  std::optional<StatusLine> status_;
  DriverOptions options_;
  std::optional<OpenBoard> board_;
  CodeObject object_;
  Launch launch_;
  std::vector<BoundArgument> arguments_;
  std::vector<size_t> prints_;  // Indices into arguments_, as in saves_.
  std::vector<std::pair<size_t, std::string>> saves_;
  std::vector<LaunchStatistics> launches_;
};

}  // namespace

void run_command(const Config& config, const RunRequest& request) {
  Run(config, request).execute();
}

}  // namespace heddle
