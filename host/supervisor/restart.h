// Makes the next host's orders, and tells the log and the history what they are.
#ifndef SUPERVISOR_RESTART_H
#define SUPERVISOR_RESTART_H

#include "checkpoints/store_server.h"
#include "supervisor/fallback.h"
#include "supervisor/handover.h"

#include <limits.h>

typedef struct Restarter {
    StoreServer *store; // It must be disconnected for each of these calls, but for the first.
    const Log *log;
    Fallback fallback;
    Handover handover;
    char recording[PATH_MAX]; // The first of the paths for recordings. Empty before any death.
    uint32_t next_recording;  // Which of them the next death takes, from zero.
} Restarter;

// The first host is ready, and has stored a checkpoint.
void restart_note_first_start(Restarter *self);

// These take the `cause`, which is the first line of the report. They are false if nothing is left
// to try.
bool restart_on_request(Restarter *self, const char *cause);
bool restart_after_death(Restarter *self, const char *cause, Death death, int64_t *delay);
// For a death before any host was ready.
bool restart_from_scratch(Restarter *self, const char *cause);

// Saves the checkpoint that a restart would lose the least from. The outcome is logged.
bool restart_save_newest(Restarter *self);

#endif
