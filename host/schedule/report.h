// Puts plugins' faults and mistakes into words, with their places in the source.
#ifndef SCHEDULE_REPORT_H
#define SCHEDULE_REPORT_H

#include "guard/guard.h"
#include "schedule/schedule.h"

// Logs the fault with a backtrace, and marks the module so that no more of its callbacks run.
// `undone` says whether its writes in place were taken back too.
void report_fault(Schedule *schedule, const Callback *callback, const Fault *fault, bool undone);

// Logs a warning, unless one was logged for this site, which is a return address in the module.
void report_misuse(Module *module, uintptr_t site, const char *text);

#endif
