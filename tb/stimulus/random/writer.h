#pragma once

#include <functional>

#include "isa/plugin_instructions.h"
#include "tb/stimulus/random/dice.h"
#include "tb/stimulus/random/program.h"

namespace heddle {

// Writes a RandomProgram's lines: operations.cpp its simple statements, and control_flow.cpp the
// others. Statements pass values through a few data registers, so hazards are everywhere.
class ProgramWriter {
 public:
  // The program has its sizes and its descriptor.
  ProgramWriter(const Config& config, Dice& dice, RandomProgram& program);

  // A warp is to issue about `budget` instructions.
  void write(int budget);

 private:
  static constexpr size_t most_loops = 3;

  // Where a statement stands.
  struct Context {
    size_t depth = 0;
    size_t loops = 0;
    int repeats = 1;
    bool converged = true;  // The SIMT stack is empty, so it may have a barrier.
  };
  struct Address {
    uint8_t reg;
    uint32_t offset;
    uint32_t room;  // Bytes that may be added to the offset.
  };

  void choose_registers();
  void set_up();
  void block(const Context& context);
  void statement(const Context& context);
  [[nodiscard]] bool fits(Statement kind, const Context& context) const;
  void choice(Context context);
  void loop(Context context, bool uniform);
  void tangle(Context context);
  void ladder(Context context);
  void early_return();
  void far_jump();
  void split_barrier(Context context);
  void mistake(const Context& context);
  uint8_t condition();
  size_t branch(uint8_t condition);
  void aim(size_t branch, size_t target, size_t meeting);

  void operation(Unit unit);
  void constant();
  void nudge_double();
  void access(Statement kind);
  void faulty_access();
  Address address(Segment segment, uint32_t bytes);
  uint32_t address_mask(Segment segment, uint32_t bytes);
  uint32_t edgy_word();
  Opcode opcode_where(const std::function<bool(const InstructionRow&)>& wanted);

  uint8_t data() { return dice_.pick(data_); }
  uint8_t source();
  [[nodiscard]] size_t here() const { return program_.lines.size(); }
  size_t emit(Instruction instruction);
  uint8_t with_immediate(Opcode opcode, uint8_t d, uint8_t a, uint32_t b, uint8_t c = 0);

  const Config& config_;
  Target target_;
  std::vector<InstructionRow> instructions_ = instructions_for(target_);
  Dice& dice_;
  RandomProgram& program_;
  std::vector<Statement> menu_;  // A kind is there as often as this program favours it.
  std::vector<Segment> segments_;
  std::vector<uint8_t> data_;
  std::vector<uint8_t> quads_;  // The first of four data registers each, if the core has tuples.
  uint8_t id_ = 0;
  uint8_t lane_ = 0;
  uint8_t buffer_ = 0;
  std::array<uint8_t, most_loops> counters_{};
  uint32_t statement_ = 0;
  int repeats_ = 1;
  int budget_ = 0;
  uint32_t padding_ = 0;
};

}  // namespace heddle
