#include "firmware/workloads/host/workload.h"

#include <charconv>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace workloads {
namespace {

// Keeps every index that a kernel computes within an int.
constexpr double kLargestProduct = 1 << 28;

std::string form_of(const std::vector<Dimension>& dimensions) {
  std::string form;
  for (const Dimension& dimension : dimensions) form += std::string("x") + dimension.name;
  return form.substr(1);
}

std::string default_size(const std::vector<Dimension>& dimensions) {
  std::string size;
  for (const Dimension& dimension : dimensions) size += "x" + std::to_string(dimension.preset);
  return size.substr(1);
}

std::string allowed_values(const Dimension& dimension) {
  const std::string kind =
      dimension.multiple > 1 ? "a multiple of " + std::to_string(dimension.multiple) : "an integer";
  return kind + " from " + std::to_string(dimension.least) + " to " +
         std::to_string(dimension.most);
}

void print_help(const char* name, const char* summary, const std::vector<Dimension>& dimensions) {
  std::printf("usage: %s [%s]\n\n%s\n\n", name, form_of(dimensions).c_str(), summary);
  for (const Dimension& dimension : dimensions) {
    std::printf("  %-10s %s\n", dimension.name, allowed_values(dimension).c_str());
  }
  std::printf(
      "\nThe default size is %s. The program runs on the first device that it finds, and exits\n"
      "with 0 if the results match the host's, 2 if the size is refused, and 1 otherwise.\n",
      default_size(dimensions).c_str());
}

size_t parse_number(const std::string& text, const Dimension& dimension) {
  size_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < dimension.least || value > dimension.most ||
      value % dimension.multiple != 0) {
    throw std::invalid_argument(std::string(dimension.name) + " is '" + text +
                                "', but it must be " + allowed_values(dimension));
  }
  return value;
}

Size parse_size(const std::string& text, const std::vector<Dimension>& dimensions) {
  std::vector<std::string> numbers(1);
  for (const char character : text) {
    if (character == 'x') {
      numbers.emplace_back();
    } else {
      numbers.back() += character;
    }
  }
  if (numbers.size() != dimensions.size()) {
    throw std::invalid_argument("the size is '" + text + "', but it must be " +
                                form_of(dimensions) + ", as in " + default_size(dimensions));
  }
  Size size;
  double product = 1;
  for (size_t i = 0; i < numbers.size(); ++i) {
    size.push_back(parse_number(numbers[i], dimensions[i]));
    product *= static_cast<double>(size.back());
  }
  if (product > kLargestProduct) {
    throw std::invalid_argument("the size " + text + " is too large: its product exceeds 2^28");
  }
  return size;
}

}  // namespace

int run_workload(int argc, char** argv, const char* summary,
                 const std::vector<Dimension>& dimensions, void (*run)(const Size&)) {
  const std::string path = argv[0];
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::string size = argc > 1 ? argv[1] : default_size(dimensions);
  if (size == "--help" || size == "-h") {
    print_help(name.c_str(), summary, dimensions);
    return 0;
  }
  try {
    if (argc > 2) throw std::invalid_argument("expected one argument, " + form_of(dimensions));
    run(parse_size(size, dimensions));
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
    return 1;
  }
  std::printf("%s %s: passed\n", name.c_str(), size.c_str());
  return 0;
}

}  // namespace workloads
