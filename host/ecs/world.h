// Worlds by name. Walk them from Ecs.main by World.next, and skip those that are not open.
#ifndef ECS_WORLD_H
#define ECS_WORLD_H

#include "base/map.h"
#include "ecs/forward.h"

struct World {
    uint32_t index;
    bool open;      // False once it is destroyed, until it is made again.
    bool announced; // The plugins' world hooks have run for it.
    World *next;    // Main, the holder, then the others by name.
    Table *root;    // Of its entities without components.
    TableList tables;
    StringMap names;      // To entities.
    uint32_t last_replay; // For whoever delivers notices. Zero otherwise.
    char *name;
};

// NULL unless it is open.
World *world_find(const Ecs *ecs, const char *name);

// Finds or opens the world. The name must have passed name_check. An undo closes it again.
World *world_named(Ecs *ecs, const char *name);

// Destroys the world's entities and closes it. If this fails, some may be gone: use a transaction.
bool world_destroy(Ecs *ecs, World *world);

void worlds_free(Ecs *ecs);

#endif
