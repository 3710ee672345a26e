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
RH_STRUCT(Step, (uint8_t, pace), (uint32_t, place));
#else
RH_COMPONENT(Diet, "herd:diet", (int32_t, hay));
RH_STRUCT(Step, (uint16_t, place));
#endif
RH_MIGRATE(Diet);
RH_LIST(Trail, Step);
RH_COMPONENT(Story, "herd:story", (rh_text, name), (Trail, trail));
RH_MIGRATE(Story);
RH_COMPONENT(Calf, "herd:calf", (uint32_t, mark));
RH_RELATION(BornOf, "herd:born_of", RH_DESTROY_WITH_TARGET);
RH_RELATION(Follows, "herd:follows", RH_REMOVE_WITH_TARGET);

RH_QUERY(herd,
         RH_WRITE(Brand),
         RH_READ(Age),
         RH_WRITE(Diet),
         RH_WRITE(Story),
         RH_OPTIONAL_READ(Fleece));
RH_QUERY(calves, RH_READ(Calf));

enum {
    MOST_CALVES = 8 // Of one parent.
};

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

// Makes garbage in every tick, and leaves each story as it was.
static void gossip(rh_batch *batch)
{
    rh_world *world = batch->world;
    Story *story = &rh_write(batch, Story)[rh_tick(world) % batch->count];
    story->name = rh_text_format(world, "%s", rh_chars(world, story->name));
    uint32_t length = rh_length(world, story->trail);
    rh_resize(world, &story->trail, length + 100);
    rh_resize(world, &story->trail, length);
}
RH_SYSTEM(gossip, RH_PHASE_POST_TICK, RH_WRITE(Story));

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
        if (i % 11 == 0)
            rh_push(batch->world, &rh_write(batch, Story)[i].trail, {.place = 1});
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
                           (Story),
                           (Position, {(float)(i % FIELD_WIDTH), (float)(i % FIELD_HEIGHT)}),
                           (Velocity, {(float)(i % 5), (float)(i % 3)}),
                           (Bounces),
                           (Mana)))
            return false;
    }
    return true;
}
RH_COMMAND(breed, "breed", "Makes so many animals, branded from one.", Number);

static void give_gifts(rh_world *world, rh_entity animal, Story *story, Gifts gifts)
{
    story->name = rh_text_from(world, gifts.name);
    rh_resize(world, &story->trail, 0);
    for (uint32_t i = 0; i < gifts.steps; i++)
        rh_push(world, &story->trail, {.place = (uint16_t)(gifts.first + i)});
    rh_entity old[MOST_CALVES];
    for (uint32_t i = rh_sources(world, animal, BornOf, old, MOST_CALVES); i-- > 0;)
        rh_destroy(world, old[i]);
    rh_entity last = 0;
    for (uint32_t i = 0; i < gifts.calves; i++)
        last = rh_spawn_with(world,
                             (Calf, {gifts.first + i}),
                             (BornOf, {.target = i % 2 ? last : animal}));
}

static bool groom_batch(rh_batch *batch, void *salt)
{
    Diet *diet = rh_write(batch, Diet);
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_entity entity = batch->entities[i];
        Animal animal = animal_groomed((Animal){.handle = entity}, *(uint32_t *)salt, SHAPE);
        give_gifts(batch->world,
                   entity,
                   &rh_write(batch, Story)[i],
                   gifts_for(entity, *(uint32_t *)salt));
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
RH_COMMAND(groom, "groom", "Gives each animal a new fleece, diet, story and litter.", Number);

typedef struct Tally {
    uint64_t count;
    uint64_t digest;
    uint64_t of_wrong_age;
} Tally;

static uint64_t story_digest(rh_world *world, const Story *story)
{
    uint64_t digest = story_start(rh_chars(world, story->name));
    const Step *steps = rh_items(world, story->trail);
    for (uint32_t i = 0; i < rh_length(world, story->trail); i++)
        digest = stir(digest, steps[i].place);
    return digest;
}

static uint64_t add_calves(rh_world *world, uint64_t litter, rh_entity parent, uint32_t depth)
{
    rh_entity born[MOST_CALVES];
    uint32_t count = rh_sources(world, parent, BornOf, born, MOST_CALVES);
    for (uint32_t i = 0; i < count; i++) {
        litter = litter_add(litter, depth, rh_get(world, born[i], Calf)->mark);
        litter = add_calves(world, litter, born[i], depth + 1);
    }
    return litter;
}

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
            .story = story_digest(batch->world, &rh_read(batch, Story)[i]),
            .leader = rh_target(batch->world, batch->entities[i], Follows),
            .litter = add_calves(batch->world, 0, batch->entities[i], 0),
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
                    "build %" PRIu64 ", %" PRIu64 " animals, %" PRIu64 " calves, digest %" PRIx64
                    ", %" PRIu64 " of the wrong age",
                    label.number,
                    tally.count,
                    (uint64_t)rh_count(world, calves),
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
