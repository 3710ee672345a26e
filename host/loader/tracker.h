// The contents of the files that builds are made from, as hashes, brought up to date once a round.
#ifndef LOADER_TRACKER_H
#define LOADER_TRACKER_H

#include "base/array.h"
#include "base/map.h"
#include "os/stamp.h"
#include "os/watch.h"

enum {
    HASH_ABSENT = 0,
    HASH_UNREADABLE = 1,
};

typedef struct TrackedFile {
    FileStamp stamp;
    uint64_t hash;
    bool being_written; // `stamp` and `hash` are then from before.
    // Numbers of rounds.
    uint64_t first_seen;
    uint64_t last_seen;
    uint64_t touched; // Its stamp or its hash changed, or it was being written.
    uint64_t changed; // Its hash changed, or it was first seen.
    char path[];
} TrackedFile;

typedef ARRAY(TrackedFile *) TrackedFiles;

// A zeroed Tracker is empty.
typedef struct Tracker {
    Watch *watch; // NULL until something is watched.
    TrackedFiles files;
    StringMap by_path;
    uint64_t round;
    bool doubt;
} Tracker;

void tracker_free(Tracker *tracker);

void tracker_begin_round(Tracker *tracker);
// The file at the absolute path, brought up to date. NULL if out of memory.
TrackedFile *tracker_track(Tracker *tracker, const char *path);
void tracker_update(Tracker *tracker, TrackedFile *file);
// If the round is `complete`, this frees the files that it did not look at.
void tracker_end_round(Tracker *tracker, bool complete);

// The hash that the file had when it held only its first `size` bytes.
uint64_t hash_file_start(const char *path, uint64_t size);

#endif
