// The slow parts of a load, each on a thread of its own: making a build, and trying it.
#ifndef LOADER_JOB_H
#define LOADER_JOB_H

#include "compile/compiler.h"
#include "image/build.h"
#include "os/file_set.h"
#include "os/wait.h"

// What all jobs share.
typedef struct JobContext {
    Compiler *compiler;
    Copies *copies;
    char *trial_program;
    Doorbell doorbell; // A job rings it as it ends.
} JobContext;

// What a job is to do: try the build if there is one, or else make one from the recipe.
typedef struct JobInput {
    Build *build;
    Recipe recipe;
    FileSet files; // The inputs that are known so far, as the latest scan saw them.
    // Whether a file that looks half-written is given time to change before that counts as failure.
    bool is_patient;
    FileState half_written; // What the attempt before found, or zeroes.
} JobInput;

typedef struct Job {
    JobContext *context;
    JobInput input;
    pthread_t thread;
    int cancel;
    bool cancelled;
    Arena arena;

    atomic_bool done; // Read the rest only then.
    bool succeeded;
    Diag diag;
    Build *build; // What it made. NULL after a success if the file is a mere library.
    Compilation compilation;
    FileSet files;          // All its inputs, as they were when it ended.
    FileSet data_files;     // Those that the build declares.
    bool is_stale;          // An input changed meanwhile, so the outcome may be of neither version.
    FileState half_written; // The shared object, if it is not sound ELF.
    bool has_only_grown;    // It is the half-written file of the attempt before, with more added.
} Job;

// Takes over input->files, and copies the rest.
Job *job_start(JobContext *context, JobInput *input, Diag *diag);
// It is soon done, with an outcome that means nothing.
void job_cancel(Job *job);
// Waits until it is done.
void job_free(Job *job);

#endif
