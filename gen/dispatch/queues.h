#pragma once

#include "gen/dispatch/units.h"

namespace heddle::gen {

// Where each hardware queue stands.
struct Queues {
  Signal taken;    // Packets that have had a slot, for each queue.
  Signal running;  // The rest are sets of queues.
  Signal stopped;  // By a fault or an abort.
  Signal nonempty;
  Signal following;  // Slots that are between the packets of a chain.
};

// Counts the packets that end, and drops those of an aborted queue. `reading` is the queue whose
// packet the command processor has in hand, as a set.
Queues follow_queues(Module& m, const Shape& s, const Signal& doorbells, const Signal& reading);

}  // namespace heddle::gen
