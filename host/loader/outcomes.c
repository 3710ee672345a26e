#include "loader/outcomes.h"

#include "os/clock.h"

// A watched file that looks half-written is given this long to change, before it is reported.
#define HESITATION (250 * MILLISECOND)

static void end_job(Unit *unit)
{
    job_free(unit->job);
    unit->job = NULL;
    unit->ripe = false;
}

static bool compiles(const Unit *unit)
{
    return unit->state == UNIT_PREPARING && unit->recipe.source_count;
}

static void start_job(Pipeline *pipeline, Unit *unit)
{
    Recipe recipe = unit->recipe;
    recipe.found &= !unit->named;
    Diag diag;
    unit->job = unit->state == UNIT_TRYING ? job_try(&pipeline->workshop, unit->candidate, &diag)
                                           : job_prepare(&pipeline->workshop, &recipe, &diag);
    if (unit->state == UNIT_PREPARING) {
        unit->job_recipe = unit->recipe_hash;
        unit->job_round = pipeline->tracker.round;
    }
    if (!unit->job) {
        diag_prefix(&diag, "%s: ", unit->origin);
        pipeline_fail(pipeline, unit, &diag, "");
    }
}

static bool needs_job(const Unit *unit)
{
    if (unit->job)
        return false;
    if (unit->state == UNIT_PREPARING)
        return unit->requested || !unit_is_being_written(unit);
    return unit->state == UNIT_TRYING;
}

// Compilers and quick jobs are counted apart, so that a trial never queues behind a compiler.
void outcomes_start_jobs(Pipeline *pipeline)
{
    uint32_t running[2] = {0, 0};
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->job && unit->job->done && unit->job->cancelled)
            end_job(unit);
        running[compiles(unit)] += unit->job && !unit->job->done;
    }
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (needs_job(unit) && running[compiles(unit)]++ < pipeline->job_limit)
            start_job(pipeline, unit);
    }
}

static void take_trial(Pipeline *pipeline, Unit *unit)
{
    if (unit->job->succeeded) {
        unit->tested = true;
        unit->state = UNIT_READY;
    } else {
        pipeline_fail(pipeline, unit, &unit->job->diag, "");
    }
    end_job(unit);
}

static int64_t ripe_at(const Unit *unit)
{
    const Job *job = unit->job;
    bool looks_half_written =
        !job->succeeded && (job->incomplete || !unit->inputs.items[0].file->stamp.size);
    return looks_half_written && !unit->requested ? job->ended_at + HESITATION : 0;
}

int64_t outcomes_check_jobs(Pipeline *pipeline)
{
    int64_t deadline = NEVER;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!unit->job || !unit->job->done || unit->job->cancelled)
            continue;
        if (unit->job->is_trial)
            take_trial(pipeline, unit);
        else if (ripe_at(unit) <= clock_now())
            unit->ripe = pipeline->round_due = true;
        else if (ripe_at(unit) < deadline)
            deadline = ripe_at(unit);
    }
    return deadline;
}

// A slow writer's file is reported once, however many times it grows.
static bool has_only_grown(Unit *unit)
{
    const TrackedFile *file = unit->inputs.items[0].file;
    bool incomplete = unit->job->incomplete;
    bool grown = incomplete && unit->incomplete_size && file->stamp.size > unit->incomplete_size &&
                 hash_file_start(file->path, unit->incomplete_size) == unit->incomplete_hash;
    unit->incomplete_size = incomplete ? file->stamp.size : 0;
    unit->incomplete_hash = file->hash;
    return grown;
}

// A library that has arrived or changed may be what the plugins beside it lacked.
static void take_library(Pipeline *pipeline, Unit *library)
{
    uint64_t changed = library->inputs.items[0].file->changed;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->failed && unit->state == UNIT_IDLE && unit->job_round < changed &&
            !unit->incomplete_size && strcmp(unit->recipe.folder, library->recipe.folder) == 0 &&
            unit != library)
            unit->tried_recipe = 0;
    }
    // If it used to be a plugin, then the user should know why nothing happens.
    if (!library->name[0]) {
        pipeline_rest(pipeline, library);
        return;
    }
    Diag diag;
    diag_set(&diag,
             RH_ERROR_BAD_PLUGIN,
             "%s: not a plugin any more: it does not export rh_plugin",
             library->origin);
    pipeline_fail(pipeline, library, &diag, "");
}

static void take_success(Pipeline *pipeline, Unit *unit)
{
    Job *job = unit->job;
    if (job->compilation.messages.length)
        pipeline_note(pipeline,
                      RH_LOG_WARNING,
                      job->compilation.messages.bytes,
                      "%s: compiled with warnings",
                      unit->origin);
    if (!job->build) {
        take_library(pipeline, unit);
    } else if (unit_adopt_build(unit, job->build, &pipeline->tracker)) {
        pipeline_replan(pipeline, unit);
    } else {
        diag_set(&job->diag, RH_ERROR_NO_MEMORY, "%s: out of memory", unit->origin);
        pipeline_fail(pipeline, unit, &job->diag, "");
    }
}

static void take_build(Pipeline *pipeline, Unit *unit)
{
    Job *job = unit->job;
    // A compiler that stops early has not read all that the last build did.
    bool keep = !job->succeeded || unit->recipe_hash != unit->job_recipe;
    if (!unit_adopt_inputs(unit, keep, &pipeline->tracker)) {
        job->succeeded = false;
        diag_set(&job->diag, RH_ERROR_NO_MEMORY, "%s: out of memory", unit->origin);
    }
    unit_cancel_if_stale(unit);
    if (job->cancelled)
        return;
    bool stale = unit_job_is_stale(unit);
    unit_mark_tried(unit);
    unit->data.count = 0;
    if (has_only_grown(unit) && !unit->requested)
        pipeline_give_up(pipeline, unit, &job->diag);
    else if (!job->succeeded)
        pipeline_fail(pipeline, unit, &job->diag, text_string(&job->compilation.messages));
    else
        take_success(pipeline, unit);
    if (stale)
        unit->tried_recipe = 0;
}

void outcomes_take_builds(Pipeline *pipeline)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!unit->ripe)
            continue;
        if (!unit->job->cancelled)
            take_build(pipeline, unit);
        end_job(unit);
    }
}
