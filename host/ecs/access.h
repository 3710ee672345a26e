// Where one entity's value is, and what must be done before a value is written in place.
#ifndef ECS_ACCESS_H
#define ECS_ACCESS_H

#include "ecs/ecs.h"

typedef struct Place {
    void *value;
    Table *table; // These three are set unless the value is a queued one.
    Column *column;
    uint32_t row;
} Place;

// Finds the component as the flush will leave it.
bool place_find(Ecs *ecs,
                const World *world,
                rh_entity entity,
                const Component *component,
                Place *place);

// A reference holds the stamp of the value's table, or of the queue while the value is there.
bool ref_make(Ecs *ecs,
              const World *world,
              rh_entity entity,
              const Component *component,
              rh_ref *ref);
bool ref_is_fresh(const Ecs *ecs, const rh_ref *ref);

// Whether a write needs no preparing.
ALWAYS_INLINE bool writes_are_plain(const Ecs *ecs, const Component *component)
{
    return !(ecs->recording | component->watchers);
}

// These journal the value and watch it for change, as far as either is wanted.
bool place_prepare_write(Ecs *ecs, const Place *place, const Component *component);
bool column_prepare_write(Ecs *ecs, const Table *table, Column *column);

#endif
