// Makes a kernel that reads many ids and sizes fit a small register budget.
#include <bitset>
#include <utility>

#include "compiler/finalizer/passes.h"
#include "compiler/finalizer/signature.h"

namespace heddle::finalizer {
namespace {

using enum Opcode;
using Replacements = std::array<Operand, preload_count>;

// Leaves the ids within the group, the group's ids and the two addresses.
Replacements derive(Builder& b, Kernel& kernel, uint32_t lanes) {
  Replacements derived;
  const auto set = [&](Operand preload, Operand value) { return derived[preload.value()] = value; };
  Operand place_in_group = 0;
  for (uint32_t d = 3; d-- > 0;) {
    const auto load = [&](Preload first, const std::string& name) {
      return set(preloaded(first, d), load_hidden_parameter(b, kernel, name + std::to_string(d)));
    };
    const Operand size = load(Preload::workgroupsize_x, "__group_size_");
    const Operand grid = load(Preload::gridsize_x, "__grid_size_");
    const Operand id = preloaded(Preload::workitemid_x, d);
    const Operand start = b.emit(mul_u32, preloaded(Preload::workgroupid_x, d), size);
    set(preloaded(Preload::workitemabsid_x, d), b.emit(add_u32, start, id));
    const Operand cut_size = b.emit(min_u32, size, b.emit(sub_u32, grid, start));
    place_in_group = b.emit(add_u32, b.emit(mul_u32, place_in_group, cut_size), id);
  }
  set(preloaded(Preload::laneid), b.emit(and_b32, place_in_group, lanes - 1));
  set(preloaded(Preload::dim), load_hidden_parameter(b, kernel, "__dimensions"));
  return derived;
}

bool is_preload(Operand operand) { return operand.is_value() && operand.value() < preload_count; }

}  // namespace

bool derive_preloads(Function& function, Kernel& kernel, uint32_t budget, uint32_t lanes) {
  std::bitset<preload_count> read;
  for_each_operand(function, [&](Operand operand) {
    if (is_preload(operand)) read.set(operand.value());
  });
  if (read.count() <= budget) return false;

  Block& entry = function.blocks[0];
  const std::vector<Op> own_ops = std::exchange(entry.ops, {});
  Builder b(function);
  b.set_origin(entry.position);
  const Replacements derived = derive(b, kernel, lanes);
  entry.ops.insert(entry.ops.end(), own_ops.begin(), own_ops.end());
  for_each_operand(function, [&](Operand& operand) {
    if (is_preload(operand) && derived[operand.value()].exists())
      operand = derived[operand.value()];
  });
  return true;
}

}  // namespace heddle::finalizer
