#include "tools/report/listing.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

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

// The variable in an HSAIL line such as `ld_group_f32 $s0, [%__tile_0][$s1];`, by its name in C.
std::string group_variable(std::string_view line) {
  const size_t open = std::min(line.find("[%"), line.find("[&"));
  if (open == std::string_view::npos || line.find("_group") > open) return "";
  const std::string_view name = line.substr(open + 2, line.find(']', open) - open - 2);
  const size_t suffix = name.rfind('_');
  return std::string(name.starts_with("__") && suffix > 2 ? name.substr(2, suffix - 2) : name);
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

// An access through a pointer names no variable. Then it is the kernel's only array, or the only
// one on its line of source.
std::map<uint32_t, std::string> name_group_arrays(const Listing& listing) {
  const Module& module = *listing.module;
  const Lines hsail = lines_of(module.hsail);
  std::map<std::string, Lines> sources;
  for (const auto& [name, text] : module.sources) sources[name] = lines_of(text);

  std::set<std::string> arrays;
  for (const Parameter& parameter : listing.kernel.parameters) {
    if (parameter.kind == ParameterKind::local) arrays.insert(parameter.name);
  }
  const auto [top, bottom] = std::ranges::minmax(listing.kernel.lines, {}, &SourceLine::hsail_line);
  for (uint32_t line = top.hsail_line; line <= bottom.hsail_line; ++line) {
    arrays.insert(group_variable(numbered(hsail, line)));
  }
  arrays.erase("");

  std::map<uint32_t, std::string> names;
  for (uint32_t pc = 0; pc < listing.code.size(); ++pc) {
    if (listing.code[pc].segment != Segment::group) continue;
    const SourceLine& at = listing.kernel.lines[pc];
    std::string name = group_variable(numbered(hsail, at.hsail_line));
    if (name.empty()) {
      const auto text = at.line == 0 ? "" : numbered(sources[module.files[at.file]], at.line);
      const auto fits = [&](const std::string& array) {
        return arrays.size() == 1 || mentions(text, array);
      };
      name = std::ranges::count_if(arrays, fits) == 1 ? *std::ranges::find_if(arrays, fits)
                                                      : "group memory";
    }
    names[pc] = name;
  }
  return names;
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
  group_arrays = name_group_arrays(*this);
  find_doubles(*this);
}

}  // namespace heddle::report
