#include "tb/check/cycles/crossbar.h"

namespace heddle::timing {

Crossbar::Crossbar(Context& context, L2& l2)
    : context_(context),
      l2_(l2),
      ports_(static_cast<size_t>(context.config.gpu.cores)),
      core_turns_(static_cast<size_t>(context.config.l2.banks)) {}

ToCore Crossbar::data_signals(uint32_t core, const FromPort& /*from*/) const {
  const CorePort& own = ports_[core];
  return {.has_line_room = std::ssize(own.requests) < 4 + context_.config.l2.latency / 2,
          .line = own.beat && own.beat->last ? own.beat : std::nullopt};
}

void Crossbar::move_data(uint64_t now, std::span<const ToPort> cores, const MemoryPort& /*port*/,
                         const FromPort& /*from*/, ToPort& /*out*/) {
  carry_requests(now);
  for (size_t c = 0; c < ports_.size(); ++c) {
    CorePort& own = ports_[c];
    serve_l1(own, cores[c].takes_line_beat);
    std::optional<LineRequest> request = cores[c].line;
    if (!request) continue;
    request->ticket = own.oldest_ticket + static_cast<uint32_t>(own.lines.size());
    if (request->kind != AccessKind::store) own.lines.emplace_back();
    own.requests.push_back({*request, place_in_l2(context_.config, request->line).bank,
                            now + 1 + static_cast<uint64_t>(context_.config.l2.latency)});
    ++own.queued[request->slot];
  }
  carry_answers(now);
}

void Crossbar::carry_requests(uint64_t now) {
  std::array<WarpSet, 32> wanting{};
  for (size_t c = 0; c < ports_.size(); ++c) {
    const std::deque<Queued>& requests = ports_[c].requests;
    if (!requests.empty() && requests.front().arrival <= now)
      wanting[requests.front().bank] |= only(c);
  }
  for (uint32_t bank = 0; bank < core_turns_.size(); ++bank) {
    const WarpSet turn = wanting[bank] != 0 && l2_.has_room(bank)
                             ? next_in_turn(wanting[bank], core_turns_[bank])
                             : 0;
    for_each_lane(wanting[bank] & ~turn, [&](size_t core) {
      context_.count(ports_[core].requests.front().request.slot, Counter::crossbar_stalls);
    });
    if (turn == 0) continue;
    CorePort& port = ports_[first_of(core_turns_[bank] = turn)];
    const LineRequest& request = port.requests.front().request;
    order(bank, request, context_.config.l1.line);
    l2_.bank(bank).enter(request);
    --port.queued[request.slot];
    port.requests.pop_front();
  }
}

void Crossbar::carry_answers(uint64_t now) {
  std::array<WarpSet, 64> answering{};
  for (size_t bank = 0; bank < core_turns_.size(); ++bank) {
    if (const L2Bank::Answer* answer = l2_.bank(bank).answer(now))
      answering[answer->core] |= only(bank);
  }
  for (size_t c = 0; c < ports_.size(); ++c) {
    if (answering[c] == 0) continue;
    CorePort& own = ports_[c];
    own.bank_turn = next_in_turn(answering[c], own.bank_turn);
    own.arriving = l2_.bank(first_of(own.bank_turn)).take_beat();
  }
}

// A line is passed on from the second cycle after the crossbar took its last beat.
void Crossbar::serve_l1(CorePort& port, bool takes_beat) const {
  if (takes_beat) port.beat.reset();
  const std::optional<bool> failed = port.lines.empty() ? std::nullopt : port.lines.front();
  if (!port.beat && failed) {
    port.beats_served = (port.beats_served + 1) % beats_of_line(context_.config);
    port.beat = {Reader::l1, port.beats_served == 0, *failed};
    if (port.beats_served == 0) {
      port.lines.pop_front();
      ++port.oldest_ticket;
    }
  }
  if (const auto answer = std::exchange(port.arriving, std::nullopt))
    port.lines[answer->ticket - port.oldest_ticket] = answer->failed;
}

}  // namespace heddle::timing
