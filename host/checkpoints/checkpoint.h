// One checkpoint in the store. Its contents never change, so any thread may read one that it has
// retained.
#ifndef CHECKPOINTS_CHECKPOINT_H
#define CHECKPOINTS_CHECKPOINT_H

#include "base/map.h"
#include "checkpoints/chunks.h"
#include "checkpoints/messages.h"
#include "state/state.h"

typedef struct StoredPiece {
    uint64_t id;
    uint32_t section;
    uint32_t first_chunk;
    uint32_t chunk_count;
} StoredPiece;

typedef struct Checkpoint {
    CheckpointInfo info; // Its name and flags may change, under the store's lock.
    CheckpointBuilds builds;
    ARRAY(StoredPiece) pieces; // By section.
    ARRAY(Chunk *) chunks;
    atomic_uint references;
    atomic_size_t *held;
    size_t own_bytes; // Of the above, as counted in *held.
} Checkpoint;

// Reads what a host has put in its buffer; see MESSAGE_TAKE. `base` is the host's checkpoint
// before, or NULL. Pieces that are unchanged, and chunks that turn out to be, are shared with that
// one.
Checkpoint *checkpoint_create(const CheckpointInfo *info,
                              Bytes buffer,
                              const Checkpoint *base,
                              atomic_size_t *held,
                              Diag *diag);
// A checkpoint that shares one section with this one, and has nothing else. NULL if out of memory.
Checkpoint *checkpoint_extract(const Checkpoint *checkpoint, uint32_t section);
void checkpoint_copy_section(const Checkpoint *checkpoint, uint32_t section, Text *to);

// These pass over NULL.
Checkpoint *checkpoint_retain(Checkpoint *checkpoint);
void checkpoint_release(Checkpoint *checkpoint);

// How many bytes checkpoint_flatten writes for a checkpoint of that size; see MESSAGE_FETCH.
static inline uint64_t checkpoint_flat_size(const CheckpointInfo *info)
{
    return CHECKPOINT_SECTIONS * sizeof(uint64_t) + info->size;
}
void checkpoint_flatten(const Checkpoint *checkpoint, char *to);

// A new State, as if the checkpoint were a save that had been opened.
State *checkpoint_open(const Checkpoint *checkpoint, Diag *diag);

// The same from flattened bytes. Unless it is NULL, *plugins is set to their PLUGINS_SECTION.
State *checkpoint_open_flat(Bytes flat, bool checked, Bytes *plugins, Diag *diag);

#endif
