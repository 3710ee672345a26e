// Runs the systems of a phase.
#ifndef SCHEDULE_SYSTEMS_H
#define SCHEDULE_SYSTEMS_H

#include "schedule/schedule.h"

// In each world but the holder, in turn. Each system's changes are settled before the next runs.
void systems_run(Schedule *schedule, rh_phase phase);

// Raises Column.writes of each column that a system may have written since the last call. Systems
// do not do that as they run, since it would cost every tick.
void systems_count_writes(Schedule *schedule);

#endif
