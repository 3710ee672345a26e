// How long the latest ticks took. A zeroed TickTimes is empty.
#ifndef CONSOLE_TICK_TIMES_H
#define CONSOLE_TICK_TIMES_H

#include <jansson.h>
#include <stdint.h>

enum {
    TICK_WINDOW = 1024, // The latest ticks that the median, percentile and maximum cover.
    TICK_SERIES = 240,  // The latest that are listed.
};

typedef struct TickTimes {
    int64_t nanoseconds[TICK_WINDOW]; // A ring.
    uint64_t count;                   // Of all that there have been.
} TickTimes;

static inline void tick_times_add(TickTimes *times, int64_t nanoseconds)
{
    times->nanoseconds[times->count++ % TICK_WINDOW] = nanoseconds;
}

// {"samples", "median_us", "p95_us", "max_us", "series_us"}, the series oldest first. NULL if out
// of memory.
json_t *tick_times_to_json(const TickTimes *times);

// NULL if out of memory.
json_t *microseconds_to_json(int64_t nanoseconds);

#endif
