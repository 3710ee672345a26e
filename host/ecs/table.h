// Tables: finding and making them, and the room for their rows.
#ifndef ECS_TABLE_H
#define ECS_TABLE_H

#include "ecs/ecs.h"

// The entry for the component, or else a free one. Neither has a column if the table lacks it.
ALWAYS_INLINE TableLink *table_link(const Table *table, uint32_t component)
{
    for (uint32_t at = component;; at++) {
        TableLink *link = &table->links[at & table->link_mask];
        if (LIKELY(link->component == component) || !link->component)
            return link;
    }
}

ALWAYS_INLINE Column *table_column(const Table *table, uint32_t component)
{
    return table_link(table, component)->column;
}

ALWAYS_INLINE rh_entity *table_entities(const Table *table)
{
    return (rh_entity *)(void *)table->entities.data;
}

// Not NULL for a tag either, although there is nothing there to read.
ALWAYS_INLINE unsigned char *column_at(const Column *column, uint32_t row)
{
    return column->block.data + (size_t)row * column->size;
}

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

// Makes room for `extra` more rows, and wakes the table. Columns may move.
ALWAYS_INLINE bool table_reserve(Ecs *ecs, Table *table, uint32_t extra)
{
    return LIKELY(table->capacity - table->count >= extra) || table_grow(ecs, table, extra);
}

// Gives back the room beyond `capacity` rows, as far as it can.
void table_shrink(Table *table, uint32_t capacity);

// Call after a column's block or component changed. It works out the capacity and the packed row.
void table_refresh(Table *table);

// Copies a row to table->row_size bytes, each value at its column's row_offset.
void table_pack_row(const Table *table, uint32_t row, void *packed);

// For qsort on a TableList: the order in which tables are visited.
int table_compare(const void *a, const void *b);

// Makes table zero.
bool tables_init(Ecs *ecs);
void tables_free(Ecs *ecs);

#endif
