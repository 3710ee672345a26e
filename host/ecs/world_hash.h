// The hash that says whether two hosts hold equal worlds. It is comparable within one release.
#ifndef ECS_WORLD_HASH_H
#define ECS_WORLD_HASH_H

#include "ecs/ecs.h"

// Covers each live handle, with its world, its name and its components by key, orphans included.
// Leaves out transient components, row order, free slots, and what types/value.h leaves out.
// Nothing may be queued.
uint64_t world_hash(const Ecs *ecs);

#endif
