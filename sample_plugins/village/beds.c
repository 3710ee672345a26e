// A side table that observers keep true, however beds and villagers come and go.
#include "beds.h"

// The index of the first berth with that bed, or with that sleeper if `bed` is zero. Otherwise -1.
static int
find_berth(rh_world *world, const BedRegistry *registry, rh_entity bed, rh_entity sleeper)
{
    if (!registry)
        return -1;
    const Berth *berths = rh_items(world, registry->berths);
    const int count = (int)rh_length(world, registry->berths);
    for (int i = 0; i < count; i++) {
        if (bed ? berths[i].bed == bed : berths[i].sleeper == sleeper)
            return i;
    }
    return -1;
}

// NULL if the world has none, as when it is being destroyed.
static BedRegistry *registry_of(rh_world *world)
{
    return rh_get_mut(world, rh_find(world, RH_SINGLETONS), BedRegistry);
}

// rh_items_mut copies the list, so it is called only when something does change.
static void set_sleeper(rh_world *world, BedRegistry *registry, int berth, rh_entity sleeper)
{
    Berth *berths = rh_items_mut(world, &registry->berths);
    if (berths)
        berths[berth].sleeper = sleeper;
}

rh_entity claim_bed(rh_world *world, rh_entity villager)
{
    BedRegistry *registry = registry_of(world);
    int berth = find_berth(world, registry, 0, villager);
    if (berth < 0) {
        berth = find_berth(world, registry, 0, 0);
        if (berth < 0)
            return 0;
        set_sleeper(world, registry, berth, villager);
    }
    return rh_items(world, registry->berths)[berth].bed;
}

static void bed_made(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    BedRegistry *registry = rh_singleton_mut(batch->world, BedRegistry);
    // After a restore, the bed is there already.
    if (registry && find_berth(batch->world, registry, batch->entities[0], 0) < 0)
        rh_push(batch->world, &registry->berths, {.bed = batch->entities[0]});
}
RH_ON_ENTER(bed_made, RH_READ(Bed));

static void bed_gone(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    BedRegistry *registry = registry_of(batch->world);
    const int berth = find_berth(batch->world, registry, batch->entities[0], 0);
    if (berth >= 0)
        rh_erase(batch->world, &registry->berths, berth, 1);
}
RH_ON_LEAVE(bed_gone, RH_READ(Bed));

static void villager_gone(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    BedRegistry *registry = registry_of(batch->world);
    const int berth = find_berth(batch->world, registry, 0, batch->entities[0]);
    if (berth >= 0)
        set_sleeper(batch->world, registry, berth, 0);
}
RH_ON_LEAVE(villager_gone, RH_READ(Villager));

void find_beds(rh_world *world)
{
    rh_replay(world, bed_made);
}
