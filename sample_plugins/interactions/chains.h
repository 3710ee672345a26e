// What chains.json holds, and what each kind of step does. Private to this plugin.
#ifndef INTERACTIONS_CHAINS_H
#define INTERACTIONS_CHAINS_H

#include "interactions.h"

RH_ENUM(StepKind,
        uint8_t,
        (END, 0),        // Ends the chain early.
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
          (rh_text, components, "{}"));
RH_LIST(Steps, Step);
RH_STRUCT(Chain, (rh_text, name), (float, mana), (Steps, steps));
RH_LIST(Chains, Chain);
RH_STRUCT(Library, (Chains, chains));

// Does a step of a kind that takes no time.
void do_step(rh_world *world, rh_entity actor, const Step *step, float power);

#endif
