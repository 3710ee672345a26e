#include "ecs/change_tracker.h"

#include "ecs/notices.h"
#include "ecs/table.h"
#include "types/value.h"

// A row is found again by its entity, since immediate changes may move it. A column is handed out
// only while changes are queued.
typedef struct TrackedRow {
    rh_entity entity; // Zero once it has lost the component.
    Component *component;
    void *copy;
} TrackedRow;

typedef struct TrackedColumn {
    const Table *table;
    const Column *column;
    const unsigned char *copy;
    uint32_t count; // The table has another only after an undo, which took the writes back too.
} TrackedColumn;

static uint64_t row_key(rh_entity entity, const Component *component)
{
    return (uint64_t)component->id << 32 | entity_slot_number(entity);
}

static void *copy_of(Arena *arena, const Component *component, const void *values, uint32_t count)
{
    size_t size = (size_t)count * component->size;
    void *copy = arena_take(arena, size, component->layout->type->align);
    return copy ? memcpy(copy, values, size) : NULL;
}

bool track_row(Ecs *ecs, const Table *table, Column *column, uint32_t row)
{
    ChangeTracker *tracker = &ecs->tracker;
    rh_entity entity = table_entities(table)[row];
    uint64_t key = row_key(entity, column->component);
    const MapEntry *known = map_find(&tracker->known_rows, key);
    if (column->tracked_round == tracker->round ||
        (known && tracker->rows.items[known->number].entity == entity))
        return true;
    void *copy = copy_of(&tracker->values, column->component, column_at(column, row), 1);
    if (!copy || !map_reserve(&tracker->known_rows, 1) ||
        !array_push(&tracker->rows, (TrackedRow){entity, column->component, copy}))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    map_put(&tracker->known_rows, key)->number = tracker->rows.count - 1;
    return true;
}

bool track_column(Ecs *ecs, const Table *table, Column *column)
{
    ChangeTracker *tracker = &ecs->tracker;
    if (column->tracked_round == tracker->round)
        return true;
    void *copy = copy_of(&tracker->values, column->component, column->block.data, table->count);
    if (!copy || !array_push(&tracker->columns, (TrackedColumn){table, column, copy, table->count}))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    column->tracked_round = tracker->round;
    return true;
}

static bool
note_change(Ecs *ecs, const Table *table, const Column *column, uint32_t row, const void *before)
{
    Component *component = column->component;
    const void *after = column_at(column, row);
    if (memcmp(before, after, column->size) == 0 ||
        value_equal(&ecs->heap, component->layout, before, after))
        return true;
    Notice notice = {.kind = NOTICE_CHANGE,
                     .entity = table_entities(table)[row],
                     .world = table->world};
    notice.component = component;
    notice.before = copy_of(&ecs->notices.values, component, before, 1);
    notice.after = copy_of(&ecs->notices.values, component, after, 1);
    return (notice.before && notice.after && array_push(&ecs->notices.list, notice)) ||
           ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}

static bool collect_row(Ecs *ecs, const TrackedRow *watched)
{
    const EntitySlot *slot = entity_index_find(&ecs->index, watched->entity);
    const Table *table = ecs->tables.items[slot ? slot->table & SLOT_TABLE : 0];
    const Column *column = table_column(table, watched->component->id);
    if (!slot || !column)
        return true;
    return note_change(ecs, table, column, slot->row, watched->copy);
}

bool change_tracker_end_row(Ecs *ecs, const Table *table, uint32_t row, const Component *only)
{
    ChangeTracker *tracker = &ecs->tracker;
    rh_entity entity = table_entities(table)[row];
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (only && column->component != only)
            continue;
        MapEntry *known = map_find(&tracker->known_rows, row_key(entity, column->component));
        TrackedRow *watched = known ? &tracker->rows.items[known->number] : NULL;
        if (!watched || watched->entity != entity)
            continue;
        if (!note_change(ecs, table, column, row, watched->copy))
            return false;
        watched->entity = 0;
        map_remove(&tracker->known_rows, known);
    }
    return true;
}

static bool collect_column(Ecs *ecs, const TrackedColumn *watched)
{
    const Table *table = watched->table;
    const Column *column = watched->column;
    if (watched->count != table->count ||
        memcmp(watched->copy, column->block.data, (size_t)table->count * column->size) == 0)
        return true;
    for (uint32_t row = 0; row < table->count; row++) {
        // A copy of the row alone is the older one.
        if (map_find(&ecs->tracker.known_rows,
                     row_key(table_entities(table)[row], column->component)))
            continue;
        if (!note_change(ecs, table, column, row, watched->copy + (size_t)row * column->size))
            return false;
    }
    return true;
}

bool change_tracker_collect(Ecs *ecs)
{
    ChangeTracker *tracker = &ecs->tracker;
    if (!tracker->rows.count && !tracker->columns.count)
        return true;
    bool noted = true;
    // A load hook goes on after a flush, and may still write through its pointers to rows.
    for (uint32_t i = 0; !ecs->recording && i < tracker->rows.count; i++)
        noted &= collect_row(ecs, &tracker->rows.items[i]);
    for (uint32_t i = 0; i < tracker->columns.count; i++)
        noted &= collect_column(ecs, &tracker->columns.items[i]);
    if (ecs->recording) {
        tracker->columns.count = 0;
        tracker->round++;
    } else {
        change_tracker_clear(tracker);
    }
    return noted;
}

void ecs_forget_writes(Ecs *ecs)
{
    change_tracker_clear(&ecs->tracker);
}

void change_tracker_clear(ChangeTracker *tracker)
{
    tracker->rows.count = 0;
    tracker->columns.count = 0;
    tracker->round++;
    map_clear(&tracker->known_rows);
    arena_reset(&tracker->values);
}

void change_tracker_free(ChangeTracker *tracker)
{
    array_free(&tracker->rows);
    array_free(&tracker->columns);
    map_free(&tracker->known_rows);
    arena_free(&tracker->values);
}
