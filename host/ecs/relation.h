// Relations: components whose value names one target, and whose sources the ECS can list.
// Invariant: a target is alive and in its source's world, and no entity owns itself at any depth.
//
// The functions of ecs/entity.h keep this too: entity_set links, entity_remove unlinks, a spawn may
// have relations among its values, and entity_add and entity_get_mut refuse one.
#ifndef ECS_RELATION_H
#define ECS_RELATION_H

#include "ecs/changes.h"

// Sets or replaces the entity's link. With an order of zero it becomes the target's newest, or
// stays as it is if the target is the same. RH_ERROR_NO_ENTITY if either entity is not alive in the
// world, and RH_ERROR_BAD_VALUE for a cycle of ownership.
bool relation_set(Ecs *ecs,
                  World *world,
                  rh_entity entity,
                  Component *component,
                  RelationValue value);

// Of a live entity. Zero if it has none.
rh_entity relation_target(const Ecs *ecs, const Component *component, rh_entity entity);

// Of a live entity. Writes the first `capacity`, oldest link first, and gives how many there are.
uint32_t relation_sources(const Ecs *ecs,
                          const Component *component,
                          rh_entity target,
                          rh_entity *sources,
                          uint32_t capacity);

// queue_spawn for a table that has relations, while changes are deferred. Zero if a link is
// refused.
rh_entity relations_queue_spawn(Ecs *ecs, const Table *table, unsigned char *row);

// The same for values that are in the table's first spare row, if queue_can_spawn_in_place. Zero,
// with nothing done, if anything is amiss: relations_queue_spawn will then say what.
rh_entity relations_spawn_in_place(Ecs *ecs, Table *table);

// ---- For the rest of the ECS ----

// As change_remove.
bool relation_remove(Ecs *ecs, Located at, const TableLink *link, Component *component);

// Links a queued spawn, whose packed row this is, by the rules of relation_set. Needs a
// transaction.
bool relations_link_spawn(Ecs *ecs,
                          const Table *table,
                          unsigned char *row,
                          rh_entity entity,
                          bool keeps_order);

// ---- Replacing many values, with nothing queued ----
// `only` is one component, or NULL for all. After a failure, undo the transaction.

// Empties the lists, and leaves the values. Nothing cascades until they are linked again.
bool relations_unlink_all(Ecs *ecs, const Component *only);

// Links the values that are not. One that cannot be linked is removed. With `cascades`, a source
// whose owner is gone is destroyed instead. No observer is told.
bool relations_link_all(Ecs *ecs, const Component *only, bool cascades);

// After a flush that ran out of memory: makes the lists agree with the values again.
void relations_repair(Ecs *ecs);

#endif
