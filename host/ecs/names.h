// The names of entities. Each world has its own. A name is given at once, also while structural
// changes are queued, and an undo or a discard takes it back.
#ifndef ECS_NAMES_H
#define ECS_NAMES_H

#include "ecs/ecs.h"

// The live entity of that name, or zero.
rh_entity name_find(const Ecs *ecs, const World *world, const char *name);

// The name of a live entity, or NULL.
const char *name_of(const Ecs *ecs, rh_entity entity);

// Names a live entity that has none. The name must have passed name_check. RH_ERROR_TAKEN if a
// live entity has it.
bool name_give(Ecs *ecs, World *world, rh_entity entity, const char *name);

// For an entity with SLOT_NAMED that is ending. Fails only while recording.
bool name_drop(Ecs *ecs, World *world, rh_entity entity);

void names_free(Ecs *ecs);

#endif
