// Every kind of field, and every option of a component. With -DSECOND it is the next build.
#include "shared.h"

RH_PLUGIN("layouts", "1.0.0");

typedef struct {
    float x, y;
} Foreign;
RH_DESCRIBE(Foreign, (float, x), (float, y));
RH_ENUM(Mood, uint8_t, (CALM, 0), (CROSS, 7));

RH_COMPONENT(Kept,
             "layouts:kept",
             (bool, flag, true),
             (char, text[6], "hello"),
             (int8_t, i8, -8),
             (int16_t, i16, -16),
             (int32_t, i32, -32),
             (int64_t, i64, -64),
             (uint8_t, u8, 8),
             (uint16_t, u16, 16),
             (uint32_t, u32, 32),
             (uint64_t, u64, 64),
             (double, real, 0.25),
             (rh_entity, other),
             (Mood, mood, CROSS),
             (Foreign, places[2], {{1, 2}, {3, 4}}));

RH_COMPONENT(Farewell, "layouts:farewell", (int, count));
RH_TRANSIENT(Farewell);

static void stop(rh_world *world)
{
    rh_ensure(world, rh_find(world, "thing"), Farewell)->count++;
}
RH_ON_UNLOAD(stop);

#ifndef SECOND

RH_COMPONENT(Dropped, "layouts:dropped", (int, a));
RH_COMPONENT(Migrated, "layouts:migrated", (int16_t, hp, 42));
RH_COMPONENT(Converted, "layouts:converted", (int, minutes, 2), (Mood, mood, CROSS));
RH_LAYOUT_VERSION(Converted, 3);

static bool start(rh_world *world, rh_load_reason reason)
{
    rh_entity thing = rh_named(world, "thing");
    return CHECK(reason == RH_LOAD_FIRST) && rh_add(world, thing, Kept) &&
           rh_add(world, thing, Dropped) && rh_add(world, thing, Migrated) &&
           rh_add(world, thing, Converted);
}

#else

RH_COMPONENT(Dropped, "layouts:dropped", (int, a), (int, b));
RH_COMPONENT(Migrated, "layouts:migrated", (int, armour, 5), (double, health));
RH_MIGRATE(Migrated);
RH_RENAMED(Migrated, hp, health);
RH_COMPONENT(Converted, "layouts:converted", (float, seconds), (char, word[8]));
RH_LAYOUT_VERSION(Converted, 4);

static bool convert(const rh_old *old, Converted *value)
{
    rh_world *world = old->world;
    float minutes = 0;
    CHECK(rh_old_version(old) == 3 && rh_old_field(old, "minutes", float, &minutes));
    CHECK(!rh_old_field(old, "hours", float, &minutes));
    value->seconds = minutes * 60;
    return CHECK(rh_old_text(old, "mood", value->word, sizeof value->word));
}
RH_CONVERT(convert, Converted);

static bool start(rh_world *world, rh_load_reason reason)
{
    CHECK(reason == RH_LOAD_RELOAD && rh_verdict_of(world, Kept) == RH_VERDICT_KEEP);
    CHECK(rh_verdict_of(world, Dropped) == RH_VERDICT_DROP);
    CHECK(rh_verdict_of(world, Migrated) == RH_VERDICT_MIGRATE);
    return wrong == 0;
}

#endif
RH_ON_LOAD(start);
