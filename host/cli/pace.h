// The fixed-step clock. A late tick is made up for by early ones, but only so far: time that the
// host is further behind is given up, so a slow host runs slowly and never spirals.
#ifndef CLI_PACE_H
#define CLI_PACE_H

#include "os/clock.h"

#include <stdbool.h>

#define MAX_BACKLOG (100 * MILLISECOND)
#define COMPLAINT_INTERVAL (60 * SECOND)

typedef struct Pace {
    int64_t period; // Zero is flat out.
    int64_t due;    // Of the next tick.
    // The run of ticks that each ended after the next was due.
    int64_t late_since;
    int64_t late_ticks;
    int64_t late_work;   // Time spent inside them.
    bool late_was_timed; // One of them timed its systems, so the slowest is known.
    int64_t quiet_until;
} Pace;

// Makes a tick due now, with nothing to make up for.
void pace_restart(Pace *pace, int64_t now);

// Accounts for a tick. True if the ticks are what keeps the host from its rate, and it is time to
// say so.
bool pace_tick(Pace *pace, int64_t start, int64_t end, bool was_timed);

#endif
