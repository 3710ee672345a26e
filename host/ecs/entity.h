// Reading and changing one entity. Everything here sees the queue, and queues its structural
// changes while Ecs.deferring is set. Observers' notices pile up until the caller delivers them.
#ifndef ECS_ENTITY_H
#define ECS_ENTITY_H

#include "ecs/ecs.h"

// A component for a new entity.
typedef struct Initial {
    Component *component;
    const void *values; // One for each entity, or NULL for the defaults.
} Initial;

// The table that the entity is in, or will be in after the flush. Table zero if it is dead.
Table *entity_table(const Ecs *ecs, rh_entity entity);

static inline bool entity_alive(const Ecs *ecs, const World *world, rh_entity entity)
{
    return entity_table(ecs, entity)->world == world;
}

// Hints that the entity is about to be used. Any handle will do.
ALWAYS_INLINE void entity_prefetch(const Ecs *ecs, rh_entity entity)
{
    entity_index_prefetch(&ecs->index, entity);
}

// Adds the entity's components to an empty list, by key.
bool entity_components(Ecs *ecs, rh_entity entity, bool with_orphans, ComponentList *components);

// Makes sure that so many entities can be spawned in the world.
bool entity_reserve(Ecs *ecs, const World *world, uint32_t count);

// Makes `count` entities, all or none, and writes their handles unless `entities` is NULL.
bool entity_spawn_many(Ecs *ecs,
                       World *world,
                       const Initial *initials,
                       uint32_t initial_count,
                       uint32_t count,
                       rh_entity *entities);
rh_entity entity_spawn(Ecs *ecs, World *world, const Initial *initials, uint32_t initial_count);

// Finds or spawns. The name must have passed name_check.
rh_entity entity_named(Ecs *ecs, World *world, const char *name);

// Spawns an entity without components under each of these handles, all or none, whatever the
// generation of its free slot. Needs an open transaction, outside any callback. Fails with
// RH_ERROR_TAKEN if a slot is in use, or was freed within the transaction.
bool entity_claim(Ecs *ecs, World *const *worlds, const rh_entity *entities, uint32_t count);

// Destroys live entities, all or none, so that their slots can be claimed within the transaction.
// Needs an open one, outside any callback, and relations_unlink_all.
bool entity_evict(Ecs *ecs, const rh_entity *entities, uint32_t count);

// Makes sure that no free slot will issue one of these handles, as far as a claim could reach.
bool entity_never_issue(Ecs *ecs, const rh_entity *entities, uint32_t count);

// These four take the entity's whole tree; see ecs/tree.h.
bool entity_destroy(Ecs *ecs, World *world, rh_entity entity);
// With the rights of that plugin over what the entity owns.
bool entity_destroy_as(Ecs *ecs, World *world, rh_entity entity, const char *author);
rh_entity entity_copy(Ecs *ecs, World *world, rh_entity entity);
rh_entity entity_move(Ecs *ecs, World *world, rh_entity entity, World *destination);

// For the host's own reading. Not NULL for a tag that is present.
const void *entity_get(Ecs *ecs, const World *world, rh_entity entity, const Component *component);

// Journals the value and watches it for change, as far as either is wanted.
void *entity_get_mut(Ecs *ecs, const World *world, rh_entity entity, Component *component);

// Adds the component with its defaults unless it is present.
bool entity_add(Ecs *ecs, World *world, rh_entity entity, Component *component);
bool entity_set(Ecs *ecs, World *world, rh_entity entity, Component *component, const void *value);
// entity_set for a value from the past. A link that can no longer be made is no failure, and
// *restored is then false.
bool entity_restore(Ecs *ecs,
                    rh_entity entity,
                    Component *component,
                    const void *value,
                    bool *restored);
bool entity_remove(Ecs *ecs, World *world, rh_entity entity, Component *component);

#endif
