#include "tb/check/cycles/crossbar.h"

namespace heddle::timing {

Crossbar::Crossbar(Context& context)
    : context_(context),
      ports_(static_cast<size_t>(context.config.gpu.cores)),
      is_clear_(ports_.size() == 1) {
  for (int bank = 0; context.config.l2.enabled && bank < context.config.l2.banks; ++bank)
    banks_.emplace_back(context);
  bank_turns_.resize(banks_.size());
}

WarpSet Crossbar::writing(size_t core) const {
  WarpSet slots = 0;
  for (size_t k = 0; k < context_.slots; ++k) place(slots, k, ports_[core].writes[k] > 0);
  return slots;
}

ToCore Crossbar::signals(uint32_t core, WarpSet wanting_code, const MemoryPort& port,
                         const FromPort& from) const {
  const CorePort& own = ports_[core];
  ToCore to{.has_line_room = own.requests.size() < 4,
            .takes_atomic = offers_atomic() && from.takes_atomic && held_.core == core,
            .answers_atomic = from.answers_atomic && held_.core == core,
            .takes_code_request = holds(code_turn(wanting_code), core),
            .data_idle = writing(core) == 0};
  if (!own.beats.empty() && own.beats.front().last) to.line = own.beats.front();
  if (port.fetching_core() == core) to.code = from.last_beat_for(Reader::code);
  return to;
}

uint32_t Crossbar::bank_of(const LineRequest& request) const {
  return banks_.empty() ? 0 : folded(request.line, index_bits(std::ssize(banks_)));
}

WarpSet Crossbar::offers_to(uint32_t bank) const {
  WarpSet cores = 0;
  for (size_t c = 0; c < ports_.size(); ++c)
    place(cores, c, !ports_[c].requests.empty() && bank_of(ports_[c].requests.front()) == bank);
  return cores;
}

// That orders the request.
LineRequest Crossbar::take_from(uint32_t bank, WarpSet core) {
  CorePort& port = ports_[first_of(core)];
  const LineRequest request = port.requests.front();
  port.requests.pop_front();
  if (request.kind == AccessKind::miss) port.awaited.push_back(bank);
  orders_.push_back({bank, request.core, request.slot, request.kind,
                     request.line * static_cast<uint32_t>(context_.config.l1.line)});
  return request;
}

ToPort Crossbar::step(std::span<const ToPort> cores, const MemoryPort& port, const FromPort& from) {
  ToPort out{.code = code_, .takes_line_beat = !banks_.empty()};
  std::optional<Answer> from_memory;
  if (from.beat && from.beat->reader == Reader::l1 && !reads_.empty())
    from_memory = {*from.beat, reads_.front().source};

  // First whatever depends on how things stood when the cycle began.
  WarpSet wanting_code = 0;
  WarpSet answers_taken = 0;
  WarpSet with_tokens = 0;
  for (uint32_t c = 0; c < ports_.size(); ++c) {
    CorePort& own = ports_[c];
    place(wanting_code, c, cores[c].code.has_value());
    place(with_tokens, c, cores[c].atomic && !own.has_token && own.requests.size() < 4);
    const bool has_room = own.beats.size() < 2 && !own.awaited.empty();
    if (!own.beats.empty() && cores[c].takes_line_beat) own.beats.pop_front();
    if (!has_room) continue;
    const std::optional<Answer>& answer =
        banks_.empty() ? from_memory : banks_[own.awaited.front()].answer();
    if (!answer || answer->target != c) continue;
    own.beats.push_back(*answer);
    answers_taken |= only(own.awaited.front());
    out.takes_line_beat = true;
    if (answer->last) own.awaited.pop_front();
  }
  if (const WarpSet turn = code_turn(wanting_code)) {
    code_ = cores[first_of(code_turn_ = turn)].code;
  } else if (from.takes_code_request) {
    code_.reset();
  }
  if (port.atomic_writes()) ++ports_[held_.core].writes[held_.slot];
  if (const LineRequest* write = port.answered_write()) --ports_[write->core].writes[write->slot];

  orders_.clear();
  std::array<WarpSet, 64> takes;
  for (uint32_t b = 0; b < banks_.size(); ++b)
    takes[b] = banks_[b].has_room() ? next_in_turn(offers_to(b), bank_turns_[b]) : 0;
  const bool was_free = errand_ == Errand::none;
  arbitrate(from, out);
  if (from_memory && from_memory->last && out.takes_line_beat) reads_.pop_front();
  for (uint32_t b = 0; b < banks_.size(); ++b) {
    LineRequest taken;
    if (takes[b] != 0) taken = take_from(b, bank_turns_[b] = takes[b]);
    banks_[b].step(takes[b] != 0 ? &taken : nullptr,
                   was_free && errand_ != Errand::none && holds(turn_, b), holds(answers_taken, b),
                   from_memory && from_memory->target == b ? &*from_memory : nullptr);
  }

  for (size_t c = 0; c < ports_.size(); ++c) {
    CorePort& own = ports_[c];
    const std::optional<LineRequest>& request =
        holds(with_tokens, c) ? cores[c].atomic : cores[c].line;
    if (!request) continue;
    own.requests.push_back(*request);
    own.has_token = own.has_token || request->kind == AccessKind::atomic;
    if (request->kind == AccessKind::store) ++own.writes[request->slot];
  }
  return out;
}

void Crossbar::arbitrate(const FromPort& from, ToPort& out) {
  const Config& config = context_.config;
  const bool is_miss = held_.kind == AccessKind::miss;
  const bool clear =
      ports_.size() == 1 || (errand_ == Errand::request && !is_miss &&
                             std::ranges::count(reads_, held_.line, &Read::line) == 0);
  if (errand_ == Errand::none) {
    WarpSet offers = banks_.empty() ? offers_to(0) : 0;
    for (size_t b = 0; b < banks_.size(); ++b) place(offers, b, banks_[b].outgoing() != nullptr);
    if (offers != 0) {
      turn_ = next_in_turn(offers, turn_);
      held_ = banks_.empty() ? take_from(0, turn_) : *banks_[first_of(turn_)].outgoing();
      errand_ = Errand::request;
    }
  } else if (errand_ == Errand::answer) {
    if (from.answers_atomic) errand_ = Errand::none;
  } else if (offers_atomic()) {
    out.atomic = held_;
    if (from.takes_atomic) errand_ = Errand::answer;
    if (from.takes_atomic) ports_[held_.core].has_token = false;
  } else if (from.has_line_room &&
             (is_miss ? std::ssize(reads_) < std::min(config.gpu.cores * config.l1.mshrs, 64)
                      : is_clear_)) {
    out.line = held_;
    if (is_miss) reads_.push_back({held_.line, static_cast<uint32_t>(first_of(turn_))});
    errand_ = Errand::none;
  }
  is_clear_ = clear;
}

}  // namespace heddle::timing
