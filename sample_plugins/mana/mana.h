// Mana grows back by itself, faster beside the spring, and pays for spells.
#ifndef MANA_H
#define MANA_H

#include <rehull/plugin.h>

RH_COMPONENT(Mana, "mana:mana", (float, value, 20), (float, max, 100));

// Neither gains mana nor spends it.
RH_TAG(Silenced, "mana:silenced");

// Takes the whole cost, or fails and takes nothing.
RH_SERVICE(Pay, "mana:pay", (rh_entity, payer), (float, cost));

#endif
