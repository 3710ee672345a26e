#include "plugins/history_json.h"

#include "types/layout_json.h"
#include "json/build.h"
#include "json/write.h"

static const char *const kind_names[HISTORY_KINDS] = {
    [HISTORY_LOAD] = "load",
    [HISTORY_RELOAD] = "reload",
    [HISTORY_ROLLBACK] = "rollback",
    [HISTORY_UNLOAD] = "unload",
    [HISTORY_REFUSED] = "refused",
    [HISTORY_LOAD_FAILED] = "load_failed",
    [HISTORY_BAD_PLUGIN] = "bad_plugin",
    [HISTORY_FAULT] = "fault",
    [HISTORY_SUSPENDED] = "suspended",
    [HISTORY_DATA] = "data",
    [HISTORY_REWIND] = "rewind",
    [HISTORY_RESTART] = "restart",
    [HISTORY_WARNING] = "warning",
    [HISTORY_UNCHANGED] = "unchanged",
    [HISTORY_BAD_DATA] = "data",
};

static bool is_failure(HistoryKind kind)
{
    return kind == HISTORY_REFUSED || kind == HISTORY_LOAD_FAILED || kind == HISTORY_BAD_PLUGIN ||
           kind == HISTORY_FAULT || kind == HISTORY_SUSPENDED || kind == HISTORY_BAD_DATA;
}

static json_t *strings_to_json(const HistoryEvent *event, HistoryStrings strings)
{
    json_t *array = json_array();
    const char *string = history_string(event, strings.offset);
    for (uint32_t i = 0; i < strings.count; i++, string += strlen(string) + 1)
        json_push(&array, json_printable(string));
    return array;
}

static json_t *component_to_json(const HistoryEvent *event, const HistoryComponent *component)
{
    json_t *json = json_object();
    json_put(&json, "key", json_printable(history_string(event, component->key)));
    json_put(&json, "role", json_string(role_name(component->role)));
    json_put(&json, "verdict", json_string(verdict_name(component->verdict)));
    json_put(&json,
             "old_hash",
             component->has_old_hash ? hash_to_json(component->old_hash) : json_null());
    json_put(&json,
             "new_hash",
             component->has_new_hash ? hash_to_json(component->new_hash) : json_null());
    json_put(&json, "loss", json_boolean(component->loses));
    json_put(&json, "changes", strings_to_json(event, component->changes));
    json_put(&json, "values", json_integer((json_int_t)component->values));
    if (event->kind == HISTORY_ROLLBACK) {
        json_put(&json, "restored", json_integer((json_int_t)component->restored));
        json_put(&json, "overwritten", json_integer((json_int_t)component->overwritten));
    }
    return json;
}

json_t *history_components_to_json(const HistoryEvent *event)
{
    json_t *components = json_array();
    for (uint32_t i = 0; i < event->component_count; i++)
        json_push(&components, component_to_json(event, &event->components[i]));
    return components;
}

static json_t *describe(const HistoryEvent *event, bool in_full)
{
    json_t *json = json_object();
    json_put(&json, "id", json_integer((json_int_t)event->id));
    if (in_full)
        json_put(&json, "time", json_real((double)event->time_ms / 1000));
    json_put(&json, "tick", json_integer((json_int_t)event->tick));
    json_put(&json, "kind", json_string(kind_names[event->kind]));
    json_put(&json, "plugins", strings_to_json(event, event->plugins));
    if (in_full) {
        json_put(&json, "failed", json_boolean(is_failure(event->kind)));
        json_put(&json, "files", strings_to_json(event, event->files));
        json_put(&json, "message", json_printable(history_string(event, event->message)));
    }
    if (in_full && history_changes_plugins(event->kind)) {
        json_put(&json, "builds", strings_to_json(event, event->builds));
        json_put(&json,
                 "checkpoint",
                 event->checkpoint ? json_integer((json_int_t)event->checkpoint) : json_null());
        json_put(&json, "components", history_components_to_json(event));
    }
    if (history_changes_plugins(event->kind))
        json_put(&json, "pause_us", json_integer(event->pause_us));
    return json;
}

json_t *history_event_to_json(const HistoryEvent *event)
{
    return describe(event, true);
}

json_t *history_to_json(const History *history, uint64_t after)
{
    json_t *events = json_array();
    for (const HistoryEvent *event; (event = history_next(history, after)); after = event->id)
        json_push(&events, history_event_to_json(event));
    return events;
}

json_t *history_pauses_to_json(const History *history)
{
    json_t *pauses = json_array();
    uint64_t after = 0;
    for (const HistoryEvent *event; (event = history_next(history, after)); after = event->id)
        if (history_changes_plugins(event->kind))
            json_push(&pauses, describe(event, false));
    return pauses;
}
