#include "tb/stimulus/random/program.h"

#include <bitset>
#include <numeric>

#include "tb/stimulus/random/writer.h"

namespace heddle {
namespace {

constexpr int least_registers = 16;

void choose_sizes(const Target& target, Dice& dice, RandomProgram& program) {
  const int most_warps =
      std::min(target.warps, target.register_rows / least_registers * target.schedulers);
  const int warps = dice.mostly_small(1, most_warps);
  int left = warps * target.lanes - (dice.one_in(3) ? dice.between(0, target.lanes - 1) : 0);
  program.group.resize(dice.one_in(2) ? 1 : 2 + dice.below(2));
  for (size_t d = program.group.size(); d-- > 0;) {
    const int size = d == 0 ? left : dice.mostly_small(1, left);
    program.group[d] = static_cast<uint32_t>(size);
    left /= size;
  }
  const int most_groups = std::max(2, 5 * most_warps / (2 * warps));
  int groups = dice.one_in(4) ? dice.mostly_small(1, most_groups) : dice.between(1, most_groups);
  program.grid = program.group;
  for (size_t d = program.grid.size(); d-- > 0;) {
    const int count = d == 0 ? groups : dice.mostly_small(1, groups);
    groups /= count;
    program.grid[d] *= static_cast<uint32_t>(count);
    if (count > 1 && dice.one_in(3)) program.grid[d] -= dice.below(program.group[d]);
  }
}

int product(const std::vector<uint32_t>& sizes) {
  return static_cast<int>(std::accumulate(sizes.begin(), sizes.end(), 1U, std::multiplies()));
}

void choose_needs(const Target& target, Dice& dice, RandomProgram& program) {
  KernelDescriptor& needs = program.descriptor;
  const int most_registers = target.register_budget(product(program.group));
  needs.registers = static_cast<uint32_t>(dice.mostly_small(least_registers, most_registers));
  needs.kernarg_bytes = 4 + random_argument_bytes;
  needs.group_bytes = static_cast<uint32_t>(dice.mostly_small(4, target.group_memory_bytes));
  needs.private_bytes = static_cast<uint32_t>(dice.mostly_small(4, dice.one_in(8) ? 8192 : 128));
}

}  // namespace

RandomProgram random_program(const Config& config, uint64_t seed) {
  const Target target = config.target();
  Dice dice(seed, 1);
  RandomProgram program;
  choose_sizes(target, dice, program);
  choose_needs(target, dice, program);
  const int warps = divide_up(product(program.grid), target.lanes);
  ProgramWriter(config, dice, program).write(std::clamp(dice.between(500, 4000) / warps, 25, 600));
  return program;
}

CodeObject assemble(const RandomProgram& program, const std::set<uint32_t>& kept,
                    const Target& target) {
  using Line = RandomProgram::Line;
  std::bitset<max_registers> read;
  const auto is_kept = [&](const Line& line) {
    if (line.if_read) return read.test(line.instruction.d);
    return line.statement == 0 || kept.contains(line.statement);
  };
  for (const Line& line : program.lines) {
    if (line.if_read || line.instruction.opcode == Opcode::illegal || !is_kept(line)) continue;
    for (size_t source = 0; source < 3; ++source) {
      if (line.instruction.reads_register(static_cast<int>(source))) {
        for (size_t word = 0; word < row_of(line.instruction.opcode).words_of(source); ++word)
          read.set((line.instruction.sources[source] + word) % max_registers);
      }
    }
  }
  std::vector<uint32_t> pcs{0};
  for (const Line& line : program.lines)
    pcs.push_back(pcs.back() + (is_kept(line) ? line.repeats : 0));

  Kernel kernel;
  kernel.name = "random";
  kernel.parameters = {
      {.name = "data", .kind = ParameterKind::buffer, .size = 4},
      {.name = "bytes", .kind = ParameterKind::bytes, .offset = 4, .size = random_argument_bytes}};
  kernel.descriptor = program.descriptor;
  for (const Line& line : program.lines) {
    if (!is_kept(line)) continue;
    Instruction instruction = line.instruction;
    instruction.target = pcs[instruction.target];
    if (instruction.reconvergence != no_reconvergence) {
      instruction.reconvergence = pcs[instruction.reconvergence];
    }
    kernel.code.insert(kernel.code.end(), line.repeats, line.word.value_or(encode(instruction)));
    kernel.lines.resize(kernel.code.size(),
                        {static_cast<uint32_t>(program.statements[line.statement]),
                         line.statement == 0 ? 1 : line.statement});
  }
  return {.hsail = "",
          .hsail_name = "random",
          .target = target,
          .files = {statement_names.begin(), statement_names.end()},
          .kernels = {std::move(kernel)}};
}

}  // namespace heddle
