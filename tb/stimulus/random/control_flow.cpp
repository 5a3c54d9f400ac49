// ProgramWriter: which statement comes next, and those that branch.
#include <utility>

#include "tb/stimulus/random/writer.h"

namespace heddle {

using enum Opcode;

// Each program leaves out some kinds and favours others, which finds more than an even mix.
ProgramWriter::ProgramWriter(const Config& config, Dice& dice, RandomProgram& program)
    : config_(config), target_(config.target()), dice_(dice), program_(program) {
  menu_ = {Statement::arithmetic, Statement::constant};
  for (size_t kind = 1; kind + 1 < statement_names.size(); ++kind) {
    const int most = kind <= static_cast<size_t>(Statement::atomic) ? 12 : 3;
    const int weight = dice.one_in(3) ? 0 : dice.mostly_small(1, most);
    menu_.insert(menu_.end(), static_cast<size_t>(weight), static_cast<Statement>(kind));
  }
  if (dice.one_in(8)) menu_.insert(menu_.end(), 2, Statement::mistake);
  segments_ = {Segment::global};
  for (int more = dice.between(0, 5); more > 0; --more) {
    segments_.push_back(static_cast<Segment>(dice.below(4)));
  }
}

void ProgramWriter::write(int budget) {
  program_.statements = {Statement::setup};
  choose_registers();
  set_up();
  for (budget_ = budget; budget_ > 0;) statement({});
  emit({.opcode = ret});
}

void ProgramWriter::block(const Context& context) {
  for (int left = dice_.between(0, 3); left > 0 && budget_ > 0; --left) statement(context);
}

bool ProgramWriter::fits(Statement kind, const Context& context) const {
  using enum Statement;
  if (kind == atomic) return target_.atomics;
  if (kind >= choice && context.depth > 5) return false;
  if (kind == loop || kind == tangle || kind == barrier_loop) {
    if (context.loops == most_loops) return false;
  }
  return context.converged || kind < barrier || kind == mistake;
}

void ProgramWriter::statement(const Context& context) {
  Statement kind = dice_.pick(menu_);
  while (!fits(kind, context)) kind = dice_.pick(menu_);
  const uint32_t outer =
      std::exchange(statement_, static_cast<uint32_t>(program_.statements.size()));
  program_.statements.push_back(kind);
  repeats_ = context.repeats;
  Context inner = context;
  ++inner.depth;
  inner.converged = kind == Statement::barrier_loop;
  // clang-format off
  switch (kind) {
    case Statement::setup:
    case Statement::arithmetic:    operation(Unit::sp); break;
    case Statement::special:       operation(Unit::sfu); break;
    case Statement::constant:      constant(); break;
    case Statement::load:
    case Statement::store:
    case Statement::atomic:        access(kind); break;
    case Statement::fence:         emit({.opcode = dice_.one_in(2) ? memfence_screl : memfence_scacq}); break;
    case Statement::choice:        choice(inner); break;
    case Statement::loop:          loop(inner, dice_.one_in(3)); break;
    case Statement::tangle:        tangle(inner); break;
    case Statement::ladder:        ladder(inner); break;
    case Statement::early_return:  early_return(); break;
    case Statement::far_jump:      far_jump(); break;
    case Statement::barrier:       emit({.opcode = barrier}); break;
    case Statement::split_barrier: split_barrier(inner); break;
    case Statement::barrier_loop:  loop(inner, true); break;
    case Statement::mistake:       mistake(context); break;
  }
  // clang-format on
  statement_ = outer;
}

// By data, by lane, or the same for a whole warp.
uint8_t ProgramWriter::condition() {
  const auto lanes = static_cast<uint32_t>(target_.lanes);
  const uint8_t d = data();
  const uint8_t tested = source();
  switch (dice_.below(5)) {
    case 0:
      return with_immediate(and_b32, d, tested, 1U << dice_.below(32));
    case 1:
      return with_immediate(and_b32, d, id_, dice_.below(uint64_t{4} * lanes));
    case 2:
      return with_immediate(cmp_eq_b32, d, lane_, dice_.below(lanes));
    case 3:
      return with_immediate(cmp_lt_u32, d, lane_, dice_.below(lanes + 1));
    default:
      return tested;
  }
}

size_t ProgramWriter::branch(uint8_t condition) {
  return emit({.opcode = dice_.one_in(2) ? cbr : cbrz, .sources = {condition}});
}

void ProgramWriter::aim(size_t branch, size_t target, size_t meeting) {
  program_.lines[branch].instruction.target = static_cast<uint32_t>(target);
  program_.lines[branch].instruction.reconvergence = static_cast<uint32_t>(meeting);
}

void ProgramWriter::choice(Context context) {
  const size_t test = branch(condition());
  block(context);
  size_t otherwise = here();
  if (dice_.one_in(2)) {
    const size_t skip = emit({.opcode = br});
    otherwise = here();
    block(context);
    aim(skip, here(), 0);
  }
  aim(test, otherwise, here());
}

// Unless it is uniform, each lane has its own count and may break out.
void ProgramWriter::loop(Context context, bool uniform) {
  const uint8_t counter = counters_[context.loops++];
  const int turns =
      uniform ? dice_.mostly_small(2, std::clamp(budget_ / (8 * repeats_), 2, 24)) : 4;
  context.repeats *= turns;
  if (uniform) {
    with_immediate(mov_b32, counter, 0, static_cast<uint32_t>(turns));
  } else {
    with_immediate(and_b32, counter, dice_.pick(std::array{id_, data()}), 3);
    with_immediate(add_u32, counter, counter, 1);
  }
  const size_t top = here();
  statement(context);
  const std::optional<size_t> exit =
      !uniform && dice_.one_in(3) ? std::optional(branch(condition())) : std::nullopt;
  block(context);
  if (context.converged) emit({.opcode = barrier});
  with_immediate(sub_u32, counter, counter, 1);
  const size_t again = emit({.opcode = cbr, .sources = {counter}});
  aim(again, top, here());
  if (exit) aim(*exit, here(), here());
}

// Blocks that jump into each other, entered at two places: a loop that is not reducible. Each lane
// leaves when it has passed so many.
void ProgramWriter::tangle(Context context) {
  const uint8_t fuel = counters_[context.loops++];
  context.repeats *= std::min(target_.lanes + 1, 6);
  with_immediate(mov_b32, fuel, 0, 2 + dice_.below(4));
  const size_t entry = branch(condition());
  std::vector<size_t> blocks(2 + dice_.below(3));
  std::vector<size_t> exits;
  std::vector<size_t> jumps;
  for (size_t& start : blocks) {
    start = here();
    if (dice_.one_in(2)) statement(context);
    with_immediate(sub_u32, fuel, fuel, 1);
    exits.push_back(emit({.opcode = cbrz, .sources = {fuel}}));
    jumps.push_back(branch(condition()));
  }
  aim(entry, blocks[1], here());
  for (const size_t exit : exits) aim(exit, here(), here());
  for (const size_t jump : jumps)
    aim(jump, jump == jumps.back() ? blocks[0] : dice_.pick(blocks), here());
}

// Takes off one lane after another, which can fill the SIMT stack.
void ProgramWriter::ladder(Context context) {
  const int lanes = target_.lanes;
  std::vector<size_t> rungs(static_cast<size_t>(dice_.one_in(2) ? lanes : dice_.between(1, lanes)));
  for (size_t lane = 0; lane < rungs.size(); ++lane) {
    const uint8_t chosen = with_immediate(cmp_eq_b32, data(), lane_, static_cast<uint32_t>(lane));
    rungs[lane] = emit({.opcode = cbr, .sources = {chosen}});
  }
  block(context);
  for (; !rungs.empty(); rungs.pop_back()) {
    // With nothing in between, the branches share their reconvergence point.
    if (rungs.size() % 8 != 0 || dice_.one_in(2)) with_immediate(add_u32, data(), id_, 1);
    aim(rungs.back(), here(), here());
  }
}

void ProgramWriter::early_return() {
  const uint8_t stays = data();
  if (dice_.one_in(4)) {
    with_immediate(mov_b32, stays, 0, 1);
  } else {
    with_immediate(and_b32, stays, id_, dice_.word() | 3);
  }
  const size_t test = emit({.opcode = cbr, .sources = {stays}});
  emit({.opcode = ret});
  aim(test, here(), here());
}

// Over illegal words, often to a line that shares its place in the instruction cache.
void ProgramWriter::far_jump() {
  const bool is_long = dice_.one_in(100);
  int words =
      is_long ? dice_.mostly_small(1, 400000) : config_.icache.size / 8 * dice_.between(0, 2);
  if (!is_long) words += dice_.between(0, 7);
  const size_t jump = emit({.opcode = br});
  if (padding_ + static_cast<uint32_t>(words) < 450000) {
    padding_ += program_.lines[emit({})].repeats = static_cast<uint32_t>(words);
  }
  aim(jump, here(), 0);
}

// Both sides of a branch that never reconverges reach one barrier.
void ProgramWriter::split_barrier(Context context) {
  const size_t test = branch(condition());
  block(context);
  const size_t skip = emit({.opcode = br});
  aim(test, here(), no_reconvergence);
  block(context);
  aim(skip, here(), 0);
  emit({.opcode = barrier});
}

// Something that the core must answer with a fault, if a lane gets there.
void ProgramWriter::mistake(const Context& context) {
  // Or the first warp would always be the one at fault.
  const uint32_t first_id = dice_.one_in(4) ? 0 : dice_.below(program_.grid[0]);
  const size_t guard =
      emit({.opcode = cbr, .sources = {with_immediate(cmp_lt_u32, data(), id_, first_id)}});
  const uint32_t which = dice_.below(6);
  if (which == 0 && context.converged) {
    const size_t test = branch(condition());
    emit({.opcode = barrier});
    aim(test, here(), no_reconvergence);
    emit({.opcode = barrier});
  } else if (which == 1) {
    Instruction barred{.opcode = dice_.pick(std::array{st_u8, st_u32, atomic_add_u32}),
                       .segment = Segment::kernarg};
    const InstructionRow row = dice_.pick(instruction_table);
    if (!target_.has(row)) barred = {.opcode = row.opcode};
    emit(barred);
  } else if (which == 2) {
    int unused = dice_.between(static_cast<int>(instruction_table.size()) + 1, 128);
    if (plugin_row(static_cast<Opcode>(unused)) != nullptr) unused = 0;
    program_.lines[emit({})].word = field::opcode.place(static_cast<uint64_t>(unused));
  } else {
    faulty_access();
  }
  aim(guard, here(), here());
}

}  // namespace heddle
