// Starts the jobs that units wait for, and takes their results.
#include "loader/parts.h"

#include <stdio.h>

// ---- Starting ----

// Gives whether somebody is in the middle of writing the file.
static bool add_input(const Loader *loader, const char *path, JobInput *input)
{
    const FileState *state = file_set_find(&loader->scan->files, path);
    if (state)
        file_set_add(&input->files, *state);
    return state && state->being_written;
}

// False if it is too early. A request does not wait for a writer.
static bool describe_build(const Loader *loader, const Unit *unit, JobInput *input)
{
    input->recipe = unit->found->recipe;
    input->is_patient = !unit_request(unit);
    input->half_written = unit->half_written;
    bool being_written = add_input(loader, unit->origin, input);
    for (uint32_t i = 0; i < input->recipe.source_count; i++)
        being_written |= add_input(loader, input->recipe.sources[i], input);
    for (uint32_t i = 0; i < unit->inputs.list.count; i++)
        being_written |= add_input(loader, unit->inputs.list.items[i].path, input);
    if (!being_written || unit_request(unit))
        return true;
    file_set_free(&input->files);
    return false;
}

static void start_job(Loader *loader, Unit *unit)
{
    if (!array_reserve(&loader->jobs, 1) ||
        !array_reserve(&loader->builds, loader->jobs.count + 1)) {
        unit_fail_for_memory(loader, unit);
        return;
    }
    JobInput input = {.build = unit->candidate};
    if (!input.build && !describe_build(loader, unit, &input))
        return;
    if (!input.build)
        unit->scan_number = loader->scan_number;
    Diag diag;
    if ((unit->job = job_start(&loader->context, &input, &diag))) {
        loader->jobs.items[loader->jobs.count++] = unit->job;
        return;
    }
    diag_prefix(&diag, "%s: ", unit->origin);
    unit_fail(loader, unit, &diag, "");
}

// Compilers and quick jobs are counted apart, so that a trial never queues behind a compiler.
void builder_start_jobs(Loader *loader)
{
    uint32_t running[2] = {0, 0};
    for (uint32_t i = 0; i < loader->jobs.count; i++)
        running[loader->jobs.items[i]->input.recipe.source_count > 0]++;
    for (uint32_t i = 0; i < loader->units.count; i++) {
        Unit *unit = loader->units.items[i];
        bool builds = unit->state == UNIT_BUILDING && loader->scan_state == SCAN_CURRENT;
        if (unit->job || (!builds && unit->state != UNIT_TRYING))
            continue;
        if (builds && !unit->found && loader->scan->complete) {
            Diag diag;
            diag_set(&diag, RH_ERROR_BAD_PLUGIN, "%s: it has been removed", unit->origin);
            unit_fail(loader, unit, &diag, "");
        } else if (!builds || unit->found) {
            uint32_t *count = &running[builds && unit->found->recipe.source_count];
            if (*count < loader->job_limit)
                start_job(loader, unit);
            *count += unit->job != NULL;
        }
    }
}

// ---- Results ----

// A library that has arrived or changed may be what the plugins beside it lacked.
static void take_library(Loader *loader, Unit *library, const char *folder)
{
    for (uint32_t i = 0; i < loader->units.count; i++) {
        Unit *unit = loader->units.items[i];
        if (unit->state == UNIT_FAILED && unit->scan_number < library->scan_number && unit->found &&
            !unit->half_written.stamp.size && strcmp(unit->found->recipe.folder, folder) == 0) {
            unit->recipe_hash = 0;
            loader->scan_state = SCAN_NEEDED;
        }
    }
    // If it used to be a plugin, then the user should know why nothing happens.
    if (!library->name[0]) {
        unit_rest(library);
        return;
    }
    Diag diag;
    diag_set(&diag,
             RH_ERROR_BAD_PLUGIN,
             "%s: not a plugin any more: it does not export rh_plugin",
             library->origin);
    unit_fail(loader, library, &diag, "");
}

static void report_warnings(Loader *loader, const Unit *unit, const char *warnings)
{
    if (!*warnings)
        return;
    Text text = {0};
    text_format(&text, "%s: compiled with warnings", unit->origin);
    add_indented(&text, warnings);
    loader_report(loader, unit, HISTORY_WARNING, text_string(&text));
    text_free(&text);
}

// The scanner must be told of any file that it does not look at yet.
static void keep_files(Loader *loader, FileSet *kept, FileSet *files, const FileSet *known)
{
    for (uint32_t i = 0; i < files->list.count; i++)
        if (!file_set_find(known, files->list.items[i].path))
            loader->scan_state = SCAN_NEEDED;
    file_set_free(kept);
    *kept = *files;
    *files = (FileSet){0};
}

static void take_build(Loader *loader, Unit *unit, Job *job)
{
    LoadRequest *request = unit_request(unit);
    if (job->compilation.cache_trouble.length)
        log_write(loader->plugin_set->log,
                  RH_LOG_INFO,
                  "compiled objects are not kept for next time: %s",
                  job->compilation.cache_trouble.bytes);
    if (job->is_stale)
        loader->scan_state = SCAN_NEEDED;
    if (job->is_stale && (!request || request->restarts_left)) {
        if (request)
            request->restarts_left--;
        file_set_add_all(&unit->inputs, &job->files);
        return;
    }
    unit->recipe_hash = job->is_stale ? 0 : hash_recipe(&job->input.recipe);
    unit->half_written = job->half_written;
    keep_files(loader, &unit->inputs, &job->files, &job->input.files);
    keep_files(loader, &unit->data_files, &job->data_files, &loader->scan->files);
    const char *messages = text_string(&job->compilation.messages);
    // A slow writer's file is reported once, however many times it grows.
    if (job->has_only_grown && !request) {
        unit_give_up(unit, &job->diag);
    } else if (!job->succeeded) {
        unit_fail(loader, unit, &job->diag, messages);
    } else if (!job->build) {
        take_library(loader, unit, job->input.recipe.folder);
    } else {
        snprintf(unit->name, sizeof unit->name, "%s", job->build->plugin->name);
        report_warnings(loader, unit, messages);
        unit->candidate = build_retain(job->build);
        unit->state = UNIT_BUILT;
    }
}

void builder_take_results(Loader *loader)
{
    for (uint32_t i = 0; i < loader->units.count; i++) {
        Unit *unit = loader->units.items[i];
        Job *job = unit->job;
        if (!job || !job->done)
            continue;
        unit->job = NULL;
        job->cancelled = true; // Nobody waits for it any more.
        if (unit->state == UNIT_BUILDING)
            take_build(loader, unit, job);
        else if (job->succeeded)
            unit->state = UNIT_TRIED;
        else
            unit_fail(loader, unit, &job->diag, "");
    }
}

void builder_tidy(Loader *loader)
{
    for (uint32_t i = loader->jobs.count; i-- > 0;) {
        Job *job = loader->jobs.items[i];
        if (!job->cancelled || !job->done)
            continue;
        if (job->build) // Room for it was made when the job started.
            loader->builds.items[loader->builds.count++] = build_retain(job->build);
        job_free(job);
        array_remove(&loader->jobs, i);
    }
    for (uint32_t i = loader->builds.count; i-- > 0;) {
        if (loader->builds.items[i]->references > 1)
            continue;
        scanner_release_build(loader->scanner, loader->builds.items[i]);
        array_remove(&loader->builds, i);
    }
}
