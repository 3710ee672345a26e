// A small plugin for tests of the program: the entity "one" has a Count that grows by one a tick.
#ifndef SUPPORT_COUNTER_H
#define SUPPORT_COUNTER_H

#include "support/scratch.h"

// clang-format off
#define COUNTER_SOURCE SOURCE(                                                       \
    RH_PLUGIN("counter", "1.0.0");                                                   \
    RH_COMPONENT(Count, "counter:count", (int, value), (float, dt));                 \
    static void count(rh_batch *batch)                                               \
    {                                                                                \
        Count *counts = rh_write(batch, Count);                                      \
        for (uint32_t i = 0; i < batch->count; i++) {                                \
            counts[i].value++;                                                       \
            counts[i].dt = batch->dt;                                                \
        }                                                                            \
    }                                                                                \
    RH_SYSTEM(count, RH_PHASE_TICK, RH_WRITE(Count));                                \
    static bool start(rh_world *world, rh_load_reason reason)                        \
    {                                                                                \
        (void)reason;                                                                \
        return rh_ensure(world, rh_named(world, "one"), Count) != NULL;              \
    }                                                                                \
    RH_ON_LOAD(start);)
// clang-format on

// Gives "./counter.so", with `extra` at the end of its source.
static inline const char *compile_counter(const char *extra)
{
    return compile_plugin("counter", formatted("%s %s", COUNTER_SOURCE, extra));
}

#endif
