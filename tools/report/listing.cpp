#include "tools/report/listing.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "compiler/frontend/opencl.h"
#include "support/error.h"
#include "support/files.h"

namespace heddle::report {
namespace {

using Lines = std::vector<std::string_view>;

Lines lines_of(std::string_view text) {
  Lines lines;
  for (const auto line : std::views::split(text, '\n'))
    lines.emplace_back(line.begin(), line.end());
  return lines;
}

std::string_view numbered(const Lines& lines, uint32_t number) {
  return number >= 1 && number <= lines.size() ? lines[number - 1] : "";
}

bool mentions(std::string_view line, const std::string& name) {
  const auto continues_at = [&](size_t at) {
    return at < line.size() &&
           (std::isalnum(static_cast<unsigned char>(line[at])) != 0 || line[at] == '_');
  };
  for (size_t at = 0; (at = line.find(name, at)) != std::string_view::npos; ++at) {
    if (!continues_at(at - 1) && !continues_at(at + name.size())) return true;
  }
  return false;
}

void find_doubles(Listing& listing) {
  const Module& module = *listing.module;
  const Lines hsail = lines_of(module.hsail);
  std::map<std::string, Lines> sources;
  for (const auto& [name, text] : module.sources) sources[name] = lines_of(text);
  const bool takes_doubles =
      std::ranges::count(listing.kernel.parameters, ScalarType::f64, &Parameter::type) != 0;
  for (uint32_t pc = 0; pc < listing.code.size(); ++pc) {
    const SourceLine& at = listing.kernel.lines[pc];
    const auto says = [line = numbered(hsail, at.hsail_line)](std::string_view part) {
      return line.find(part) != std::string_view::npos;
    };
    // The subroutines for doubles have the line of the kernel's heading.
    listing.on_doubles.push_back(says("_f64") || says("kernel &"));
    if (takes_doubles || at.line == 0 || !says("cvt_f64_f32")) continue;
    const std::string_view text = numbered(sources[module.files[at.file]], at.line);
    if (text.find("double") == std::string_view::npos && !mentions(text, "printf")) {
      listing.stray_doubles.push_back(pc);
    }
  }
}

}  // namespace

Sources with_files_on_disk(const CodeObject& object, Sources sources) {
  for (const std::string& name : object.files) {
    const bool is_source =
        std::ranges::any_of(std::array{".cl", ".clh", ".h", ".inc", ".cu", ".cuh", ".hpp"},
                            [&](auto end) { return has_extension(name, end); });
    std::error_code error;
    if (sources.contains(name) || !is_source || !std::filesystem::is_regular_file(name, error)) {
      continue;
    }
    try {
      sources.emplace(name, read_file(name, max_opencl_source_bytes));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the page says that it lacks the text.
    }
  }
  return sources;
}

Listing::Listing(std::shared_ptr<const Module> its_module, const Kernel& its_kernel)
    : module(std::move(its_module)), kernel(its_kernel) {
  for (const uint64_t word : kernel.code) code.push_back(decode(word));
  // Whatever runs beyond the end is charged to this.
  code.emplace_back();
  kernel.lines.resize(code.size(), kernel.lines.empty() ? SourceLine{} : kernel.lines.back());

  find_doubles(*this);
}

}  // namespace heddle::report
