// The main loop of `rehull run`: ticks on time, and between ticks the host's and the servers' work.
// A steady tick makes one system call, the wait, and no allocation.
#ifndef CLI_LOOP_H
#define CLI_LOOP_H

#include "cli/pace.h"
#include "control/servers.h"
#include "runtime/runtime.h"

typedef struct Loop {
    rh_host *host;
    Servers servers;
    uint64_t last_tick; // It ends once the schedule's tick has this number.
    Pace pace;
} Loop;

// Sleeps until the deadline, which may be NEVER, or until something wants attention, and gives it.
void loop_serve(Loop *loop, int64_t deadline);

// Returns after the last tick, `quit` or a signal to stop. The console has the rate.
void loop_run(Loop *loop);

#endif
