// Tries a build in a short-lived process, where a crashing or hanging constructor harms nobody.
#ifndef IMAGE_TRIAL_H
#define IMAGE_TRIAL_H

#include "image/build.h"

// The process is `PROGRAM trial-load FILE`.
#define TRIAL_VERB "trial-load"

typedef struct TrialOptions {
    const char *program;
    int64_t timeout; // Nanoseconds. Zero: TRIAL_DEFAULT_SECONDS.
    int cancel;      // A descriptor that ends the trial by becoming readable, or -1.
} TrialOptions;

enum {
    TRIAL_DEFAULT_SECONDS = 5
};

// Blocks until the build's copy has been loaded and unloaded there. Any thread may call it. Fails
// with RH_ERROR_BAD_PLUGIN and a message that starts with the build's origin; with
// RH_ERROR_CANCELLED; or, if the program cannot be run, with RH_ERROR_IO or RH_ERROR_NO_MEMORY.
bool trial_run(Build *build, TrialOptions options, Diag *diag);

// The other side: loads and unloads the file in this process, and tells trial_run how far it got
// by writing to `report`, which is the process's standard output. End the process with _exit next.
bool trial_serve(const char *file, int report);

#endif
