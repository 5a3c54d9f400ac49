#include "tests/rtl/bench.h"

#include <Vcells_top.h>

#include <stdexcept>

#include "gen/core/cells.h"

namespace heddle::test {
namespace {

uint64_t pair(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

}  // namespace

Bench::Bench(Feature most) : context_(std::make_unique<VerilatedContext>()) {
  context_->randReset(2);
  context_->randSeed(1);
  top_ = std::make_unique<Vcells_top>(context_.get());
  top_->variant = static_cast<uint8_t>(static_cast<int>(Feature::native) - static_cast<int>(most));
  top_->sp_valid = 0;
  top_->sfu_in_valid = 0;
  reset();
}

Bench::~Bench() = default;

void Bench::tick() {
  top_->clk = 0;
  top_->eval();
  top_->clk = 1;
  top_->eval();
}

void Bench::reset() {
  top_->rst = 1;
  tick();
  top_->rst = 0;
}

std::vector<std::array<uint32_t, 2>> Bench::run_sp(std::span<const SpCycle> cycles) {
  std::vector<std::array<uint32_t, 2>> results;
  for (size_t now = 0; results.size() < cycles.size(); ++now) {
    top_->sp_valid = now < cycles.size() && cycles[now].valid;
    if (now < cycles.size()) {
      const auto& [first, second] = cycles[now].lanes;
      top_->sp_active = cycles[now].active;
      top_->sp_control = control_word(row_of(first.opcode));
      top_->ftz = first.ftz;
      top_->a = pair(first.a, second.a);
      top_->b = pair(first.b, second.b);
      top_->c = pair(first.c, second.c);
    }
    tick();
    const uint64_t both = top_->sp_result;
    if (now + 1 < sp_latency) continue;
    results.push_back({static_cast<uint32_t>(both), static_cast<uint32_t>(both >> 32)});
  }
  return results;
}

SfuRun Bench::run_sfu(std::span<const Case> cases, bool gaps) {
  SfuRun run;
  top_->sfu_control = control_word(row_of(cases.front().opcode));
  top_->ftz = cases.front().ftz;
  for (int now = 0; run.results.size() < cases.size(); ++now) {
    if (static_cast<size_t>(now) > 100 * cases.size()) throw std::runtime_error("the SFU hangs");
    const size_t next = run.taken_at.size();
    const bool offer = next < cases.size() && !(gaps && noise_() % 3 == 0);
    top_->sfu_in_valid = offer;
    top_->a = offer ? cases[next].a : noise_();
    top_->b = offer ? cases[next].b : noise_();
    if (offer && top_->sfu_in_ready != 0) run.taken_at.push_back(now);
    tick();
    if (top_->sfu_out_valid == 0) continue;
    run.results.push_back(top_->sfu_result);
    run.finished_at.push_back(now + 1);
  }
  return run;
}

std::vector<uint32_t> Bench::run(std::span<const Case> cases) {
  if (row_of(cases.front().opcode).unit == Unit::sfu) return run_sfu(cases).results;
  std::vector<SpCycle> cycles;
  for (size_t i = 0; i < cases.size(); i += 2) cycles.push_back({{cases[i], cases[i + 1]}});
  std::vector<uint32_t> results;
  for (const auto& both : run_sp(cycles)) results.insert(results.end(), both.begin(), both.end());
  return results;
}

void Bench::interrupt_sfu(const Case& victim, int cycles) {
  top_->sfu_control = control_word(row_of(victim.opcode));
  top_->a = victim.a;
  top_->b = victim.b;
  top_->sfu_in_valid = 1;
  for (int i = 0; i < cycles; ++i) tick();
  top_->sfu_in_valid = 0;
  reset();
}

}  // namespace heddle::test
