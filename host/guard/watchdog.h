// A thread that enforces the budget. Arming a timer would cost more than most callbacks do, so it
// looks at the guards now and then instead, and signals only a thread that is overdue.
#ifndef GUARD_WATCHDOG_H
#define GUARD_WATCHDOG_H

#include "base/diag.h"
#include "guard/guard.h"

typedef struct Watchdog Watchdog;

// The guards must outlast it. With a budget of zero it only looks for a heap that a fault has left
// locked.
Watchdog *watchdog_start(Guard *guards, uint32_t guard_count, uint32_t budget_ms, Diag *diag);
// For a process that will be replaced if it ends. From now on, an overdue callback that cannot be
// interrupted ends the process.
void watchdogs_may_end_process(void);

// NULL does nothing.
void watchdog_stop(Watchdog *watchdog);

#endif
