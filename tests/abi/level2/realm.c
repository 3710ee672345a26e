// Relations, indexes, prefabs and chance. It also takes each kind of input that a recording holds.
#include "shared.h"

#include <math.h>

RH_PLUGIN("realm", "1.0.0");

RH_LIST(Deeds, rh_text);
RH_COMPONENT(Knight, "realm:knight", (rh_text, title), (int, rank), (Deeds, deeds));
RH_COMPONENT(Star, "realm:star", (double, x), (double, y), (int, z));
RH_COMPONENT(Depth, "realm:depth", (int, level));
RH_COMPONENT(Ledger, "realm:ledger", (int, coins), (uint32_t, luck), (int, drawn), (int, rung));
RH_TAG(Spark, "realm:spark");
RH_TRANSIENT_ENTITY(Spark);
RH_RELATION(PartOf, "realm:part_of", RH_DESTROY_WITH_TARGET);
RH_RELATION(Serves, "realm:serves", RH_REMOVE_WITH_TARGET);
RH_EVENT(Deed, "realm:deed", (int, number));
RH_STRUCT(Laws, (int, tax, 1));

RH_INDEX(Knight, title);
RH_INDEX(Knight, rank);
RH_SPATIAL(Place, x, y);
RH_SPATIAL(Star, x, y, z);
RH_PREFABS("prefabs.json");
RH_DATA(laws, Laws, "laws.json");

// ---- Each tick ----

// Though it writes the places, it sees them as they were when it began.
static void march(rh_batch *batch)
{
    rh_world *world = batch->world;
    Place *places = rh_write(batch, Place);
    for (uint32_t i = 0; i < batch->count; i++) {
        const Place before = places[i];
        places[i].x += 1;
        places[i].y += (float)rh_within(world, Place, &before, 0, NULL, 0) - 1;
    }
}
RH_SYSTEM(march, RH_PHASE_TICK, RH_WRITE(Place));

static void descend(rh_batch *batch)
{
    rh_world *world = batch->world;
    Depth *depths = rh_write(batch, Depth);
    for (uint32_t i = 0; i < batch->count; i++) {
        const Depth *above = rh_get(world, rh_target(world, batch->entities[i], PartOf), Depth);
        depths[i].level = above ? above->level + 1 : 1;
    }
}
RH_SYSTEM(descend, RH_PHASE_TICK, RH_WRITE(Depth), RH_TARGETS_FIRST(PartOf));

static void collect(rh_batch *batch)
{
    Ledger *ledger = rh_write(batch, Ledger);
    ledger->coins += rh_data(batch->world, laws)->tax;
    ledger->luck = rh_random_below(batch->world, 1000);
}
RH_SYSTEM(collect, RH_PHASE_TICK, RH_WRITE(Ledger));

static void draw(rh_batch *batch)
{
    rh_write(batch, Ledger)->drawn++;
}
RH_SYSTEM(draw, RH_PHASE_DRAW, RH_WRITE(Ledger));

// ---- Input ----

static bool honour(rh_world *world, rh_entity entity, Deed *deed)
{
    Knight *knight = rh_get_mut(world, entity, Knight);
    return rh_push(world, &knight->deeds, rh_text_format(world, "deed %d", deed->number));
}
RH_ON_EVENT(honour, Deed, RH_READ(Knight));

static void pay(rh_world *world, const int *coins)
{
    rh_singleton_mut(world, Ledger)->coins += *coins;
}
RH_TASK(pay, int);

static bool herald(rh_world *world)
{
    const Deed deed = {7};
    const int coins = 100;
    return rh_enqueue(world, rh_find(world, "kay"), Deed, &deed) && rh_post(world, pay, &coins);
}
RH_COMMAND(herald, "herald", "sends an event and a task");

static bool take_toll(rh_world *world, Toll *toll)
{
    rh_reply(world, "%d is too little", toll->coins);
    return false;
}
RH_PROVIDE(take_toll, Toll);

static void ring(rh_world *world, rh_entity entity)
{
    rh_get_mut(world, entity, Ledger)->rung++;
}
RH_TIMER(ring);

// ---- Checks ----

static bool check_relations(rh_world *world)
{
    const rh_entity lord = rh_spawn(world);
    const rh_entity first = rh_spawn(world);
    const rh_entity second = rh_spawn(world);
    rh_entity found[2] = {0, 0};
    NEED(rh_relate(world, second, Serves, lord) && rh_relate(world, first, Serves, lord));
    NEED(rh_sources(world, lord, Serves, found, 1) == 2 && found[0] == second && !found[1]);
    NEED(rh_target(world, first, Serves) == lord && !rh_target(world, lord, Serves));
    NEED(rh_relate(world, second, PartOf, lord) && rh_get(world, second, PartOf)->target == lord);
    NEED_ERROR(RH_ERROR_BAD_VALUE, rh_relate(world, lord, PartOf, second));
    NEED(rh_destroy(world, lord) && !rh_alive(world, second) && !rh_has(world, first, Serves));
    return rh_destroy(world, first);
}

static bool check_prefabs(rh_world *world)
{
    const rh_entity squire = rh_instantiate(world, "realm:squire");
    NEED(same(rh_chars(world, rh_get(world, squire, Knight)->title), "Squire"));
    NEED(!rh_instantiate(world, "realm:dragon") && rh_last_error(world) != RH_OK);
    NEED(rh_fill(world, squire, "realm:champion") && rh_get(world, squire, Knight)->rank == 1);
    NEED(rh_has(world, squire, Depth) && rh_sources(world, squire, PartOf, NULL, 0) == 1);
    return rh_destroy(world, squire);
}

static bool check_indexes(rh_world *world)
{
    const rh_entity far = rh_find(world, "far");
    const rh_entity near = rh_find(world, "near");
    const Star centre = {0, 0, 0};
    rh_entity found[3] = {0, 0, 0};
    NEED(rh_within(world, Star, &centre, 4.9, found, 3) == 1 && found[0] == near);
    NEED(rh_within(world, Star, &centre, 5, NULL, 0) == 2);
    NEED(rh_nearest(world, Star, &centre, INFINITY, found, 3) == 2 && found[1] == far);
    NEED(rh_lookup(world, Knight, title, "Sir", found, 3) == 1);
    NEED(found[0] == rh_find(world, "kay") && rh_lookup(world, Knight, rank, 1, NULL, 0) == 2);
    return true;
}

// The first three numbers of SplitMix64 from zero are e220a839..., 6e789e6a... and 06c45d18....
static bool check_chance(rh_world *world)
{
    NEED(rh_seed_random(world, 0) && rh_random(world) == UINT64_C(0xe220a8397b1dcdaf));
    NEED(rh_random_below(world, 256) == 0x6e);
    NEED(rh_random_float(world) == (float)0x06c45d / 16777216.0F);
    return true;
}

static bool check(rh_world *world)
{
    return check_relations(world) && check_prefabs(world) && check_indexes(world) &&
           check_chance(world);
}
RH_COMMAND(check, "check", "tries each call");

static bool start(rh_world *world, rh_load_reason reason)
{
    if (reason != RH_LOAD_FIRST)
        return true;
    NEED(rh_singleton_mut(world, Ledger) && rh_add(world, rh_named(world, "flash"), Spark));
    NEED(rh_start_timer(world, ring, rh_find(world, RH_SINGLETONS), 4, 4));
    const rh_entity kay = rh_named(world, "kay");
    const rh_entity ann = rh_named(world, "ann");
    const rh_entity bob = rh_named(world, "bob");
    NEED(rh_fill(world, kay, "realm:champion") && rh_set(world, kay, Place, {10, 20}));
    NEED(rh_fill(world, ann, "realm:squire") && rh_fill(world, bob, "realm:squire"));
    return rh_relate(world, bob, Serves, kay) && rh_relate(world, ann, Serves, kay);
}
RH_ON_LOAD(start);
