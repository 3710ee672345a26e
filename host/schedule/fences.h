// Under checked mode, finds a write just past either end of a batch's column. The bytes there are
// painted with a pattern, called a fence, and looked at when the batch has been run.
#ifndef SCHEDULE_FENCES_H
#define SCHEDULE_FENCES_H

#include "schedule/batch.h"

// Stands in for a system's function, and ends it with a fault if it breaks a fence.
bool fences_run_system(rh_invocation *invocation);

// Gives the batch's values of the column, between fences. NULL if out of memory. In a parallel
// system the neighbouring rows are another thread's, so a column that it may write is copied.
void *fences_raise(Batch *batch, Column *column, bool may_write);

// For when the batch has been run. Ends the running callback, if any, if a fence is broken.
void fences_check(Batch *batch);

// Makes every fence count as unpainted, so that old damage is blamed on nobody.
void fences_forget(Ecs *ecs);

#endif
