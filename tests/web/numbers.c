// For numbers.mjs: values, layouts and timings that are easy to show wrongly.
#include <rehull/plugin.h>

#include <time.h>

RH_PLUGIN("game", "1.0.0");

enum {
    SIDE = 200
};

RH_STRUCT(Gappy, (uint8_t, small), (uint32_t, large), (uint16_t, last));
RH_COMPONENT(Position, "game:position", (double, x), (double, y));
RH_COMPONENT(Wide, "game:wide", (uint64_t, whole), (double, real), (double, reals[4]));
RH_COMPONENT(Few, "game:few", (Gappy, items[6]));
RH_COMPONENT(Many, "game:many", (Gappy, items[100]));
RH_COMPONENT(Delays, "game:delays", (int32_t, system_ms), (int32_t, timer_ms));

static const Delays *delays(rh_world *world)
{
    return rh_get(world, rh_named(world, "delays"), Delays);
}

static void dawdle(int32_t milliseconds)
{
    if (milliseconds)
        nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000L}, NULL);
}

static void fourth(rh_batch *batch)
{
    if (rh_tick(batch->world) % 4 == 3)
        dawdle(delays(batch->world)->system_ms);
}
RH_SYSTEM(fourth, RH_PHASE_TICK, RH_READ(Delays));

static void ring(rh_world *world, rh_entity entity)
{
    (void)entity;
    dawdle(delays(world)->timer_ms);
}
RH_TIMER(ring);

static bool start(rh_world *world, rh_load_reason reason)
{
    for (int row = 0; reason == RH_LOAD_FIRST && row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++)
            rh_set(world, rh_spawn(world), Position, {column, row});
    }
    return rh_ensure(world, rh_named(world, "delays"), Delays) &&
           rh_start_timer(world, ring, 0, 2, 2);
}
RH_ON_LOAD(start);
