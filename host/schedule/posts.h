// The start of a tick: runs the tasks and emits the events that wait in the mailbox, in the order
// in which they came.
#ifndef SCHEDULE_POSTS_H
#define SCHEDULE_POSTS_H

#include "schedule/schedule.h"

void posts_run(Schedule *schedule);

// Gives how many there were.
uint32_t posts_drop(Schedule *schedule);

#endif
