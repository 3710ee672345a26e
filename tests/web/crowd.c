// For measure.mjs: a million entities that move, and a record of the time between ticks.
#include <rehull/plugin.h>

#include <time.h>

RH_PLUGIN("crowd", "1.0.0");

enum {
    CROWD = 1000000,
    GAPS = 600,
};

RH_COMPONENT(Position, "crowd:position", (float, x), (float, y));
RH_COMPONENT(Velocity, "crowd:velocity", (float, x), (float, y));
RH_COMPONENT(Gaps, "crowd:gaps", (double, last), (uint32_t, count), (float, milliseconds[GAPS]));

static void move(rh_batch *batch)
{
    Position *position = rh_write(batch, Position);
    const Velocity *velocity = rh_read(batch, Velocity);
    const float dt = batch->dt;
    for (uint32_t i = 0; i < batch->count; i++) {
        position[i].x += velocity[i].x * dt;
        position[i].y += velocity[i].y * dt;
    }
}
RH_SYSTEM(move, RH_PHASE_TICK, RH_WRITE(Position), RH_READ(Velocity));

static void time_gap(rh_batch *batch)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    Gaps *gaps = rh_write(batch, Gaps);
    if (gaps->count < GAPS)
        gaps->milliseconds[gaps->count++] = (float)(milliseconds - gaps->last);
    gaps->last = milliseconds;
}
RH_SYSTEM(time_gap, RH_PHASE_PRE_TICK, RH_WRITE(Gaps));

static bool start(rh_world *world, rh_load_reason reason)
{
    for (int i = 0; reason == RH_LOAD_FIRST && i < CROWD; i++) {
        rh_entity entity = rh_spawn(world);
        rh_set(world, entity, Position, {(float)(i % 997), (float)(i % 1009)});
        rh_set(world, entity, Velocity, {(float)(i % 7 - 3), (float)(i % 11 - 5)});
    }
    return rh_ensure(world, rh_named(world, "clock"), Gaps) != NULL;
}
RH_ON_LOAD(start);
