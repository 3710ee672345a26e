// Gives memory back when a world has shrunk, and makes tables that stay empty inactive.
//
// A table is cut down after it has been under a quarter full at several sweeps in a row. Each cut
// doubles that number, so one that keeps filling up again soon stops being cut.
#ifndef ECS_SWEEP_H
#define ECS_SWEEP_H

#include "ecs/ecs.h"

enum {
    SWEEP_INTERVAL = 32
}; // Ticks.

// Call between ticks, with nothing queued, journalled or undelivered. It changes nothing visible.
void ecs_sweep(Ecs *ecs);

#endif
