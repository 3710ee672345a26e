// Structural changes as they are applied: rows enter, leave and move between tables. No entity may
// have a queued command meanwhile.
//
// Each change has a plain form, and a careful one for when it must be journalled, observed or must
// make references stale. Both leave the rows in the same order.
#ifndef ECS_ROWS_H
#define ECS_ROWS_H

#include "ecs/checked.h"
#include "ecs/table.h"

// The two may not overlap.
ALWAYS_INLINE void copy_value(void *to, const void *from, uint32_t size)
{
    if (size == 12)
        memcpy(to, from, 12);
    else if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 16)
        memcpy(to, from, 16);
    else if (size)
        memcpy(to, from, size);
}

ALWAYS_INLINE bool rows_are_plain(const Ecs *ecs, const Table *table)
{
    return !(ecs->recording | table->watchers | table->stamp);
}

ALWAYS_INLINE void slot_place(EntitySlot *slot, const Table *table, uint32_t row)
{
    slot->table = (slot->table & SLOT_NAMED) | table->id;
    slot->row = row;
}

// Closes the gap with the last row.
ALWAYS_INLINE void rows_remove(Ecs *ecs, Table *table, uint32_t row)
{
    uint32_t last = --table->count;
    if (row == last)
        return;
    rh_entity moved = table_entities(table)[last];
    table_entities(table)[row] = moved;
    ecs->index.slots[entity_slot_number(moved)].row = row;
    const Column *end = table->columns + table->column_count;
    for (const Column *column = table->columns; column < end; column++)
        copy_value(column_at(column, row), column_at(column, last), column->size);
}

// `to` has room, and differs from `from` by one component. If it has more, `value` is that one's.
ALWAYS_INLINE void
rows_move_plainly(Ecs *ecs, EntitySlot *slot, Table *from, Table *to, const void *value)
{
    uint32_t row = slot->row;
    uint32_t new_row = to->count++;
    table_entities(to)[new_row] = table_entities(from)[row];
    const Column *source = from->columns;
    const Column *source_end = source + from->column_count;
    const Column *end = to->columns + to->column_count;
    for (const Column *column = to->columns; column < end; column++) {
        const void *bytes = value;
        if (!value && source->component != column->component)
            source++;
        if (source < source_end && source->component == column->component)
            bytes = column_at(source++, row);
        copy_value(column_at(column, new_row), bytes, column->size);
    }
    slot_place(slot, to, new_row);
    rows_remove(ecs, from, row);
}

bool rows_move_carefully(Ecs *ecs,
                         EntitySlot *slot,
                         Table *from,
                         Table *to,
                         Component *component,
                         const void *value);

// Adds the component with `value`, or removes it if that is NULL. `to` is the neighbour of `from`.
ALWAYS_INLINE bool rows_move(Ecs *ecs,
                             EntitySlot *slot,
                             Table *from,
                             Table *to,
                             Component *component,
                             const void *value)
{
    if (UNLIKELY(!rows_are_plain(ecs, from) || !rows_are_plain(ecs, to) ||
                 to->count == to->capacity))
        return rows_move_carefully(ecs, slot, from, to, component, value);
    rows_move_plainly(ecs, slot, from, to, value);
    return true;
}

bool rows_destroy_carefully(Ecs *ecs, EntitySlot *slot, Table *table, rh_cause cause);

// Destroys while recording, and leaves the recycling of the slot to the caller.
bool rows_evict(Ecs *ecs, EntitySlot *slot, Table *table);

ALWAYS_INLINE bool
rows_destroy(Ecs *ecs, EntitySlot *slot, uint32_t slot_number, Table *table, rh_cause cause)
{
    if (UNLIKELY(!rows_are_plain(ecs, table) || slot->table & SLOT_NAMED))
        return rows_destroy_carefully(ecs, slot, table, cause);
    rows_remove(ecs, table, slot->row);
    entity_index_end(slot);
    entity_index_recycle(&ecs->index, slot_number);
    return true;
}

// Room at the end of a table for new entities.
typedef struct Opening {
    Table *table;
    uint32_t count;
    unsigned char *notice_rows;
} Opening;

// Does all that can fail. The caller then fills the rows and their slots, and closes the opening.
bool rows_open(Ecs *ecs, Table *table, uint32_t count, Opening *opening);
void rows_close(Ecs *ecs, const Opening *opening, rh_cause cause);

// Writes one value to `count` rows.
void column_fill(const Column *column, uint32_t first, uint32_t count, const void *value);

// Plainly moves all of a table's rows to the end of another that has room. A column that only `to`
// has is left unwritten.
void rows_append_all(Ecs *ecs, Table *from, Table *to);

// Points the slots of the rows from `first` at them.
void rows_reindex(Ecs *ecs, const Table *table, uint32_t first);

#endif
