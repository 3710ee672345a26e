// A side table that observers keep true, however beds and villagers come and go.
#include "beds.h"

// The first berth with that bed, or with that sleeper if `bed` is zero.
static Berth *find_berth(BedRegistry *registry, rh_entity bed, rh_entity sleeper)
{
    for (uint32_t i = 0; registry && i < registry->count && i < MAX_BEDS; i++) {
        Berth *berth = &registry->berths[i];
        if (bed ? berth->bed == bed : berth->sleeper == sleeper)
            return berth;
    }
    return NULL;
}

// NULL if the world has none, as when it is being destroyed.
static BedRegistry *registry_of(rh_world *world)
{
    return rh_get_mut(world, rh_find(world, RH_SINGLETONS), BedRegistry);
}

rh_entity claim_bed(rh_world *world, rh_entity villager)
{
    BedRegistry *registry = registry_of(world);
    Berth *berth = find_berth(registry, 0, villager);
    if (!berth)
        berth = find_berth(registry, 0, 0);
    if (!berth)
        return 0;
    berth->sleeper = villager;
    return berth->bed;
}

static void bed_made(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    BedRegistry *registry = rh_singleton_mut(batch->world, BedRegistry);
    if (!registry || find_berth(registry, batch->entities[0], 0)) // As after a restore.
        return;
    if (registry->count < MAX_BEDS)
        registry->berths[registry->count++] = (Berth){.bed = batch->entities[0]};
    else
        rh_log(batch->world, RH_LOG_WARNING, "only %d beds of a world are slept in", MAX_BEDS);
}
RH_ON_ENTER(bed_made, RH_READ(Bed));

static void bed_gone(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    BedRegistry *registry = registry_of(batch->world);
    Berth *berth = find_berth(registry, batch->entities[0], 0);
    if (!berth || registry->count > MAX_BEDS)
        return;
    Berth *last = &registry->berths[--registry->count];
    *berth = *last;
    *last = (Berth){0};
}
RH_ON_LEAVE(bed_gone, RH_READ(Bed));

static void villager_gone(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    Berth *berth = find_berth(registry_of(batch->world), 0, batch->entities[0]);
    if (berth)
        berth->sleeper = 0;
}
RH_ON_LEAVE(villager_gone, RH_READ(Villager));

void find_beds(rh_world *world)
{
    rh_replay(world, bed_made);
}
