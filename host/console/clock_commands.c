// Commands that move, stop and show the clock.
#include "console/commands.h"
#include "console/render.h"
#include "console/tick_loop.h"
#include "os/clock.h"

#include <unistd.h>

// How long `tick N` runs before other clients and signals get their turn.
#define TICK_SLICE (2 * MILLISECOND)
// A measured rate within this share of the set one is noise.
#define KEEPS_UP 0.95

typedef struct Ticking {
    Pending pending;
    uint64_t left;
} Ticking;

static bool poll_ticking(Pending *pending, Request *request)
{
    Ticking *ticking = (Ticking *)pending;
    Console *console = request->console;
    int64_t end = clock_now() + TICK_SLICE;
    while (ticking->left) {
        console_tick(console);
        if (--ticking->left && (console->ticks_singly || clock_now() >= end))
            return false;
    }
    request_answer(request, json_pack("{sI}", "tick", (json_int_t)console->schedule->state->tick));
    return true;
}

static void free_ticking(Pending *pending, Console *console)
{
    (void)console;
    free(pending);
}

static bool run_tick(CommandCall *call)
{
    uint64_t count = 1;
    if (call->count && !call_number(call, 0, "N", MAX_EXACT_INTEGER, &count))
        return false;
    Ticking *ticking = malloc(sizeof *ticking);
    if (!ticking)
        return diag_no_memory(call->diag);
    *ticking = (Ticking){{poll_ticking, free_ticking, .eager = true}, count};
    return call_defer(call, &ticking->pending);
}

static bool run_pause(CommandCall *call)
{
    call->console->paused = true;
    return true;
}

static bool run_resume(CommandCall *call)
{
    Console *console = call->console;
    if (console->paused)
        console->times.count_at_resume = console->times.count;
    console->paused = false;
    return true;
}

static bool run_quit(CommandCall *call)
{
    call->console->quitting = true;
    return true;
}

// A supervisor takes the line itself, so that it works also when the host hangs.
static bool run_restart(CommandCall *call)
{
    return diag_fail(call->diag,
                     RH_ERROR_USAGE,
                     "restart must be a line of its own, to a 'rehull run' that has a supervisor");
}

static bool run_status(CommandCall *call)
{
    const Console *console = call->console;
    json_t *status = json_object();
    json_put(&status, "tick", json_integer((json_int_t)console->schedule->state->tick));
    json_put(&status, "paused", json_boolean(console->paused));
    json_put(&status, "rate", json_real(console->rate));
    json_put(&status, "pid", json_integer(getpid()));
    json_put(&status, "restarts", json_integer(console->restarts));
    double measured = console->paused ? 0 : tick_times_rate(&console->times);
    json_put(&status, "measured_rate", measured > 0 ? json_real(measured) : json_null());
    const TickLoop *loop = console->loop;
    json_put(&status,
             "loop",
             loop ? json_pack("{sIsI}", "from", (json_int_t)loop->from, "to", (json_int_t)loop->to)
                  : json_null());
    json_put(&status, "version", json_string(REHULL_VERSION));
    return call_answer(call, status);
}

static void render_status(const json_t *result, Text *text)
{
    render_pattern("tick {tick}, ", result, text);
    double rate = json_number_value(json_object_get(result, "rate"));
    double measured = json_number_value(json_object_get(result, "measured_rate"));
    if (json_is_true(json_object_get(result, "paused")))
        text_add(text, "paused\n");
    else if (measured > 0 && measured < rate * KEEPS_UP)
        text_format(text, "running at %.3g Hz, and not the %g that are set\n", measured, rate);
    else if (rate > 0)
        text_format(text, "running at %g Hz\n", rate);
    else
        text_add(text, "running\n");
}

// clang-format off
const Builtin clock_commands[] = {
    {"tick", "[N]", 0, 1, run_tick, .pattern = "tick {tick}\n",
     .help = "run one tick, or N, paused or not"},
    {"pause", "", 0, 0, run_pause, .help = "stop the clock"},
    {"resume", "", 0, 0, run_resume, .help = "start the clock again"},
    {"status", "", 0, 0, run_status, .render = render_status,
     .help = "show the tick's number and the state of the clock"},
    {"restart", "", 0, 0, run_restart, .pattern = "restarted at tick {tick}, as process {pid}\n",
     .help = "go on in a new process, with the same worlds and builds"},
    {"quit", "", 0, 0, run_quit, .help = "end the host"},
    {0},
};
// clang-format on
