// A checkpoint that is open for reading, beside the running state. One is open at a time, and it is
// closed when nobody has read it for a while. A thread opens and frees it, since for a large world
// either takes longer than a tick.
#ifndef REWIND_PAST_H
#define REWIND_PAST_H

#include "checkpoints/store_client.h"
#include "state/state.h"

#include <pthread.h>
#include <stdatomic.h>

// A zeroed one is closed.
typedef struct Past {
    uint64_t id;      // Of the checkpoint that is open, is being opened or failed to open. Or zero.
    uint32_t readers; // They wait for that one, so no other may take its place.
    int64_t last_used;
    bool has_thread;
    pthread_t thread;
    atomic_bool is_done;

    // These are the thread's until it is done.
    Bytes flat;
    State *state; // NULL after a failure.
    Diag failure;
} Past;

// Whether past_open may be called.
bool past_is_free(Past *past);
// Begins to open the checkpoint in place of the one that is open.
bool past_open(Past *past, StoreClient *store, const CheckpointInfo *info, Diag *diag);
// Whether the opening has ended, with a state or a failure. Each call keeps it open for longer.
bool past_is_ready(Past *past);

// When past_poll is due, or a reader should look again. NEVER if it is closed.
int64_t past_deadline(const Past *past);
void past_poll(Past *past, int64_t now);
void past_close(Past *past);

#endif
