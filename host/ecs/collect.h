// Frees destroyed worlds, and string tags that nothing uses, with their tables. Their ids are then
// used again. A collection looks at every table, so one is due only when a good share of them may
// have become garbage. It changes nothing that a save holds.
#ifndef ECS_COLLECT_H
#define ECS_COLLECT_H

#include "ecs/ecs.h"

// So many of the worlds that were destroyed last are kept. Making one of them again gives the same
// World, so that a plugin's pointer to it works again.
enum {
    KEPT_DESTROYED_WORLDS = 256
};

// False also while anything is queued, journalled or undelivered.
bool ecs_collection_is_due(const Ecs *ecs);

// Whether a collection would free it now.
bool world_is_garbage(const Ecs *ecs, const World *world);

// The caller must first drop its pointers to those worlds, to empty tables and to string tags.
void ecs_collect(Ecs *ecs);

#endif
