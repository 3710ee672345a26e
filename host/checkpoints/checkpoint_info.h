// What there is to know of a checkpoint without opening it. These are plain values, which pass
// between processes.
#ifndef CHECKPOINTS_CHECKPOINT_INFO_H
#define CHECKPOINTS_CHECKPOINT_INFO_H

#include "base/array.h"
#include "base/limits.h"

enum {
    MAX_CHECKPOINT_NAME = 63,
    MAX_NAMED_CHECKPOINTS = 100,
    MAX_UNNAMED_CHECKPOINTS = 120,
    DEFAULT_CHECKPOINT_MEGABYTES = 256,
    RECENT_TICKS = 1800, // How far back `blame` and the recording of a crash reach, at least.
};

typedef enum CheckpointReason {
    CHECKPOINT_PERIODIC,
    CHECKPOINT_LOAD, // Before a load, an unload or a rollback.
    CHECKPOINT_REWIND,
    CHECKPOINT_MANUAL,
} CheckpointReason;

// The bits of CheckpointInfo.flags.
enum {
    BEFORE_LOAD = 1,  // New builds were about to run. An unload or a rollback has none.
    LOAD_DONE = 2,    // That load succeeded.
    LOAD_LOST = 4,    // It lost values.
    BEFORE_START = 8, // The host had yet to run its first tick or command.
    UNLOGGED = 16,    // No replay can start from it, as when an unload was under way.
    LOAD_UNDONE = 32, // A rewind has gone back to the builds from before that load.
};

typedef struct CheckpointInfo {
    uint64_t id; // From one, in the order of taking.
    uint64_t tick;
    int64_t taken;      // By clock_now.
    double time;        // Unix seconds.
    uint64_t size;      // Of all that it holds.
    uint64_t bytes;     // Of what it does not share with the one before it.
    uint64_t turned_by; // The checkpoint before the rewind that last set or cleared LOAD_UNDONE.
    uint32_t reason;
    uint32_t flags;
    char name[MAX_CHECKPOINT_NAME + 1]; // Empty if it has none.
} CheckpointInfo;

typedef ARRAY(CheckpointInfo) CheckpointList; // Oldest first.

// A build that ran when a checkpoint was taken, or that was about to be loaded.
typedef struct CheckpointBuild {
    uint64_t id;
    uint32_t incoming;
    char plugin[MAX_PLUGIN_NAME + 1];
} CheckpointBuild;

typedef ARRAY(CheckpointBuild) CheckpointBuilds;

#define UNKNOWN_TICK UINT64_MAX

// A part of the log of inputs: the ticks `from` to `to`, or with a `span` about that many of the
// latest. `to` may then extend it past the last checkpoint, or be UNKNOWN_TICK.
typedef struct LogRange {
    uint64_t from;
    uint64_t to;
    uint64_t span;
} LogRange;

static inline const char *checkpoint_reason_name(uint32_t reason)
{
    static const char *const names[] = {"periodic", "load", "rewind", "manual"};
    return reason < LENGTH(names) ? names[reason] : names[CHECKPOINT_PERIODIC];
}

#endif
