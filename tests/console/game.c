#include "console/game.h"

#include <rehull/plugin.h>

RH_PLUGIN("game", "1.2.3");

RH_STRUCT(Vec2, (float, x), (float, y));
RH_ENUM(School, uint8_t, (FIRE, 0), (FROST, 5));
RH_COMPONENT(Mana, "game:mana", (float, value, 20), (float, max, 100));
RH_COMPONENT(Place, "game:place", (float, x), (float, y));
RH_COMPONENT(Dotted, "game:place.old", (Vec2, at));
RH_COMPONENT(Big, "game:big", (char, text[65536]));
RH_COMPONENT(Odd,
             "game:odd",
             (int8_t, small),
             (int64_t, wide),
             (uint64_t, huge),
             (float, single),
             (double, precise),
             (bool, flag),
             (char, title[8], "novice"),
             (School, school),
             (rh_entity, target),
             (Vec2, path[2]));
RH_TAG(Silenced, "game:silenced");
RH_TAG(Watched, "game:watched");
RH_OWNER_WRITES(Mana);

static void regenerate(rh_batch *batch)
{
    Mana *mana = rh_write(batch, Mana);
    for (uint32_t i = 0; i < batch->count; i++)
        mana[i].value++;
}
RH_SYSTEM(regenerate, RH_PHASE_TICK, RH_WRITE(Mana), RH_NONE(Silenced));

static void greet(rh_batch *batch, rh_cause cause)
{
    const char *name = rh_name_of(batch->world, batch->entities[0]);
    rh_log(batch->world,
           RH_LOG_INFO,
           "%s %s with %g",
           name ? name : "somebody",
           cause == RH_CAUSE_SPAWNED ? "spawned" : "entered",
           rh_read(batch, Mana)->value);
}
RH_ON_ENTER(greet, RH_READ(Mana), RH_READ(Watched));

static void furnish(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    if (!strcmp(rh_world_name(world), "furnished"))
        rh_named(world, "chair");
}
RH_ON_WORLD(furnish);

RH_STRUCT(Cast, (rh_entity, who), (School, school), (uint8_t, power, 3), (bool, loud, false));
static bool cast(rh_world *world, const Cast *arguments)
{
    const char *name = rh_name_of(world, arguments->who);
    rh_reply(world,
             "%s %d %d %d in %s",
             name ? name : "nobody",
             arguments->school,
             arguments->power,
             arguments->loud,
             rh_world_name(world));
    return arguments->power > 0;
}
RH_COMMAND(cast, "cast", "cast a spell", Cast);

RH_STRUCT(Say, (char, to[8]), (Vec2, at), (char, text[24], "hello"));
static bool say(rh_world *world, const Say *arguments)
{
    rh_reply(world, "<%s> %g", arguments->to, arguments->at.y);
    return rh_reply(world, "<%s>", arguments->text);
}
RH_COMMAND(say, "say", "say something", Say);

static bool hush(rh_world *world)
{
    return rh_add(world, rh_named(world, "wizard"), Silenced);
}
RH_COMMAND(hush, "hush", "silence the wizard");

TestHost *host;
rh_world *game_world;

void game_begin(void)
{
    scratch_enter();
    host = test_host((rh_host_options){0});
    game_world = rh_host_attach(host->host, &rh_plugin);
    cr_assert(game_world, "%s", rh_host_last_error_text(host->host));
    test_run(host, "spawn wizard {\"game:mana\": {}}");
}

void game_end(void)
{
    test_host_destroy(host);
    scratch_leave();
}

void assert_refused(const char *code, const char *line, const char *part)
{
    const char *hash = test_hash(host);
    test_take_log(host);
    assert_contains(test_fail(host, code, "%s", line), part);
    cr_assert_str_eq(test_hash(host), hash, "%.200s changed the world", line);
    cr_assert_str_empty(test_take_log(host), "%.200s was logged too", line);
}

void game_spawn_places(uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        cr_assert(rh_spawn_with(game_world, (Place, {(float)i, -(float)i})));
}
