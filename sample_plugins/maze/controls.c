// What the buttons do. They act on whatever has the Controlled tag, so possessing a ghost is no
// more than moving that tag.
#include "interactions/interactions.h"
#include "maze.h"
#include "motion/nearest.h"

RH_QUERY(controlled, RH_READ(Controlled), RH_READ(Walker));
RH_QUERY(hosts, RH_READ(Ghost), RH_READ(Position));

// The chains of interactions/chains.json.
static const char *const CHAINS[] = {
    [BUTTON_DASH] = "dash",
    [BUTTON_SWORD] = "sword",
    [BUTTON_FIREBALL] = "fireball",
    [BUTTON_BOW] = "bow",
    [BUTTON_USE] = "use",
};

static bool take_first(rh_batch *batch, void *found)
{
    *(rh_entity *)found = batch->entities[0];
    return false;
}

// The hero stops playing alone when nothing else is controlled.
static rh_entity take_control(rh_world *world, rh_entity hero)
{
    rh_entity puppet = 0;
    rh_each(world, controlled, take_first, &puppet);
    if (puppet || !rh_has(world, hero, Walker))
        return puppet;
    rh_remove(world, hero, Foraging);
    rh_remove(world, hero, Practice);
    rh_add(world, hero, Controlled);
    return hero;
}

static void possess(rh_world *world, rh_entity puppet, rh_entity hero)
{
    const Position *here = rh_get(world, puppet, Position);
    rh_entity next = hero;
    if (puppet == hero)
        next = here ? nearest(world, hosts, here, ANY_DISTANCE, 0) : 0;
    if (!next)
        return;
    rh_get_mut(world, puppet, Walker)->wish = STILL;
    rh_remove(world, puppet, Controlled);
    rh_add(world, next, Controlled);
}

static void act(rh_world *world, rh_entity actor, const char *chain)
{
    if (rh_call(world, Release, &(Release){.actor = actor}))
        return;
    rh_call(world, Perform, &(Perform){.actor = actor, .chain = rh_text_from(world, chain)});
}

static bool obey(rh_world *world, rh_entity target, Press *press)
{
    (void)target;
    const rh_entity hero = rh_find(world, HERO);
    const rh_entity puppet = take_control(world, hero);
    if (!puppet || press->button > BUTTON_USE)
        return false;
    if (press->button <= BUTTON_RIGHT)
        rh_get_mut(world, puppet, Walker)->wish = press->button;
    else if (press->button == BUTTON_POSSESS)
        possess(world, puppet, hero);
    else
        act(world, puppet, CHAINS[press->button]);
    return true;
}
RH_ON_EVENT(obey, Press);

RH_STRUCT(Pressing, (Button, button));

static bool press_button(rh_world *world, const Pressing *pressing)
{
    if (rh_emit(world, 0, Press, &(Press){.button = pressing->button}))
        return true;
    rh_reply(world, "there is nobody to steer: try `players:join " HERO "`");
    return false;
}
RH_COMMAND(press_button, "press", "Presses a button, such as BUTTON_LEFT.", Pressing);
