#include "creatures.h"
#include "combat/combat.h"
#include "interactions/interactions.h"
#include "maze.h"
#include "motion/cast.h"
#include "motion/nearest.h"
#include "players/players.h"

enum {
    FRIGHT_TICKS = 360,
    GRACE_TICKS = 60, // Of invulnerability, after a ghost's touch.
};

static const float TOUCH_RANGE = 0.7F;
static const float GHOST_DAMAGE = 30;

RH_QUERY(ghosts, RH_READ(Ghost));
RH_QUERY(prey, RH_READ(Player), RH_READ(Position));

// ---- Fright ----

static void calm_down(rh_world *world, rh_entity ghost)
{
    rh_remove(world, ghost, Fleeing);
}
RH_TIMER(calm_down);

static bool frighten(rh_batch *batch, void *unused)
{
    (void)unused;
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_add(batch->world, batch->entities[i], Fleeing);
        rh_start_timer(batch->world, calm_down, batch->entities[i], FRIGHT_TICKS, 0);
    }
    return true;
}

void frighten_ghosts(rh_world *world)
{
    rh_each(world, ghosts, frighten, NULL);
}

static void show_mood(rh_batch *batch)
{
    const Ghost *ghost = rh_read(batch, Ghost);
    Look *look = rh_write(batch, Look);
    for (uint32_t i = 0; i < batch->count; i++) {
        const bool fleeing = rh_has(batch->world, batch->entities[i], Fleeing);
        const bool possessed = rh_has(batch->world, batch->entities[i], Controlled);
        look[i].glyph[0] = possessed ? '&' : fleeing ? 'm' : 'M';
        look[i].colour = fleeing ? BLUE : ghost[i].colour;
    }
}
RH_SYSTEM(show_mood, RH_PHASE_POST_TICK, RH_READ(Ghost), RH_WRITE(Look));

// ---- Fights ----

static void end_grace(rh_world *world, rh_entity body)
{
    rh_remove(world, body, Invulnerable);
}
RH_TIMER(end_grace);

// Timers do not follow an entity to another world, so the grace ends there and then.
static void lose_grace(rh_batch *batch, rh_cause cause)
{
    if (cause == RH_CAUSE_ARRIVED)
        end_grace(batch->world, batch->entities[0]);
}
RH_ON_ENTER(lose_grace, RH_READ(Player), RH_READ(Invulnerable));

static void touch(rh_batch *batch)
{
    rh_world *world = batch->world;
    const Position *position = rh_read(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++) {
        const rh_entity ghost = batch->entities[i];
        const rh_entity body = nearest(world, prey, &position[i], TOUCH_RANGE, 0);
        if (!body)
            continue;
        if (rh_has(world, ghost, Fleeing)) {
            rh_emit(world, ghost, Damage, &(Damage){.amount = 1000, .source = body});
        } else if (rh_emit(world,
                           body,
                           Damage,
                           &(Damage){.amount = GHOST_DAMAGE, .source = ghost})) {
            rh_add(world, body, Invulnerable);
            rh_start_timer(world, end_grace, body, GRACE_TICKS, 0);
        }
    }
}
RH_SYSTEM(touch, RH_PHASE_POST_TICK, RH_READ(Ghost), RH_READ(Position), RH_NONE(Controlled));

static bool send_home(rh_world *world, rh_entity victim, Death *death)
{
    (void)death;
    const Home *home = rh_get(world, victim, Home);
    rh_set(world, victim, Teleport, {.x = home->x, .y = home->y});
    return true;
}
RH_ON_EVENT(send_home, Death, RH_READ(Home));

static bool haunt_again(rh_world *world, rh_entity ghost, Death *death)
{
    (void)death;
    calm_down(world, ghost);
    return false;
}
RH_ON_EVENT(haunt_again, Death, RH_PRIORITY(-10), RH_READ(Ghost));

// ---- The cast ----

// `players` knows nothing of mazes. Whoever joins gets the rest of a body here.
static void embody(rh_batch *batch, rh_cause cause)
{
    (void)cause;
    rh_fill(batch->world, batch->entities[0], "maze:body");
}
RH_ON_ENTER(embody, RH_READ(Player));

// Any other load must leave them alone, or it would bring back what the game has removed.
static bool ghosts_lost_something(rh_world *world)
{
    return DROPPED(world, Position) || DROPPED(world, Velocity) || DROPPED(world, Look) ||
           DROPPED(world, Ghost) || DROPPED(world, Home) || DROPPED(world, Walker) ||
           DROPPED(world, Health) || DROPPED(world, Armour) || DROPPED(world, Loot);
}

void cast_creatures(rh_world *world, rh_load_reason reason)
{
    static const char *const prefabs[] = {"maze:shade", "maze:spook", "maze:wraith", "maze:wisp"};
    for (int i = 0; i < 4; i++) {
        const Role ghost = cast(world, reason, prefabs[i] + sizeof "maze");
        if (ghost.entity && (ghost.is_new || ghosts_lost_something(world)))
            rh_fill(world, ghost.entity, prefabs[i]);
    }

    Join hero = {.name = rh_text_from(world, HERO)};
    if (reason == RH_LOAD_FIRST && rh_call(world, Join, &hero)) {
        rh_add(world, hero.body, Foraging);
        rh_set(world,
               hero.body,
               Practice,
               {.chain = rh_text_from(world, "fireball"), .period = 240});
    }
    rh_world *each;
    for (uint32_t i = 0; (each = rh_world_at(world, i)); i++)
        rh_replay(each, embody); // Players that came before this build.
}
