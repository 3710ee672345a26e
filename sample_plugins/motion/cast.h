// For load hooks that put named entities into the world. One description of an entity serves to
// make it at the first load and to refill whatever a later load dropped. Any other reload or
// restore leaves it alone, even if it has since been destroyed.
#ifndef MOTION_CAST_H
#define MOTION_CAST_H

#include <rehull/plugin.h>

typedef struct Role {
    rh_world *world;
    rh_entity entity; // Zero if it is gone.
    bool is_new;
} Role;

static inline Role cast(rh_world *world, rh_load_reason reason, const char *name)
{
    const bool first = reason == RH_LOAD_FIRST;
    return (Role){world, first ? rh_named(world, name) : rh_find(world, name), first};
}

#define DROPPED(world, T) (rh_verdict_of(world, T) == RH_VERDICT_DROP)

#define NEEDS(role, T)                                               \
    ((role).entity && ((role).is_new || DROPPED((role).world, T)) && \
     !rh_has((role).world, (role).entity, T))

// As rh_add and rh_set, if the entity is new or has just lost its T.
#define CAST_ADD(role, T) (void)(NEEDS(role, T) && rh_add((role).world, (role).entity, T))
#define CAST_SET(role, T, ...) \
    (void)(NEEDS(role, T) && rh_set((role).world, (role).entity, T, __VA_ARGS__))

#endif
