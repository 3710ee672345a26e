#include "cli/pace.h"

enum {
    LATE_TICKS_TO_COMPLAIN = 4 // Fewer in a row do not show that the host is too slow.
};

void pace_restart(Pace *pace, int64_t now)
{
    pace->due = now;
    pace->late_ticks = 0;
}

bool pace_tick(Pace *pace, int64_t start, int64_t end, bool was_timed)
{
    if (!pace->period)
        return false;
    pace->due += pace->period;
    if (end <= pace->due) {
        pace->late_ticks = 0;
        return false;
    }
    if (!pace->late_ticks++) {
        pace->late_since = start;
        pace->late_work = 0;
        pace->late_was_timed = false;
    }
    pace->late_was_timed |= was_timed;
    pace->late_work += end - start;
    if (end - pace->due <= MAX_BACKLOG)
        return false;
    pace->due = end;
    // The time may have gone to a long command, a debugger or other programs instead.
    bool ticks_are_to_blame = pace->late_work > (end - pace->late_since) / 2;
    if (!ticks_are_to_blame)
        pace->late_ticks = 0;
    if (pace->late_ticks < LATE_TICKS_TO_COMPLAIN || !pace->late_was_timed ||
        end < pace->quiet_until)
        return false;
    pace->quiet_until = end + COMPLAINT_INTERVAL;
    return true;
}
