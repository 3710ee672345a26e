// Runs two playbacks side by side, and finds the first tick, callback, entity and field in which
// they differ.
//
// The worlds are compared after each step. Once they differ, both are run again from the start, and
// in that last step the entities that differed are followed from callback to callback.
#ifndef REPLAY_COMPARISON_H
#define REPLAY_COMPARISON_H

#include "base/limits.h"
#include "replay/playback.h"

// A zeroed one says that there is none.
typedef struct Divergence {
    bool is_found;
    uint64_t tick;
    // These are zero or empty if they are not known.
    char by[LABEL_SIZE];
    rh_entity entity;
    char name[MAX_NAME + 1]; // The entity's.
    char key[MAX_KEY + 1];
    Text field;
    json_t *expected; // NULL also for an absent value.
    json_t *got;
    Diag failure; // What the second playback failed with, if no value differs.
} Divergence;

typedef struct Rivals {
    // Opens the first or the second, with the tracer. In a rerun, it should log nothing.
    Playback *(*open)(void *user, bool is_second, bool is_rerun, Tracer *tracer, Diag *diag);
    void *user;
} Rivals;

// Counts the ticks that agreed. False if either cannot be opened, or the first one fails.
bool playbacks_compare(Rivals rivals, uint64_t *ticks, Divergence *divergence, Diag *diag);

// {"tick", "by", "entity", "key", "field", "expected", "got"}, or null. NULL if out of memory.
json_t *divergence_to_json(const Divergence *divergence);
// As in "at tick 3, game:heal made hero's game:health.value 5, and not 4".
void divergence_describe(const Divergence *divergence, Text *text);
void divergence_free(Divergence *divergence);

#endif
