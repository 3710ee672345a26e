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
    int64_t starts[TICK_WINDOW];      // Likewise.
    uint64_t count;                   // Of all that there have been.
    uint64_t count_at_resume;         // When the clock last started.
} TickTimes;

static inline void tick_times_add(TickTimes *times, int64_t start, int64_t nanoseconds)
{
    times->starts[times->count % TICK_WINDOW] = start;
    times->nanoseconds[times->count++ % TICK_WINDOW] = nanoseconds;
}

// Ticks a second, over the last two seconds or else the last two ticks. Zero until two have run
// since the clock started.
double tick_times_rate(const TickTimes *times);

// {"samples", "median_us", "p95_us", "max_us", "series_us"}, the series oldest first. NULL if out
// of memory.
json_t *tick_times_to_json(const TickTimes *times);

// NULL if out of memory.
json_t *microseconds_to_json(int64_t nanoseconds);

#endif
