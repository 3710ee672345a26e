#include "cli/loop.h"

#include "base/limits.h"
#include "os/wait.h"
#include "supervisor/stop.h"

#include <stdio.h>

// When ticks are due back to back, this is how often everything else gets a look in.
#define TICK_SLICE MILLISECOND

enum {
    STOP_SLOT,
    HOST_SLOT,
    STORE_SLOT, // Only for its end: the store hangs up on a host that sends it junk.
    FIRST_SERVER_SLOT,
};

void loop_serve(Loop *loop, int64_t deadline)
{
    struct pollfd slots[FIRST_SERVER_SLOT + MAX_SERVERS] = {
        [STOP_SLOT] = {.fd = stop_descriptor(), .events = POLLIN},
        [HOST_SLOT] = {.fd = rh_host_descriptor(loop->host), .events = POLLIN},
        [STORE_SLOT] = {.fd = loop->supervised ? loop->supervised->store : -1, .events = POLLRDHUP},
    };
    struct pollfd *server_slots = slots + FIRST_SERVER_SLOT;
    deadline = servers_prepare(&loop->servers, server_slots, deadline);
    // An interrupted wait is only a short one.
    supervised_note(loop->supervised, ACTIVITY_IDLE);
    wait_until(deadline, slots, FIRST_SERVER_SLOT + loop->servers.count);
    bool is_closed = (slots[STOP_SLOT].revents | slots[HOST_SLOT].revents) & POLLNVAL;
    if (loop->supervised && (is_closed || slots[STORE_SLOT].revents))
        supervised_die_of_closed_descriptor();

    supervised_note(loop->supervised, ACTIVITY_POLL);
    if (slots[HOST_SLOT].revents)
        rh_host_poll(loop->host);
    servers_serve(&loop->servers, server_slots);
}

static void report_slowness(const Loop *loop, const Console *console)
{
    const Pace *pace = &loop->pace;
    char blame[2 * MAX_NAME + 64] = "";
    const Callback *slowest = console_slowest_callback(console);
    if (slowest)
        snprintf(blame,
                 sizeof blame,
                 "\nthe slowest %s is %s, at %.3g ms a tick",
                 callback_kind_name(slowest->decl->kind),
                 slowest->label,
                 (double)callback_time_mean(slowest->time) / MILLISECOND);
    log_warning(host_log(loop->host),
                "cannot keep the rate of %g ticks a second: a tick takes %.3g ms, so the world "
                "runs slow%s\nlower --rate, or see where the time goes with 'rehull ctl stats'",
                console->rate,
                (double)pace->late_work / (double)pace->late_ticks / MILLISECOND,
                blame);
}

uint64_t loop_ticks_left(const Loop *loop)
{
    uint64_t done = host_console(loop->host)->times.count;
    return loop->tick_limit > done ? loop->tick_limit - done : 0;
}

static bool is_over(const Loop *loop, const Console *console)
{
    return stop_is_asked() || console->quitting || console->times.count >= loop->tick_limit ||
           (loop->supervised && loop->supervised->wants_restart);
}

static void run_due_ticks(Loop *loop, const Console *console)
{
    int64_t now = clock_now();
    int64_t end = now + TICK_SLICE;
    while (loop->pace.due <= now && now < end && !is_over(loop, console)) {
        int64_t start = now;
        supervised_note(loop->supervised, ACTIVITY_TICK);
        rh_host_tick(loop->host);
        now = clock_now();
        if (pace_tick(&loop->pace, start, now, console->schedule->timing.was_timed))
            report_slowness(loop, console);
    }
}

void loop_run(Loop *loop)
{
    const Console *console = host_console(loop->host);
    loop->pace.period = console->rate > 0 ? (int64_t)(SECOND / console->rate) : 0;
    pace_restart(&loop->pace, clock_now());
    while (!is_over(loop, console)) {
        bool was_paused = console->paused;
        loop_serve(loop, was_paused ? NEVER : loop->pace.due);
        if (was_paused)
            pace_restart(&loop->pace, clock_now());
        if (!console->paused)
            run_due_ticks(loop, console);
    }
}
