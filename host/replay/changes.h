// Follows some entities through a replay, and lists who changed their components. It compares them
// each time that control passes between callbacks, so it sees raw column writes too.
#ifndef REPLAY_CHANGES_H
#define REPLAY_CHANGES_H

#include "schedule/schedule.h"
#include "schedule/trace.h"

#include <jansson.h>

typedef struct Followed {
    const char *world; // With `name`: whichever entity has that name there.
    const char *name;
    rh_entity entity;

    // The rest is private.
    uint64_t hash;      // Of all its values. Zero while it does not live.
    json_t *components; // By key. NULL while it does not live.
} Followed;

typedef enum Lifetime {
    LIFE_GOES_ON,
    LIFE_BEGINS,
    LIFE_ENDS,
} Lifetime;

typedef struct ValueChange {
    uint64_t tick;
    uint64_t moment; // Counts the looks.
    rh_entity entity;
    Lifetime lifetime;
    const char *by;
    const char *key; // NULL if an entity without components came or went.
    json_t *before;  // NULL if it was absent.
    json_t *after;
} ValueChange;

// A zeroed one follows nobody. Give its tracer to the schedule before any plugin loads.
typedef struct ChangeLog {
    Tracer tracer;
    ARRAY(Followed) followed;
    ARRAY(ValueChange) changes; // Oldest first.
    bool has_seen_one;          // A followed entity has lived.
    bool failed;                // For want of memory.

    // The rest is private.
    Schedule *schedule;
    uint64_t moment;
    ComponentList scratch;
    StringMap strings;
    Arena arena;
} ChangeLog;

// Takes the followed entities as they are now for the start.
void change_log_start(ChangeLog *log, Schedule *schedule);
// Takes in the last changes, and looks no more.
void change_log_stop(ChangeLog *log);
void change_log_free(ChangeLog *log);

#endif
