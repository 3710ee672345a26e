// Whether two states will go on alike. This is stricter than the world hash, and is what a replay
// checks itself by. Recordings hold these hashes, so the way to compute them is part of their
// format.
#ifndef PERSIST_STATE_HASH_H
#define PERSIST_STATE_HASH_H

#include "base/diag.h"
#include "state/state.h"

typedef struct StateHash {
    uint64_t world;  // Of the entities in the order of their rows, with their values and names.
    uint64_t future; // Of the tick, the free slots, the timers and the random sources.
} StateHash;

// Of the state as state_reopen would give it. Nothing may be queued.
bool state_hash(State *state, StateHash *hash, Diag *diag);

// The state as saving it and opening the save would give it. Nothing may be queued.
State *state_reopen(State *state, Diag *diag);

#endif
