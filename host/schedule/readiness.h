// Runs plugins' RH_ON_READY callbacks for their kept descriptors. Call these between ticks.
#ifndef SCHEDULE_READINESS_H
#define SCHEDULE_READINESS_H

#include "schedule/schedule.h"

// The module's RH_ON_READY of that name, or NULL.
const Callback *readiness_find_callback(const Module *module, const char *name);

// Runs a bounded number. It makes no system call while no descriptor is kept.
void readiness_poll(Schedule *schedule);

// After the plugins have changed: closes the descriptors of those that have gone, and watches again
// those that had no callback to run.
void readiness_follow_plugins(Schedule *schedule);

#endif
