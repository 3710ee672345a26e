// Finds changes to observed values, however they were written. When write access to a value is
// first handed out in a round, a copy is taken; the flush compares the two and ends the round.
#ifndef ECS_CHANGE_TRACKER_H
#define ECS_CHANGE_TRACKER_H

#include "ecs/ecs.h"

// For a component with watchers, before the row, or the whole column, may be written.
bool track_row(Ecs *ecs, const Table *table, Column *column, uint32_t row);
bool track_column(Ecs *ecs, const Table *table, Column *column);

// Adds a notice for each value that differs from its copy. If single rows are watched, no slot may
// be marked as queued.
bool change_tracker_collect(Ecs *ecs);

// For a change that is made at once, as in a load hook: call it before the entity loses the
// component, or with NULL all of them. It adds the notices that those values are still owed.
bool change_tracker_end_row(Ecs *ecs, const Table *table, uint32_t row, const Component *only);

// Change observers will not hear of the values that have been written since the last flush.
void ecs_forget_writes(Ecs *ecs);

void change_tracker_clear(ChangeTracker *tracker);
void change_tracker_free(ChangeTracker *tracker);

#endif
