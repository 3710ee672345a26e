// What an rh_batch is the head of.
#ifndef SCHEDULE_BATCH_H
#define SCHEDULE_BATCH_H

#include "ecs/journal.h"
#include "ecs/notices.h"
#include "ecs/table.h"
#include "schedule/schedule.h"

typedef struct Batch {
    rh_batch head;
    const uint8_t *access; // By rh_id.
    const Binding *bindings;
    // For the ids below this, `columns` can be handed out as they are. It is zero unless a system
    // is following its route with no writes journalled and no pointers checked.
    uint32_t routed_ids;
    unsigned char *const *columns;
    uint32_t first; // The row of head.entities[0].
    Table *table;
    uint64_t prepared;    // By bit, the first columns that are journalled and watched already.
    const Notice *notice; // For an observer.
    struct ObserverCall *observer_call;
    struct DiscardedCopy *discarded_copies; // Of columns that it may not write, newest first.
    struct FencedCopy *fenced_copies;       // See schedule/fences.h.
    bool entering;
} Batch;

// An empty batch.
ALWAYS_INLINE Batch batch_make(Context *context, const uint8_t *access)
{
    const Ecs *ecs = context->ecs;
    return (Batch){
        .head = {.struct_size = sizeof(rh_batch),
                 .world = &context->head,
                 .dt = context->schedule->options.dt},
        .access = access,
        .bindings = context->bindings,
        .table = ecs->tables.items[0],
    };
}

ALWAYS_INLINE uint32_t batch_routed_ids(const Context *context)
{
    return ecs_is_recording(context->ecs) ? 0 : context->unchecked_ids;
}

ALWAYS_INLINE void batch_set_rows(Batch *batch, Table *table, uint32_t first, uint32_t count)
{
    batch->head.entities = table_entities(table) + first;
    batch->head.count = count;
    batch->table = table;
    batch->first = first;
    batch->prepared = 0;
}

#endif
