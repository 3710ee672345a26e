// Shares a system's rows among threads, with the same result at every number of them.
#ifndef SCHEDULE_PARALLEL_H
#define SCHEDULE_PARALLEL_H

#include "guard/guard.h"
#include "schedule/schedule.h"

enum {
    CHUNK_ROWS = 512
};

typedef struct Workers Workers;

// Starts a thread for each guard but the first, which serves the caller. None is the schedule's
// own.
Workers *workers_start(Guard *guards, uint32_t count, Diag *diag);
// NULL does nothing.
void workers_stop(Workers *workers);

// From now on the threads take the chunks in turn, however little work there is. That is slower,
// but a system that depends on its thread then goes wrong in every run, and in the same way.
void workers_take_turns(Workers *workers);

// Leaves the system's changes queued.
void parallel_run(Schedule *schedule, Callback *system, const Context *context, TableList tables);

#endif
