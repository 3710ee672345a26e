// The main loop of `rehull run`: ticks on time, and between ticks the host's and the servers' work.
// A steady tick makes one system call, the wait, and no allocation.
#ifndef CLI_LOOP_H
#define CLI_LOOP_H

#include "cli/pace.h"
#include "control/servers.h"
#include "runtime/runtime.h"
#include "supervisor/supervised.h"

typedef struct Loop {
    rh_host *host;
    Servers servers;
    Supervised *supervised; // May be NULL.
    uint64_t tick_limit;    // It ends once this process has run so many.
    Pace pace;
} Loop;

// Sleeps until the deadline, which may be NEVER, or until something wants attention, and gives it.
void loop_serve(Loop *loop, int64_t deadline);

uint64_t loop_ticks_left(const Loop *loop);

// Returns after the last tick, `quit`, `restart` or a signal to stop. The console has the rate.
void loop_run(Loop *loop);

#endif
