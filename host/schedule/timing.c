#include "schedule/timing.h"

#include "os/clock.h"
#include "schedule/wiring.h"

#include <sys/param.h>
#include <xxhash.h>

// What is spent on timing every tick after a load.
#define ALLOWANCE (250 * MICROSECOND)

enum {
    READING_COST = 50, // About the nanoseconds of one timing_switch.
    SHARE = 64,        // Timing may take one part in this many of the ticks' time.
    RAREST = 64,       // But whatever it costs, one tick in this many is timed.
    WINDOW_TICKS = 512,
    WINDOW_TIMED_TICKS = 8, // A window stays open until it has this many.
};

void timing_restart(Timing *timing)
{
    timing->allowance = ALLOWANCE;
}

CallbackTime *timing_switch(Timing *timing, CallbackTime *to)
{
    CallbackTime *from = timing->running;
    int64_t now = clock_now();
    if (from)
        from->this_tick += now - timing->since;
    timing->running = to;
    timing->since = now;
    timing->readings++;
    return from;
}

static bool is_chosen(Timing *timing)
{
    if (timing->allowance > 0)
        return true;
    timing->random++;
    uint64_t draw = XXH3_64bits(&timing->random, sizeof timing->random);
    // The second holds with the chance mean_tick / (cost * SHARE).
    return draw % RAREST == 0 ||
           (int64_t)(draw / RAREST % (uint64_t)(timing->cost * SHARE + 1)) < timing->mean_tick;
}

void timing_begin_tick(Timing *timing)
{
    timing->is_on = timing->was_timed = is_chosen(timing);
    timing->readings = 0;
    timing->tick_start = clock_now();
}

static void add_to_window(CallbackTime *time, bool is_tick, bool starts_window)
{
    if (starts_window) {
        time->windows[1] = time->windows[0];
        memset(&time->windows[0], 0, sizeof time->windows[0]);
    }
    time->windows[0].total += time->this_tick;
    time->windows[0].longest = MAX(time->windows[0].longest, time->this_tick);
    time->windows[0].ticks += is_tick;
    time->this_tick = 0;
}

static void collect(Timing *timing, const Wiring *wiring, bool is_tick)
{
    bool starts_window = is_tick && timing->window_ticks >= WINDOW_TICKS &&
                         timing->window_timed_ticks >= WINDOW_TIMED_TICKS;
    if (starts_window)
        timing->window_ticks = timing->window_timed_ticks = 0;
    timing->window_timed_ticks += is_tick;
    for (uint32_t m = 0; m < wiring->module_count; m++) {
        const Module *module = wiring->modules[m];
        for (uint32_t i = 0; i < module->plugin->callback_count; i++)
            add_to_window(module->callbacks[i].time, is_tick, starts_window);
    }
    timing->is_on = false;
}

void timing_end_tick(Timing *timing, const Wiring *wiring)
{
    timing->tick_time = clock_now() - timing->tick_start;
    timing->ticks = MIN(timing->ticks + 1, WINDOW_TICKS);
    timing->mean_tick += (timing->tick_time - timing->mean_tick) / timing->ticks;
    timing->window_ticks++;
    if (!timing->is_on)
        return;
    int64_t cost = (timing->readings + 1) * READING_COST;
    timing->cost = timing->cost ? (7 * timing->cost + cost) / 8 : cost;
    if (timing->allowance > 0)
        timing->allowance -= cost;
    collect(timing, wiring, true);
}

void timing_begin_phase(Timing *timing)
{
    timing->is_on = timing->was_timed;
}

void timing_end_phase(Timing *timing, const Wiring *wiring)
{
    if (timing->is_on)
        collect(timing, wiring, false);
}

int64_t callback_time_mean(const CallbackTime *time)
{
    int64_t ticks = time->windows[0].ticks + time->windows[1].ticks;
    return ticks ? (time->windows[0].total + time->windows[1].total) / ticks : 0;
}

int64_t callback_time_longest(const CallbackTime *time)
{
    return MAX(time->windows[0].longest, time->windows[1].longest);
}
