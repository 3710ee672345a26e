// What chains.json holds, and what each kind of step does. Private to this plugin.
#ifndef INTERACTIONS_CHAINS_H
#define INTERACTIONS_CHAINS_H

#include "interactions.h"

enum {
    MAX_STEPS = 16,
    MAX_CHAINS = 64,
};

RH_ENUM(StepKind,
        uint8_t,
        (END, 0),
        (WIND_UP, 1),    // Waits for `ticks`.
        (CHARGE, 2),     // Waits for `ticks` or a release, while the power grows towards `power`.
        (HIT, 3),        // Strikes the nearest thing within `range`.
        (PROJECTILE, 4), // Shoots at `speed`, as far as `range`.
        (USE, 5),        // Uses the nearest usable thing within `range`.
        (APPLY, 6));     // Merges the JSON in `components` onto the actor.

RH_STRUCT(Step,
          (StepKind, kind),
          (uint16_t, ticks, 1),
          (float, power, 2),
          (float, damage),
          (uint32_t, poison), // Doses.
          (float, range, 1.5F),
          (float, speed, 14),
          (char, glyph[2], "*"),
          (char, components[128], "{}"));
RH_STRUCT(Chain, (char, name[CHAIN_NAME_SIZE]), (float, mana), (Step, steps[MAX_STEPS]));
RH_STRUCT(Chains, (Chain, chains[MAX_CHAINS]));

// Does a step of a kind that takes no time.
void do_step(rh_world *world, rh_entity actor, const Step *step, float power);

#endif
