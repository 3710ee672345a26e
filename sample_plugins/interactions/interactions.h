// Weapons, spells and other actions. Each is a chain of timed steps in chains.json.
#ifndef INTERACTIONS_H
#define INTERACTIONS_H

#include <rehull/plugin.h>

// The way that the entity shoots. It follows the entity's velocity.
RH_COMPONENT(Aim, "interactions:aim", (float, x, 1), (float, y));

// Present while a chain runs.
RH_COMPONENT(Acting,
             "interactions:acting",
             (rh_text, chain),
             (uint32_t, next_step),
             (float, power, 1), // Multiplies damage.
             (float, charge));  // What the power gains each tick, while charging.

// Performs the chain again and again.
RH_COMPONENT(Practice, "interactions:practice", (rh_text, chain), (uint32_t, period, 90));

RH_COMPONENT(Projectile,
             "interactions:projectile",
             (rh_entity, shooter),
             (float, damage),
             (uint32_t, poison), // Doses.
             (float, seconds_left, 1));

// A USE step aims a Use event at the nearest of these.
RH_TAG(Usable, "interactions:usable");
RH_EVENT(Use, "interactions:use", (rh_entity, user));

// Starts a chain. If the call fails, `refusal` says why.
RH_SERVICE(Perform,
           "interactions:perform",
           (rh_entity, actor),
           (rh_text, chain),
           (rh_text, refusal));

// Ends a CHARGE step early. Fails if the actor is not charging.
RH_SERVICE(Release, "interactions:release", (rh_entity, actor));

#endif
