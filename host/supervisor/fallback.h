// Which checkpoint the next host resumes from after a death. docs/recovery.md has the rules. This
// only decides: it makes no system call.
#ifndef SUPERVISOR_FALLBACK_H
#define SUPERVISOR_FALLBACK_H

#include "checkpoints/checkpoint_info.h"
#include "os/clock.h"
#include "supervisor/protocol.h"

// A death this soon after a load is blamed on it.
#define LOAD_BLAME_TIME (30 * SECOND)
// A host that runs for this long, beyond the play that it repeats, ends a series of deaths.
#define STABLE_TIME (10 * SECOND)

typedef struct Death {
    int64_t time; // When it died, or when it began to hang.
    int64_t lifetime;
    uint64_t tick;
    Activity activity;
    bool was_hang;           // It had stood still for longer than the budget.
    bool was_killed;         // By SIGKILL, and neither for a hang nor for want of memory.
    bool was_rewinding_load; // Which blames the latest load, however long ago that was.
} Death;

// In the order in which a series of deaths tries them.
typedef enum Remedy {
    REMEDY_NONE,
    REMEDY_NEWEST,
    REMEDY_NEWEST_AGAIN,
    REMEDY_OLDER,
    REMEDY_OLDER_BUILDS,
    REMEDY_PAUSED,
    REMEDY_NO_BUILDS,
    REMEDY_OLDER_WITHOUT_BUILDS,
} Remedy;

typedef struct Resumption {
    const CheckpointInfo *checkpoint; // In the list. NULL if nothing is left to try.
    Remedy remedy;
    bool is_before_load;
    int64_t delay; // Before the next host starts.
} Resumption;

typedef ARRAY(uint64_t) CheckpointIds;

// A zeroed Fallback has seen no death.
typedef struct Fallback {
    uint64_t first; // The checkpoint of the finished start. Those before it are never chosen.
    CheckpointIds abandoned;   // Play that a restart went back behind.
    CheckpointIds spent_loads; // Each load is undone once.
    // The present series of deaths.
    Remedy remedy;
    int64_t began;
    uint64_t best; // What its first death chose, which loses the least.
    int64_t repeated;
    uint64_t last_tick;
    uint32_t short_lives;
} Fallback;

Resumption fallback_choose(Fallback *fallback, const CheckpointList *list, Death death);

// The newest that has not been abandoned, or NULL.
const CheckpointInfo *fallback_newest(const Fallback *fallback, const CheckpointList *list);

void fallback_free(Fallback *fallback);

#endif
