// Serves one request at a time: its units form one group, and are built whatever was tried before.
#include "loader/parts.h"

enum {
    RESTARTS_PER_UNIT = 3
};

static bool is_all_or_none(const LoadRequest *request)
{
    return !(request->how & LOAD_WHAT_CAN);
}

void load_request_note_failure(LoadRequest *request, const Diag *diag)
{
    if (!request->failed_count++)
        request->failure = *diag;
}

static void fail(Loader *loader, Diag *diag)
{
    loader_report_failure(loader, NULL, diag, "");
    load_request_note_failure(loader->request, diag);
}

void load_request_free(Loader *loader, LoadRequest *request)
{
    for (uint32_t i = loader->requests.count; i-- > 0;)
        if (loader->requests.items[i] == request)
            array_remove(&loader->requests, i);
    strings_free(&request->paths);
    array_free(&request->kept_out);
    json_decref(request->report);
    free(request);
}

// All the memory is got before any unit is disturbed, so that a failure here changes nothing.
bool load_request_gather_units(Loader *loader, const Scan *scan)
{
    LoadRequest *request = loader->request;
    Group *group = loader->scan_state == SCAN_CURRENT ? group_create(loader) : NULL;
    if (!group || !array_reserve(&group->members, scan->found.count)) {
        loader->scan_state = SCAN_NEEDED;
        return false;
    }
    request->state = REQUEST_LOADING;
    request->group = group;
    group->request = request;
    for (uint32_t i = 0; i < scan->errors.count; i++)
        fail(loader, &scan->errors.items[i]);
    if (request->failed_count && is_all_or_none(request))
        return false;
    for (uint32_t i = 0; i < scan->found.count; i++) {
        if (!scan->found.items[i].requested)
            continue;
        Unit *unit = unit_for(loader, scan->found.items[i].recipe.origin);
        // The builds that it was holding back go on without it.
        if (unit->group && unit->state == UNIT_FAILED)
            group_reopen(unit->group);
        group_add(group, unit);
        unit->optional = !is_all_or_none(request);
        unit_rebuild(unit);
        request->restarts_left += RESTARTS_PER_UNIT;
    }
    return true;
}

static void report_nothing_found(Loader *loader)
{
    const Strings *paths = &loader->request->paths;
    Diag diag;
    diag_set(&diag, RH_ERROR_BAD_PLUGIN, "%s", paths->list.items[0]);
    for (uint32_t i = 1; i < paths->list.count; i++)
        diag_append(&diag, ", %s", paths->list.items[i]);
    const char *cause = "no source with RH_PLUGIN, and no shared object with a manifest";
    if (loader->request->how == (LOAD_WATCH | LOAD_WHAT_CAN)) {
        log_write(loader->plugin_set->log,
                  RH_LOG_INFO,
                  "%s: no plugin yet (%s); watching",
                  diag.message,
                  cause);
        return;
    }
    diag_append(&diag, ": no plugin there: %s", cause);
    fail(loader, &diag);
}

static void watch_paths(Loader *loader, const Strings *paths)
{
    for (uint32_t i = 0; i < paths->list.count; i++) {
        const char *path = paths->list.items[i];
        bool is_new = path[0] == '/';
        for (uint32_t k = 0; is_new && k < loader->watched.list.count; k++)
            is_new = strcmp(loader->watched.list.items[k], path) != 0;
        if (is_new)
            strings_add(&loader->watched, path);
    }
    if (loader->watched.failed)
        log_error(loader->plugin_set->log, "out of memory: not all paths are watched");
    loader->watched.failed = false;
}

// Builds that still wait stay in the group, and the watcher goes on with those that it watches.
static void answer(Loader *loader, LoadRequest *request)
{
    bool has_paths = request->paths.list.count > 0;
    if (!request->loaded_count && !request->failed_count && has_paths && !request->resumes)
        report_nothing_found(loader);
    if (request->loaded_count && request->failed_count)
        log_warning(loader->plugin_set->log,
                    "not all plugins loaded: %u did, and %u did not",
                    request->loaded_count,
                    request->failed_count);
    if (request->how & LOAD_WATCH && !(request->failed_count && is_all_or_none(request)))
        watch_paths(loader, &request->paths);
    if (has_paths)
        loader->scan_state = SCAN_NEEDED;
    loader->request = request->group->request = NULL;
    request->state = REQUEST_DONE;
    if (request->abandoned)
        load_request_free(loader, request);
}

void load_requests_advance(Loader *loader)
{
    LoadRequest *request = loader->request;
    if (request && request->group && group_is_waiting(request->group))
        answer(loader, request);
    for (uint32_t i = 0; !loader->request && i < loader->requests.count; i++) {
        if (loader->requests.items[i]->state != REQUEST_QUEUED)
            continue;
        loader->request = loader->requests.items[i];
        loader->request->state = REQUEST_SEARCHING;
        loader->scan_state = SCAN_NEEDED;
    }
}
