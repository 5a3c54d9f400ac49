#include "tb/check/cycles/differences.h"

#include <fmt/ranges.h>

#include "tb/check/cycles/warp_sets.h"

namespace heddle::timing {
namespace {

bool same(const Record& a, const Record& b) {
  return a.warp == b.warp && a.mask == b.mask && a.slot == b.slot && a.core == b.core;
}
bool same(const IssueRecord& a, const IssueRecord& b) { return a.pc == b.pc && same(Record(a), b); }
bool same(const WriteRecord& a, const WriteRecord& b) {
  return a.reg == b.reg && same(Record(a), b);
}
bool same(const StartRecord& a, const StartRecord& b) {
  return a.group == b.group && a.index == b.index && same(Record(a), b);
}
bool same(const AccessRecord& a, const AccessRecord& b) {
  return a.pc == b.pc && a.kind == b.kind && a.address == b.address && same(Record(a), b);
}

std::string text_of(const IssueRecord& r) {
  return fmt::format("PC {} of warp {} with mask {:#x}", r.pc, r.warp, r.mask);
}
std::string text_of(const WriteRecord& r) {
  return fmt::format("r{} of warp {} with mask {:#x}", r.reg, r.warp, r.mask);
}
std::string text_of(const StartRecord& r) {
  return fmt::format("warp {} with mask {:#x}, as number {} of group ({}, {}, {})", r.warp, r.mask,
                     r.index, r.group[0], r.group[1], r.group[2]);
}
std::string text_of(const AccessRecord& r) {
  constexpr std::array kinds{"a hit",     "a miss",         "a merged miss", "a store",
                             "an atomic", "a group access", "a fence",       "an unknown access"};
  const bool has_line = r.kind < AccessKind::fence;
  return fmt::format("{}{} for PC {} of warp {} with mask {:#x}",
                     kinds.at(static_cast<size_t>(r.kind)),
                     has_line ? fmt::format(" at {:#x}", r.address) : "", r.pc, r.warp, r.mask);
}
std::string text_of(uint32_t line) { return fmt::format("the line at {:#x}", line); }
std::string text_of(const BusRequest& r) {
  return fmt::format("a {} of {} beats at {:#x} with id {}", r.write ? "write" : "read", r.beats,
                     r.address, r.id);
}
std::string text_of(const KernelRecord& r) {
  return fmt::format("packet {} of queue {} to slot {}", r.packet, r.queue, r.slot);
}
std::string text_of(const OrderRecord& r) {
  return fmt::format("an access of kind {} to {:#x} by core {} for slot {} in bank {}",
                     static_cast<int>(r.kind), r.address, r.core, r.slot, r.bank);
}
std::string text_of(bool last) { return last ? "a last write beat" : "a write beat"; }

template <typename T>
std::string contrast(const char* subject, const std::optional<T>& seen,
                     const std::optional<T>& expected) {
  return fmt::format("{} {}, expected {}", subject, seen ? text_of(*seen) : "nothing",
                     expected ? text_of(*expected) : "nothing");
}

class Comparison {
 public:
  Comparison(uint64_t cycle, uint32_t core) : cycle_(cycle), core_(core) {}

  template <typename T>
  void records(const char* subject, const std::optional<T>& seen,
               const std::optional<T>& expected) {
    if (seen.has_value() == expected.has_value() && (!seen || same(*seen, *expected))) return;
    const T& either = expected ? *expected : *seen;
    std::optional<uint32_t> pc;
    if constexpr (requires { either.pc; }) pc = either.pc;
    const bool of_another = seen && expected && seen->slot != expected->slot;
    note(either.warp, pc,
         contrast(subject, seen, expected) + (of_another ? " of another slot" : ""), either.slot);
  }

  void sets(const WarpSets& seen, const WarpSets& expected, size_t scheduler, size_t schedulers) {
    if (seen == expected) return;
    const auto compare = [&](WarpSet WarpSets::* set, const char* state,
                             WarpSet among = every_warp) {
      const WarpSet wrong = (seen.*set ^ expected.*set) & among;
      if (wrong == 0) return;
      const bool is = holds(seen.*set, first_of(wrong));
      note(
          static_cast<uint32_t>(first_of(wrong) * schedulers + scheduler), std::nullopt,
          fmt::format("the warp is {}{}, but should {}be; scheduler {} has the set {:#x}, expected "
                      "{:#x}",
                      is ? "" : "not ", state, is ? "not " : "", scheduler, seen.*set & among,
                      expected.*set & among));
    };
    compare(&WarpSets::resident, "resident");
    compare(&WarpSets::at_barrier, "at a barrier");
    compare(&WarpSets::buffered, "in the I-buffer");
    compare(&WarpSets::independent, "cleared by the scoreboard");
    compare(&WarpSets::ready, "ready for its unit");
    compare(&WarpSets::admitted, "within the policy's limit");
    compare(&WarpSets::allowed, "allowed by the policy", expected.buffered);
    compare(&WarpSets::granted, "granted");
  }

  void note(uint32_t warp, std::optional<uint32_t> pc, std::string what, uint32_t slot = 0) {
    if (!first)
      first = {{{.cycle = cycle_, .core = core_, .warp = warp, .slot = slot}, pc}, std::move(what)};
  }

  std::optional<Difference> first;

 private:
  uint64_t cycle_;
  uint32_t core_;
};

}  // namespace

std::optional<Difference> first_difference(const TraceCycle& seen, const TraceCycle& expected,
                                           uint32_t core) {
  Comparison compare(seen.cycle, core);
  compare.records("the warp starter starts", seen.start, expected.start);
  for (size_t k = 0; k < seen.schedulers.size(); ++k) {
    const SchedulerTrace& is = seen.schedulers[k];
    const SchedulerTrace& should = expected.schedulers[k];
    compare.records("fetch decodes", is.decode, should.decode);
    compare.sets(is.warps, should.warps, k, seen.schedulers.size());
    compare.records("the operand collector takes", is.issue, should.issue);
    compare.records("the SP writes", is.sp, should.sp);
    compare.records("write-back writes", is.write, should.write);
  }
  compare.records("the LSU reports", seen.access, expected.access);
  if (seen.fill != expected.fill) {
    compare.note(0, std::nullopt, contrast("the L1 takes in", seen.fill, expected.fill));
  }
  return std::move(compare.first);
}

std::string describe_difference(const GpuTrace& seen, const GpuTrace& expected) {
  if (seen.kernel != expected.kernel)
    return contrast("the command processor gives", seen.kernel, expected.kernel);
  if (seen.following != expected.following) {
    return fmt::format("the slots {:#x} are between the packets of a chain, expected {:#x}",
                       seen.following, expected.following);
  }
  if (seen.running != expected.running || seen.dying != expected.dying) {
    return fmt::format("the slots {:#x} run and {:#x} are dying, expected {:#x} and {:#x}",
                       seen.running, seen.dying, expected.running, expected.dying);
  }
  if (seen.signal) return "a completion signal is lowered, which no packet has";
  if (seen.write_backs != expected.write_backs) {
    return fmt::format("the L2 writes back the lines [{:#x}], expected [{:#x}]",
                       fmt::join(seen.write_backs, ", "), fmt::join(expected.write_backs, ", "));
  }
  if (seen.orders == expected.orders) return "";
  const auto [is, should] = std::ranges::mismatch(seen.orders, expected.orders);
  return contrast("memory orders", is == seen.orders.end() ? std::nullopt : std::optional(*is),
                  should == expected.orders.end() ? std::nullopt : std::optional(*should));
}

std::string describe_difference(const MasterPins& seen, const MasterPins& expected) {
  if (seen == expected) return "";
  if (seen.request != expected.request) {
    return contrast(" offers", seen.request, expected.request);
  }
  if (seen.write_beat != expected.write_beat) {
    return contrast(" offers", seen.write_beat, expected.write_beat);
  }
  return fmt::format("_rready is {:d}, expected {:d}", seen.takes_read_beat,
                     expected.takes_read_beat);
}

}  // namespace heddle::timing
