// The parts that throttling policies share.
#pragma once

#include "gen/policies/policy.h"

namespace heddle::gen {

struct Admission {
  Signal warps;
  Signal cost;
};

// The warps that fit in `budget`. Each cycle, `take` picks the next of the warps that are left,
// until their costs reach the budget; then the result changes, and it starts again. It always takes
// once. Warps at a barrier cost nothing, so the rest of their group gets there too.
Signal admit(const PolicyInputs& in, const std::string& name, const Signal& budget,
             const std::function<Admission(const Signal& left)>& take);

Signal admit_oldest(const PolicyInputs& in, const std::string& name, const Signal& count);

// A register for a limit on the warps of the whole core, which starts at all of them. Each
// scheduler has a copy, and since they see the same events, the copies agree.
Signal core_limit(const PolicyInputs& in, const std::string& name);

// This scheduler's part of such a limit.
struct SharedLimit {
  Signal admitted;
  Signal report;    // To be returned as the policy's.
  Signal resident;  // How many warps the core has, other than at a barrier.
  Signal share;     // Its oldest warp is admitted even if this is 0.
};
SharedLimit share_limit(const PolicyInputs& in, const std::string& name, const Signal& limit);

// Whether any scheduler has set this bit of its report.
Signal reported(const PolicyInputs& in, int bit);

// `divisor` is a power of two.
Signal divided(const Signal& value, int divisor);
Signal minimum(const Signal& a, const Signal& b);
// value - part - 1, or 0 if `value` is.
Signal fewer_by(const Signal& value, const Signal& part);

// High once in every `length` cycles.
Signal every(Module& m, const std::string& name, const Signal& length);

// The sum of `event` over the cycles since `restart` was last high.
Signal tally(Module& m, const std::string& name, int width, const Signal& event,
             const Signal& restart);

}  // namespace heddle::gen
