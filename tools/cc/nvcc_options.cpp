#include "tools/cc/nvcc_options.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <regex>

#include "support/error.h"
#include "support/files.h"

namespace heddle::cc {
namespace {

namespace fs = std::filesystem;

Words split(const std::string& text, const char* separators) {
  Words parts(1);
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escapes = text[i] == '\\' && i + 1 < text.size() && text[i + 1] == ',';
    if (escapes || std::string_view(separators).find(text[i]) == std::string_view::npos) {
      parts.back() += text[escapes ? ++i : i];
    } else {
      parts.emplace_back();
    }
  }
  std::erase(parts, "");
  return parts;
}

bool is_among(const std::string& name, const char* names) {
  return std::ranges::count(split(names, " "), name) != 0;
}

// Makefiles name an installed toolkit's folders, of which nothing may be used.
bool is_toolkit(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "crt/host_config.h", ignored) ||
         fs::exists(folder / "libcudart_static.a", ignored);
}

class Parser {
 public:
  explicit Parser(const Words& words) : rest_(words.begin(), words.end()) {}

  NvccOptions parse() {
    while (!rest_.empty()) {
      word_ = take();
      if (!word_.starts_with('-')) {
        options_.inputs.push_back(word_);
        continue;
      }
      // nvcc has two names for most options, and any number of dashes will do here.
      const std::string bare = word_.substr(word_.starts_with("--") ? 2 : 1);
      name_ = bare.substr(0, bare.find('='));
      value_.reset();
      if (name_ != bare) value_ = bare.substr(name_.size() + 1);
      if (read_goal() || read_source_option() || read_link_option() || read_other()) continue;
      if (!bare.empty() && word_[1] != '-' && is_among(bare.substr(0, 1), "I D U L l O o")) {
        rest_.push_front(bare.substr(1));
        rest_.push_front(word_.substr(0, 2));
      } else if (word_[1] != '-' && (bare == "pthread" || is_among(bare.substr(0, 1), "f W m g"))) {
        for_host_compiler(word_);
      } else {
        fail(Status::bad_input,
             "`heddle cc` does not know the option {}; pass one for the host's "
             "compiler with -Xcompiler",
             word_);
      }
    }
    return options_;
  }

 private:
  std::string take() {
    std::string word = std::move(rest_.front());
    rest_.pop_front();
    return word;
  }

  bool is(const char* names) const { return is_among(name_, names); }

  std::string value() {
    if (!value_ && rest_.empty()) fail(Status::bad_input, "{} needs a value", word_);
    return value_ ? *value_ : take();
  }

  void for_host_compiler(const std::string& option) {
    if (!option.starts_with("-Wl,") && option != "-fopenmp") options_.cuda.host.push_back(option);
    options_.linker.push_back(option);
    // Both sides must see the same declarations.
    if (option.starts_with("-D") || option.starts_with("-I")) options_.cuda.both.push_back(option);
    if (option == "-fopenmp") options_.uses_openmp = true;
  }

  bool read_goal() {
    if (is("c compile dw device-w dc device-c")) {
      options_.goal = Goal::objects;
      options_.cuda.relocatable |= is("dc device-c");
    } else if (is("dlink device-link")) {
      options_.goal = Goal::device_link;
    } else if (is("cuda")) {
      options_.goal = Goal::host_sources;
    } else if (is("lib")) {
      options_.goal = Goal::library;
    } else if (is("ptx cubin fatbin")) {
      fail(Status::bad_input,
           "Heddle makes no {}; `heddle compile FILE.cu` lists a kernel's instructions", name_);
    } else if (is("o output-file")) {
      options_.output = value();
    } else if (is("V version h help print-folder")) {
      options_.query = is("V") ? "version" : is("h") ? "help" : name_;
    } else {
      return false;
    }
    return true;
  }

  bool read_source_option() {
    Words& both = options_.cuda.both;
    if (is("I include-path isystem system-include")) {
      for (const std::string& folder : split(value(), ",")) {
        if (!is_toolkit(folder))
          both.push_back((is("I include-path") ? "-I" : "-isystem") + folder);
      }
    } else if (is("D define-macro U undefine-macro")) {
      both.push_back((is("D define-macro") ? "-D" : "-U") + value());
    } else if (is("include pre-include")) {
      both.insert(both.end(), {"-include", value()});
    } else if (is("w disable-warnings")) {
      both.emplace_back("-w");
    } else if (is("std")) {
      // Heddle's headers need C++11.
      options_.standard = "-std=" + std::regex_replace(value(), std::regex("03|98"), "11");
    } else if (is("x")) {
      options_.language = value();
    } else if (is("O optimize")) {
      options_.cuda.host.push_back("-O" + value());
    } else if (is("g debug")) {
      options_.cuda.host.emplace_back("-g");
    } else if (is("use_fast_math")) {
      options_.cuda.device.emplace_back("-fapprox-func");
    } else if (is("fmad")) {
      if (value() == "false") options_.cuda.device.emplace_back("-ffp-contract=off");
    } else if (is("rdc relocatable-device-code")) {
      options_.cuda.relocatable = value() == "true";
    } else if (is("Xcompiler compiler-options")) {
      for (const std::string& group : split(value(), " ")) {
        for (const std::string& option :
             group.starts_with("-Wl,") ? Words{group} : split(group, ","))
          for_host_compiler(option);
      }
    } else if (is("MD MMD MP")) {
      options_.dependencies.push_back("-" + name_);
    } else if (is("MT MF")) {
      options_.dependencies.insert(options_.dependencies.end(), {"-" + name_, value()});
    } else {
      return false;
    }
    return true;
  }

  bool read_link_option() {
    static const std::regex theirs(
        "(cublas|cufft|curand|cusparse|cusolver|cudnn|nccl|npp|nvrtc|nvToolsExt).*");
    if (is("l library")) {
      for (const std::string& library : split(value(), ",")) {
        if (std::regex_match(library, theirs)) {
          fail(Status::bad_input,
               "-l{}: Heddle does not have NVIDIA's libraries. Write that part as a kernel of your "
               "own, or do it on the host",
               library);
        }
        if (!is_among(library, "cuda cudart cudart_static cudadevrt"))
          options_.inputs.push_back("-l" + library);
      }
    } else if (is("L library-path")) {
      for (const std::string& folder : split(value(), ",")) {
        if (!is_toolkit(folder)) options_.linker.push_back("-L" + folder);
      }
    } else if (is("Xlinker linker-options")) {
      for (const std::string& option : split(value(), ", "))
        options_.linker.insert(options_.linker.end(), {"-Xlinker", option});
    } else if (is("shared")) {
      options_.linker.emplace_back("-shared");
    } else {
      return false;
    }
    return true;
  }

  bool read_other() {
    if (is("ccbin compiler-bindir")) {
      const fs::path given = value();
      options_.host_compiler = fs::is_directory(given) ? given / "g++" : given;
    } else if (is("plugin")) {
      options_.plugins.push_back(value());
    } else if (is("v verbose")) {
      options_.verbose = true;
    } else if (is("optf options-file")) {
      if (++files_read_ > 100)
        fail(Status::bad_input, "files of options name each other in a loop");
      const Words words = split_words(read_file(value(), max_opencl_source_bytes));
      rest_.insert(rest_.begin(), words.begin(), words.end());
    } else if (
        is("arch gpu-architecture code gpu-code gpu-name gencode generate-code cudart m machine "
           "Xptxas ptxas-options Xnvlink Xcudafe Xfatbin maxrregcount ftz prec-div prec-sqrt "
           "default-stream keep-dir t threads Werror diag-suppress")) {
      value();
    } else {
      return is(
          "G device-debug lineinfo generate-line-info m64 keep link res-usage resource-usage "
          "expt-relaxed-constexpr expt-extended-lambda extended-lambda Wno-deprecated-gpu-targets "
          "forward-unknown-to-host-compiler allow-unsupported-compiler");
    }
    return true;
  }

  std::deque<std::string> rest_;
  std::string word_;
  std::string name_;
  std::optional<std::string> value_;
  int files_read_ = 0;
  NvccOptions options_;
};

}  // namespace

NvccOptions parse_nvcc_options(const Words& words) { return Parser(words).parse(); }

}  // namespace heddle::cc
