// The tables of an Ecs: finding and making them, and activating them when they get rows.
#ifndef ECS_TABLES_H
#define ECS_TABLES_H

#include "ecs/ecs.h"

// For a structural change to an entity with nothing queued. Such changes come table by table, and
// guessing the last one's lets the processor go on without waiting for the slot.
ALWAYS_INLINE Table *table_of_slot(Ecs *ecs, const EntitySlot *slot)
{
    uint32_t id = slot->table & SLOT_TABLE;
    Table *table = ecs->recent;
    if (UNLIKELY(OPAQUE(id ^ table->id)))
        table = ecs->recent = ecs->tables.items[id];
    return table;
}

// Finds or makes the table of these components, which it sorts. RH_ERROR_MISUSE if one repeats.
Table *table_find(Ecs *ecs, World *world, Component **components, uint32_t count);

Table *table_make_neighbour(Ecs *ecs, Table *table, Component *component);

// The table with the component added, or removed if this one has it. `link` is its table_link.
ALWAYS_INLINE Table *
table_neighbour(Ecs *ecs, Table *table, const TableLink *link, Component *component)
{
    if (LIKELY(link->neighbour))
        return ecs->tables.items[link->neighbour];
    return table_make_neighbour(ecs, table, component);
}

// The table with the same components in another world.
Table *table_counterpart(Ecs *ecs, const Table *table, World *world);

bool table_grow(Ecs *ecs, Table *table, uint32_t extra);

// Makes room for `extra` more rows, and activates the table. Columns may move.
ALWAYS_INLINE bool table_reserve(Ecs *ecs, Table *table, uint32_t extra)
{
    return LIKELY(table->capacity - table->count >= extra) || table_grow(ecs, table, extra);
}

// For the collector: frees a table that is in no list any more.
void table_remove(Ecs *ecs, Table *table);

// Makes table zero.
bool tables_init(Ecs *ecs);
void tables_free(Ecs *ecs);

#endif
