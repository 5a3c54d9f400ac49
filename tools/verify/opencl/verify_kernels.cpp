#include "tools/verify/opencl/verify_kernels.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "compiler/finalizer/finalizer.h"
#include "compiler/frontend/opencl.h"
#include "support/files.h"
#include "tools/verify/opencl/runs.h"

namespace heddle {
namespace {

using namespace random_opencl;
namespace fs = std::filesystem;

std::string first_difference(const Buffers& ours, const Buffers& theirs) {
  const auto buffer = static_cast<size_t>(std::ranges::mismatch(ours, theirs).in1 - ours.begin());
  const auto byte = std::ranges::mismatch(ours[buffer], theirs[buffer]).in1 - ours[buffer].begin();
  const auto word_of = [&](const Buffers& buffers) {
    uint32_t word = 0;
    std::memcpy(&word, buffers[buffer].data() + byte / 4 * 4, sizeof word);
    return word;
  };
  return fmt::format("word {} of `{}` is {} on Heddle and {} on PoCL", byte / 4,
                     buffer_names.at(buffer), word_of(ours), word_of(theirs));
}

// The comparison of one kernel.
class Trial {
 public:
  Trial(Driver& driver, Pocl& pocl, const KernelOptions& options, uint64_t seed)
      : driver_(driver),
        pocl_(pocl),
        options_(options),
        seed_(seed),
        kernel_(random_kernel(seed, driver.target())) {}

  // Whether PoCL could judge it. Throws if Heddle is wrong.
  bool run() {
    set_source(render(kernel_.source));
    const std::optional<Buffers> expected = on_pocl(false);
    for (const int budget : {max_registers, kernel_.tight_registers}) {
      budget_ = budget;
      const Outcome found = on_heddle();
      if (found.status != Status::success) report(found, {});
      if (!expected || found.buffers == expected) continue;
      const std::optional<Buffers> second_opinion = on_pocl(true);
      if (second_opinion == found.buffers) return unjudged("it agrees only if it optimises");
      if (second_opinion && second_opinion != expected) return unjudged("it contradicts itself");
      report(found, *expected);
    }
    return expected || unjudged("it crashed, hung or refused it");
  }

 private:
  void set_source(const std::string& text) {
    write_file(source_, text_ = text);
    hsail_.reset();
  }

  void check_interrupt() const {
    if (options_.interrupt != nullptr && *options_.interrupt) fail(Status::failure, "interrupted");
  }

  std::optional<Buffers> on_pocl(bool optimised) {
    try {
      return pocl_.run(kernel_, text_, optimised);
    } catch (const Error&) {
      check_interrupt();  // Ctrl-C ends PoCL too.
      throw;
    }
  }

  CodeObject compile() {
    if (!hsail_) {
      hsail_ = compile_opencl(source_, driver_.target(), {"-w"}).hsail;
      if (options_.tamper) options_.tamper(*hsail_);
    }
    return finalize(*hsail_, source_.filename(), driver_.target(), {.register_budget = budget_});
  }

  Outcome on_heddle() {
    Outcome outcome;
    try {
      outcome = run_on_device(kernel_, compile(), driver_);
    } catch (const Error& error) {
      if (error.status() == Status::failure && !hsail_) throw;  // A tool is missing.
      outcome = {Status::bad_input, error.what()};
    } catch (const std::logic_error& error) {
      outcome = {Status::bad_input, error.what()};
    }
    check_interrupt();
    return outcome;
  }

  void note(const std::string& text) const {
    if (options_.note) options_.note(text);
  }

  bool unjudged(const std::string& reason) const {
    note(fmt::format("PoCL cannot judge kernel {}: {}", seed_, reason));
    return false;
  }

  // Leaves the last outcomes of the kind of `found` in `found` and `expected`.
  std::string shrunk_source(Outcome& found, Buffers& expected) {
    const auto still_fails = [&](const std::string& text) {
      set_source(text);
      Outcome ours = on_heddle();
      if (ours.status != found.status) return false;
      // A kernel that compiles is well defined, so only wrong results and refusals need PoCL.
      if (ours.status == Status::success || ours.status == Status::bad_input) {
        const std::optional<Buffers> theirs = on_pocl(false);
        if (!theirs || theirs == ours.buffers) return false;
        expected = *theirs;
      }
      found = std::move(ours);
      return true;
    };
    return render(shrink(kernel_.source, still_fails, options_.shrink_attempts));
  }

  [[noreturn]] void report(Outcome found, Buffers expected) {
    const std::string stem = options_.folder / fmt::format("kernel-{}", seed_);
    fs::create_directories(options_.folder);
    write_file(stem + "-whole.cl", render(kernel_.source));
    write_file(stem + ".in", kernel_.buffers[0]);
    note(fmt::format("Kernel {} fails, and is in {}-whole.cl. Shrinking it.", seed_, stem));
    const std::string text = shrunk_source(found, expected);
    write_file(stem + ".cl", text);
    set_source(text);

    std::string what = found.message;
    if (found.status == Status::success) {
      what = first_difference(found.buffers, expected);
      if (on_pocl(true) != expected) what += "; optimising, PoCL does not confirm that";
    }
    std::string program = stem + ".cl";
    if (budget_ != max_registers) {
      what += fmt::format("\nIt was compiled for a budget of {} registers.", budget_);
      if (found.status != Status::bad_input) {
        program = stem + ".hco";
        write_file(program, serialize(compile()));
      }
    }
    const std::string device = options_.device_options.empty() ? "" : ' ' + options_.device_options;
    fail(found.status == Status::hardware_wrong ? found.status : Status::failure,
         "random kernel {0} fails: {1}\nShrunk to {2} lines, it is in {3}.cl. To run that:\n"
         "  heddle run {4}{5} {6}\nTo compare and shrink it again:\n"
         "  heddle verify{5} --kernels 1 --seed {0}",
         seed_, what, std::ranges::count(text, '\n'), stem, program, device, launch_options(stem));
  }

  [[nodiscard]] std::string launch_options(const std::string& stem) const {
    std::string text =
        fmt::format("--grid {} --group {} --arg in={}.in", fmt::join(kernel_.grid, ","),
                    fmt::join(kernel_.group, ","), stem);
    for (size_t i = 1; i < buffer_names.size(); ++i) {
      text += fmt::format(" --arg {0}=zeros:u32:{1} --print {0}", buffer_names[i],
                          kernel_.buffers[i].size() / 4);
    }
    return text;
  }

  Driver& driver_;
  Pocl& pocl_;
  const KernelOptions& options_;
  uint64_t seed_;
  RandomKernel kernel_;
  TemporaryFolder scratch_;
  fs::path source_ = scratch_.path() / fmt::format("kernel-{}.cl", seed_);
  std::string text_;  // Of `source_`, as is `hsail_`.
  std::optional<std::string> hsail_;
  int budget_ = max_registers;
};

}  // namespace

KernelSummary verify_kernels(Driver& driver, const KernelOptions& options) {
  KernelSummary summary;
  Pocl pocl;
  for (uint64_t i = 0; i < options.count; ++i) {
    ++(Trial(driver, pocl, options, options.seed + i).run() ? summary.agreed : summary.unjudged);
    if (options.progress) options.progress(i + 1);
  }
  if (summary.agreed == 0 && options.count >= 10) {
    fail(Status::failure, "PoCL could judge none of {} kernels", options.count);
  }
  return summary;
}

}  // namespace heddle
