// The start of a tick: runs the tasks and emits the events that wait in the mailbox, in the order
// in which they came.
#ifndef SCHEDULE_POSTS_H
#define SCHEDULE_POSTS_H

#include "schedule/schedule.h"

void posts_run(Schedule *schedule);

// The world that it is for, which may be closed, or NULL.
World *posts_world_of(const Schedule *schedule, const struct Task *task);
// NULL unless the event's owner is loaded.
const Channel *posts_find_channel(const Schedule *schedule, const char *key);

// Gives how many there were.
uint32_t posts_drop(Schedule *schedule);

#endif
