#include "ecs/rows.h"

#include "ecs/change_tracker.h"
#include "ecs/journal.h"
#include "ecs/notices.h"

static const Change undoing = {.verb = "an undo"};

// ---- Leaving a table ----

void rows_move_plainly(EntitySlot *slots,
                       EntitySlot *slot,
                       Table *from,
                       Table *to,
                       const Component *component,
                       const void *value)
{
    uint32_t row = slot->row;
    uint32_t new_row = to->count++;
    table_entities(to)[new_row] = table_entities(from)[row];
    uint32_t last = rows_close_gap(slots, from, row);
    slot_place(slot, to, new_row);
    if (value) {
        const Column *added = table_column(to, component->id);
        copy_value(column_at(added, new_row), value, added->size);
    }
    const Column *column = to->columns;
    for (const Column *source = from->columns, *end = source + from->column_count; source < end;
         source++) {
        if (source->component == component) {
            shift_values(NULL, 0, source, row, last);
            continue;
        }
        column += column->component == component;
        shift_values(column++, new_row, source, row, last);
    }
}

typedef struct RowRemoval {
    Table *from;
    Table *to; // Table zero if the entity was destroyed.
    rh_entity entity;
    uint32_t row;
    bool holds_slot;
    unsigned char packed[];
} RowRemoval;

static void undo_removal(Ecs *ecs, void *data)
{
    const RowRemoval *removal = data;
    Table *table = removal->from;
    uint32_t row = removal->row;
    table_touch(ecs, table, undoing);
    if (removal->to->world) {
        table_touch(ecs, removal->to, undoing);
        removal->to->count--;
    }
    uint32_t last = table->count++;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        memmove(column_at(column, last), column_at(column, row), column->size);
        memcpy(column_at(column, row), removal->packed + column->row_offset, column->size);
    }
    rh_entity *entities = table_entities(table);
    if (row != last) {
        entities[last] = entities[row];
        ecs->index.slots[entity_slot_number(entities[last])].row = last;
    }
    entities[row] = removal->entity;
    EntitySlot *slot = &ecs->index.slots[entity_slot_number(removal->entity)];
    slot->generation = entity_generation(removal->entity);
    slot_place(slot, table, row);
}

// The slot was held back until now, so that an undo would find it unused.
static void commit_removal(Ecs *ecs, void *data)
{
    const RowRemoval *removal = data;
    if (removal->holds_slot)
        entity_index_recycle(&ecs->index, entity_slot_number(removal->entity));
}

static bool journal_removal(Ecs *ecs, Table *from, Table *to, uint32_t row, bool holds_slot)
{
    static const JournalKind kind = {undo_removal, commit_removal};
    RowRemoval *removal = journal_add(ecs, &kind, sizeof *removal + from->row_size);
    if (!removal)
        return false;
    *removal = (RowRemoval){from, to, table_entities(from)[row], row, holds_slot};
    table_pack_row(from, row, removal->packed);
    ecs->journal.era++;
    return true;
}

// Leaves notice->row NULL if nobody is to be told.
static bool prepare_notice(Ecs *ecs, Table *from, Table *to, uint32_t row, Notice *notice)
{
    notice->entity = table_entities(from)[row];
    notice->world = from->world;
    notice->from = from;
    notice->to = to;
    notice->packed_as = to->column_count > from->column_count ? to : from;
    if (!notices_wanted(from, to))
        return true;
    notice->row = notices_reserve(ecs, notice->packed_as, 1);
    if (notice->row && notice->packed_as == from)
        table_pack_row(from, row, notice->row);
    return notice->row != NULL;
}

static void post_notice(Ecs *ecs, const Notice *notice)
{
    if (!notice->row)
        return;
    if (notice->packed_as == notice->to)
        table_pack_row(notice->to, notice->to->count - 1, notice->row);
    ecs->notices.list.items[ecs->notices.list.count++] = *notice;
}

static bool
move(Ecs *ecs, EntitySlot *slot, Table *from, Table *to, Component *component, const void *value)
{
    Change change = {value ? "adding" : "removing", component, table_entities(from)[slot->row]};
    table_touch(ecs, from, change);
    table_touch(ecs, to, change);
    Notice notice = {.cause = value ? RH_CAUSE_ADDED : RH_CAUSE_REMOVED};
    if (!value && ecs->tracker.rows.count &&
        !change_tracker_end_row(ecs, from, slot->row, component))
        return false;
    if (!table_reserve(ecs, to, 1) || !prepare_notice(ecs, from, to, slot->row, &notice))
        return false;
    if (ecs->recording && !journal_removal(ecs, from, to, slot->row, false))
        return false;
    rows_move_plainly(ecs->index.slots, slot, from, to, component, value);
    post_notice(ecs, &notice);
    return true;
}

bool rows_move_carefully(Ecs *ecs,
                         EntitySlot *slot,
                         Table *from,
                         Table *to,
                         Component *component,
                         const void *value)
{
    if (!value)
        return move(ecs, slot, from, to, component, NULL);
    // The value may lie in a column that is about to move.
    unsigned char small[256];
    void *copy = component->size <= sizeof small ? small : malloc(component->size);
    if (!copy)
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    bool moved = move(ecs, slot, from, to, component, memcpy(copy, value, component->size));
    if (copy != small)
        free(copy);
    return moved;
}

static bool destroy(Ecs *ecs, EntitySlot *slot, Table *table, rh_cause cause, bool holds_slot)
{
    Table *nowhere = ecs->tables.items[0];
    rh_entity entity = table_entities(table)[slot->row];
    const char *verb = cause == RH_CAUSE_DEPARTED ? "moving" : "destroying";
    table_touch(ecs, table, (Change){.verb = verb, .entity = entity});
    Notice notice = {.cause = cause};
    if (ecs->tracker.rows.count && !change_tracker_end_row(ecs, table, slot->row, NULL))
        return false;
    if (!prepare_notice(ecs, table, nowhere, slot->row, &notice))
        return false;
    EcsMark mark = ecs_mark(ecs);
    if (!entity_end_attachments(ecs, table->world, entity) ||
        (ecs->recording && !journal_removal(ecs, table, nowhere, slot->row, holds_slot))) {
        ecs_rewind(ecs, mark);
        return false;
    }
    rows_remove(ecs, table, slot->row);
    entity_die(ecs,
               slot,
               entity_slot_number(entity),
               ecs->recording ? DEATH_UNDOABLE : DEATH_FINAL);
    post_notice(ecs, &notice);
    return true;
}

bool rows_destroy_carefully(Ecs *ecs, EntitySlot *slot, Table *table, rh_cause cause)
{
    return destroy(ecs, slot, table, cause, true);
}

bool rows_evict(Ecs *ecs, EntitySlot *slot, Table *table)
{
    return destroy(ecs, slot, table, RH_CAUSE_DESTROYED, false);
}

// ---- New entities ----

static void undo_new_rows(Ecs *ecs, void *data)
{
    const NewRows *new_rows = data;
    table_touch(ecs, new_rows->table, undoing);
    for (uint32_t i = 0; i < new_rows->count; i++) {
        uint32_t at = entity_slot_number(table_entities(new_rows->table)[--new_rows->table->count]);
        entity_undo_spawn(ecs, at);
    }
}

bool rows_open(Ecs *ecs, Table *table, uint32_t count, NewRows *new_rows)
{
    static const JournalKind kind = {.undo = undo_new_rows};
    *new_rows = (NewRows){.table = table, .count = count};
    table_touch(ecs, table, (Change){.verb = "spawning an entity with the same components"});
    if (!table_reserve(ecs, table, count))
        return false;
    if (table->watchers && notices_wanted(ecs->tables.items[0], table)) {
        new_rows->notice_rows = notices_reserve(ecs, table, count);
        if (!new_rows->notice_rows)
            return false;
    }
    if (!ecs->recording)
        return true;
    NewRows *entry = journal_add(ecs, &kind, sizeof *entry);
    if (entry)
        *entry = *new_rows;
    return entry != NULL;
}

void rows_close(Ecs *ecs, const NewRows *new_rows, rh_cause cause)
{
    Table *table = new_rows->table;
    if (new_rows->notice_rows)
        notices_add_arrivals(ecs,
                             table,
                             table->count,
                             new_rows->count,
                             (Notice){.cause = cause},
                             new_rows->notice_rows);
    table->count += new_rows->count;
}

// ---- Many rows ----

void rows_reindex(Ecs *ecs, const Table *table, uint32_t first)
{
    const rh_entity *entities = table_entities(table);
    EntitySlot *slots = ecs->index.slots;
    for (uint32_t row = first, end = table->count; row < end; row++)
        slot_place(&slots[entity_slot_number(entities[row])], table, row);
}

void rows_append_all(Ecs *ecs, Table *from, Table *to)
{
    uint32_t first = to->count;
    memcpy(table_entities(to) + first, table_entities(from), from->count * sizeof(rh_entity));
    for (uint32_t i = 0; i < from->column_count; i++) {
        const Column *source = &from->columns[i];
        const Column *column = table_column(to, source->component->id);
        if (column)
            memcpy(column_at(column, first),
                   source->block.data,
                   (size_t)from->count * source->size);
    }
    to->count += from->count;
    from->count = 0;
    rows_reindex(ecs, to, first);
}
