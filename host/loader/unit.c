// A unit's life: its making, the ends of its attempts, and the report of a failed one.
#include "loader/parts.h"

Unit *unit_for(Loader *loader, const char *origin)
{
    Unit *unit = string_map_get(&loader->by_origin, origin);
    if (unit || !array_reserve(&loader->units, 1) || !map_reserve(&loader->by_origin, 1) ||
        !(unit = calloc(1, sizeof *unit + strlen(origin) + 1)))
        return unit;
    memcpy(unit->origin, origin, strlen(origin) + 1);
    loader->units.items[loader->units.count++] = unit;
    string_map_set(&loader->by_origin, unit->origin, unit);
    return unit;
}

void unit_remove(Loader *loader, uint32_t index)
{
    Unit *unit = loader->units.items[index];
    unit_rest(unit);
    map_remove(&loader->by_origin, string_map_find(&loader->by_origin, unit->origin));
    array_remove(&loader->units, index);
    file_set_free(&unit->inputs);
    file_set_free(&unit->data_files);
    free(unit);
}

LoadRequest *unit_request(const Unit *unit)
{
    return unit->group ? unit->group->request : NULL;
}

const Plugin *unit_running(const Loader *loader, const Unit *unit)
{
    return plugin_set_find(loader->plugin_set, unit->name);
}

void unit_drop_job(Unit *unit)
{
    if (unit->job)
        job_cancel(unit->job);
    unit->job = NULL;
}

static void reset(Unit *unit, UnitState state)
{
    unit_drop_job(unit);
    build_release(unit->candidate);
    unit->candidate = NULL;
    unit->state = state;
}

void unit_rebuild(Unit *unit)
{
    unit->has_failed |= unit->state == UNIT_REFUSED;
    // Even if the files return to what they were, the candidate has to be made again.
    if (unit->candidate)
        unit->recipe_hash = 0;
    reset(unit, UNIT_BUILDING);
    group_reopen(unit->group);
}

void unit_rest(Unit *unit)
{
    reset(unit, UNIT_IDLE);
    group_leave(unit);
}

void unit_give_up(Unit *unit, const Diag *diag)
{
    if (unit_request(unit))
        load_request_note_failure(unit_request(unit), diag);
    reset(unit, UNIT_FAILED);
    unit->has_failed = true;
    if (unit->optional)
        group_leave(unit);
    else if (unit->group)
        group_reopen(unit->group);
}

void unit_fail(Loader *loader, Unit *unit, Diag *diag, const char *details)
{
    loader_report_failure(loader, unit, diag, details);
    unit_give_up(unit, diag);
    // Its group may be able to move on, even if this poll has passed it already.
    doorbell_ring(&loader->context.doorbell);
}

void unit_fail_for_memory(Loader *loader, Unit *unit)
{
    Diag diag;
    diag_set(&diag, RH_ERROR_NO_MEMORY, "%s: out of memory", unit->origin);
    unit_fail(loader, unit, &diag, "");
}

// Every line moves by as much, so that a compiler's carets still point at the right column.
void add_indented(Text *text, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        text_add(text, "\n  ");
        text_add_bytes(text, lines, length);
        lines += length + (lines[length] == '\n');
    }
}

void loader_report(Loader *loader, const Unit *unit, HistoryKind kind, const char *message)
{
    enum {
        MAX_LOGGED = 64 << 10 // Bytes.
    };
    PluginSet *plugin_set = loader->plugin_set;
    log_write(plugin_set->log,
              kind == HISTORY_UNCHANGED ? RH_LOG_INFO
              : kind == HISTORY_WARNING ? RH_LOG_WARNING
                                        : RH_LOG_ERROR,
              "%.*s%s",
              MAX_LOGGED,
              message,
              strlen(message) > MAX_LOGGED ? "\n  (`rehull ctl history` has the rest)" : "");
    const char *name = unit ? unit->name : "";
    const char *file = unit ? unit->origin : NULL;
    history_add(&plugin_set->history,
                &(HistoryEntry){.kind = kind,
                                .tick = plugin_set->schedule->state->tick,
                                .message = message,
                                .plugins = &name,
                                .plugin_count = *name != '\0',
                                .files = &file,
                                .file_count = file != NULL});
}

void loader_report_failure(Loader *loader, const Unit *unit, Diag *diag, const char *details)
{
    if (diag->code != RH_ERROR_BAD_PLUGIN && diag->code != RH_ERROR_REFUSED)
        diag->code = RH_ERROR_LOAD_FAILED;
    const Plugin *running = unit ? unit_running(loader, unit) : NULL;
    Text text = {0};
    if (running)
        text_format(&text,
                    "%s: not reloaded; build %s is still %s\n  ",
                    unit->name,
                    running->image->build->label,
                    module_is_running(running->module) ? "running" : "suspended");
    text_add(&text, diag->message);
    add_indented(&text, details);
    loader_report(loader,
                  unit,
                  history_failure_kind(diag->code),
                  text.failed ? diag->message : text.bytes);
    if (!text.failed)
        diag_set(diag, diag->code, "%s", text.bytes);
    text_free(&text);
}
