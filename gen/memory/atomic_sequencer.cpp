#include "gen/memory/units.h"

namespace heddle::gen {
namespace {

enum class Phase : uint8_t { begin, request, await, finish };

}  // namespace

void atomic_sequencer(Module& m, const Shape& s) {
  m.describe(
      "Atomic sequencer: takes one lane's atomic through its two steps. In group memory the first "
      "is a load, and the second stores what this unit makes of its result. In global memory the "
      "first hands the operation to the memory port's atomic unit, and the second delivers the "
      "answer.\n\n"
      "Latency: five cycles a lane in group memory; in global memory, the atomic unit's and two.\n"
      "Hazards: none, because no other pass comes between the two steps.");
  const Bundle pass = m.input("pass", pass_link(s));
  const Bundle own = m.input("update_operand", Layout{{"b", word_bits}, {"c", word_bits}});
  const Signal begins = m.input("update_begins");
  const Signal ends = m.input("update_ends");
  const Bundle loaded = m.input("old_word", Layout{{"valid", 1}, {"value", word_bits}});
  // An L2 takes the global ones as updates.
  std::optional<StreamOut> request;
  if (!s.has_l2) request.emplace(m, "atomic", atomic_link(s));
  const Layout answered{{"valid", 1}, {"value", word_bits}};
  const Bundle answer = request ? m.input("atomic_answer", answered) : blank(answered);

  const State<Phase> phase(m, "phase");
  m.comment("What to store in group memory, or what global memory held.");
  const Signal word = m.output("update_word", m.reg("update_word", {word_bits}));

  const Signal in_group = request ? pass["in_group"] : ones(1);
  const auto take_answer = [&] {
    word.next(mux(in_group, atomic_result(m, pass["opcode"], loaded["value"], own["b"], own["c"]),
                  answer["value"]));
    phase.go(Phase::finish);
  };
  phase.cases(
      {{Phase::begin, [&] { phase.go_if(begins, mux(in_group, Phase::await, Phase::request)); }},
       {Phase::request, [&] { phase.go_if(request ? request->ready() : ones(1), Phase::await); }},
       {Phase::await,
        [&] { m.when(mux(in_group, loaded["valid"], answer["valid"]), take_answer); }},
       {Phase::finish, [&] { phase.go_if(ends, Phase::begin); }}});

  m.output("update_may_begin", phase.is(Phase::begin));
  m.output("update_may_end", phase.is(Phase::finish));
  if (!request) return;
  const Signal address = concat({pass["line"], pass["offsets"].slice(2, s.line_offset_bits - 2)});
  request->offer(
      phase.is(Phase::request),
      pass.with(own).with({{"core", m.input("core_id", s.core_bits)}, {"word", address}}));
}

}  // namespace heddle::gen
