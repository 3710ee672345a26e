// A copy of all that a save holds, which refers to nothing that the host goes on changing.
#ifndef PERSIST_SNAPSHOT_H
#define PERSIST_SNAPSHOT_H

#include "persist/container.h"
#include "state/state.h"

typedef struct SnapshotKey {
    const char *key;
    Layout *layout;     // Retained.
    uint32_t component; // Its id.
} SnapshotKey;

// Values in Snapshot.rows whose padding has yet to be cleared.
typedef struct PaddedColumn {
    const Layout *layout;
    size_t offset;
    uint32_t count;
} PaddedColumn;

typedef struct SnapshotName {
    rh_entity entity;
    const char *name;
} SnapshotName;

// A zeroed Snapshot is empty.
typedef struct Snapshot {
    uint64_t tick;
    Text sections[SECTION_COUNT]; // All but the rows.
    Block rows;
    size_t row_bytes;

    // What snapshot_finish turns into sections.
    ARRAY(SnapshotKey) keys;
    ARRAY(PaddedColumn) padded;
    ARRAY(SnapshotName) names;
    EntityIndex index; // Empty if the free slots are listed already.
    uint32_t dead_slots;
    Arena arena;
} Snapshot;

// The part that pauses the tick: little more than a copy of each column. Nothing may be queued, and
// no transaction open. False if out of memory. Free the snapshot either way.
bool snapshot_take(Snapshot *snapshot, const State *state);

// The rest, for any thread. Gives the sections, which last as long as the snapshot. Hosts in the
// same state give the same bytes, whatever their history. False if out of memory.
bool snapshot_finish(Snapshot *snapshot, Bytes sections[SECTION_COUNT]);

void snapshot_free(Snapshot *snapshot);

#endif
