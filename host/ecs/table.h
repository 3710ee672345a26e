// One table: the entities of one world that have the same components, with a column for each.
// Finding tables among those of an Ecs is in ecs/tables.h.
#ifndef ECS_TABLE_H
#define ECS_TABLE_H

#include "ecs/column.h"
#include "ecs/component.h"

// What a table knows of one component: its column, and the table that differs by just that.
typedef struct TableLink {
    uint32_t component; // Zero in a free entry.
    uint32_t neighbour; // Zero until it is first needed.
    Column *column;     // NULL if the table lacks the component.
} TableLink;

struct Table {
    World *world;
    TableLink *links; // Open addressing by component id.
    uint32_t link_mask;
    uint32_t id;
    uint32_t count;
    uint32_t capacity;
    // References and checkpoints hold a copy of this, to tell whether rows have come, gone or
    // moved. Any structural change zeroes it, and table_stamp then gives it a new value.
    uint64_t stamp;
    Block entities;
    uint32_t column_count;
    uint32_t watchers; // Matching queries that have enter or leave observers.
    // The sum of its key hashes. Tables are visited in this order, which no history affects.
    uint64_t signature;
    uint32_t row_size; // Of a packed copy of a row.
    uint32_t row_align;
    uint32_t guarded;   // Columns that only their owners write.
    uint32_t relations; // Columns that are relations.
    uint32_t link_count;
    uint32_t spawning;     // Rows past `count` that hold queued spawns; see ecs/queue.h.
    bool active;           // Queries visit it. An inactive table is empty and has no storage.
    uint8_t sparse_sweeps; // In a row; see ecs/sweep.h.
    uint8_t shrinks;       // How often a sweep has shrunk it, up to a limit.
    bool is_garbage;       // During a collection.
    Table *collision;      // The next with the same key in Ecs.tables_by_signature.
    QueryList queries;     // That match it.
    Column columns[];      // By component id.
};

// An empty table. The components must be sorted by id. NULL if out of memory.
Table *table_create(World *world, Component *const *components, uint32_t count);
void table_free(Table *table);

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

// Remembers the table that differs by just this component. False if out of memory.
bool table_set_neighbour(Table *table, const Component *component, const Table *neighbour);

// Gives every column room for `capacity` rows. Columns may move. False if out of memory.
bool table_expand(Table *table, size_t capacity, bool checked);

// Gives back the room beyond `capacity` rows, as far as it can.
void table_shrink(Table *table, uint32_t capacity);

// Call after a column's block or component changed. It works out the capacity and the packed row.
void table_refresh(Table *table);

// Copies a row to table->row_size bytes, each value at its column's row_offset.
void table_pack_row(const Table *table, uint32_t row, void *packed);

// A component of the table that only a plugin other than this one may write, or NULL.
const Component *table_find_guard(const Table *table, const char *plugin);

// Whether its entities are left out of saves.
bool table_is_transient(const Table *table);

// For the collector. `tables` is all of them, by id.
void table_forget_garbage(Table *table, const TableList *tables);
void table_list_drop_garbage(TableList *list);

// For qsort on a TableList: the order in which tables are visited.
int table_compare(const void *a, const void *b);

#endif
