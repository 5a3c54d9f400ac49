#include "gen/dispatch/queues.h"

namespace heddle::gen {

Queues follow_queues(Module& m, const Shape& s, const Signal& doorbells, const Signal& reading) {
  const int count = s.queues;
  const auto index = [&](const Signal& parts, int q) { return parts.part(q, queue_index_bits); };
  const Signal ended =
      m.output("read_indexes", m.reg("read_indexes", {.width = doorbells.width(), .reset = 0}));
  // With one slot, the next packet is taken only when all earlier ones have ended.
  const Signal taken =
      s.slots == 1 ? ended : m.reg("taken_indexes", {.width = doorbells.width(), .reset = 0});
  std::vector<Signal> homes;
  homes.reserve(static_cast<size_t>(s.slots));
  for (int k = 0; k < s.slots; ++k)
    homes.push_back(m.let({"queue_of_slot", k},
                          one_hot(m.input(slot_prefix(k) + "packet_queue", s.queue_bits), count)));
  const auto queues_of = [&](const Signal& slots) {
    return any_of(s.slots, [&](int k) { return only_if(slots[k], homes[static_cast<size_t>(k)]); });
  };
  const Signal following = s.chains ? m.input("kernels_following", s.slots) : zeros(s.slots);
  const Signal running =
      m.let("queues_running", queues_of(m.wire("kernels_running", s.slots) | following));
  const Signal aborting =
      m.output("queues_aborting", m.reg("queues_aborting", {.width = count, .reset = 0}));
  const Signal dropped = m.let("dropped", aborting & ~running & ~reading);
  aborting.next(m.input("abort", count) | (aborting & ~dropped));

  m.comment("Slots end one at a time.");
  const Signal settled = m.input("kernels_settled", s.slots);
  const Signal ending = m.output("kernels_ending", lowest(settled));
  m.output("packet_ended", any(settled));
  m.when(any(settled) | any(aborting), [&] {
    const Signal advanced = m.let("advanced", queues_of(ending));
    for (int q = 0; q < count; ++q) {
      m.when(advanced[q], [&] { index(ended, q).next(index(ended, q) + 1); });
      m.when(dropped[q], [&] {
        for (const Signal& parts : {taken, ended}) index(parts, q).next(index(doorbells, q));
      });
    }
  });
  const auto behind = [&](const Signal& parts) {
    return gather(count, [&](int q) { return index(parts, q) != index(doorbells, q); });
  };
  const Signal nonempty = m.let("nonempty", behind(taken));
  m.output("queues_busy", nonempty | running | aborting);
  return {taken, running,
          m.let("stopped", aborting | queues_of(m.wire("kernels_faulted", s.slots))), nonempty,
          following};
}

}  // namespace heddle::gen
