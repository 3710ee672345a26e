// The store's log of a host's inputs. A checkpoint and the log after it give any later tick.
//
// Each checkpoint starts a segment, which outlasts it. A gap, such as a rewind, a scene or the
// host's death, ends a segment early. The segments between two gaps are a run.
#ifndef CHECKPOINTS_STORED_LOG_H
#define CHECKPOINTS_STORED_LOG_H

#include "checkpoints/retention.h"
#include "persist/recording.h"
#include "persist/state_hash.h"

typedef struct Segment {
    uint64_t id; // Its checkpoint's.
    uint64_t tick;
    uint64_t parent; // In the first of a run: the checkpoint whose past is this run's. Or zero.
    // A replay can pass its end only if it started at or before this checkpoint. Zero is a gap.
    uint64_t needs;
    uint64_t last_tick; // Before its gap.
    bool has_hash;
    StateHash hash;    // Of its checkpoint.
    Checkpoint *loads; // The builds that were incoming at its checkpoint, or NULL.
    Text inputs;
} Segment;

// A zeroed one is empty. Set `held` before use.
typedef struct StoredLog {
    atomic_size_t *held; // Counts its memory.
    ARRAY(Segment) segments;
    uint64_t next_parent;
    RecordedSettings settings;
} StoredLog;

// A failure for want of memory leaves a gap.
void stored_log_begin_segment(StoredLog *log, Checkpoint *checkpoint);
void stored_log_add(StoredLog *log, Bytes inputs);
// The host's state was last as the log says at that tick. It now goes on from checkpoint `parent`.
void stored_log_add_gap(StoredLog *log, uint64_t last_tick, uint64_t parent);
void stored_log_add_need(StoredLog *log, uint64_t checkpoint);
void stored_log_set_hash(StoredLog *log, uint64_t id, StateHash hash);

// Drops the oldest segments: those that no checkpoint leads to, and those past its share of the
// budget.
void stored_log_trim(StoredLog *log, const Checkpoints *checkpoints, uint64_t budget);
void stored_log_free(StoredLog *log);

// All that is needed to write a recording, on any thread.
typedef struct Excerpt {
    Checkpoint *start;
    uint64_t last_id; // Of the last segment that it has a part of.
    uint64_t to;
    bool is_exact; // The checkpoint itself is the first tick that was asked for.
} Excerpt;

// Chooses the part of the log that holds these ticks, or says which it has.
// The caller must release excerpt->start.
bool stored_log_choose(const StoredLog *log,
                       const Checkpoints *checkpoints,
                       LogRange range,
                       Excerpt *excerpt,
                       Diag *diag);

// Adds the excerpt's builds and inputs to the texts. Fails if those have been trimmed meanwhile.
bool stored_log_copy(const StoredLog *log,
                     const Excerpt *excerpt,
                     Text *loads,
                     Text *inputs,
                     Diag *diag);

#endif
