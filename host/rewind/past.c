#include "rewind/past.h"

#include "checkpoints/checkpoint.h"
#include "os/clock.h"
#include "os/thread.h"

#define KEPT_OPEN (10 * SECOND)
#define LOOK_AGAIN (2 * MILLISECOND)

static void *replace_state(void *argument)
{
    Past *past = argument;
    state_destroy(past->state);
    past->state =
        past->flat.data ? checkpoint_open_flat(past->flat, false, NULL, &past->failure) : NULL;
    past->is_done = true;
    return NULL;
}

static void wait_for_thread(void *argument)
{
    Past *past = argument;
    if (past->has_thread)
        pthread_join(past->thread, NULL);
    past->has_thread = false;
}

static bool is_busy(Past *past)
{
    if (past->is_done)
        wait_for_thread(past);
    return past->has_thread;
}

// With no bytes and no id, it only closes.
static bool start_thread(Past *past, uint64_t id, Bytes flat, Diag *diag)
{
    past->flat = flat;
    past->is_done = false;
    past->last_used = clock_now();
    past->has_thread = thread_start(&past->thread, "rehull past", replace_state, past, diag);
    if (past->has_thread)
        past->id = id;
    return past->has_thread;
}

bool past_is_free(Past *past)
{
    return !is_busy(past) && !past->readers;
}

bool past_open(Past *past, StoreClient *store, const CheckpointInfo *info, Diag *diag)
{
    Bytes flat;
    if (!store_client_fetch(store, info, &flat, diag) || !start_thread(past, info->id, flat, diag))
        return false;
    store_client_lend_buffer(store, wait_for_thread, past);
    return true;
}

bool past_is_ready(Past *past)
{
    past->last_used = clock_now();
    return !is_busy(past);
}

int64_t past_deadline(const Past *past)
{
    if (past->has_thread || past->readers)
        return clock_now() + LOOK_AGAIN;
    return past->id ? past->last_used + KEPT_OPEN : NEVER;
}

void past_poll(Past *past, int64_t now)
{
    Diag ignored;
    if (past_is_free(past) && now >= past_deadline(past))
        start_thread(past, 0, (Bytes){0}, &ignored);
}

void past_close(Past *past)
{
    wait_for_thread(past);
    state_destroy(past->state);
    past->state = NULL;
    past->id = 0;
}
