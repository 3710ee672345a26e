// A herd that roams the sample game. Its own components are what the model predicts.
#include "herd.h"
#include "mana/mana.h"
#include "motion/motion.h"

#include <inttypes.h>
#include <malloc.h>

RH_PLUGIN("herd", "1.0.0");

RH_COMPONENT(Brand, "herd:brand", (uint32_t, number));
// Counts every tick, so it always equals the tick's number.
RH_COMPONENT(Age, "herd:age", (uint64_t, ticks));
#if SHAPE & 1
RH_COMPONENT(Fleece, "herd:fleece", (uint32_t, curls, DEFAULT_CURLS), (uint32_t, weight));
#else
RH_COMPONENT(Fleece, "herd:fleece", (uint32_t, weight));
#endif
#if SHAPE & 2
RH_COMPONENT(Diet, "herd:diet", (uint16_t, water, DEFAULT_WATER), (int64_t, hay));
#else
RH_COMPONENT(Diet, "herd:diet", (int32_t, hay));
#endif
RH_MIGRATE(Diet);

RH_QUERY(herd, RH_WRITE(Brand), RH_READ(Age), RH_WRITE(Diet), RH_OPTIONAL_READ(Fleece));

static volatile Label label = {LABEL_MARK, FLAW_NONE, 0};

static void crash_if(Flaw flaw)
{
    if (label.flaw == (char)flaw)
        __builtin_trap();
}

__attribute__((constructor)) static void construct(void)
{
    crash_if(FLAW_CONSTRUCTOR);
}

static void grow_older(rh_batch *batch)
{
    Age *age = rh_write(batch, Age);
    for (uint32_t i = 0; i < batch->count; i++)
        age[i].ticks++;
}
RH_SYSTEM(grow_older, RH_PHASE_PRE_TICK, RH_WRITE(Age));

static void stampede(rh_batch *batch)
{
    for (uint32_t i = 0; label.flaw == FLAW_SYSTEM && i < batch->count; i += 7)
        rh_destroy(batch->world, batch->entities[i]);
    crash_if(FLAW_SYSTEM);
}
RH_SYSTEM(stampede, RH_PHASE_TICK, RH_READ(Brand));

static bool ruin(rh_batch *batch, void *user)
{
    (void)user;
    Brand *brand = rh_write(batch, Brand);
    for (uint32_t i = 0; i < batch->count; i++) {
        brand[i].number = 0;
        if (i % 101 == 0)
            rh_destroy(batch->world, batch->entities[i]);
        else if (i % 103 == 0)
            rh_remove(batch->world, batch->entities[i], Diet);
    }
    return rh_spawn_with(batch->world, (Brand), (Age), (Diet));
}

static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    if (label.flaw != FLAW_HOOK && label.flaw != FLAW_REFUSAL)
        return true;
    rh_each(world, herd, ruin, NULL);
    crash_if(FLAW_HOOK);
    return false;
}
RH_ON_LOAD(start);

RH_STRUCT(Number, (uint32_t, value));

static bool breed(rh_world *world, const Number *count)
{
    for (uint32_t i = 0; i < count->value; i++) {
        if (!rh_spawn_with(world,
                           (Brand, {i + 1}),
                           (Age, {rh_tick(world)}),
                           (Diet),
                           (Position, {(float)(i % FIELD_WIDTH), (float)(i % FIELD_HEIGHT)}),
                           (Velocity, {(float)(i % 5), (float)(i % 3)}),
                           (Bounces),
                           (Mana)))
            return false;
    }
    return true;
}
RH_COMMAND(breed, "breed", "Makes so many animals, branded from one.", Number);

static bool groom_batch(rh_batch *batch, void *salt)
{
    Diet *diet = rh_write(batch, Diet);
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_entity entity = batch->entities[i];
        Animal animal = animal_groomed((Animal){.handle = entity}, *(uint32_t *)salt, SHAPE);
        Fleece fleece = {.weight = animal.weight};
        diet[i].hay = (int32_t)animal.hay;
#if SHAPE & 1
        fleece.curls = animal.curls;
#endif
#if SHAPE & 2
        diet[i].water = (uint16_t)animal.water;
#endif
        if (animal.has_fleece)
            rh_set(batch->world, entity, Fleece, fleece);
        else
            rh_remove(batch->world, entity, Fleece);
    }
    return true;
}

static bool groom(rh_world *world, const Number *salt)
{
    uint32_t value = salt->value;
    return rh_each(world, herd, groom_batch, &value);
}
RH_COMMAND(groom, "groom", "Gives each animal a new fleece, or none, and a new diet.", Number);

typedef struct Tally {
    uint64_t count;
    uint64_t digest;
    uint64_t of_wrong_age;
} Tally;

static bool tally_batch(rh_batch *batch, void *user)
{
    Tally *tally = user;
    const Brand *brand = rh_read(batch, Brand);
    const Age *age = rh_read(batch, Age);
    const Diet *diet = rh_read(batch, Diet);
    const Fleece *fleece = rh_read(batch, Fleece);
    const uint64_t now = rh_tick(batch->world);
    for (uint32_t i = 0; i < batch->count; i++) {
        Animal animal = {
            .handle = batch->entities[i],
            .brand = brand[i].number,
            .has_fleece = fleece != NULL,
            .weight = fleece ? fleece[i].weight : 0,
            .hay = (uint32_t)diet[i].hay,
        };
#if SHAPE & 1
        animal.curls = fleece ? fleece[i].curls : 0;
#endif
#if SHAPE & 2
        animal.water = diet[i].water;
#endif
        tally->digest += animal_digest(&animal);
        tally->of_wrong_age += age[i].ticks != now;
    }
    tally->count += batch->count;
    return true;
}

static bool report(rh_world *world)
{
    Tally tally = {0};
    return rh_each(world, herd, tally_batch, &tally) &&
           rh_reply(world,
                    "build %" PRIu64 ", %" PRIu64 " animals, digest %" PRIx64 ", %" PRIu64
                    " of the wrong age",
                    label.number,
                    tally.count,
                    tally.digest,
                    tally.of_wrong_age);
}
RH_COMMAND(report, "tally", "Says which build runs, and sums up the herd.");

// A slow leak can hide for long in resident memory that the allocator holds free.
static bool weigh(rh_world *world)
{
    struct mallinfo2 heap = mallinfo2();
    return rh_reply(world, "%zu", (heap.uordblks + heap.hblkhd) >> 10);
}
RH_COMMAND(weigh, "weigh", "Says how many KiB the host has from malloc.");
