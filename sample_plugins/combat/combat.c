#include "combat.h"
#include "motion/cast.h"
#include "motion/motion.h"

RH_PLUGIN("combat", "1.0.0");
RH_DEPENDS("motion", "^1.0");

// Add a field to Health, and everybody keeps their wounds.
RH_MIGRATE(Health);

enum {
    POISON_INTERVAL = 30, // Ticks.
    DROP_LIFETIME = 600,
};

// ---- Death ----

// Killing is a rule of the game, on which every plugin has a say. Despawning is just rh_destroy.
static bool slay(rh_world *world, rh_entity victim, rh_entity killer)
{
    if (rh_emit(world, victim, Death, &(Death){.killer = killer}))
        return rh_destroy(world, victim);
    Health *health = rh_get_mut(world, victim, Health);
    if (health)
        health->value = health->max;
    return true;
}

static bool count_death(rh_world *world, rh_entity victim, Death *death)
{
    (void)victim, (void)death;
    Tally *tally = rh_singleton_mut(world, Tally);
    if (tally)
        tally->deaths++;
    return true;
}
RH_ON_EVENT(count_death, Death);

static void decay(rh_world *world, rh_entity drop)
{
    rh_destroy(world, drop);
}
RH_TIMER(decay);

static bool drop_loot(rh_world *world, rh_entity victim, Death *death)
{
    (void)death;
    const rh_entity drop = rh_spawn_with(world,
                                         (Drop, {.coins = rh_get(world, victim, Loot)->coins}),
                                         (Position, *rh_get(world, victim, Position)),
                                         (Look, {.glyph = "$", .colour = YELLOW, .layer = GROUND}));
    rh_start_timer(world, decay, drop, DROP_LIFETIME, 0); // It dies with the drop.
    return true;
}
RH_ON_EVENT(drop_loot, Death, RH_READ(Loot), RH_READ(Position));

// ---- Damage: three handlers, from the highest priority down ----

static bool shrug_off(rh_world *world, rh_entity victim, Damage *damage)
{
    (void)world, (void)victim, (void)damage;
    return false;
}
RH_ON_EVENT(shrug_off, Damage, RH_PRIORITY(200), RH_READ(Invulnerable));

static bool absorb(rh_world *world, rh_entity victim, Damage *damage)
{
    if (damage->kind == BLOW)
        damage->amount -= rh_get(world, victim, Armour)->absorbs;
    return damage->amount > 0;
}
RH_ON_EVENT(absorb, Damage, RH_PRIORITY(100), RH_READ(Armour));

static bool wound(rh_world *world, rh_entity victim, Damage *damage)
{
    Health *health = rh_get_mut(world, victim, Health);
    if (!(damage->amount > 0) || health->value <= 0) // The dying do not die twice.
        return false;
    health->value -= damage->amount;
    if (health->value <= 0)
        slay(world, victim, damage->source);
    return true;
}
RH_ON_EVENT(wound, Damage, RH_PRIORITY(-100), RH_WRITE(Health));

// ---- Poison ----

static void sting(rh_world *world, rh_entity victim)
{
    Poison *poison = rh_get_mut(world, victim, Poison);
    if (!poison) { // Cured, or dropped by a reload.
        rh_stop_timer(world, sting, victim);
        return;
    }
    Damage damage = {.amount = poison->damage, .source = poison->source, .kind = VENOM};
    if (poison->doses > 1)
        poison->doses--;
    else
        rh_remove(world, victim, Poison);
    rh_emit(world, victim, Damage, &damage);
}
RH_TIMER(sting);

static void poisoned(rh_batch *batch, rh_cause cause)
{
    if (cause != RH_CAUSE_RESTORED)
        rh_start_timer(batch->world, sting, batch->entities[0], POISON_INTERVAL, POISON_INTERVAL);
}
RH_ON_ENTER(poisoned, RH_READ(Poison));

// ---- Commands ----

RH_STRUCT(Victim, (rh_entity, victim));
RH_STRUCT(Blow, (rh_entity, victim), (float, amount, 10));

static bool fail_with_reason(rh_world *world)
{
    rh_reply(world, "%s", rh_last_error_text(world));
    return false;
}

static bool hurt(rh_world *world, const Blow *blow)
{
    if (!rh_has(world, blow->victim, Health)) {
        rh_reply(world, "it has no health");
        return false;
    }
    Damage damage = {.amount = blow->amount};
    if (!rh_emit(world, blow->victim, Damage, &damage))
        return rh_reply(world, "no harm done");
    return rh_reply(world, "%g damage", damage.amount);
}
RH_COMMAND(hurt, "hurt", "Strikes an entity.", Blow);

static bool kill_victim(rh_world *world, const Victim *chosen)
{
    if (rh_alive(world, chosen->victim))
        return slay(world, chosen->victim, 0) || fail_with_reason(world);
    rh_reply(world, "it is not in this world");
    return false;
}
RH_COMMAND(kill_victim, "kill", "Kills an entity, with a death event and its loot.", Victim);

static bool despawn(rh_world *world, const Victim *chosen)
{
    return rh_destroy(world, chosen->victim) || fail_with_reason(world);
}
RH_COMMAND(despawn, "despawn", "Removes an entity, with no death event and no loot.", Victim);

static bool start(rh_world *world, rh_load_reason reason)
{
    const Role scarecrow = cast(world, reason, "scarecrow");
    CAST_ADD(scarecrow, Health);
    CAST_ADD(scarecrow, Invulnerable);
    CAST_SET(scarecrow, Position, {.x = 36, .y = 12});
    CAST_SET(scarecrow, Look, {.glyph = "T", .colour = YELLOW, .layer = CREATURES});
    return true;
}
RH_ON_LOAD(start);
