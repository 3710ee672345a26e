// Tells observers and world hooks what has happened.
#ifndef SCHEDULE_OBSERVERS_H
#define SCHEDULE_OBSERVERS_H

#include "schedule/batch.h"

// Observers may cause more for observers to hear, so many times over.
enum {
    MAX_OBSERVER_ROUNDS = 64,
    // Those that multiply would fill the memory long before that. So a late round may have no more
    // notices than this, or than an early round had.
    MAX_LATE_NOTICES = 1 << 20,
    EARLY_ROUNDS = 2,
    FIRST_LATE_ROUND = 4,
};

// Delivers the notices that there are now. What the observers change stays queued.
void observers_tell(Schedule *schedule);

// Where an observer's batch has the component with that id: in the world, or in a copy. With
// `to_write`, a value in the world is journalled and watched. NULL if out of memory.
void *observers_value(const Batch *batch, rh_id id, const Component *component, bool to_write);

// Runs the world hooks for the worlds that are new. What they change stays queued.
void observers_announce_worlds(Schedule *schedule);

#endif
