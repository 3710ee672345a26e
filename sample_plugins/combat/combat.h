// To hurt something, aim a Damage event at it. Never write its Health: the event is what lets
// armour, invulnerability and other plugins have their say.
#ifndef COMBAT_H
#define COMBAT_H

#include <rehull/plugin.h>

RH_COMPONENT(Health, "combat:health", (float, value, 100), (float, max, 100));

// Takes so much off each blow. Poison gets through.
RH_COMPONENT(Armour, "combat:armour", (float, absorbs, 5));

RH_TAG(Invulnerable, "combat:invulnerable");

// Does its damage at intervals until the doses run out.
RH_COMPONENT(Poison,
             "combat:poison",
             (float, damage, 4),
             (uint32_t, doses, 3),
             (rh_entity, source));

// What the entity leaves behind when it is killed, and the pile that this becomes.
RH_COMPONENT(Loot, "combat:loot", (uint32_t, coins, 10));
RH_COMPONENT(Drop, "combat:drop", (uint32_t, coins));

// A singleton.
RH_COMPONENT(Tally, "combat:tally", (uint32_t, deaths));

RH_ENUM(DamageKind, uint8_t, (BLOW, 0), (VENOM, 1));

// A handler of the default priority sees the amount after armour, and may change or cancel it.
RH_EVENT(Damage, "combat:damage", (float, amount), (rh_entity, source), (DamageKind, kind));

// Aimed at the victim, which still has all its components. If a handler cancels it, the victim
// lives on at full health. One with a negative priority does so after the loot has dropped.
RH_EVENT(Death, "combat:death", (rh_entity, killer));

#endif
