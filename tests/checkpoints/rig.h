// A checkpoint store with one client and its saver, around a Stage. There are no plugins.
#ifndef CHECKPOINTS_RIG_H
#define CHECKPOINTS_RIG_H

#include "checkpoints/saver.h"
#include "checkpoints/store_server.h"
#include "support/stage.h"

typedef struct Rig {
    Stage *stage;
    StoreServer *server;
    StoreClient client;
    Saver *saver;
    uint64_t copied; // By the latest checkpoint.
} Rig;

// Opens the save, if there is one, into the stage. NULL, with the stage's diag set, on failure.
Rig *rig_try_start(Stage *stage, StoreOptions options, int64_t autosave);
Rig *rig_start(Stage *stage, StoreOptions options, int64_t autosave);
// Frees the stage too.
void rig_stop(Rig *rig);
// The same, but for the stage. NULL does nothing.
void rig_free(Rig *rig);

// Takes a checkpoint of what changed, and waits for the store to have it. Zero on failure, or if
// none was needed.
uint64_t rig_try_take(Rig *rig, CheckpointRequest request);

// A checkpoint as a fresh stage.
Stage *rig_open(Rig *rig, uint64_t id);

#endif
