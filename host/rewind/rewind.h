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
// The one with that id or, if it is zero, the newest of that tick. False if there is none.
bool rewind_find_at_tick(Timeline *timeline, uint64_t tick, uint64_t id, CheckpointInfo *info);
// The newest that is at least this old.
bool rewind_find_by_age(Timeline *timeline, double seconds, CheckpointInfo *info, Diag *diag);

// Takes a checkpoint first, so that it can be undone. It logs a success, and adds it to the
// history.
bool rewind_to(Timeline *timeline, const CheckpointInfo *info, RewindBuilds builds, Diag *diag);

typedef enum RewindPurpose {
    REWIND_ONCE,
    // A loop is for seeing edits, so its laps migrate a changed layout whatever the policy.
    REWIND_FIRST_LAP,
    REWIND_NEXT_LAP, // It takes no checkpoint, and is not logged.
} RewindPurpose;

// The same to a state that a replay has made, which it takes over, under the present builds.
// `start` is the checkpoint that the replay began at, or zero.
bool rewind_to_state(Timeline *timeline,
                     State *state,
                     uint64_t start,
                     RewindPurpose purpose,
                     Diag *diag);

// Saves the state and opens it again, with fresh builds. A deterministic game cannot tell.
bool rewind_in_place(Timeline *timeline, Diag *diag);

// For a new process, which has no plugins yet. If the builds do not load, it logs why and goes on
// without them, so it fails only if the checkpoint does not open.
bool rewind_resume(Timeline *timeline, uint64_t id, bool with_builds, Diag *diag);

#endif
