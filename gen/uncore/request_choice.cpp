#include "gen/uncore/request_choice.h"

namespace heddle::gen {

RequestChoice::RequestChoice(Module& m, const Shape& s, bool of_banks, const Name& grants,
                             const std::optional<Signal>& bank, const Signal& has_room) {
  const int count = of_banks ? s.l2_banks : s.cores;
  std::vector<Bundle> offers;
  offers.reserve(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i)
    offers.push_back(m.input((of_banks ? bank_prefix(i) : s.config.core_prefix(i)) + "outgoing",
                             outgoing_link(s)));
  const auto offer = [&](int i) -> const Bundle& { return offers[static_cast<size_t>(i)]; };
  const Signal offered =
      m.let("offered", only_if(has_room, gather(count, [&](int i) {
                                 return bank ? offer(i)["valid"] & (offer(i)["bank"] == *bank)
                                             : offer(i)["valid"];
                               })));
  const Signal turn = m.output(grants, round_robin(m, grants, offered, any(offered)));
  takes_ = m.let("takes_any", any(offered));
  line_ =
      m.let("taken_line", any_of(count, [&](int i) { return only_if(turn[i], offer(i)["line"]); }));
  held_ = m.regs("held", payload(outgoing_link(s)) + Layout{{"source", index_bits(count)}});
  for (int i = 0; i < count; ++i) {
    m.when(turn[i], [&] {
      held_.without("data").without("strobes").next(
          offer(i).with({{"source", constant(index_bits(count), i)}}));
      m.when(offer(i)["kind"] == AccessKind::store, [&] {
        for (const char* name : {"data", "strobes"}) held_[name].next(offer(i)[name]);
      });
    });
  }
}

}  // namespace heddle::gen
