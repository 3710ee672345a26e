#include "console/tick_loop.h"

#include "os/files.h"
#include "persist/restore.h"
#include "rewind/rewind.h"

static void free_loop(TickLoop *loop)
{
    text_free(&loop->save);
    recording_free(&loop->recording);
    free(loop);
}

void tick_loop_stop(Console *console)
{
    if (!console->loop)
        return;
    player_stop(&console->loop->player);
    free_loop(console->loop);
    console->loop = NULL;
}

static State *open_lap(const Console *console, const TickLoop *loop, Diag *diag)
{
    State *state = diag_allocated(diag, state_create(console->schedule->ecs->checked != NULL));
    if (!state || restore_bytes(state, loop->save.bytes, loop->save.length, diag))
        return state;
    state_destroy(state);
    return NULL;
}

static void begin_lap(Console *console, TickLoop *loop)
{
    player_start(&loop->player, console, loop->recording.parts.inputs);
    player_skip(&loop->player, loop->from, loop->from == loop->recording.parts.from);
    loop->laps++;
    console->after_work(console->user);
}

bool tick_loop_start(Console *console,
                     const char *recording,
                     const char *save,
                     LogRange range,
                     uint64_t start,
                     Diag *diag)
{
    TickLoop *loop = diag_allocated(diag, calloc(1, sizeof *loop));
    if (!loop)
        return false;
    loop->from = range.from;
    loop->to = range.to;
    State *state = NULL;
    if (recording_read(&loop->recording, recording, diag) &&
        file_read(save, SIZE_MAX / 2, &loop->save, diag))
        state = open_lap(console, loop, diag);
    if (!state || !rewind_to_state(console->timeline, state, start, REWIND_FIRST_LAP, diag)) {
        free_loop(loop);
        return false;
    }
    tick_loop_stop(console);
    console->loop = loop;
    begin_lap(console, loop);
    return true;
}

void tick_loop_advance(Console *console)
{
    TickLoop *loop = console->loop;
    if (console->schedule->state->tick >= loop->to) {
        Diag diag;
        State *state = open_lap(console, loop, &diag);
        if (!state || !rewind_to_state(console->timeline, state, 0, REWIND_NEXT_LAP, &diag)) {
            log_error(console->schedule->log, "the loop has ended: %s", diag.message);
            tick_loop_stop(console);
            return;
        }
        begin_lap(console, loop);
    }
    while (player_give_next(&loop->player))
        continue;
}
