// Worlds by name. Walk the open ones from Ecs.main by World.next.
// A destroyed world is closed at once, and freed later by ecs/collect.h.
#ifndef ECS_WORLD_H
#define ECS_WORLD_H

#include "base/map.h"
#include "ecs/forward.h"

#include <rehull/abi.h>

struct World {
    uint32_t index;
    bool open;      // False once it is destroyed, until it is made again.
    bool announced; // The plugins' world hooks have run for it.
    World *next;    // Main, the holder, then the others by name.
    Table *root;    // Of its entities without components.
    TableList tables;
    StringMap names;      // To entities.
    uint32_t last_replay; // While notices are delivered: the place, plus one, of its last replay.
    uint64_t made_at;     // Ecs.worlds_made, before it.
    uint64_t closed_at;   // Ecs.closings, when it was last destroyed.
    ARRAY(uint32_t) commands; // The numbers of its queued commands, below Queue.listed.
    uint64_t commands_epoch;  // The queue's, when those were listed.
    struct Timer *timers;     // The first of its timers; see state/timers.h.
    char *name;
};

// NULL unless it is open.
World *world_find(const Ecs *ecs, const char *name);

// The open worlds in their order. NULL past the last.
World *world_at(const Ecs *ecs, uint32_t place);

// World.next, also for a world that has been destroyed during the walk.
World *world_after(const Ecs *ecs, const World *world);

// Finds or opens the world. The name must have passed name_check. An undo closes it again.
World *world_named(Ecs *ecs, const char *name);

// Visits each live entity of the world, some twice, until a visit is false. A visit may destroy.
typedef bool WorldVisitor(Ecs *ecs, World *world, rh_entity entity, void *user);
bool world_visit(Ecs *ecs, World *world, WorldVisitor *visit, void *user);

// Destroys the world's entities and closes it. If this fails, some may be gone: use a transaction.
bool world_destroy(Ecs *ecs, World *world);

// For the collector: frees a closed world that has no tables.
void world_remove(Ecs *ecs, World *world);

bool worlds_init(Ecs *ecs);
void worlds_free(Ecs *ecs);

#endif
