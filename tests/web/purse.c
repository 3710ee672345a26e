// The plugin that history.mjs and time.mjs host, and edit.
#include <rehull/plugin.h>

RH_PLUGIN("game", "1.0.0");

RH_STRUCT(Tuning, (float, speed));
RH_DATA(tuning, Tuning, "tuning.json");
RH_COMPONENT(Position, "game:position", (float, x), (float, y));
RH_COMPONENT(Purse, "game:purse", (int32_t, gold), (int32_t, tin));
RH_COMPONENT(Trap, "game:trap", (bool, armed));

static void walk(rh_batch *batch)
{
    Position *position = rh_write(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++)
        position[i].x += 1;
}
RH_SYSTEM(walk, RH_PHASE_TICK, RH_WRITE(Position));

static void spring(rh_batch *batch)
{
    if (rh_read(batch, Trap)->armed)
        __builtin_trap();
}
RH_SYSTEM(spring, RH_PHASE_TICK, RH_READ(Trap));

static bool start(rh_world *world, rh_load_reason reason)
{
    if (reason != RH_LOAD_FIRST)
        return true;
    rh_entity wizard = rh_named(world, "wizard");
    return rh_ensure(world, wizard, Position) && rh_set(world, wizard, Purse, {5, 6});
}
RH_ON_LOAD(start);
