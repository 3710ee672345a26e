#include "loader/job.h"

#include "image/trial.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/stamp.h"
#include "os/thread.h"
#include "os/wait.h"

#include <unistd.h>

static bool make_build(Job *job, const char *file)
{
    BuildSource source = {.file = file, .origin = job->recipe.origin, .folder = job->recipe.folder};
    job->build = build_create(job->workshop->copies, source, &job->diag);
    return job->build != NULL;
}

static bool prepare_object(Job *job)
{
    const char *file = job->recipe.origin;
    if (job->recipe.found && manifest_probe(file) == PROBE_LIBRARY)
        return true;
    if (make_build(job, file))
        return true;
    job->incomplete = manifest_probe(file) == PROBE_BROKEN;
    return false;
}

static bool prepare_sources(Job *job)
{
    char *folder = copies_make_folder(job->workshop->copies, &job->diag);
    if (!folder) {
        diag_prefix(&job->diag, "%s: ", job->recipe.origin);
        return false;
    }
    // Debuggers and profilers show this name.
    const char *name = path_name(job->recipe.origin);
    Text output = {0};
    text_format(&output, "%s/%.*s.so", folder, (int)(strrchr(name, '.') - name), name);
    bool done = output.failed ? diag_no_memory(&job->diag)
                              : compiler_build(job->workshop->compiler,
                                               &job->recipe,
                                               output.bytes,
                                               job->cancel,
                                               &job->compilation,
                                               &job->diag) &&
                                    make_build(job, output.bytes);
    folder_remove(folder);
    text_free(&output);
    free(folder);
    return done;
}

static void *work(void *argument)
{
    Job *job = argument;
    TrialOptions trial = {.program = job->workshop->trial_program, .cancel = job->cancel};
    if (job->is_trial)
        job->succeeded = trial_run(job->build, trial, &job->diag);
    else
        job->succeeded = job->recipe.source_count ? prepare_sources(job) : prepare_object(job);
    job->ended_at = clock_now();
    job->done = true;
    bell_ring(job->workshop->bell);
    return NULL;
}

static void release(Job *job)
{
    if (job->cancel >= 0)
        close(job->cancel);
    build_release(job->build);
    compilation_free(&job->compilation);
    arena_free(&job->arena);
    free(job);
}

// It has either a recipe or a build.
static Job *start(const Workshop *workshop, const Recipe *recipe, Build *build, Diag *diag)
{
    Job *job = diag_allocated(diag, calloc(1, sizeof *job));
    if (!job)
        return NULL;
    job->workshop = workshop;
    job->is_trial = build != NULL;
    job->build = build ? build_retain(build) : NULL;
    job->started_at = stamp_clock();
    job->cancel = bell_open(diag);
    bool is_ready =
        job->cancel >= 0 &&
        (!recipe || recipe_copy(&job->arena, &job->recipe, recipe) || diag_no_memory(diag));
    if (is_ready && thread_start(&job->thread, "rehull job", work, job, diag))
        return job;
    release(job);
    return NULL;
}

Job *job_prepare(const Workshop *workshop, const Recipe *recipe, Diag *diag)
{
    return start(workshop, recipe, NULL, diag);
}

Job *job_try(const Workshop *workshop, Build *build, Diag *diag)
{
    return start(workshop, NULL, build, diag);
}

void job_cancel(Job *job)
{
    if (!job)
        return;
    job->cancelled = true;
    bell_ring(job->cancel);
}

void job_free(Job *job)
{
    if (!job)
        return;
    pthread_join(job->thread, NULL);
    release(job);
}
