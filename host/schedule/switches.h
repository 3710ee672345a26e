// Which systems run: not those that are switched off, and not those that others replace.
#ifndef SCHEDULE_SWITCHES_H
#define SCHEDULE_SWITCHES_H

#include "schedule/schedule.h"

// Switches the systems of that label off or on, in this build and in any later one. False if out of
// memory.
bool switches_set(Schedule *schedule, const char *label, bool on);
bool switches_is_off(const Schedule *schedule, const char *label);

// Works out afresh which systems are off, and which are replaced. The next three go by that.
void switches_update(Schedule *schedule);

// The system that runs in its place, or NULL.
const Callback *system_replaced_by(const Callback *system);
// "running", "suspended", "off" or "replaced".
const char *system_state_name(const Callback *system);
// For a callback of any kind.
bool callback_runs(const Callback *callback);

// The phase's systems, less those that are off or replaced. Good until the next call.
CallbackList switches_systems(Schedule *schedule, rh_phase phase);

#endif
