// A plugin with a field of every kind and a record of every kind, for inputs to work on.
#include <rehull/plugin.h>

RH_PLUGIN("zoo", "1.2.3");
RH_SOFT_DEPENDS("farm", ">=1.0 <3");

RH_STRUCT(Vec2, (float, x), (float, y, 7));
RH_ENUM(Mood, uint8_t, (CALM, 0), (CROSS, 5));
RH_COMPONENT(Mana, "zoo:mana", (float, value, 20), (float, max, 100));
RH_COMPONENT(Place, "zoo:place", (float, x), (float, y));
RH_COMPONENT(Odd,
             "zoo:odd",
             (int8_t, small),
             (int64_t, wide),
             (uint64_t, huge),
             (double, precise),
             (bool, flag),
             (char, title[8], "novice"),
             (Mood, mood),
             (rh_entity, target),
             (Vec2, path[2]),
             (uint16_t, grid[2][2]));
RH_COMPONENT(Cache, "zoo:cache", (int, hits));
RH_TAG(Tame, "zoo:tame");
RH_EVENT(Roar, "zoo:roar", (int, force));
RH_LIST(Trail, Vec2);
RH_LIST(Friends, rh_entity);
RH_STRUCT(Page, (rh_text, words), (Friends, about));
RH_LIST(Pages, Page);
RH_COMPONENT(Diary, "zoo:diary", (rh_text, title, "untitled"), (Trail, trail), (Pages, pages));
RH_RELATION(KeptBy, "zoo:kept_by", RH_DESTROY_WITH_TARGET);
RH_RELATION(Likes, "zoo:likes", RH_REMOVE_WITH_TARGET);
RH_EVENT(Call, "zoo:call", (rh_text, words), (rh_entity, from));
RH_INDEX(Diary, title);
RH_SPATIAL(Place, x, y);
RH_MIGRATE(Odd);
RH_RENAMED(Odd, tiny, small);
RH_LAYOUT_VERSION(Place, 2);
RH_TRANSIENT(Cache);
RH_OWNER_WRITES(Mana);

// A data file's path must be relative, and this one is the same from any folder.
#define UP "../../../../../../../../"
#define BESIDE_SEEDS(name) UP UP UP "." SOURCE_DIR "/tests/fuzz/seeds/" name
RH_PREFABS(BESIDE_SEEDS("prefabs.json"));

static void regenerate(rh_batch *batch)
{
    Mana *mana = rh_write(batch, Mana);
    for (uint32_t i = 0; i < batch->count; i++)
        mana[i].value++;
}
RH_SYSTEM(regenerate, RH_PHASE_TICK, RH_WRITE(Mana), RH_NONE(Tame), RH_OPTIONAL_READ(Place));

static void roar(rh_batch *batch)
{
    Roar sound = {1};
    rh_emit(batch->world, batch->entities[0], Roar, &sound);
}
RH_SYSTEM(roar, RH_PHASE_TICK, RH_ANY(RH_READ(Odd), RH_READ(Tame)), RH_AFTER("zoo:regenerate"));

static void follow(rh_batch *batch)
{
    Place *place = rh_write(batch, Place);
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_entity near[2];
        place[i].x += (float)rh_within(batch->world, Place, &place[i], 5, near, 2);
        place[i].y = rh_random_float(batch->world);
    }
}
RH_SYSTEM(follow, RH_PHASE_TICK, RH_WRITE(Place), RH_TARGETS_FIRST(KeptBy));

static bool answer(rh_world *world, rh_entity target, Call *call)
{
    Diary *diary = rh_ensure(world, target, Diary);
    rh_entity namesake;
    rh_lookup(world, Diary, title, rh_chars(world, call->words), &namesake, 1);
    return diary && rh_push(world, &diary->pages, {.words = call->words});
}
RH_ON_EVENT(answer, Call);

static void breed(rh_world *world, const uint8_t *litter)
{
    for (int i = 0; i < *litter % 4; i++)
        rh_instantiate(world, "zoo:keeper");
}
RH_TASK(breed, uint8_t);

static bool shout(rh_world *world, const Call *call)
{
    uint8_t litter = 1;
    return rh_post(world, breed, &litter) && rh_enqueue(world, call->from, Call, call);
}
RH_COMMAND(shout, "shout", "send a task and an event", Call);

static void remember(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    for (uint32_t i = 0; i < batch->count; i++)
        rh_add(batch->world, batch->entities[i], Cache);
}
RH_ON_ENTER(remember, RH_READ(Place), RH_READ(Tame));

static void feed(rh_world *world, rh_entity entity)
{
    rh_add(world, entity, Tame);
}
RH_TIMER(feed);

RH_STRUCT(Cast, (rh_entity, who), (Mood, mood), (uint8_t, power, 3), (bool, loud, false));
static bool cast(rh_world *world, const Cast *arguments)
{
    rh_reply(world, "%d %d", arguments->mood, arguments->loud);
    return arguments->power && rh_add(world, arguments->who, Mana);
}
RH_COMMAND(cast, "cast", "cast a spell", Cast);

RH_STRUCT(Say, (char, to[8]), (Vec2, at), (char, text[24], "hello"));
static bool say(rh_world *world, const Say *arguments)
{
    return rh_reply(world, "<%s> %g <%s>", arguments->to, arguments->at.y, arguments->text);
}
RH_COMMAND(say, "say", "say something", Say);

static bool start(rh_world *world, rh_load_reason reason)
{
    if (reason != RH_LOAD_FIRST)
        return true;
    rh_entity wizard = rh_named(world, "wizard");
    rh_entity owl = rh_named(world, "wise owl");
    rh_destroy(world, rh_spawn(world));
    rh_start_timer(world, feed, owl, 2, 3);
    rh_random(world);
    Diary *diary = rh_ensure(world, owl, Diary);
    rh_push(world, &diary->trail, {1, 2});
    rh_push(world, &diary->pages, {.words = rh_text_from(world, "the wizard came to call")});
    rh_push(world, &rh_items_mut(world, &diary->pages)->about, wizard);
    rh_relate(world, owl, KeptBy, wizard);
    rh_relate(world, wizard, Likes, owl);
    return rh_add(world, wizard, Mana) && rh_add(world, wizard, Place) &&
           rh_set(world, owl, Odd, {.target = wizard, .title = "owl"});
}
RH_ON_LOAD(start);
