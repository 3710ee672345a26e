#include "loader/unit.h"

#include <limits.h>
#include <stdio.h>
#include <xxhash.h>

enum {
    MAX_RESTARTS = 3 // A request is answered, even if its files never stop changing.
};

Unit *unit_create(const char *origin)
{
    Unit *unit = calloc(1, sizeof *unit + strlen(origin) + 1);
    if (unit)
        memcpy(unit->origin, origin, strlen(origin) + 1);
    return unit;
}

void unit_free(Unit *unit)
{
    unit_make_idle(unit);
    job_free(unit->job);
    array_free(&unit->inputs);
    array_free(&unit->data);
    arena_free(&unit->arena);
    free(unit);
}

// Gives its place, or the count if out of memory.
static uint32_t add_input(Unit *unit, const char *path, Tracker *tracker)
{
    TrackedFile *file = tracker_track(tracker, path);
    uint32_t at = 0;
    while (at < unit->inputs.count && unit->inputs.items[at].file != file)
        at++;
    if (file && at == unit->inputs.count && array_reserve(&unit->inputs, 1))
        unit->inputs.items[unit->inputs.count++] = (Input){file, file->hash};
    return at;
}

static bool has_added(Unit *unit, const char *path, Tracker *tracker)
{
    uint32_t at = add_input(unit, path, tracker);
    return at < unit->inputs.count;
}

static uint64_t hash_recipe(const Recipe *recipe)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < recipe->source_count; i++)
        hash = XXH3_64bits_withSeed(recipe->sources[i], strlen(recipe->sources[i]), hash);
    return hash | 1;
}

bool unit_set_recipe(Unit *unit, const Recipe *recipe, Tracker *tracker)
{
    uint64_t hash = hash_recipe(recipe);
    unit->recipe.found = recipe->found;
    if (hash == unit->recipe_hash)
        return true;
    bool added = has_added(unit, unit->origin, tracker);
    for (uint32_t i = 0; added && i < recipe->source_count; i++)
        added = has_added(unit, recipe->sources[i], tracker);
    Arena arena = {0};
    Recipe copy;
    if (!added || !recipe_copy(&arena, &copy, recipe)) {
        arena_free(&arena);
        return false;
    }
    arena_free(&unit->arena);
    unit->arena = arena;
    unit->recipe = copy;
    unit->recipe_hash = hash;
    return true;
}

bool unit_adopt_inputs(Unit *unit, bool keep, Tracker *tracker)
{
    // Those that are still read gather at the front, behind the origin.
    const Strings *paths = &unit->job->compilation.inputs;
    uint32_t read_count = 1;
    for (uint32_t i = 0; i < paths->list.count; i++) {
        uint32_t at = add_input(unit, paths->list.items[i], tracker);
        if (at == unit->inputs.count)
            return false;
        if (at < read_count)
            continue;
        Input input = unit->inputs.items[at];
        unit->inputs.items[at] = unit->inputs.items[read_count];
        unit->inputs.items[read_count++] = input;
    }
    if (!keep)
        unit->inputs.count = read_count;
    return true;
}

TrackedFile *track_data_file(Tracker *tracker, const Build *build, uint32_t index)
{
    const char *name = build->plugin->data[index].path;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", build->folder, name);
    return tracker_track(tracker, name[0] == '/' ? name : path);
}

bool unit_adopt_build(Unit *unit, Build *build, Tracker *tracker)
{
    unit->data.count = 0;
    for (uint32_t i = 0; tracker->watch && i < build->plugin->data_count; i++) {
        TrackedFile *file = track_data_file(tracker, build, i);
        if (!file || !array_push(&unit->data, file))
            return false;
    }
    snprintf(unit->name, sizeof unit->name, "%s", build->plugin->name);
    unit->candidate = build_retain(build);
    unit->state = UNIT_READY;
    return true;
}

bool unit_is_under_way(const Unit *unit)
{
    return unit->state == UNIT_PREPARING || unit->state == UNIT_READY || unit->state == UNIT_TRYING;
}

bool unit_is_parked(const Unit *unit)
{
    return unit->state == UNIT_WAITING || unit->state == UNIT_HELD;
}

bool unit_is_ready_in(const Unit *unit, uint64_t group)
{
    return unit->group == group && unit->state == UNIT_READY;
}

bool unit_is_new(const Unit *unit)
{
    for (uint32_t i = 0; i < unit->inputs.count; i++)
        if (unit->inputs.items[i].file->hash != unit->inputs.items[i].tried)
            return true;
    return unit->recipe_hash != unit->tried_recipe;
}

void unit_mark_tried(Unit *unit)
{
    for (uint32_t i = 0; i < unit->inputs.count; i++)
        unit->inputs.items[i].tried = unit->inputs.items[i].file->hash;
    unit->tried_recipe = unit->recipe_hash;
}

bool unit_job_is_stale(const Unit *unit)
{
    for (uint32_t i = 0; i < unit->inputs.count; i++) {
        const TrackedFile *file = unit->inputs.items[i].file;
        // We learn of a new header only from the compiler, so its time is all there is to go by.
        bool stale = file->first_seen > unit->job_round && file->touched == file->first_seen
                         ? file->being_written || file->stamp.changed >= unit->job->started_at
                         : file->touched > unit->job_round;
        if (stale)
            return true;
    }
    return unit->recipe_hash != unit->job_recipe;
}

void unit_cancel_if_stale(Unit *unit)
{
    if (!unit->job || unit->job->cancelled || !unit_job_is_stale(unit))
        return;
    if (!unit->requested || (unit->watched && unit->restarts++ < MAX_RESTARTS))
        job_cancel(unit->job);
}

bool unit_is_being_written(const Unit *unit)
{
    for (uint32_t i = 0; i < unit->inputs.count; i++)
        if (unit->inputs.items[i].file->being_written)
            return true;
    return false;
}

void unit_make_idle(Unit *unit)
{
    job_cancel(unit->job);
    build_release(unit->candidate);
    unit->candidate = NULL;
    unit->state = UNIT_IDLE;
    unit->planned = false;
    unit->tested = false;
    unit->told = false;
}
