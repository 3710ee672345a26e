// Worlds by name. Walk them from Ecs.main by World.next, and skip those that are not open.
#ifndef ECS_WORLD_H
#define ECS_WORLD_H

#include "ecs/ecs.h"

// NULL unless it is open.
World *world_find(const Ecs *ecs, const char *name);

// Finds or opens the world. The name must have passed name_check. An undo closes it again.
World *world_named(Ecs *ecs, const char *name);

// Destroys the world's entities and closes it. If this fails, some may be gone: use a transaction.
bool world_destroy(Ecs *ecs, World *world);

void worlds_free(Ecs *ecs);

#endif
