// Ten columns of floats, of which a system writes WRITTEN, for the rows about checkpoints.
#include <rehull/plugin.h>

#include <stdio.h>

RH_PLUGIN("columns", "1.0.0");
RH_COMPONENT(C0, "columns:c0", (float, value));
RH_COMPONENT(C1, "columns:c1", (float, value));
RH_COMPONENT(C2, "columns:c2", (float, value));
RH_COMPONENT(C3, "columns:c3", (float, value));
RH_COMPONENT(C4, "columns:c4", (float, value));
RH_COMPONENT(C5, "columns:c5", (float, value));
RH_COMPONENT(C6, "columns:c6", (float, value));
RH_COMPONENT(C7, "columns:c7", (float, value));
RH_COMPONENT(C8, "columns:c8", (float, value));
RH_COMPONENT(C9, "columns:c9", (float, value));
RH_STRUCT(Count, (uint32_t, count));

#define RAISE(T)                                    \
    static void raise_##T(rh_batch *batch)          \
    {                                               \
        T *values = rh_write(batch, T);             \
        for (uint32_t i = 0; i < batch->count; i++) \
            values[i].value += (float)(i % 7 + 1);  \
    }                                               \
    RH_SYSTEM(raise_##T, RH_PHASE_TICK, RH_WRITE(T))

RAISE(C0);
#if WRITTEN == 10
RAISE(C1);
RAISE(C2);
RAISE(C3);
RAISE(C4);
RAISE(C5);
RAISE(C6);
RAISE(C7);
RAISE(C8);
RAISE(C9);
#endif

static bool spawn(rh_world *world, const Count *given)
{
    return rh_spawn_many(world,
                         given->count,
                         NULL,
                         (C0),
                         (C1),
                         (C2),
                         (C3),
                         (C4),
                         (C5),
                         (C6),
                         (C7),
                         (C8),
                         (C9));
}
RH_COMMAND(spawn, "spawn", "spawn entities with all ten", Count);

static void wake(rh_world *world, rh_entity entity)
{
    rh_destroy(world, entity);
}
RH_TIMER(wake);

static bool sleepers(rh_world *world, const Count *given)
{
    for (uint32_t i = 0; i < given->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "sleeper %u", i);
        if (!rh_start_timer(world, wake, rh_named(world, name), 1000000, 0))
            return false;
    }
    return true;
}
RH_COMMAND(sleepers, "sleepers", "spawn entities that have a name and a distant timer", Count);
