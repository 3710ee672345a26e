// Faults once, and so is suspended. If it ever ran again, its count would show that.
#include "shared.h"

#include <stdlib.h>

RH_PLUGIN("faulty", "1.0.0");
RH_COMPONENT(Runs, "faulty:runs", (int, count));

static void run(rh_batch *batch)
{
    if (rh_tick(batch->world) == 3)
        abort();
    rh_singleton_mut(batch->world, Runs)->count++;
}
RH_SYSTEM(run, RH_PHASE_TICK);
