// Catches stale pointers. When a table changes, each column that a plugin was given a pointer into
// moves to a new address, and the old range is made to fault. So are queued values at their flush.
#ifndef ECS_CHECKED_H
#define ECS_CHECKED_H

#include "ecs/ecs.h"

// So many of the latest stale ranges are remembered, well within vm.max_map_count.
enum {
    CHECKED_RANGES = 8192
};

// A structural change, for reports: "adding" a component to an entity.
typedef struct Change {
    const char *verb;
    const Component *component; // Or NULL.
    rh_entity entity;           // Or zero.
} Change;

bool checked_init(Ecs *ecs);
void checked_free(Ecs *ecs);

// The table's stamp for a reference.
ALWAYS_INLINE uint64_t table_stamp(Ecs *ecs, Table *table)
{
    if (!table->stamp)
        table->stamp = ++ecs->last_stamp;
    return table->stamp;
}

// Call before giving a plugin a pointer into the column.
ALWAYS_INLINE void column_lend(Ecs *ecs, Table *table, Column *column)
{
    if (UNLIKELY(ecs->checked)) {
        column->lent = true;
        table_stamp(ecs, table);
    }
}

void table_expire(Ecs *ecs, Table *table, Change change);

// Call before any structural change to the table. It makes references and pointers stale.
ALWAYS_INLINE void table_touch(Ecs *ecs, Table *table, Change change)
{
    if (UNLIKELY(table->stamp))
        table_expire(ecs, table, change);
}

// Room for a queued value that a plugin may be given, and the end of all such room.
void *checked_queued_value(Ecs *ecs, const Component *component);
void checked_end_queued_values(Ecs *ecs);

// A column's fences are painted if its fenced_round is this, which is never zero.
uint64_t checked_fence_round(const Ecs *ecs);
void checked_end_fence_round(Ecs *ecs);

// Takes a mapped block over and makes it fault. Gives the start of the message that explains that,
// for the caller to finish with what ended it.
Text *checked_quarantine(Ecs *ecs, Block block, const char *what);

// If the address is in a stale range: what it pointed to, and what ended it. Otherwise NULL.
const char *checked_explain(const Ecs *ecs, uintptr_t address);

#endif
