#include <rehull/plugin.h>
#include <time.h>
RH_PLUGIN("slow", "1.0.0");
RH_COMPONENT(Which, "slow:which", (int, slow));
RH_TAG(Mark, "slow:mark");
RH_EVENT(Ping, "slow:ping", (int, unused));
static void work(rh_world *world, int number)
{
    struct timespec start;
    struct timespec now;
    if (rh_get(world, rh_named(world, "which"), Which)->slow != number)
        return;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 1000000);
}
static void fourth(rh_batch *batch)
{
    if (rh_tick(batch->world) % 4 != 3)
        return;
    work(batch->world, 1);
    rh_entity entity = rh_spawn(batch->world);
    rh_add(batch->world, entity, Mark);
    rh_emit(batch->world, 0, Ping, &(Ping){0});
}
RH_SYSTEM(fourth, RH_PHASE_TICK, RH_READ(Which));
static void ring(rh_world *world, rh_entity entity)
{
    work(world, 2);
}
RH_TIMER(ring);
static void marked(rh_batch *batch, rh_cause cause)
{
    work(batch->world, 3);
}
RH_ON_ENTER(marked, RH_READ(Mark));
static bool pinged(rh_world *world, rh_entity target, Ping *ping)
{
    work(world, 4);
    return true;
}
RH_ON_EVENT(pinged, Ping);
static bool start(rh_world *world, rh_load_reason reason)
{
    rh_ensure(world, rh_named(world, "which"), Which);
    return rh_start_timer(world, ring, 0, 6, 6);
}
RH_ON_LOAD(start);
