// The usual cases of the calls that plugins make most. Each of these gives NULL or false, with
// nothing changed and no error set, if anything would have to be allocated, journalled or told to
// an observer. The caller then uses the general function of ecs/entity.h.
//
// The queueing ones come in two halves. The first reads the plugin's value, which may fault, and
// changes nothing. The second cannot fail, and the caller must keep it from being interrupted.
#ifndef ECS_FAST_PATHS_H
#define ECS_FAST_PATHS_H

#include "ecs/access.h"
#include "ecs/queue.h"
#include "ecs/rows.h"

// ---- Finding ----

// A live entity with nothing queued.
typedef struct Stored {
    EntitySlot *slot;
    Table *table;
    const TableLink *link;
} Stored;

ALWAYS_INLINE bool fast_find_slot(const Ecs *ecs, rh_entity entity, Stored *stored)
{
    stored->slot = entity_index_find(&ecs->index, entity);
    return LIKELY(stored->slot && !(stored->slot->table & SLOT_QUEUED));
}

// Only the first place is tried among the table's links.
ALWAYS_INLINE bool fast_find_link(Ecs *ecs, const World *world, uint32_t component, Stored *stored)
{
    stored->table = table_of_slot(ecs, stored->slot);
    stored->link = &stored->table->links[component & stored->table->link_mask];
    return LIKELY(stored->table->world == world && stored->link->component == component);
}

// The column and row of a live entity with nothing queued, if the component's directory has them.
// Few instructions here wait for the slot, so the processor overlaps the cache misses of many
// calls.
ALWAYS_INLINE Column *fast_find_column(const EntityIndex *index,
                                       const ColumnDirectory *directory,
                                       const World *world,
                                       rh_entity entity,
                                       uint32_t *row)
{
    const EntitySlot *slot = entity_index_find(index, entity);
    *row = LIKELY(slot) ? slot->row : 0;
    if (UNLIKELY(!slot))
        return NULL;
    uint32_t table = slot->table & ~SLOT_ATTACHMENTS; // SLOT_QUEUED puts it past the end.
    Column *column = LIKELY(table < directory->count) ? directory->items[table] : NULL;
    return LIKELY(column && column->world == world) ? column : NULL;
}

// The same, for any table.
ALWAYS_INLINE Column *find_column(const Ecs *ecs,
                                  const Component *component,
                                  const World *world,
                                  rh_entity entity,
                                  uint32_t *row)
{
    Column *column = fast_find_column(&ecs->index, &component->directory, world, entity, row);
    Stored stored;
    if (LIKELY(column) || !fast_find_slot(ecs, entity, &stored))
        return column;
    const Table *table = ecs->tables.items[stored.slot->table & SLOT_TABLE];
    return table->world == world ? table_column(table, component->id) : NULL;
}

// Gives each entity's value, or NULL where fast_find_column would. Returns how many are NULL.
ALWAYS_INLINE uint32_t fast_get_many(const Ecs *ecs,
                                     const Component *component,
                                     const World *world,
                                     const rh_entity *entities,
                                     uint32_t count,
                                     const void **values)
{
    // Copies, which the compiler need not load again after each store.
    const EntityIndex index = ecs->index;
    const ColumnDirectory directory = component->directory;
    for (uint32_t i = 0; i < count; i++)
        entity_index_prefetch(&index, entities[i]);
    uint32_t missing = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row;
        const Column *column = fast_find_column(&index, &directory, world, entities[i], &row);
        values[i] = LIKELY(column) ? column_at(column, row) : NULL;
        __builtin_prefetch(values[i]);
        missing += !column;
    }
    return missing;
}

// ---- Writing in place ----

ALWAYS_INLINE void *fast_get_mut(const Ecs *ecs, Column *column, uint32_t row)
{
    if (UNLIKELY(ecs->checked || !writes_are_plain(ecs, column->component)))
        return NULL;
    column->writes++;
    return column_at(column, row);
}

// `column` is of the table that the slot's entity will be in.
ALWAYS_INLINE bool
fast_set(const Ecs *ecs, const EntitySlot *slot, Column *column, const void *value)
{
    if (UNLIKELY(slot->table & SLOT_QUEUED || !writes_are_plain(ecs, column->component)))
        return false;
    void *present = column_at(column, slot->row);
    column->writes++;
    if (value && present != value) // A tag has none.
        copy_value(present, value, column->size);
    return true;
}

// ---- Adding and removing ----

// Whether the operation would change the entity, and its table knows where to.
ALWAYS_INLINE bool fast_can_toggle(const Stored *at, Operation operation)
{
    return LIKELY(at->link->neighbour &&
                  (operation == OPERATION_ADD) != (at->link->column != NULL));
}

ALWAYS_INLINE LastToggle *last_toggle(Ecs *ecs, Operation operation)
{
    return operation == OPERATION_ADD ? &ecs->last_add : &ecs->last_remove;
}

ALWAYS_INLINE void
fast_remember_toggle(Ecs *ecs, const void *caller, rh_id id, const Stored *at, Operation operation)
{
    *last_toggle(ecs, operation) = (LastToggle){
        .caller = caller,
        .id = id,
        .from = at->table->id,
        .to = at->link->neighbour,
        .action = action_make(operation, at->link->component) | ACTION_FIRST,
        .size = ecs->components.items[at->link->component]->size,
    };
}

// The slot, if the entity has nothing queued and this is the same change as the last.
ALWAYS_INLINE EntitySlot *
fast_repeats_toggle(Ecs *ecs, const void *caller, rh_entity entity, rh_id id, Operation operation)
{
    const LastToggle *last = last_toggle(ecs, operation);
    EntitySlot *slot = entity_index_find(&ecs->index, entity);
    return LIKELY(slot && (slot->table & ~SLOT_ATTACHMENTS) == last->from &&
                  last->caller == caller && last->id == id)
               ? slot
               : NULL;
}

// Writes the command past the end of the queue. A NULL value is the defaults.
ALWAYS_INLINE bool fast_prepare_toggle(Ecs *ecs,
                                       const EntitySlot *slot,
                                       rh_entity entity,
                                       Operation operation,
                                       const void *value)
{
    const LastToggle *last = last_toggle(ecs, operation);
    if (UNLIKELY(ecs->queue.commands.count == ecs->queue.commands.capacity))
        return false;
    Command *command = &ecs->queue.commands.items[ecs->queue.commands.count];
    if (!value)
        command->value = NULL;
    else if (LIKELY(last->size == 4))
        memcpy(command->held, value, 4);
    else if (last->size == 8)
        memcpy(command->held, value, 8);
    else
        return false;
    command->table = last->to;
    command->action = last->action | (value ? ACTION_HOLDS_VALUE : 0);
    command->slot_number = entity_slot_number(entity);
    command->previous = slot->row;
    return true;
}

ALWAYS_INLINE void fast_queue_toggle(Ecs *ecs, EntitySlot *slot)
{
    slot->table |= SLOT_QUEUED;
    slot->row = ecs->queue.commands.count++;
}

// While nothing is deferred.
ALWAYS_INLINE bool fast_apply_toggle(const Ecs *ecs,
                                     const Stored *at,
                                     Operation operation,
                                     const Component *component,
                                     const void *value)
{
    Table *to = ecs->tables.items[at->link->neighbour];
    if (!rows_are_plain(ecs, at->table) || !rows_are_plain(ecs, to) || to->count == to->capacity)
        return false;
    if (operation == OPERATION_ADD && !value)
        value = component->layout->defaults;
    rows_move_plainly(ecs->index.slots, at->slot, at->table, to, component, value);
    return true;
}

// ---- Spawning and destroying ----

// A plugin tends to spawn many alike, so what the ids of its last spawn meant is kept.
typedef struct LastSpawn {
    Table *table;
    struct SpawnedColumn {
        rh_id id;
        const Column *column;
        const void *defaults;
    } columns[16]; // In the order that they were given.
} LastSpawn;

ALWAYS_INLINE bool fast_can_spawn(const Ecs *ecs, const Table *table, uint32_t value_count)
{
    return LIKELY(value_count == table->column_count && table->world->open &&
                  entity_index_has_room(&ecs->index));
}

// Writes the values to a packed row or, without one, to the first spare row. Neither is part of
// the world yet. False unless their ids are those of the last spawn.
ALWAYS_INLINE bool write_spawn_values(const LastSpawn *last,
                                      const rh_value *values,
                                      uint32_t count,
                                      unsigned char *packed)
{
    size_t row = table_first_spare_row(last->table);
    const struct SpawnedColumn *known = last->columns;
    for (const rh_value *given = values; given < values + count; given++, known++) {
        if (UNLIKELY(given->id != known->id))
            return false;
        const Column *column = known->column;
        const void *value = given->data ? given->data : known->defaults;
        BY_SIZE(column->size,
                memcpy(packed ? packed + column->row_offset : column->block.data + row * size,
                       value,
                       size));
    }
    return true;
}

// Gives the packed row for queue_spawn.
ALWAYS_INLINE void *
fast_prepare_spawn(Ecs *ecs, const LastSpawn *last, const rh_value *values, uint32_t count)
{
    unsigned char *packed =
        queue_take_if_at_hand(ecs, last->table->row_size, last->table->row_align);
    return LIKELY(packed && write_spawn_values(last, values, count, packed)) ? packed : NULL;
}

// For the first spare row, once write_spawn_values has filled it.
ALWAYS_INLINE rh_entity issue_for_spare_row(Ecs *ecs, const Table *table)
{
    uint32_t row = table_first_spare_row(table);
    return table_entities(table)[row] = entity_index_issue(&ecs->index, table->id, row);
}

// While nothing is deferred.
ALWAYS_INLINE rh_entity fast_apply_spawn(Ecs *ecs,
                                         const LastSpawn *last,
                                         const rh_value *values,
                                         uint32_t count)
{
    Table *table = last->table;
    if (UNLIKELY(!rows_are_plain(ecs, table) || table->count == table->capacity ||
                 !write_spawn_values(last, values, count, NULL)))
        return 0;
    rh_entity entity = issue_for_spare_row(ecs, table);
    table->count++;
    return entity;
}

// Queues the destruction of the first entities, up to one that is not alive in the world, or that
// has commands, links or a guarded component. Gives how many that is.
ALWAYS_INLINE uint32_t fast_queue_destroys(Ecs *ecs,
                                           const World *world,
                                           const rh_entity *entities,
                                           uint32_t count)
{
    Queue *queue = &ecs->queue;
    if (!ecs->deferring || queue->commands.capacity - queue->commands.count < count)
        return 0;
    // Copies, which the compiler need not load again after each store.
    const EntityIndex index = ecs->index;
    Table *const *tables = ecs->tables.items;
    Command *commands = queue->commands.items;
    uint32_t first = queue->commands.count;
    uint32_t done = 0;
    for (; done < count; done++) {
        EntitySlot *slot = entity_index_find(&index, entities[done]);
        if (UNLIKELY(!slot || slot->table & (SLOT_QUEUED | SLOT_LINKED)))
            break;
        const Table *table = tables[slot->table & SLOT_TABLE];
        if (UNLIKELY(table->world != world || table->guarded))
            break;
        commands[first + done] =
            (Command){.action = action_make(OPERATION_DESTROY, RH_CAUSE_DESTROYED) | ACTION_FIRST,
                      .slot_number = entity_slot_number(entities[done]),
                      .previous = slot->row};
        slot->table |= SLOT_QUEUED;
        slot->row = first + done;
    }
    queue->commands.count += done;
    return done;
}

// Not while changes are deferred, nor for an entity that only some plugin may destroy.
ALWAYS_INLINE bool fast_apply_destroy(Ecs *ecs, const World *world, rh_entity entity)
{
    EntitySlot *slot = entity_index_find(&ecs->index, entity);
    if (ecs->deferring || !slot || slot->table & SLOT_ATTACHMENTS)
        return false;
    Table *table = table_of_slot(ecs, slot);
    if (UNLIKELY(table->world != world || table->guarded || !rows_are_plain(ecs, table)))
        return false;
    return rows_destroy(ecs, slot, entity_slot_number(entity), table, RH_CAUSE_DESTROYED);
}

#endif
