// One descriptor that is readable when any of several is, or when a deadline has passed.
#ifndef RUNTIME_ALARM_H
#define RUNTIME_ALARM_H

#include "base/diag.h"

// A zeroed Alarm is closed.
typedef struct Alarm {
    bool is_open;
    int descriptor;
    int timer;
    int64_t deadline; // By clock_now. NEVER: none.
} Alarm;

// Close it either way.
bool alarm_open(Alarm *alarm, const int *descriptors, size_t count, Diag *diag);
void alarm_close(Alarm *alarm);

// Replaces the deadline. If that is the same, it makes no system call.
void alarm_set(Alarm *alarm, int64_t deadline);

// Sleeps until the descriptor is readable. It may return early.
void alarm_wait(const Alarm *alarm);

#endif
