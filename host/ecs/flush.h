// Applies the queue.
#ifndef ECS_FLUSH_H
#define ECS_FLUSH_H

#include "ecs/journal.h"

// Whether a flush would do anything.
ALWAYS_INLINE bool ecs_needs_flush(const Ecs *ecs)
{
    return ecs->queue.value_bytes | ecs->queue.commands.count | ecs->tracker.rows.count |
           ecs->tracker.columns.count | (uintptr_t)ecs->journal.latest;
}

// Notes the changes to watched values, then applies the commands in order. Nothing may be
// deferring. If memory runs out, the commands from there on are dropped and this is false.
bool ecs_flush(Ecs *ecs);

// Between these two, changes are queued. Together they are all or nothing, and they are applied at
// the end unless the caller's are queued too. `queued` says whether all went well in between.
EcsMark ecs_begin_batch(Ecs *ecs);
bool ecs_end_batch(Ecs *ecs, EcsMark mark, bool queued);

#endif
