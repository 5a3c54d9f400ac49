#include "gen/uncore/units.h"

namespace heddle::gen {
namespace {

// One direction's sources, each with the number of where its offer is to go.
class Sources {
 public:
  Sources(Module& m, const std::string& name, std::vector<Bundle> offers, const char* goal)
      : m_(m), offers_(std::move(offers)) {
    const int count = static_cast<int>(offers_.size());
    const auto each = [&](const char* member) {
      return [&, member](int i) { return offers_[static_cast<size_t>(i)][member]; };
    };
    offering_ = m.let(name, gather(count, each("valid")));
    goals_ = planes_of(m, name + "_" + goal, count, each(goal));
    taken_ = zeros(count);
  }

  Taken take_for(const Name& name, const Signal& goal, const Signal& has_room) {
    Taken one = take_by_turns(
        m_, name, offers_,
        m_.let(name.dot("offered"), only_if(has_room, matching(offering_, goals_, goal))));
    taken_ = taken_ | one.turn;
    return one;
  }
  [[nodiscard]] const Signal& taken() const { return taken_; }

 private:
  Module& m_;
  std::vector<Bundle> offers_;
  Signal offering_;
  Planes goals_;
  Signal taken_;
};

void carry_requests(Module& m, const Shape& s) {
  std::vector<Bundle> offers;
  offers.reserve(static_cast<size_t>(s.cores));
  for (int c = 0; c < s.cores; ++c)
    offers.push_back(m.input(s.config.core_prefix(c) + "to_l2", l2_request_link(s)));
  Sources cores(m, "requesting", offers, "bank");
  const Planes sets =
      planes_of(m, "set", s.cores, [&](int c) { return offers[static_cast<size_t>(c)]["set"]; });
  for (int b = 0; b < s.l2_banks; ++b) {
    const std::string bank = bank_prefix(b);
    const Taken request =
        cores.take_for(bank + "request", constant(s.l2_bank_bits, b), m.input(bank + "has_room"));
    m.output(bank + "request", payload(l2_request_link(s)), request.held);
    const Signal enters = m.output(bank + "enters", any(request.turn));
    m.output(bank + "entering_set", gather(s.l2_set_bits, [&](int bit) {
               return any(sets[static_cast<size_t>(bit)] & request.turn);
             }));
    trace_order(m, s, "trace_" + bank + "order", enters, request.held);
  }
  m.output("requests_taken", cores.taken());
}

void carry_answers(Module& m, const Shape& s) {
  std::vector<Bundle> offers;
  offers.reserve(static_cast<size_t>(s.l2_banks));
  for (int b = 0; b < s.l2_banks; ++b)
    offers.push_back(m.input(bank_prefix(b) + "answer", l2_answer_link(s)));
  Sources banks(m, "answering", offers, "core");
  for (int c = 0; c < s.cores; ++c) {
    const Name name = s.config.core_prefix(c) + "from_l2";
    const Taken answer = banks.take_for(name, constant(s.core_bits, c), ones(1));
    m.output(name, l2_answer_link(s),
             answer.held.with({{"valid", m.delay(name.dot("valid"), any(answer.turn))}}));
  }
  const Signal taken = m.let("answers_taken", banks.taken());
  for (int b = 0; b < s.l2_banks; ++b) m.output(bank_prefix(b) + "answer_taken", taken[b]);
}

}  // namespace

void crossbar(Module& m, const Shape& s) {
  m.describe(
      "Crossbar: joins every core to every bank of the L2. In a cycle, each bank takes a whole "
      "request from one of the cores that want it, and each core a beat from one of the banks, by "
      "turns. A request takes effect for all cores as it passes here.\n\n"
      "Latency: one cycle each way.\n"
      "Hazards: a request whose bank has no room holds up its core's later ones. Answers are never "
      "refused, since each has a place in its core's port.");
  carry_requests(m, s);
  carry_answers(m, s);
}

}  // namespace heddle::gen
