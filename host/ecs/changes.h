// Adding, removing and destroying, for an entity that has been looked up: each is queued or
// applied as Ecs.deferring says. They are inline because plugins' calls are little else.
#ifndef ECS_CHANGES_H
#define ECS_CHANGES_H

#include "ecs/queue.h"
#include "ecs/rows.h"
#include "ecs/tree.h"

// A live entity.
typedef struct Located {
    EntitySlot *slot;
    uint32_t slot_number;
    Table *table; // As the flush will leave it.
} Located;

ALWAYS_INLINE bool locate(const Ecs *ecs, const World *world, rh_entity entity, Located *located)
{
    located->slot = entity_index_find(&ecs->index, entity);
    if (UNLIKELY(!located->slot))
        return false;
    located->slot_number = entity_slot_number(entity);
    located->table = slot_table(ecs, located->slot);
    return LIKELY(located->table->world == world);
}

// `link` is the table's for the component, and has no column. A NULL value is the defaults.
ALWAYS_INLINE bool
change_add(Ecs *ecs, Located at, const TableLink *link, Component *component, const void *value)
{
    Table *to = table_neighbour(ecs, at.table, link, component);
    if (UNLIKELY(!to))
        return false;
    if (!ecs->deferring)
        return rows_move(ecs,
                         at.slot,
                         at.table,
                         to,
                         component,
                         value ? value : component->layout->defaults);
    if (UNLIKELY(!queue_reserve(ecs, 1)))
        return false;
    void *copy = NULL;
    if (value && component->size) {
        copy = queue_take_value(ecs, component);
        if (UNLIKELY(!copy))
            return false;
        copy_value(copy, value, component->size);
    }
    queue_push(ecs,
               at.slot,
               at.slot_number,
               action_make(OPERATION_ADD, component->id),
               to->id,
               copy);
    return true;
}

// `link` has a column.
ALWAYS_INLINE bool change_remove(Ecs *ecs, Located at, const TableLink *link, Component *component)
{
    Table *to = table_neighbour(ecs, at.table, link, component);
    if (UNLIKELY(!to))
        return false;
    if (!ecs->deferring)
        return rows_move(ecs, at.slot, at.table, to, component, NULL);
    if (UNLIKELY(!queue_reserve(ecs, 1)))
        return false;
    queue_push(ecs,
               at.slot,
               at.slot_number,
               action_make(OPERATION_REMOVE, component->id),
               to->id,
               NULL);
    return true;
}

// `author` is as in ecs/tree.h. For the entity itself, the caller checks the rights.
ALWAYS_INLINE bool change_destroy(Ecs *ecs, Located at, rh_cause cause, const char *author)
{
    if (UNLIKELY(at.slot->table & SLOT_LINKED))
        return tree_destroy(ecs, entity_make(at.slot_number, at.slot->generation), cause, author);
    if (!ecs->deferring)
        return rows_destroy(ecs, at.slot, at.slot_number, at.table, cause);
    if (UNLIKELY(!queue_reserve(ecs, 1)))
        return false;
    queue_push(ecs, at.slot, at.slot_number, action_make(OPERATION_DESTROY, cause), 0, NULL);
    return true;
}

#endif
