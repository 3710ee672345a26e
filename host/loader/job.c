#include "loader/job.h"

#include "image/trial.h"
#include "os/files.h"
#include "os/thread.h"

#include <unistd.h>

// A file that looks half-written is given this long to change.
#define PATIENCE (250 * MILLISECOND)

static bool make_build(Job *job, const char *file)
{
    const Recipe *recipe = &job->input.recipe;
    BuildSource source = {.file = file, .origin = recipe->origin, .folder = recipe->folder};
    job->build = build_create(job->context->copies, source, &job->diag);
    return job->build != NULL;
}

static bool build_from_object(Job *job)
{
    const Recipe *recipe = &job->input.recipe;
    return (recipe->found && manifest_probe(recipe->origin) == PROBE_LIBRARY) ||
           make_build(job, recipe->origin);
}

static bool build_from_sources(Job *job)
{
    const Recipe *recipe = &job->input.recipe;
    char *folder = copies_make_folder(job->context->copies, &job->diag);
    if (!folder) {
        diag_prefix(&job->diag, "%s: ", recipe->origin);
        return false;
    }
    // Debuggers and profilers show this name.
    const char *name = path_name(recipe->origin);
    Text output = {0};
    text_format(&output, "%s/%.*s.so", folder, (int)(strrchr(name, '.') - name), name);
    bool done = output.failed ? diag_no_memory(&job->diag)
                              : compiler_build(job->context->compiler,
                                               recipe,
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

static void check_half_written(Job *job)
{
    const JobInput *input = &job->input;
    const FileState *origin = file_set_find(&input->files, input->recipe.origin);
    bool is_broken = !input->recipe.source_count && manifest_probe(origin->path) == PROBE_BROKEN;
    if (is_broken) {
        uint64_t size = input->half_written.stamp.size;
        job->half_written = (FileState){.stamp = origin->stamp, .hash = origin->hash};
        job->has_only_grown = size && origin->stamp.size > size &&
                              file_hash_start(origin->path, size) == input->half_written.hash;
    }
    if (input->is_patient && (is_broken || !origin->stamp.size))
        wait_until(clock_now() + PATIENCE, &(struct pollfd){job->cancel, POLLIN, 0}, 1);
}

static void check_input(Job *job, const char *path, int64_t started_at)
{
    const FileState *before = file_set_find(&job->input.files, path);
    FileState now = file_state_take(path, before);
    // We learn of a new header only from the compiler, so its time is all there is to go by.
    job->is_stale |= before ? now.hash != before->hash || !stamp_equal(&now.stamp, &before->stamp)
                            : stamp_may_be_after(&now.stamp, started_at);
    file_set_add(&job->files, now);
}

static void run_build(Job *job)
{
    int64_t started_at = stamp_clock();
    const JobInput *input = &job->input;
    job->succeeded = input->recipe.source_count ? build_from_sources(job) : build_from_object(job);
    if (!job->succeeded)
        check_half_written(job);
    check_input(job, input->recipe.origin, started_at);
    for (uint32_t i = 0; i < job->compilation.inputs.list.count; i++)
        check_input(job, job->compilation.inputs.list.items[i], started_at);
    // A compiler that stops early has not read all that the last build did.
    for (uint32_t i = 0; !job->succeeded && i < input->files.list.count; i++)
        check_input(job, input->files.list.items[i].path, started_at);
    for (uint32_t i = 0; job->build && i < job->build->plugin->data_count; i++) {
        char *path = path_join(job->build->folder, job->build->plugin->data[i].path);
        job->data_files.failed |= !path;
        if (path)
            file_set_add(&job->data_files, file_state_take(path, NULL));
        free(path);
    }
    // Without all its files, a later change could be missed.
    job->is_stale |= job->files.failed || job->data_files.failed;
    if (job->files.failed || job->data_files.failed)
        job->succeeded =
            diag_fail(&job->diag, RH_ERROR_NO_MEMORY, "%s: out of memory", input->recipe.origin);
}

static void *run(void *argument)
{
    Job *job = argument;
    TrialOptions trial = {.program = job->context->trial_program, .cancel = job->cancel};
    if (job->input.build)
        job->succeeded = trial_run(job->input.build, trial, &job->diag);
    else
        run_build(job);
    job->done = true;
    doorbell_ring(&job->context->doorbell);
    return NULL;
}

static void release(Job *job)
{
    if (job->cancel >= 0)
        close(job->cancel);
    build_release(job->input.build);
    build_release(job->build);
    file_set_free(&job->input.files);
    file_set_free(&job->files);
    file_set_free(&job->data_files);
    compilation_free(&job->compilation);
    arena_free(&job->arena);
    free(job);
}

Job *job_start(JobContext *context, JobInput *input, Diag *diag)
{
    Job *job = diag_allocated(diag, calloc(1, sizeof *job));
    if (!job) {
        file_set_free(&input->files);
        return NULL;
    }
    job->context = context;
    job->input = *input;
    job->cancel = bell_open(diag);
    bool is_copied = input->build ? build_retain(input->build) != NULL
                                  : recipe_copy(&job->arena, &job->input.recipe, &input->recipe);
    if (job->cancel >= 0 && ((is_copied && !input->files.failed) || diag_no_memory(diag)) &&
        thread_start(&job->thread, "rehull job", run, job, diag))
        return job;
    release(job);
    return NULL;
}

void job_cancel(Job *job)
{
    job->cancelled = true;
    bell_ring(job->cancel);
}

void job_free(Job *job)
{
    pthread_join(job->thread, NULL);
    release(job);
}
