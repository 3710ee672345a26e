// Runs a recording in a host of its own, and checks it against the hashes of the run that was
// recorded.
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include "console/player.h"
#include "replay/playback.h"
#include "rewind/saved_plugins.h"

typedef struct ReplayOptions {
    rh_host_options host; // The recording's own settings are put in.
    // Each takes the place of the recorded builds of its plugin. With any, no hash is checked, and
    // a changed layout is migrated.
    Build *const *other_builds;
    uint32_t other_count;
    Tracer *tracer; // May be NULL.
} ReplayOptions;

typedef struct Replay {
    Playback playback; // A step fails with RH_ERROR_DIVERGED if a hash differs.
    const Recording *recording;
    uint64_t checked_tick; // Of the latest hash that agreed, or the first tick.
    uint64_t hashes;       // That agreed.

    // The rest is private.
    ReplayOptions options;
    Player player;
    SavedPlugins loads;
    bool has_added_others;
    Diag failure;
} Replay;

// Opens the save and loads the builds. The recording must outlast it. Close it as a Playback.
Replay *replay_open(const Recording *recording, ReplayOptions options, Diag *diag);

// Whether an input comes before the next tick.
bool replay_has_input_now(const Replay *replay);

#endif
