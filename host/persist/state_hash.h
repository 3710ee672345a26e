// Whether two states will go on alike. This is stricter than the world hash, and is what a replay
// checks itself by. Recordings hold these hashes, so the way to compute them is part of their
// format.
#ifndef PERSIST_STATE_HASH_H
#define PERSIST_STATE_HASH_H

#include "base/diag.h"
#include "state/state.h"

typedef struct StateHash {
    uint64_t values; // The world hash.
    uint64_t order;  // Of the tick, the rows, the free slots, the timers and the random sources.
} StateHash;

// For a state that has just been opened, and so has no transient component. False if out of memory.
bool state_hash(State *opened, StateHash *hash);

// The state as saving it and opening the save would give it. Nothing may be queued.
State *state_reopen(State *state, Diag *diag);

#endif
