#include "loader/requests.h"

#include "loader/watcher.h"

static void fail_request(Pipeline *pipeline, Diag *diag)
{
    pipeline_fail(pipeline, NULL, diag, "");
}

static void fail_for_memory(Pipeline *pipeline, const char *path)
{
    Diag diag;
    diag_set(&diag, RH_ERROR_NO_MEMORY, "%s: out of memory", path);
    fail_request(pipeline, &diag);
}

static bool is_all_or_none(const LoadRequest *request)
{
    return !(request->how & LOAD_WHAT_CAN);
}

static void search_paths(Pipeline *pipeline, Recipes *recipes)
{
    const LoadRequest *request = pipeline->request;
    for (uint32_t i = 0; i < request->path_count; i++) {
        const char *path = request->paths[i];
        Diag diag;
        if (request->how & LOAD_WATCH && path[0] == '/' && !watcher_add_root(pipeline, path))
            fail_for_memory(pipeline, path);
        else if (!sources_find(path, pipeline->memory, recipes, &diag))
            fail_request(pipeline, &diag);
    }
}

static void enlist(Pipeline *pipeline, Unit *unit, uint64_t group)
{
    pipeline_restart(pipeline, unit);
    unit->group = group;
    unit->requested = true;
    unit->optional = !is_all_or_none(pipeline->request);
    unit->restarts = 0;
}

// All the units are made before any is disturbed, so that a failure here changes nothing.
static void enlist_all(Pipeline *pipeline, const Recipes *recipes)
{
    const LoadRequest *request = pipeline->request;
    for (uint32_t i = 0; i < recipes->list.count; i++)
        if (!pipeline_unit(pipeline, &recipes->list.items[i]))
            fail_for_memory(pipeline, recipes->list.items[i].origin);
    if (request->failed_count && is_all_or_none(request))
        return;
    uint64_t group = ++pipeline->last_group;
    for (uint32_t i = 0; i < recipes->list.count; i++) {
        const Recipe *recipe = &recipes->list.items[i];
        Unit *unit = string_map_get(&pipeline->by_origin, recipe->origin);
        if (unit) {
            enlist(pipeline, unit, group);
            unit->named |= !recipe->found;
        }
    }
}

void request_begin(Pipeline *pipeline)
{
    pipeline->roots_before_request = pipeline->roots.count;
    Diag diag;
    Workshop *workshop = &pipeline->workshop;
    if (!workshop->copies && !(workshop->copies = copies_create(&diag))) {
        fail_request(pipeline, &diag);
        return;
    }
    Recipes recipes = {0};
    search_paths(pipeline, &recipes);
    if (pipeline->request->failed_count && is_all_or_none(pipeline->request))
        watcher_drop_roots(pipeline, pipeline->roots_before_request);
    else
        enlist_all(pipeline, &recipes);
    recipes_free(&recipes);
}

static void report_nothing_found(Pipeline *pipeline)
{
    const LoadRequest *request = pipeline->request;
    Diag diag;
    diag_set(&diag, RH_ERROR_BAD_PLUGIN, "%s", request->paths[0]);
    for (uint32_t i = 1; i < request->path_count; i++)
        diag_append(&diag, ", %s", request->paths[i]);
    const char *cause = "no source with RH_PLUGIN, and no shared object with a manifest";
    if (request->how == (LOAD_WATCH | LOAD_WHAT_CAN)) {
        pipeline_note(pipeline,
                      RH_LOG_INFO,
                      "",
                      "%s: no plugin yet (%s); watching",
                      diag.message,
                      cause);
        return;
    }
    diag_append(&diag, ": no plugin there: %s", cause);
    fail_request(pipeline, &diag);
}

static void answer(Rendezvous *rendezvous, void *argument)
{
    LoadRequest *request = argument;
    request->done = true;
    if (request->abandoned)
        rendezvous_free_request(rendezvous, request);
}

void request_answer_if_done(Pipeline *pipeline)
{
    LoadRequest *request = pipeline->request;
    if (!request)
        return;
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->requested && unit_is_under_way(pipeline->units.items[i]))
            return;
    if (!request->loaded_count && !request->failed_count && request->path_count)
        report_nothing_found(pipeline);
    if (request->loaded_count && request->failed_count)
        pipeline_note(pipeline,
                      RH_LOG_WARNING,
                      "",
                      "not all plugins loaded: %u did, and %u did not",
                      request->loaded_count,
                      request->failed_count);
    if (request->failed_count && is_all_or_none(request))
        watcher_drop_roots(pipeline, pipeline->roots_before_request);
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        pipeline->units.items[i]->requested = pipeline->units.items[i]->named = false;
    pipeline->request = NULL;
    pipeline->round_due = true;
    pipeline_ask(pipeline, answer, request);
}
