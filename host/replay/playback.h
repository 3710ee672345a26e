// A host that is driven one step at a time, by a recording or by a script.
#ifndef REPLAY_PLAYBACK_H
#define REPLAY_PLAYBACK_H

#include "runtime/runtime.h"
#include "schedule/trace.h"

typedef enum Step {
    STEP_INPUT, // Something happened between two ticks.
    STEP_TICK,
    STEP_END,
    STEP_FAILED,
} Step;

// An implementation's struct starts with this.
typedef struct Playback {
    rh_host *host;
    Step (*step)(struct Playback *playback, Diag *diag);
    void (*close)(struct Playback *playback);
} Playback;

static inline Schedule *playback_schedule(const Playback *playback)
{
    return host_console(playback->host)->schedule;
}

static inline uint64_t playback_tick(const Playback *playback)
{
    return playback_schedule(playback)->state->tick;
}

// NULL does nothing.
static inline void playback_close(Playback *playback)
{
    if (playback)
        playback->close(playback);
}

#endif
