// How long each callback takes. Reading the clock costs more than a small callback does, so only
// some ticks are timed: all of them while that is cheap beside the ticks' own work, and otherwise
// as many as are. They are drawn at random, since a fixed interval would miss work that comes at an
// interval of its own.
#ifndef SCHEDULE_TIMING_H
#define SCHEDULE_TIMING_H

#include <stdbool.h>
#include <stdint.h>

struct Wiring;

// Nanoseconds of one callback, without those of the callbacks that ran within it.
typedef struct CallbackTime {
    int64_t this_tick;
    // Over the timed ticks of the present window, and of the one before it.
    struct {
        int64_t total;
        int64_t longest;
        int64_t ticks;
    } windows[2];
} CallbackTime;

// A zeroed one is ready.
typedef struct Timing {
    bool is_on;     // Only within a tick or a phase that is timed.
    bool was_timed; // The latest tick.
    CallbackTime *running;
    int64_t since;      // When `running` last changed.
    int64_t tick_start; // Of the latest tick, as are the next two.
    int64_t tick_time;
    int64_t readings;  // Of the clock, if it was timed.
    int64_t mean_tick; // A moving mean, over about a window.
    int64_t ticks;     // That it is the mean of.
    int64_t cost;      // Of timing one tick, as a moving mean.
    int64_t allowance; // What may be spent, whatever the ticks take, to learn about new builds.
    uint32_t window_ticks;
    uint32_t window_timed_ticks;
    uint64_t random;
} Timing;

// Call it when the wiring has changed.
void timing_restart(Timing *timing);

void timing_begin_tick(Timing *timing);
void timing_end_tick(Timing *timing, const struct Wiring *wiring);

// For a phase that is run by itself, which counts as part of the tick before it.
void timing_begin_phase(Timing *timing);
void timing_end_phase(Timing *timing, const struct Wiring *wiring);

// While it is on: the time from now on is this callback's, or with NULL nobody's. Gives the one
// before.
CallbackTime *timing_switch(Timing *timing, CallbackTime *to);

// For each tick, including those in which it did not run.
int64_t callback_time_mean(const CallbackTime *time);
// In any one tick.
int64_t callback_time_longest(const CallbackTime *time);

#endif
