// Going back to a checkpoint. A rewind is the opening of a save: a fresh State is built beside the
// running one, the plugins are loaded anew on it, and the two change places. If any of that fails,
// the running one goes on.
#ifndef REWIND_REWIND_H
#define REWIND_REWIND_H

#include "rewind/timeline.h"

typedef enum RewindBuilds {
    PRESENT_BUILDS,
    SAVED_BUILDS, // Those that ran when the checkpoint was taken.
} RewindBuilds;

// These choose a checkpoint.
bool rewind_find_before_load(Timeline *timeline, CheckpointInfo *info, Diag *diag);
bool rewind_find_before_rewind(Timeline *timeline, CheckpointInfo *info, Diag *diag);
// The newest that is at least this old.
bool rewind_find_by_age(Timeline *timeline, double seconds, CheckpointInfo *info, Diag *diag);

// Takes a checkpoint first, so that it can be undone. It logs a success, and adds it to the
// history.
bool rewind_to(Timeline *timeline, const CheckpointInfo *info, RewindBuilds builds, Diag *diag);

// The same to a state that the caller has opened, which it takes over, under the present builds.
// `what` names that state in the log.
bool rewind_to_state(Timeline *timeline, State *state, const char *what, Diag *diag);

// For a new process, which has no plugins yet. If the builds do not load, it logs why and goes on
// without them, so it fails only if the checkpoint does not open.
bool rewind_resume(Timeline *timeline, uint64_t id, bool with_builds, Diag *diag);

#endif
