#include "tools/report/warp_follower.h"

#include <bit>

namespace heddle::report {

void WarpFollower::start(const StartRecord& record) {
  start_ = record;
  life_ = nullptr;
  idle_site_ = 0;
}

void WarpFollower::decode(const IssueRecord& record) {
  const std::vector<Instruction>& code = context_.listing.code;
  Flight flight{.pc = std::min(record.pc, static_cast<uint32_t>(code.size() - 1)),
                .decoded = record.cycle,
                .access = {.lanes = record.mask}};
  if (const Opcode opcode = code[flight.pc].opcode; opcode != Opcode::illegal) {
    const InstructionRow& row = row_of(opcode);
    flight.unit = row.unit;
    if (row.unit == Unit::lsu) flight.access.owed = record.mask;
    if (row.writes_register()) flight.unwritten = record.mask;
  }
  flights_.push_back(flight);
}

void WarpFollower::grant(uint64_t cycle) {
  if (granted_ == flights_.size()) return;
  Flight& flight = flights_[granted_++];
  stack_changed_ |= stack_.advance(flight.pc, flight.access.lanes, context_.listing.code[flight.pc],
                                   context_.profile.instructions);
  idle_site_ = flight.unit == Unit::control ? flight.pc : flight.pc + 1;
  if (context_.timeline.covers(cycle)) keep_detail(flight, cycle);
}

void WarpFollower::issue(const IssueRecord& record) {
  if (issued_ == granted_) return;
  const Flight& flight = flights_[issued_++];
  InstructionProfile& profile = context_.profile.instructions[flight.pc];
  ++profile.issued;
  profile.lanes += static_cast<uint64_t>(std::popcount(record.mask));
  if (Execution* detail = flight.detail()) detail->issued = record.cycle;
  retire_if_done(issued_ - 1, record.cycle);
}

Outcome WarpFollower::access(const AccessRecord& record, TrafficMeter& meter) {
  for (size_t i = 0; i < issued_; ++i) {
    Flight& flight = flights_[i];
    if (flight.access.owed == 0) continue;
    if (record.pc != flight.pc) break;
    const Transaction transaction = meter.pass(record, flight.pc, flight.access);
    if (Execution* detail = flight.detail()) {
      detail->transactions.push_back(transaction);
      context_.timeline.spend(record.cycle, 5, 1, context_.lanes);
    }
    retire_if_done(i, record.cycle);
    return transaction.outcome;
  }
  return Outcome::fence;
}

void WarpFollower::write(const WriteRecord& record) {
  for (size_t i = 0; i < issued_; ++i) {
    Flight& flight = flights_[i];
    const Instruction& instruction = context_.listing.code[flight.pc];
    if (flight.unwritten == 0) continue;
    // A lane of a tuple gets its last word last.
    if (instruction.d + row_of(instruction.opcode).words - 1U != record.reg) continue;
    flight.unwritten &= ~record.mask;
    retire_if_done(i, record.cycle);
    return;
  }
}

void WarpFollower::end_launch(uint64_t cycle) {
  enter(State::absent, cycle);
  stack_.clear(context_.profile.instructions);
}

Unit WarpFollower::next_unit() const {
  return granted_ < flights_.size() ? flights_[granted_].unit : Unit::control;
}

void WarpFollower::enter(State state, uint64_t cycle) {
  uint32_t site = idle_site_;
  int32_t awaited = none;
  if (state < State::fetch && granted_ < flights_.size()) {
    Flight& next = flights_[granted_];
    site = next.pc;
    if (state == State::result) {
      if (!next.awaited) next.awaited = find_awaited();
      awaited = *next.awaited;
      if (awaited != none) state = State::memory;
    }
  }
  if (state == state_ && site == site_) return;
  if (state_ != State::absent) charge(cycle);
  state_ = state;
  since_ = cycle;
  site_ = site;
  awaited_ = awaited;
}

// The latest unfinished access that the next instruction must wait for.
int32_t WarpFollower::find_awaited() const {
  const std::vector<Instruction>& code = context_.listing.code;
  const Flight& flight = flights_[granted_];
  const Instruction& next = code[flight.pc];
  const bool drains = next.opcode == Opcode::barrier || next.opcode == Opcode::ret;
  const auto uses = [&](const Instruction& writer) {
    const InstructionRow& row = row_of(next.opcode);
    const auto overlaps = [&](uint8_t reg, uint8_t words) {
      return (reg ^ writer.d) < std::max(words, row_of(writer.opcode).words);
    };
    for (int source = 0; source < 3; ++source) {
      const auto place = static_cast<size_t>(source);
      if (next.reads_register(source) && overlaps(next.sources[place], row.words_of(place)))
        return true;
    }
    return flight.unwritten != 0 && overlaps(next.d, row.words);
  };
  for (size_t i = granted_; i-- > 0 && next.opcode != Opcode::illegal;) {
    const Flight& earlier = flights_[i];
    if (earlier.unit != Unit::lsu) continue;
    if (drains || (earlier.unwritten != 0 && uses(code[earlier.pc]))) {
      return static_cast<int32_t>(earlier.pc);
    }
  }
  return none;
}

void WarpFollower::charge(uint64_t until) {
  std::vector<InstructionProfile>& profile = context_.profile.instructions;
  profile[site_].states[state_] += until - since_;
  if (awaited_ != none) profile[static_cast<size_t>(awaited_)].awaited += until - since_;

  Timeline& timeline = context_.timeline;
  const uint64_t first = std::max(since_, timeline.first());
  const uint64_t last = std::min(until - 1, timeline.last());
  if (first > last) return;
  WarpLife& shown = life(until);
  if (shown.spans.empty()) shown.first_cycle = first;
  if (shown.spans.empty() || shown.spans.back().state != state_) {
    shown.spans.push_back({state_, 0});
    timeline.spend(until, 1);
  }
  shown.spans.back().cycles += last - first + 1;
}

WarpLife& WarpFollower::life(uint64_t now) {
  if (life_ == nullptr) {
    life_ = &context_.timeline.warps.emplace_back(
        WarpLife{context_.profile_number, context_.launch_number, start_});
    context_.timeline.spend(now, 40);
    stack_changed_ = true;
  }
  return *life_;
}

void WarpFollower::keep_detail(Flight& flight, uint64_t cycle) {
  WarpLife& shown = life(cycle);
  if (stack_changed_) {
    std::vector<PathStack::Frame>& frames = shown.stacks.emplace_back();
    std::ranges::copy_if(stack_.frames(), back_inserter(frames), &PathStack::Frame::in_hardware);
    context_.timeline.spend(cycle, 1 + 4 * frames.size(), 2 * frames.size(), context_.lanes);
    stack_changed_ = false;
  }
  flight.life = &shown;
  flight.execution = shown.executions.size();
  shown.executions.push_back({.pc = flight.pc,
                              .mask = flight.access.lanes,
                              .decoded = flight.decoded,
                              .granted = cycle,
                              .stack = shown.stacks.size() - 1,
                              .awaited = flight.awaited.value_or(none)});
  context_.timeline.spend(cycle, 7, 1, context_.lanes);
}

void WarpFollower::retire_if_done(size_t index, uint64_t cycle) {
  const Flight& flight = flights_[index];
  if (flight.access.owed != 0 || flight.unwritten != 0) return;
  if (Execution* detail = flight.detail()) detail->finished = cycle;
  flights_.erase(flights_.begin() + static_cast<ptrdiff_t>(index));
  --issued_;
  --granted_;
}

}  // namespace heddle::report
