// All that a save holds, and nothing that runs code. One can be built beside the running one.
#ifndef STATE_STATE_H
#define STATE_STATE_H

#include "base/strings.h"
#include "ecs/ecs.h"
#include "state/known_plugins.h"
#include "state/timers.h"

typedef struct State {
    Ecs ecs;
    uint64_t tick; // That is running or ran last.
    Timers timers;
    KnownPlugins known_plugins;
    Strings switched_off; // The labels of systems. Checkpoints hold these, and saves do not.
    bool restored; // It was opened from a save, and the first load has yet to tell observers of it.
} State;

// Has the main world and the holder. With `checked`, see ecs/checked.h. NULL if out of memory.
State *state_create(bool checked);
// NULL does nothing.
void state_destroy(State *state);

#endif
