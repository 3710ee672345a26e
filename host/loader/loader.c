// Every decision is made here, on the host's thread, in loader_poll. The scanner and the jobs do
// the file system's work on other threads, and ring the doorbell when they have a result.
#include "loader/parts.h"

#include "os/files.h"

#include <errno.h>

void loader_poll(Loader *loader)
{
    if (!doorbell_answer(&loader->context.doorbell) && loader_deadline(loader) == NEVER)
        return;
    bool has_changed = loader->plugin_set->changes != loader->changes_seen;
    Scan *scan =
        loader->scan_state == SCAN_NEEDED || has_changed ? NULL : scanner_take(loader->scanner);
    if (scan)
        watcher_take_scan(loader, scan);
    builder_take_results(loader);
    builder_tidy(loader);
    groups_advance(loader);
    builder_start_jobs(loader);
    load_requests_advance(loader);
    if (loader->plugin_set->changes != loader->changes_seen) {
        loader->changes_seen = loader->plugin_set->changes;
        loader->scan_state = SCAN_NEEDED;
        groups_note_plugin_change(loader);
    }
    if (loader->scan_state == SCAN_NEEDED)
        watcher_ask_for_scan(loader);
}

int loader_descriptor(const Loader *loader)
{
    return loader->context.doorbell.descriptor;
}

int64_t loader_deadline(const Loader *loader)
{
    bool has_work =
        loader->scan_state == SCAN_NEEDED || loader->plugin_set->changes != loader->changes_seen;
    return loader->scanner && has_work ? 0 : NEVER;
}

Loader *loader_create(PluginSet *plugin_set, const LoaderOptions *options, Diag *diag)
{
    Loader *loader = diag_allocated(diag, calloc(1, sizeof *loader));
    if (!loader)
        return NULL;
    loader->plugin_set = plugin_set;
    loader->poll_files = options->poll_files;
    // The compiler counts the cores itself. A few more jobs keep them busy.
    loader->job_limit = process_core_count() + 2;
    JobContext *context = &loader->context;
    context->copies = options->copies ? copies_retain(options->copies) : NULL;
    CompilerOptions compiler = {.include_folder = options->include_folder, .native = true};
    if (doorbell_open(&context->doorbell, diag) &&
        (context->compiler = diag_allocated(diag, compiler_create(&compiler))) &&
        (!options->trial_program ||
         (context->trial_program = diag_allocated(diag, strdup(options->trial_program)))))
        return loader;
    loader_destroy(loader);
    return NULL;
}

void loader_destroy(Loader *loader)
{
    if (!loader)
        return;
    while (loader->units.count)
        unit_remove(loader, loader->units.count - 1);
    for (uint32_t i = 0; i < loader->jobs.count; i++)
        job_free(loader->jobs.items[i]);
    for (uint32_t i = 0; i < loader->builds.count; i++)
        build_release(loader->builds.items[i]);
    for (uint32_t i = 0; i < loader->groups.count; i++)
        group_free(loader->groups.items[i]);
    while (loader->requests.count)
        load_request_free(loader, loader->requests.items[0]);
    scanner_stop(loader->scanner);
    scan_free(loader->scan);
    array_free(&loader->units);
    array_free(&loader->jobs);
    array_free(&loader->builds);
    array_free(&loader->groups);
    array_free(&loader->requests);
    map_free(&loader->by_origin);
    strings_free(&loader->watched);
    compiler_destroy(loader->context.compiler);
    copies_release(loader->context.copies);
    free(loader->context.trial_program);
    doorbell_close(&loader->context.doorbell);
    free(loader);
}

// ---- Requests ----

// A path that cannot be made absolute is kept as it is, for the search to say what is wrong.
static bool add_paths(Strings *kept, const char *const *paths, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        errno = 0;
        char *absolute = *paths[i] ? path_absolute(paths[i]) : NULL;
        kept->failed |= !absolute && errno == ENOMEM;
        strings_add(kept, absolute ? absolute : paths[i]);
        free(absolute);
    }
    return !kept->failed;
}

static bool start_once(Loader *loader, Diag *diag)
{
    JobContext *context = &loader->context;
    if (!context->copies)
        context->copies = copies_create(diag);
    if (context->copies && !loader->scanner)
        loader->scanner = scanner_start(&context->doorbell, loader->poll_files, diag);
    return loader->scanner != NULL;
}

static LoadRequest *cannot_start(Loader *loader, LoadRequest *request, Diag *diag)
{
    if (request)
        load_request_free(loader, request);
    loader_report_failure(loader, NULL, diag, "");
    return NULL;
}

LoadRequest *
loader_request(Loader *loader, const char *const *paths, uint32_t count, unsigned how, Diag *diag)
{
    LoadRequest *request = calloc(1, sizeof *request);
    bool is_queued = request && add_paths(&request->paths, paths, count) &&
                     array_push(&loader->requests, request);
    if (!(is_queued || diag_no_memory(diag)) || !start_once(loader, diag))
        return cannot_start(loader, request, diag);
    request->how = how;
    doorbell_ring(&loader->context.doorbell);
    return request;
}

LoadRequest *loader_resume(Loader *loader,
                           const char *const *paths,
                           uint32_t count,
                           const uint64_t *kept_out,
                           uint32_t kept_out_count,
                           Diag *diag)
{
    LoadRequest *request = loader_request(loader, paths, count, LOAD_WATCH | LOAD_WHAT_CAN, diag);
    if (!request)
        return NULL;
    request->resumes = true;
    // Those that run now stay out too, in case they are rolled back before their files are built.
    const PluginList *plugins = &loader->plugin_set->plugins;
    for (uint32_t i = 0; i < kept_out_count + plugins->count; i++) {
        uint64_t id =
            i < kept_out_count ? kept_out[i] : plugins->items[i - kept_out_count]->image->build->id;
        if (!array_push(&request->kept_out, id) && !diag_no_memory(diag))
            return cannot_start(loader, request, diag);
    }
    return request;
}

bool load_request_is_done(const LoadRequest *request)
{
    return request->state == REQUEST_DONE;
}

bool loader_finish(Loader *loader, LoadRequest *request, json_t **report, Diag *diag)
{
    while (!load_request_is_done(request)) {
        struct pollfd bell = {.fd = loader_descriptor(loader), .events = POLLIN};
        wait_until(loader_deadline(loader), &bell, 1);
        loader_poll(loader);
    }
    bool loaded = !request->failed_count;
    if (!loaded)
        *diag = request->failure;
    if (report)
        *report = loaded ? json_incref(request->report) : NULL;
    load_request_free(loader, request);
    return loaded;
}

void loader_abandon(Loader *loader, LoadRequest *request)
{
    request->abandoned = true;
    if (load_request_is_done(request))
        load_request_free(loader, request);
}
