// Tells a host that hangs for good from one that is busy. The budget deals with callbacks; this is
// for when the host's own thread never comes back to its loop.
#ifndef SUPERVISOR_HANG_H
#define SUPERVISOR_HANG_H

#include "os/clock.h"
#include "supervisor/child.h"

#define LOOK_INTERVAL (250 * MILLISECOND)

// Start with {0}.
typedef struct HangWatch {
    int64_t looked;
    uint64_t steps;
    uint64_t sleeps;
    int64_t stuck;  // For how long `steps` has stood still.
    int64_t asleep; // For how long of that the thread has not woken once.
} HangWatch;

typedef enum Demand {
    DEMAND_NONE,
    DEMAND_COMMAND, // It has one to begin, so it should not be idle.
    DEMAND_END,     // It has been told to stop or to restart, and gets only a few seconds.
} Demand;

// Call it at least every LOOK_INTERVAL. A `budget` of zero lets the host take any time, except to
// end.
bool hang_is_for_good(HangWatch *watch, const Child *child, int64_t budget, Demand demand);

#endif
