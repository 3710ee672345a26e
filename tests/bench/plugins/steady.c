// A world in balance. Each tick iterates, spawns, destroys, adds, removes, emits, observes and runs
// a timer, and ends as large as it began.
#include "steady.h"

#include <dlfcn.h>
#include <rehull/plugin.h>
#include <unistd.h>

RH_PLUGIN("steady", "1.0.0");
RH_COMPONENT(Age, "steady:age", (uint32_t, ticks));
RH_TAG(Odd, "steady:odd");
RH_EVENT(Death, "steady:death", (uint32_t, age));

enum {
    LIFE = 50, // Ticks.
    BIRTHS = 20,
};

// Since the last mark.
static uint32_t births, deaths, rings;

static void grow(rh_batch *batch)
{
    Age *ages = rh_write(batch, Age);
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_entity entity = batch->entities[i];
        if (++ages[i].ticks == LIFE) {
            rh_emit(batch->world, entity, Death, &(Death){LIFE});
            rh_destroy(batch->world, entity);
        } else if (ages[i].ticks % 2) {
            rh_add(batch->world, entity, Odd);
        } else {
            rh_remove(batch->world, entity, Odd);
        }
    }
}
RH_SYSTEM(grow, RH_PHASE_TICK, RH_WRITE(Age));

static bool mourn(rh_world *world, rh_entity entity, Death *death)
{
    deaths += rh_alive(world, entity) && death->age == LIFE;
    return true;
}
RH_ON_EVENT(mourn, Death);

static void greet(rh_batch *batch, rh_cause cause)
{
    births += cause == RH_CAUSE_SPAWNED ? batch->count : 0;
}
RH_ON_ENTER(greet, RH_READ(Age));

static void breed(rh_world *world, rh_entity unused)
{
    (void)unused;
    rings++;
    for (int i = 0; i < BIRTHS; i++)
        rh_spawn_with(world, (Age));
}
RH_TIMER(breed);

static const _Atomic unsigned long *allocations;

// The second mark is left out if the work was not done.
static void mark(rh_batch *batch)
{
    uint64_t tick = rh_tick(batch->world);
    bool worked = rings == STEADY_TICKS && births == rings * BIRTHS && deaths == births;
    if (tick == WARM_TICKS || (tick == WARM_TICKS + STEADY_TICKS && worked)) {
        static unsigned long before;
        unsigned long count = *allocations;
        syscall(MARK_CALL, count, 0);
        if (before)
            rh_log(batch->world, RH_LOG_INFO, ALLOCATIONS_LABEL "%lu", count - before);
        before = count;
        births = deaths = rings = 0;
    }
}
RH_SYSTEM(mark, RH_PHASE_POST_TICK);

// Starting up allocates, so a count of zero would mean that nothing is counting.
static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    allocations = dlsym(RTLD_DEFAULT, "counted_allocations");
    return allocations && *allocations && rh_start_timer(world, breed, 0, 1, 1);
}
RH_ON_LOAD(start);
