// Structural changes that wait for the flush.
//
// A command is checked when it is queued, and records the table that it will leave its entity in.
// The slot of an entity with commands leads to the latest, each leads to the one before, and the
// first holds the entity's row. So reading back needs no index, and unread commands cost no more.
//
// Until any other command is queued, spawns are built in place: in their tables' spare rows, where
// their slots lead as if they were stored. One command stands for a run of them, and the flush need
// only count the rows in.
#ifndef ECS_QUEUE_H
#define ECS_QUEUE_H

#include "base/limits.h"
#include "ecs/checked.h"

typedef enum Operation {
    OPERATION_SPAWN_IN_PLACE,
    OPERATION_SPAWN,
    OPERATION_DESTROY,
    OPERATION_ADD,
    OPERATION_REMOVE,
} Operation;

// The bits of Command.action: the operation, whether it is its entity's first, whether it holds its
// value itself, and its subject, which is a component's id or else an rh_cause.
enum {
    ACTION_OPERATION = 7,
    ACTION_FIRST = 8,
    ACTION_HOLDS_VALUE = 16,
    ACTION_SUBJECT_SHIFT = 5,
};

typedef struct Command {
    uint32_t table;
    uint32_t action;
    uint32_t slot_number;
    uint32_t previous; // The entity's row if this is its first command, or else the one before.
    union {
        void *value;           // A spawn's packed row. An add's value, or NULL for the defaults.
        unsigned char held[8]; // A small value, until something needs its address.
        struct {
            uint32_t first;
            uint32_t count;
        } rows; // Of spawns in place.
    };
} Command;

ALWAYS_INLINE uint32_t action_make(Operation operation, uint32_t subject)
{
    return subject << ACTION_SUBJECT_SHIFT | operation;
}

ALWAYS_INLINE Operation command_operation(const Command *command)
{
    return command->action & ACTION_OPERATION;
}

ALWAYS_INLINE uint32_t command_subject(const Command *command)
{
    return command->action >> ACTION_SUBJECT_SHIFT;
}

// Of an add. It is good until the queue next grows.
ALWAYS_INLINE const void *command_added_value(const Command *command, const void *defaults)
{
    if (command->action & ACTION_HOLDS_VALUE)
        return command->held;
    return command->value ? command->value : defaults;
}

// The table that the slot's entity will be in after the flush.
ALWAYS_INLINE Table *slot_table(const Ecs *ecs, const EntitySlot *slot)
{
    if (UNLIKELY(slot->table & SLOT_QUEUED))
        return ecs->tables.items[ecs->queue.commands.items[slot->row].table];
    return ecs->tables.items[slot->table & SLOT_TABLE];
}

bool queue_grow(Ecs *ecs, uint32_t extra);

ALWAYS_INLINE bool queue_reserve(Ecs *ecs, uint32_t extra)
{
    return LIKELY(ecs->queue.commands.capacity - ecs->queue.commands.count >= extra) ||
           queue_grow(ecs, extra);
}

// Room for values until the flush.
ALWAYS_INLINE void *queue_take(Ecs *ecs, size_t size, uint32_t align)
{
    if (UNLIKELY(ecs->queue.value_bytes + size > MAX_QUEUED_BYTES)) {
        ecs_fail_at_limit(ecs, LIMIT_OF_QUEUED_BYTES);
        return NULL;
    }
    void *room = arena_take(&ecs->queue.values, size, align);
    if (UNLIKELY(!room))
        ecs->error = RH_ERROR_NO_MEMORY;
    ecs->queue.value_bytes += size;
    return room;
}

// The same, with room for a command, but only if neither needs an allocation. It sets no error.
ALWAYS_INLINE void *queue_take_if_at_hand(Ecs *ecs, size_t size, uint32_t align)
{
    Queue *queue = &ecs->queue;
    if (UNLIKELY(queue->commands.count == queue->commands.capacity ||
                 size + align >= queue->values.end - queue->values.next ||
                 queue->value_bytes + size > MAX_QUEUED_BYTES))
        return NULL;
    queue->value_bytes += size;
    return arena_take(&queue->values, size, align);
}

// Room for the value of an add.
ALWAYS_INLINE void *queue_take_value(Ecs *ecs, const Component *component)
{
    void *room = queue_take(ecs, component->size, component->layout->type->align);
    return LIKELY(!ecs->checked) || !room ? room : checked_queued_value(ecs, component);
}

// Needs a reservation.
ALWAYS_INLINE void queue_push(Ecs *ecs,
                              EntitySlot *slot,
                              uint32_t slot_number,
                              uint32_t action,
                              uint32_t table,
                              void *value)
{
    uint32_t at = ecs->queue.commands.count++;
    uint32_t first = slot->table & SLOT_QUEUED ? 0 : ACTION_FIRST;
    ecs->queue.commands.items[at] =
        (Command){table, action | first, slot_number, slot->row, {value}};
    slot->table |= SLOT_QUEUED;
    slot->row = at;
}

// Needs a reservation in the queue and in the entity index.
ALWAYS_INLINE rh_entity queue_spawn(Ecs *ecs, const Table *table, void *packed, rh_cause cause)
{
    uint32_t at = ecs->queue.commands.count++;
    rh_entity entity = entity_index_issue(&ecs->index, SLOT_QUEUED, at);
    uint32_t action = action_make(OPERATION_SPAWN, cause) | ACTION_FIRST;
    ecs->queue.commands.items[at] =
        (Command){table->id, action, entity_slot_number(entity), 0, {packed}};
    return entity;
}

ALWAYS_INLINE uint32_t table_first_spare_row(const Table *table)
{
    return table->count + table->spawning;
}

ALWAYS_INLINE bool queue_can_spawn_in_place(const Ecs *ecs, const Table *table, uint32_t count)
{
    const Queue *queue = &ecs->queue;
    return queue->in_place == queue->commands.count && queue->in_place < queue->commands.capacity &&
           table->capacity - table_first_spare_row(table) >= count && !ecs->recording &&
           !ecs->checked;
}

// Whether the next spawn in place would join the last command. A run does not go on past a mark,
// since a rewind discards whole commands.
ALWAYS_INLINE bool queue_continues_run(const Ecs *ecs, const Table *table)
{
    const Queue *queue = &ecs->queue;
    return queue->in_place && queue->commands.items[queue->in_place - 1].table == table->id &&
           queue->in_place_era == ecs->journal.era;
}

// For rows that have been filled, and given their handles.
ALWAYS_INLINE void queue_spawn_in_place(Ecs *ecs, Table *table, uint32_t count)
{
    Queue *queue = &ecs->queue;
    Command *commands = queue->commands.items;
    if (UNLIKELY(!queue_continues_run(ecs, table))) {
        commands[queue->in_place] =
            (Command){.table = table->id,
                      .action = action_make(OPERATION_SPAWN_IN_PLACE, RH_CAUSE_SPAWNED),
                      .rows.first = table_first_spare_row(table)};
        queue->commands.count = ++queue->in_place;
        queue->in_place_era = ecs->journal.era;
    }
    commands[queue->in_place - 1].rows.count += count;
    table->spawning += count;
}

// How many entities the command is about, and each one's slot.
static inline uint32_t command_entity_count(const Command *command)
{
    return command_operation(command) == OPERATION_SPAWN_IN_PLACE ? command->rows.count : 1;
}

static inline uint32_t command_slot_number(const Ecs *ecs, const Command *command, uint32_t at)
{
    if (command_operation(command) != OPERATION_SPAWN_IN_PLACE)
        return command->slot_number;
    const Table *table = ecs->tables.items[command->table];
    return entity_slot_number(table_entities(table)[command->rows.first + at]);
}

// Takes back the commands from number `first`. The handles of their spawns die.
void queue_discard(Ecs *ecs, uint32_t first);

#endif
