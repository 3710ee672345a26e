#include "ecs/queue.h"

#include "ecs/death.h"

bool queue_grow(Ecs *ecs, uint32_t extra)
{
    Queue *queue = &ecs->queue;
    if ((uint64_t)queue->commands.count + extra > MAX_QUEUED_CHANGES)
        return ecs_fail_at_limit(ecs, LIMIT_OF_QUEUED_CHANGES);
    if (!array_reserve(&queue->commands, extra))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    if (queue->commands.capacity > MAX_QUEUED_CHANGES)
        queue->commands.capacity = MAX_QUEUED_CHANGES;
    return true;
}

void queue_discard(Ecs *ecs, uint32_t first)
{
    Queue *queue = &ecs->queue;
    if (queue->listed > first)
        queue->listed = first;
    if (queue->in_place > first)
        queue->in_place = first;
    while (queue->commands.count > first) {
        const Command *command = &queue->commands.items[--queue->commands.count];
        if (command_operation(command) == OPERATION_SPAWN_IN_PLACE) {
            for (uint32_t i = command->rows.count; i-- > 0;)
                entity_undo_spawn(ecs, command_slot_number(ecs, command, i));
            ecs->tables.items[command->table]->spawning -= command->rows.count;
            continue;
        }
        EntitySlot *slot = &ecs->index.slots[command->slot_number];
        slot->row = command->previous;
        if (command->action & ACTION_FIRST)
            slot->table &= ~SLOT_QUEUED;
        if (command_operation(command) == OPERATION_SPAWN)
            entity_undo_spawn(ecs, command->slot_number);
    }
}
