// The game of game.h, as the manual advises: a spatial index, a relation, events, parallel systems,
// and rh_get_many where there are many handles to follow.
#include "game.h"

#include <rehull/plugin.h>

#include <inttypes.h>
#include <sys/param.h>

RH_PLUGIN("game", "1.0.0");

RH_DESCRIBE(Vec, (float, x), (float, y));
RH_COMPONENT(Body, "game:body", (Vec, at), (uint32_t, id), (uint32_t, team));
RH_SPATIAL(Body, at.x, at.y);
RH_COMPONENT(Velocity, "game:velocity", (Vec, step));
RH_COMPONENT(Aim, "game:aim", (rh_entity, target), (uint16_t, allies), (bool, is_in_reach));
RH_COMPONENT(Weapon, "game:weapon", (uint32_t, element), (uint32_t, reload));
RH_COMPONENT(Health, "game:health", (int32_t, points));
RH_COMPONENT(Armour, "game:armour", (int32_t, absorbs, ARMOUR));
RH_COMPONENT(Burning, "game:burning", (uint32_t, left));
RH_COMPONENT(Chilled, "game:chilled", (uint32_t, left));

RH_RELATION(CarriedBy, "game:carried_by", RH_DESTROY_WITH_TARGET);
RH_COMPONENT(Item, "game:item", (Vec, offset), (Vec, at));

RH_COMPONENT(Match,
             "game:match",
             (uint32_t, agents),
             (uint32_t, tick),
             (float, side),
             (uint64_t, hits),
             (uint64_t, deaths));
RH_EVENT(Hit, "game:hit", (int32_t, damage), (uint32_t, element));

enum {
    AT_ONCE = 256 // Handles for one rh_get_many.
};

static void spawn_agent(rh_world *world, uint32_t id, float side)
{
    Recruit recruit = recruit_for(id, side);
    rh_entity agent = rh_spawn_with(world,
                                    (Body, {recruit.at, id, recruit.team}),
                                    (Velocity),
                                    (Aim),
                                    (Weapon, {recruit.element, recruit.reload}),
                                    (Health, {recruit.health}));
    if (recruit.is_armoured)
        rh_add(world, agent, Armour);
    for (uint32_t item = 0; item <= recruit.is_armoured; item++)
        rh_spawn_with(world, (Item, {.offset = item_offset(item)}), (CarriedBy, {.target = agent}));
}

// ---- Looking around and moving ----

static void count_tick(rh_batch *batch)
{
    Match *match = rh_write(batch, Match);
    match->tick++;
}
RH_SYSTEM(count_tick, RH_PHASE_PRE_TICK, RH_WRITE(Match));

static Aim survey(const Body *self, const rh_entity *near, const Body **bodies, uint32_t count)
{
    Aim aim = {0};
    uint64_t least = NO_ENEMY;
    for (uint32_t i = 0; i < count; i++) {
        float squared = squared_gap(self->at, bodies[i]->at);
        bool is_seen = squared <= SIGHT * SIGHT;
        bool is_ally = bodies[i]->team == self->team;
        uint64_t rank = enemy_rank(squared, bodies[i]->id) | -(uint64_t)(!is_seen | is_ally);
        aim.allies += is_seen & is_ally;
        aim.target = rank < least ? near[i] : aim.target;
        least = MIN(rank, least);
    }
    return aim;
}

// The results of several searches go to one rh_get_many.
static void look(rh_batch *batch)
{
    const Body *bodies = rh_read(batch, Body);
    Aim *aims = rh_write(batch, Aim);
    uint32_t tick = rh_singleton(batch->world, Match)->tick;
    for (uint32_t row = 0; row < batch->count;) {
        rh_entity near[2 * AT_ONCE];
        uint32_t rows[AT_ONCE];
        uint32_t starts[AT_ONCE + 1] = {0};
        uint32_t searches = 0;
        // Each finds at least itself. The index measures in doubles and the rules in floats, so it
        // is asked for a little more.
        for (; row < batch->count && starts[searches] < AT_ONCE; row++) {
            if (!looks_now(bodies[row].id, tick))
                continue;
            uint32_t start = starts[searches];
            uint32_t found =
                rh_within(batch->world, Body, &bodies[row], SIGHT + 0.001, near + start, AT_ONCE);
            rows[searches++] = row;
            starts[searches] = start + MIN(found, AT_ONCE);
        }
        const Body *others[2 * AT_ONCE];
        rh_get_many(batch->world, near, starts[searches], Body, others);
        for (uint32_t k = 0; k < searches; k++)
            aims[rows[k]] = survey(&bodies[rows[k]],
                                   near + starts[k],
                                   others + starts[k],
                                   starts[k + 1] - starts[k]);
    }
}
RH_SYSTEM(look, RH_PHASE_TICK, RH_READ(Body), RH_WRITE(Aim), RH_PARALLEL);

static void steer(rh_batch *batch)
{
    const Body *bodies = rh_read(batch, Body);
    Aim *aims = rh_write(batch, Aim);
    Velocity *velocities = rh_write(batch, Velocity);
    uint32_t tick = rh_singleton(batch->world, Match)->tick;
    for (uint32_t first = 0; first < batch->count; first += AT_ONCE) {
        uint32_t count = MIN(batch->count - first, AT_ONCE);
        rh_entity handles[AT_ONCE];
        const Body *targets[AT_ONCE];
        for (uint32_t k = 0; k < count; k++)
            handles[k] = aims[first + k].target;
        rh_get_many(batch->world, handles, count, Body, targets);
        for (uint32_t k = 0, i = first; k < count; k++, i++) {
            const Body *target = targets[k];
            aims[i].is_in_reach = target && squared_gap(bodies[i].at, target->at) <= REACH * REACH;
            velocities[i].step = target ? chase(bodies[i].at, target->at, aims[i].is_in_reach)
                                        : wander(bodies[i].id, tick);
        }
    }
}
RH_SYSTEM(steer, RH_PHASE_TICK, RH_READ(Body), RH_WRITE(Aim), RH_WRITE(Velocity), RH_PARALLEL);

static void shiver(rh_batch *batch)
{
    Velocity *velocities = rh_write(batch, Velocity);
    Chilled *chilled = rh_write(batch, Chilled);
    for (uint32_t i = 0; i < batch->count; i++) {
        velocities[i].step = (Vec){velocities[i].step.x / 2, velocities[i].step.y / 2};
        if (--chilled[i].left == 0)
            rh_remove(batch->world, batch->entities[i], Chilled);
    }
}
RH_SYSTEM(shiver, RH_PHASE_TICK, RH_WRITE(Velocity), RH_WRITE(Chilled));

static void move(rh_batch *batch)
{
    Body *bodies = rh_write(batch, Body);
    const Velocity *velocities = rh_read(batch, Velocity);
    float side = rh_singleton(batch->world, Match)->side;
    for (uint32_t i = 0; i < batch->count; i++)
        bodies[i].at = moved(bodies[i].at, velocities[i].step, side);
}
RH_SYSTEM(move, RH_PHASE_TICK, RH_WRITE(Body), RH_READ(Velocity), RH_PARALLEL);

// ---- Fighting ----

static void attack(rh_batch *batch)
{
    const Aim *aims = rh_read(batch, Aim);
    Weapon *weapons = rh_write(batch, Weapon);
    uint64_t hits = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        if (weapons[i].reload) {
            weapons[i].reload--;
        } else if (aims[i].is_in_reach) {
            weapons[i].reload = RELOAD_TICKS;
            Hit hit = {damage_with(aims[i].allies), weapons[i].element};
            hits += rh_emit(batch->world, aims[i].target, Hit, &hit);
        }
    }
    rh_singleton_mut(batch->world, Match)->hits += hits;
}
RH_SYSTEM(attack, RH_PHASE_TICK, RH_READ(Aim), RH_WRITE(Weapon));

static bool absorb(rh_world *world, rh_entity victim, Hit *hit)
{
    hit->damage -= rh_get(world, victim, Armour)->absorbs;
    return hit->damage > 0;
}
RH_ON_EVENT(absorb, Hit, RH_PRIORITY(1), RH_READ(Armour));

static bool wound(rh_world *world, rh_entity victim, Hit *hit)
{
    rh_get_mut(world, victim, Health)->points -= hit->damage;
    if (hit->element == FIRE)
        rh_set(world, victim, Burning, {BURN_TICKS});
    else if (hit->element == FROST)
        rh_set(world, victim, Chilled, {CHILL_TICKS});
    return true;
}
RH_ON_EVENT(wound, Hit, RH_WRITE(Health));

static void burn(rh_batch *batch)
{
    Health *healths = rh_write(batch, Health);
    Burning *burning = rh_write(batch, Burning);
    for (uint32_t i = 0; i < batch->count; i++) {
        healths[i].points--;
        if (--burning[i].left == 0)
            rh_remove(batch->world, batch->entities[i], Burning);
    }
}
RH_SYSTEM(burn, RH_PHASE_TICK, RH_WRITE(Health), RH_WRITE(Burning));

static void replace_dead(rh_batch *batch)
{
    const Body *bodies = rh_read(batch, Body);
    const Health *healths = rh_read(batch, Health);
    Match *match = rh_singleton_mut(batch->world, Match);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (healths[i].points > 0)
            continue;
        rh_destroy(batch->world, batch->entities[i]);
        spawn_agent(batch->world, bodies[i].id + match->agents, match->side);
        match->deaths++;
    }
}
RH_SYSTEM(replace_dead, RH_PHASE_TICK, RH_READ(Body), RH_READ(Health));

static void carry(rh_batch *batch)
{
    Item *items = rh_write(batch, Item);
    const CarriedBy *links = rh_read(batch, CarriedBy);
    for (uint32_t first = 0; first < batch->count; first += AT_ONCE) {
        uint32_t count = MIN(batch->count - first, AT_ONCE);
        rh_entity handles[AT_ONCE];
        const Body *carriers[AT_ONCE];
        for (uint32_t k = 0; k < count; k++)
            handles[k] = links[first + k].target;
        rh_get_many(batch->world, handles, count, Body, carriers);
        for (uint32_t k = 0, i = first; k < count; k++, i++)
            items[i].at =
                (Vec){carriers[k]->at.x + items[i].offset.x, carriers[k]->at.y + items[i].offset.y};
    }
}
RH_SYSTEM(carry, RH_PHASE_TICK, RH_WRITE(Item), RH_READ(CarriedBy), RH_PARALLEL);

// ---- Commands ----

RH_STRUCT(Size, (uint32_t, agents));

static bool start(rh_world *world, const Size *size)
{
    float side = field_side(size->agents);
    *rh_singleton_mut(world, Match) = (Match){.agents = size->agents, .side = side};
    for (uint32_t id = 0; id < size->agents; id++)
        spawn_agent(world, id, side);
    return true;
}
RH_COMMAND(start, "start", "Starts a match.", Size);

RH_QUERY(everything, RH_ANY(RH_READ(Body), RH_READ(Item)));

static uint64_t agent_facts(rh_world *world, rh_entity agent)
{
    const Body *body = rh_get(world, agent, Body);
    const Aim *aim = rh_get(world, agent, Aim);
    const Body *target = rh_get(world, aim->target, Body);
    const Burning *burning = rh_get(world, agent, Burning);
    const Chilled *chilled = rh_get(world, agent, Chilled);
    uint32_t id = body->id;
    return vec_fact(id, FACT_PLACE, body->at) +
           vec_fact(id, FACT_STEP, rh_get(world, agent, Velocity)->step) +
           fact(id, FACT_ALLIES, aim->allies) +
           fact(id, FACT_RELOAD, rh_get(world, agent, Weapon)->reload) +
           fact(id, FACT_HEALTH, (uint32_t)rh_get(world, agent, Health)->points) +
           (target ? fact(id, FACT_TARGET, target->id) : 0) +
           (burning ? fact(id, FACT_BURNING, burning->left) : 0) +
           (chilled ? fact(id, FACT_CHILLED, chilled->left) : 0);
}

static bool add_facts(rh_batch *batch, void *sum)
{
    rh_world *world = batch->world;
    for (uint32_t i = 0; i < batch->count; i++) {
        rh_entity entity = batch->entities[i];
        const Item *item = rh_get(world, entity, Item);
        const Body *carrier =
            item ? rh_get(world, rh_target(world, entity, CarriedBy), Body) : NULL;
        *(uint64_t *)sum +=
            item ? vec_fact(carrier->id, FACT_ITEM, item->at) : agent_facts(world, entity);
    }
    return true;
}

static bool tell_checksum(rh_world *world)
{
    uint64_t sum = 0;
    rh_each(world, everything, add_facts, &sum);
    return rh_reply(world, "%" PRIu64, sum);
}
RH_COMMAND(tell_checksum, "checksum", "Sums up every agent and item.");

static bool tell_hits(rh_world *world)
{
    return rh_reply(world, "%" PRIu64, rh_singleton(world, Match)->hits);
}
RH_COMMAND(tell_hits, "hits", "Counts the hits so far.");

static bool tell_deaths(rh_world *world)
{
    return rh_reply(world, "%" PRIu64, rh_singleton(world, Match)->deaths);
}
RH_COMMAND(tell_deaths, "deaths", "Counts the deaths so far.");
