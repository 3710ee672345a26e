// Runs a system that has RH_TARGETS_FIRST.
#ifndef SCHEDULE_ORDERED_H
#define SCHEDULE_ORDERED_H

#include "schedule/schedule.h"

// Its changes stay queued. False if there was no memory to run it.
bool ordered_run(Schedule *schedule, Callback *system, Context *context);

void ordered_free(Callback *system);

#endif
