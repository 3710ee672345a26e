// Three kinds of thread share the work. The loader's own holds all the state (pipeline.h) and makes
// every decision. Jobs do what is slow (job.h). The host's thread only runs the errands that need
// the plugin set (rendezvous.h), so a poll costs it a plan, a load or a message.
#include "loader/loader.h"

#include "loader/groups.h"
#include "loader/outcomes.h"
#include "loader/requests.h"
#include "loader/watcher.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/thread.h"
#include "os/wait.h"

#include <errno.h>

struct Loader {
    Rendezvous rendezvous;
    Pipeline pipeline;
    char *trial_program;
    pthread_t thread;
    bool started;
};

// ---- The loader's thread ----

static int64_t round_deadline(const Pipeline *pipeline)
{
    if (pipeline->round_due)
        return 0;
    return pipeline->tracker.watch ? watch_deadline(pipeline->tracker.watch) : NEVER;
}

static void wait_for_news(Pipeline *pipeline, int64_t deadline)
{
    Watch *watch = pipeline->tracker.watch;
    struct pollfd sources[] = {
        {.fd = pipeline->rendezvous->loader_bell, .events = POLLIN},
        {.fd = watch ? watch_descriptor(watch) : -1, .events = POLLIN},
    };
    wait_until(deadline, sources, LENGTH(sources));
    bell_silence(pipeline->rendezvous->loader_bell);
}

static void run_round(Pipeline *pipeline, bool has_new_request)
{
    pipeline->round_due = false;
    pipeline->round_complete = true;
    tracker_begin_round(&pipeline->tracker);
    if (has_new_request)
        request_begin(pipeline);
    watcher_survey(pipeline);
    outcomes_take_builds(pipeline);
    tracker_end_round(&pipeline->tracker, pipeline->round_complete);
    groups_wake_untold(pipeline);
}

// Gives the time at which there is more to do, if nothing happens before.
static int64_t work(Pipeline *pipeline)
{
    pipeline_take_census(pipeline);
    bool has_new_request =
        !pipeline->request && (pipeline->request = rendezvous_take_request(pipeline->rendezvous));
    int64_t jobs_deadline = outcomes_check_jobs(pipeline);
    if (pipeline->tracker.watch)
        watch_read(pipeline->tracker.watch);
    if (has_new_request || round_deadline(pipeline) <= clock_now())
        run_round(pipeline, has_new_request);
    outcomes_start_jobs(pipeline);
    groups_advance(pipeline);
    outcomes_start_jobs(pipeline);
    request_answer_if_done(pipeline);
    if (pipeline->notes.count)
        pipeline_ask(pipeline, NULL, NULL);
    int64_t deadline = round_deadline(pipeline);
    return deadline < jobs_deadline ? deadline : jobs_deadline;
}

static void *run_thread(void *argument)
{
    Pipeline *pipeline = argument;
    while (!pipeline->rendezvous->closing)
        wait_for_news(pipeline, work(pipeline));
    return NULL;
}

// ---- The host's thread ----

static bool set_up(Loader *loader, const LoaderOptions *options, Diag *diag)
{
    if (options->trial_program && !(loader->trial_program = strdup(options->trial_program)))
        return diag_no_memory(diag);
    CompilerOptions compiler = {.include_folder = options->include_folder, .native = true};
    loader->pipeline = (Pipeline){
        .rendezvous = &loader->rendezvous,
        .workshop =
            {
                .compiler = compiler_create(&compiler),
                .trial_program = loader->trial_program,
                .bell = loader->rendezvous.loader_bell,
            },
        // The compiler counts the cores itself. A few more jobs keep them busy.
        .job_limit = process_core_count() + 2,
        .poll_files = options->poll_files,
        .memory = source_memory_create(),
    };
    return (loader->pipeline.workshop.compiler && loader->pipeline.memory) || diag_no_memory(diag);
}

Loader *loader_create(PluginSet *plugin_set, const LoaderOptions *options, Diag *diag)
{
    Loader *loader = diag_allocated(diag, calloc(1, sizeof *loader));
    if (!loader)
        return NULL;
    if (rendezvous_init(&loader->rendezvous, plugin_set, diag) && set_up(loader, options, diag))
        return loader;
    loader_destroy(loader);
    return NULL;
}

void loader_destroy(Loader *loader)
{
    if (!loader)
        return;
    if (loader->started) {
        rendezvous_close(&loader->rendezvous);
        pthread_join(loader->thread, NULL);
    }
    pipeline_free(&loader->pipeline);
    rendezvous_free(&loader->rendezvous);
    free(loader->trial_program);
    free(loader);
}

int loader_descriptor(const Loader *loader)
{
    return loader->rendezvous.host_bell;
}

int64_t loader_deadline(const Loader *loader)
{
    bool owes_census = loader->rendezvous.plugin_set->changes != loader->rendezvous.changes_seen;
    return loader->started && owes_census ? 0 : NEVER;
}

void loader_poll(Loader *loader)
{
    if (loader->started)
        rendezvous_serve(&loader->rendezvous);
}

// A path that cannot be made absolute is kept as it is, for the search to say what is wrong.
static const char *keep_path(Arena *arena, const char *path)
{
    errno = 0;
    char *absolute = *path ? path_absolute(path) : NULL;
    const char *kept =
        absolute || errno != ENOMEM ? arena_string(arena, absolute ? absolute : path) : NULL;
    free(absolute);
    return kept;
}

static bool fill_request(LoadRequest *request, const char *const *paths, uint32_t count)
{
    request->paths = arena_new(&request->arena, const char *, count);
    request->path_count = count;
    for (uint32_t i = 0; request->paths && i < count; i++)
        if (!(request->paths[i] = keep_path(&request->arena, paths[i])))
            return false;
    return request->paths != NULL;
}

LoadRequest *
loader_request(Loader *loader, const char *const *paths, uint32_t count, unsigned how, Diag *diag)
{
    LoadRequest *request = calloc(1, sizeof *request);
    bool filled = (request && fill_request(request, paths, count)) || diag_no_memory(diag);
    if (filled && !loader->started)
        loader->started =
            thread_start(&loader->thread, "rehull loader", run_thread, &loader->pipeline, diag);
    if (filled && loader->started) {
        request->how = how;
        rendezvous_add_request(&loader->rendezvous, request);
        return request;
    }
    if (request)
        arena_free(&request->arena);
    free(request);
    diag->code = RH_ERROR_LOAD_FAILED;
    log_error(loader->rendezvous.plugin_set->log, "cannot start a load: %s", diag->message);
    return NULL;
}

bool load_request_is_done(const LoadRequest *request)
{
    return request->done;
}

bool loader_finish(Loader *loader, LoadRequest *request, json_t **report, Diag *diag)
{
    while (!request->done) {
        struct pollfd bell = {.fd = loader_descriptor(loader), .events = POLLIN};
        wait_until(loader_deadline(loader), &bell, 1);
        loader_poll(loader);
    }
    bool loaded = !request->failed_count;
    if (!loaded)
        *diag = request->failure;
    if (report)
        *report = loaded ? json_incref(request->report) : NULL;
    rendezvous_free_request(&loader->rendezvous, request);
    return loaded;
}

void loader_abandon(Loader *loader, LoadRequest *request)
{
    request->abandoned = true;
    if (request->done)
        rendezvous_free_request(&loader->rendezvous, request);
}
