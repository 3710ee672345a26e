// Replaces a system of realm's, and is bound only to the keys that it uses.
#include "shared.h"

RH_PLUGIN("mod", "1.0.0");
RH_DEPENDS("realm", "^1.0");
RH_COMPONENT(Unused, "realm:ledger", (char, another_layout));

static void retreat(rh_batch *batch)
{
    Place *places = rh_write(batch, Place);
    for (uint32_t i = 0; i < batch->count; i++)
        places[i].x -= 5;
}
RH_SYSTEM(retreat, RH_PHASE_TICK, RH_WRITE(Place), RH_REPLACES("realm:march"));

static bool check(rh_world *world)
{
    Toll toll = {3};
    NEED(!rh_call(world, Toll, &toll) && strstr(rh_last_error_text(world), "3 is too little"));
    return true;
}
RH_COMMAND(check, "check", "hears why a service refuses");

// So that a recording can have a load that fails.
static bool start(rh_world *world, rh_load_reason reason)
{
    return reason && rh_tick(world) != 5;
}
RH_ON_LOAD(start);
