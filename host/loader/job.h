// The slow parts of a load, each on a thread of its own: making a build, and trying it.
#ifndef LOADER_JOB_H
#define LOADER_JOB_H

#include "compile/compiler.h"
#include "image/build.h"

#include <pthread.h>

// What all jobs share.
typedef struct Workshop {
    Compiler *compiler;
    Copies *copies;
    const char *trial_program;
    int bell; // A job rings it as it ends.
} Workshop;

typedef struct Job {
    const Workshop *workshop;
    pthread_t thread;
    int cancel;
    bool cancelled;
    bool is_trial;
    Recipe recipe;
    int64_t started_at; // As stamp_clock counts.
    Arena arena;

    atomic_bool done; // Read the rest only then.
    int64_t ended_at;
    bool succeeded;
    Build *build;    // What it made or tried. NULL after a success if the file is a mere library.
    bool incomplete; // The shared object is not sound ELF, as one is not while it is written.
    Compilation compilation;
    Diag diag;
} Job;

// Compiles the recipe if it has sources, and makes a build of the shared object.
Job *job_prepare(const Workshop *workshop, const Recipe *recipe, Diag *diag);
Job *job_try(const Workshop *workshop, Build *build, Diag *diag);

// It is soon done, with an outcome that means nothing. NULL does nothing.
void job_cancel(Job *job);
// Waits until it is done. NULL does nothing.
void job_free(Job *job);

#endif
