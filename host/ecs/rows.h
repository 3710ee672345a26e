// Structural changes as they are applied: rows enter, leave and move between tables. No entity may
// have a queued command meanwhile.
//
// Each change has a plain form, and a careful one for when it must be journalled, observed or must
// make references stale. Both leave the rows in the same order.
#ifndef ECS_ROWS_H
#define ECS_ROWS_H

#include "ecs/checked.h"
#include "ecs/death.h"
#include "ecs/tables.h"

ALWAYS_INLINE bool rows_are_plain(const Ecs *ecs, const Table *table)
{
    return !(ecs->recording | table->watchers | table->stamp);
}

ALWAYS_INLINE void slot_place(EntitySlot *slot, const Table *table, uint32_t row)
{
    slot->table = (slot->table & SLOT_ATTACHMENTS) | table->id;
    slot->row = row;
}

// Takes the entity out of `row`, and puts the last one there. Gives the row where that one's values
// still are.
ALWAYS_INLINE uint32_t rows_close_gap(EntitySlot *slots, Table *table, uint32_t row)
{
    uint32_t last = --table->count;
    rh_entity *entities = table_entities(table);
    rh_entity moved = entities[last];
    entities[row] = moved;
    slots[entity_slot_number(moved)].row = row;
    return last;
}

// Copies `leaving` to `arriving` if the value moves on, and then `last` to `leaving`.
ALWAYS_INLINE void
shift_value(bool moves_on, void *arriving, void *leaving, const void *last, size_t size)
{
    if (moves_on)
        memcpy(arriving, leaving, size);
    if (leaving != last)
        memcpy(leaving, last, size);
}

// `to` is NULL if the value ends here. Hiding the addresses keeps the compiler from working them
// out for every size beforehand.
ALWAYS_INLINE void
shift_values(const Column *to, uint32_t new_row, const Column *from, uint32_t row, uint32_t last)
{
    if (!from->size)
        return;
    void *arriving = to ? OPAQUE(column_at(to, new_row)) : NULL;
    void *leaving = OPAQUE(column_at(from, row));
    const void *filling = OPAQUE(column_at(from, last));
    BY_SIZE(from->size, shift_value(to, arriving, leaving, filling, size));
}

ALWAYS_INLINE void rows_remove(Ecs *ecs, Table *table, uint32_t row)
{
    uint32_t last = rows_close_gap(ecs->index.slots, table, row);
    const Column *end = table->columns + table->column_count;
    for (const Column *column = table->columns; column < end; column++)
        shift_values(NULL, 0, column, row, last);
}

// `to` has room, and differs from `from` by the component. If it has more, `value` is that one's.
void rows_move_plainly(EntitySlot *slots,
                       EntitySlot *slot,
                       Table *from,
                       Table *to,
                       const Component *component,
                       const void *value);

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
    rows_move_plainly(ecs->index.slots, slot, from, to, component, value);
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
    entity_die(ecs, slot, slot_number, DEATH_FINAL);
    return true;
}

// Room at the end of a table for new entities.
typedef struct NewRows {
    Table *table;
    uint32_t count;
    unsigned char *notice_rows;
} NewRows;

// Does all that can fail. The caller then fills the rows and their slots, and calls rows_close.
bool rows_open(Ecs *ecs, Table *table, uint32_t count, NewRows *new_rows);
void rows_close(Ecs *ecs, const NewRows *new_rows, rh_cause cause);

// Plainly moves all of a table's rows to the end of another that has room. A column that only `to`
// has is left unwritten.
void rows_append_all(Ecs *ecs, Table *from, Table *to);

// Points the slots of the rows from `first` at them.
void rows_reindex(Ecs *ecs, const Table *table, uint32_t first);

#endif
