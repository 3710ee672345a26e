// See ../arena.h. The tests compile this themselves.
#include <rehull/plugin.h>

#include <stdlib.h>
#include <time.h>

#ifndef FIELDS
#define FIELDS (int, points, 1000)
#endif
#ifndef POISON
#define POISON 1
#endif

RH_PLUGIN("arena", "1.0.0");
RH_COMPONENT(Health, "arena:health", FIELDS);
RH_COMPONENT(Score, "arena:score", (int, points), (int, luck));
RH_TAG(Poisoned, "arena:poisoned");
RH_EVENT(Hit, "arena:hit", (int, amount), (rh_text, weapon));
RH_STRUCT(Rules, (int, damage));
RH_DATA(rules, Rules, "rules.json");
RH_STRUCT(Victim, (rh_entity, who));

__attribute__((unused)) static int calls;

static void poison(rh_batch *batch)
{
    Health *health = rh_write(batch, Health);
    for (uint32_t i = 0; i < batch->count; i++)
        health[i].points -= POISON;
    calls++;
}
RH_SYSTEM(poison, RH_PHASE_TICK, RH_WRITE(Health), RH_READ(Poisoned));

static void score(rh_batch *batch)
{
    const Health *health = rh_read(batch, Health);
    Score *scores = rh_write(batch, Score);
    for (uint32_t i = 0; i < batch->count; i++) {
        scores[i].points = (int)health[i].points;
        scores[i].luck = (int)rh_random_below(batch->world, 100);
    }
}
RH_SYSTEM(score, RH_PHASE_POST_TICK, RH_READ(Health), RH_WRITE(Score));

static bool wound(rh_world *world, rh_entity entity, Hit *hit)
{
    Health *health = rh_get_mut(world, entity, Health);
    health->points -= hit->amount + (int)rh_length(world, hit->weapon);
    if (health->points <= 0)
        rh_destroy(world, entity);
    return true;
}
RH_ON_EVENT(wound, Hit, RH_READ(Health));

static bool strike(rh_world *world, const Victim *victim)
{
    Hit hit = {rh_data(world, rules)->damage, rh_text_from(world, "axe")};
    return rh_enqueue(world, victim->who, Hit, &hit);
}
RH_COMMAND(strike, "strike", "hit somebody at the next tick", Victim);

static void cure_now(rh_world *world, const Victim *victim)
{
    rh_remove(world, victim->who, Poisoned);
}
RH_TASK(cure_now, Victim);

static bool cure(rh_world *world, const Victim *victim)
{
    return rh_post(world, cure_now, victim);
}
RH_COMMAND(cure, "cure", "cure somebody at the next tick", Victim);
