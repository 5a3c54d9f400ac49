// Long kernels of OpenCL C, for timing the compiler.
#pragma once

#include <fmt/format.h>

#include <array>
#include <random>
#include <string>

namespace heddle::benchmark {

// A kernel repeats one statement, with three of its variables and a constant chosen at random.
struct KernelShape {
  const char* name;
  unsigned variables;
  int instructions;  // Of LLVM IR that are left of the statement after -O2, at least.
  const char* statement;
};

inline constexpr auto kernel_shapes = std::to_array<KernelShape>({
    {"straight-line", 8, 3, "v{0} = (v{0} * v{1}) ^ ((v{2} >> 3) + {3});"},
    {"300 live values", 300, 4, "v{0} = (v{0} * v{1}) ^ ((v{2} >> 3) + {3});"},
    {"loads and stores", 8, 7, "v{0} = (v{0} * v{1}) ^ in[{3}]; out[{3}] = v{0} + v{2};"},
    {"branches", 8, 11, "if (v{0} > v{1}) v{2} += in[{3}]; else out[{3}] = v{2}, v{0} *= v{1};"},
    {"loops", 8, 12, "for (uint i = 0; i < (v{0} & 1023); ++i) v{1} = v{1} * v{2} + in[i];"},
});

inline std::string generated_kernel(const KernelShape& shape, int instructions) {
  std::mt19937 random(1);
  std::string text =
      "kernel void k(global const uint* in, global uint* out) {\n"
      "in += get_global_id(0), out += get_global_id(0);\n";
  const unsigned count = shape.variables;
  for (unsigned v = 0; v < count; ++v) text += fmt::format("uint v{0} = in[{0}];\n", v);
  for (int made = 0; made < instructions; made += shape.instructions) {
    const auto first = random() % count;
    const auto second = (first + 1 + random() % (count / 2 - 1)) % count;
    const auto third = (first + count / 2 + random() % (count / 2)) % count;
    text += fmt::format(fmt::runtime(shape.statement), first, second, third, random() % 1'000'000) +
            '\n';
  }
  for (unsigned v = 0; v < count; ++v) text += fmt::format("out[{0}] = v{0};\n", v);
  return text + "}\n";
}

}  // namespace heddle::benchmark
