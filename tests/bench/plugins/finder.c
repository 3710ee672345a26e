// Does what finding.cpp does, with indexes. The entities that it makes are the host's first, so the
// number of each is its handle's index.
#include "finding.h"

#include <rehull/plugin.h>

RH_PLUGIN("finder", "1.0.0");
RH_COMPONENT(Key, "finder:key", (uint32_t, value));
RH_INDEX(Key, value);
RH_COMPONENT(Walker, "finder:walker", (float, x), (float, y));
RH_SPATIAL(Walker, x, y);
RH_COMPONENT(Tally, "finder:tally", (uint64_t, sum));
RH_STRUCT(Count, (uint32_t, count));

static uint32_t key_count, lookups, side;

static void look_up(rh_batch *batch)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; key_count && i < LOOKUPS; i++) {
        rh_entity found = 0;
        rh_lookup(batch->world, Key, value, wanted_key(lookups++, key_count), &found, 1);
        sum += (uint32_t)found;
    }
    rh_singleton_mut(batch->world, Tally)->sum += sum;
}
RH_SYSTEM(look_up, RH_PHASE_TICK);

static void walk(rh_batch *batch)
{
    Walker *walkers = rh_write(batch, Walker);
    for (uint32_t i = 0; i < batch->count; i++) {
        walkers[i].x = next_coordinate(walkers[i].x, (uint32_t)batch->entities[i], side);
        walkers[i].y = next_coordinate(walkers[i].y, (uint32_t)batch->entities[i] / 7, side);
    }
}
RH_SYSTEM(walk, RH_PHASE_TICK, RH_WRITE(Walker));

static void look_around(rh_batch *batch)
{
    const Walker *walkers = rh_read(batch, Walker);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_entity found[MOST_SEEN];
        uint32_t count = rh_within(batch->world, Walker, &walkers[i], SIGHT, found, MOST_SEEN);
        for (uint32_t k = 0; k < count && k < MOST_SEEN; k++)
            sum += (uint32_t)found[k];
    }
    rh_singleton_mut(batch->world, Tally)->sum += sum;
}
RH_SYSTEM(look_around, RH_PHASE_TICK, RH_READ(Walker));

static bool add_keys(rh_world *world, const Count *wanted)
{
    for (key_count = 0; key_count < wanted->count; key_count++)
        rh_spawn_with(world, (Key, {scrambled(key_count)}));
    return true;
}
RH_COMMAND(add_keys, "keys", "", Count);

static bool add_walkers(rh_world *world, const Count *wanted)
{
    side = side_for_walkers(wanted->count);
    for (uint32_t i = 0; i < wanted->count; i++)
        rh_spawn_with(world,
                      (Walker, {first_coordinate(2 * i, side), first_coordinate(2 * i + 1, side)}));
    return true;
}
RH_COMMAND(add_walkers, "walkers", "", Count);
