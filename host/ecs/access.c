#include "ecs/access.h"

#include "ecs/change_tracker.h"
#include "ecs/checked.h"
#include "ecs/journal.h"
#include "ecs/queue.h"
#include "ecs/table.h"

static bool find_added_value(Ecs *ecs, Command *command, const Component *component, Place *place)
{
    if (component->size && (command->action & ACTION_HOLDS_VALUE || !command->value)) {
        void *value = queue_take_value(ecs, component);
        if (!value)
            return false;
        command->value = memcpy(value,
                                command_added_value(command, component->layout->defaults),
                                component->size);
        command->action &= ~ACTION_HOLDS_VALUE;
    }
    *place = (Place){.value = component->size ? command->value : (void *)component};
    return true;
}

bool place_find(Ecs *ecs,
                const World *world,
                rh_entity entity,
                const Component *component,
                Place *place)
{
    const EntitySlot *slot = entity_index_find(&ecs->index, entity);
    const Table *last = slot ? slot_table(ecs, slot) : NULL;
    if (!last || last->world != world)
        return ecs_fail(ecs, RH_ERROR_NO_ENTITY);
    if (!table_column(last, component->id))
        return ecs_fail(ecs, RH_ERROR_ABSENT);

    uint32_t at = slot->row;
    for (bool queued = slot->table & SLOT_QUEUED; queued;) {
        Command *command = &ecs->queue.commands.items[at];
        if (command_operation(command) == OPERATION_ADD &&
            command_subject(command) == component->id)
            return find_added_value(ecs, command, component, place);
        if (command_operation(command) == OPERATION_SPAWN) {
            const Column *column = table_column(ecs->tables.items[command->table], component->id);
            *place = (Place){.value = (unsigned char *)command->value + column->row_offset};
            return true;
        }
        queued = !(command->action & ACTION_FIRST);
        at = command->previous;
    }
    Table *table = ecs->tables.items[slot->table & SLOT_TABLE];
    Column *column = table_column(table, component->id);
    *place = (Place){column_at(column, at), table, column, at};
    return true;
}

bool ref_make(Ecs *ecs,
              const World *world,
              rh_entity entity,
              const Component *component,
              rh_ref *ref)
{
    Place place;
    if (!place_find(ecs, world, entity, component, &place))
        return false;
    if (!place.table && !ecs->queue.stamp)
        ecs->queue.stamp = ++ecs->last_stamp;
    uint64_t stamp = place.table ? table_stamp(ecs, place.table) : ecs->queue.stamp;
    *ref = (rh_ref){.entity = entity, .stamp = stamp, .component = component->id};
    return true;
}

bool ref_is_fresh(const Ecs *ecs, const rh_ref *ref)
{
    const EntitySlot *slot = entity_index_find(&ecs->index, ref->entity);
    if (!slot || !ref->stamp)
        return false;
    return ref->stamp == ecs->tables.items[slot->table & SLOT_TABLE]->stamp ||
           ref->stamp == ecs->queue.stamp;
}

typedef struct QueuedBytes {
    uint64_t epoch;
    void *value;
    uint32_t size;
    unsigned char bytes[];
} QueuedBytes;

// After a flush the value has gone into a table, by a change that has its own entry.
static void undo_queued_bytes(Ecs *ecs, void *data)
{
    const QueuedBytes *saved = data;
    if (saved->epoch == ecs->queue.epoch)
        memcpy(saved->value, saved->bytes, saved->size);
}

static bool journal_queued_value(Ecs *ecs, void *value, uint32_t size)
{
    static const JournalKind kind = {.undo = undo_queued_bytes};
    QueuedBytes *saved = journal_add(ecs, &kind, sizeof *saved + size);
    if (!saved)
        return false;
    *saved = (QueuedBytes){ecs->queue.epoch, value, size};
    memcpy(saved->bytes, value, size);
    return true;
}

static void count_write(Column *column)
{
    Component *component = column->component;
    if (component->write_hook) {
        component->write_hook(component->write_hook_user, component);
        component_set_write_hook(component, NULL, NULL);
    }
    column->writes++;
}

bool place_prepare_write(Ecs *ecs, const Place *place, const Component *component)
{
    if (!place->table)
        return !ecs->recording || journal_queued_value(ecs, place->value, component->size);
    count_write(place->column);
    if (ecs->recording && !journal_values(ecs, place->column, place->row, 1))
        return false;
    // Observers first hear of a queued spawn when it enters, with the values that it has by then.
    return !component->watchers || place->row >= place->table->count ||
           track_row(ecs, place->table, place->column, place->row);
}

bool column_prepare_write(Ecs *ecs, const Table *table, Column *column)
{
    count_write(column);
    if (ecs->recording && !journal_values(ecs, column, 0, table->count))
        return false;
    return !column->component->watchers || track_column(ecs, table, column);
}
