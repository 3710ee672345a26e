// Commands that show where time and memory go.
#include "console/commands.h"
#include "console/render.h"
#include "ecs/component.h"
#include "ecs/query.h"
#include "ecs/table.h"
#include "plan/keys.h"
#include "plugins/history_json.h"
#include "rewind/timeline.h"
#include "schedule/switches.h"
#include "types/layout_json.h"
#include "json/build.h"
#include "json/write.h"

static int64_t mean_time(const Callback *callback)
{
    return callback && callback_runs(callback) ? callback_time_mean(callback->time) : 0;
}

const Callback *console_slowest_callback(const Console *console)
{
    const Callback *slowest = NULL;
    const Wiring *wiring = &console->schedule->wiring;
    for (uint32_t m = 0; m < wiring->module_count; m++) {
        const Module *module = wiring->modules[m];
        for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
            if (mean_time(&module->callbacks[i]) > mean_time(slowest))
                slowest = &module->callbacks[i];
        }
    }
    return slowest;
}

typedef struct Cost {
    int64_t nanoseconds;
    uint64_t entities;
} Cost;

static void add_cost(const Ecs *ecs, const Callback *callback, Cost *cost)
{
    cost->nanoseconds += mean_time(callback);
    if (callback->decl->kind != RH_CALLBACK_SYSTEM || !callback->query)
        return;
    for (const World *world = ecs->main; world; world = world->next) {
        if (world->open && world != ecs->holder)
            cost->entities += query_count(callback->query, world);
    }
}

static json_t *describe_cost(const char *name, Cost cost)
{
    json_t *json = json_object();
    json_put(&json, "name", json_printable(name));
    json_put(&json, "time_us", microseconds_to_json(cost.nanoseconds));
    json_put(&json, "entities", json_integer((json_int_t)cost.entities));
    return json;
}

static json_t *describe_callback(const Callback *callback)
{
    int64_t longest = callback_runs(callback) ? callback_time_longest(callback->time) : 0;
    json_t *json = json_object();
    json_put(&json, "name", json_printable(callback->label));
    json_put(&json, "plugin", json_string(callback->module->plugin->name));
    json_put(&json, "kind", json_string(callback_kind_name(callback->decl->kind)));
    json_put(&json, "time_us", microseconds_to_json(mean_time(callback)));
    json_put(&json, "max_us", microseconds_to_json(longest));
    return json;
}

// Those other than systems that a tick may run.
static json_t *callback_costs(const Console *console)
{
    json_t *costs = json_array();
    const Wiring *wiring = &console->schedule->wiring;
    for (uint32_t m = 0; m < wiring->module_count; m++) {
        const Module *module = wiring->modules[m];
        for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
            rh_callback_kind kind = module->callbacks[i].decl->kind;
            if (kind != RH_CALLBACK_SYSTEM && kind != RH_CALLBACK_LOAD &&
                kind != RH_CALLBACK_UNLOAD && kind != RH_CALLBACK_COMMAND &&
                kind != RH_CALLBACK_CONVERT)
                json_push(&costs, describe_callback(&module->callbacks[i]));
        }
    }
    return costs;
}

static json_t *system_costs(const Console *console)
{
    json_t *costs = json_array();
    for (rh_phase phase = RH_PHASE_PRE_TICK; phase <= RH_PHASE_DRAW; phase++) {
        CallbackList systems = console->schedule->wiring.systems[phase];
        for (uint32_t i = 0; i < systems.count; i++) {
            const Callback *system = systems.items[i];
            Cost cost = {0};
            add_cost(console->ecs, system, &cost);
            json_t *json = describe_callback(system);
            json_put(&json, "entities", json_integer((json_int_t)cost.entities));
            json_put(&json, "phase", json_string(phase_name(phase)));
            json_put(&json, "state", json_string(system_state_name(system)));
            const Callback *other = system_replaced_by(system);
            json_put(&json, "replaced_by", other ? json_printable(other->label) : json_null());
            json_push(&costs, json);
        }
    }
    return costs;
}

static json_t *plugin_costs(const Console *console)
{
    json_t *costs = json_array();
    for (uint32_t i = 0; i < console->plugin_set->plugins.count; i++) {
        const Module *module = console->plugin_set->plugins.items[i]->module;
        Cost cost = {0};
        for (uint32_t k = 0; k < module->plugin->callback_count; k++)
            add_cost(console->ecs, &module->callbacks[k], &cost);
        json_push(&costs, describe_cost(module->plugin->name, cost));
    }
    return costs;
}

static json_t *describe_memory(const Component *component)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < component->tables.count; i++)
        bytes += table_column(component->tables.items[i], component->id)->block.bytes;
    json_t *json = json_object();
    json_put(&json, "key", json_string(component->key));
    json_put(&json, "count", json_integer((json_int_t)component_count(component)));
    json_put(&json, "bytes", json_integer((json_int_t)bytes));
    return json;
}

static json_t *describe_component(const Component *component)
{
    const char *key = component->key;
    json_t *json = describe_memory(component);
    json_put(&json,
             "owner",
             key_is_string_tag(key) ? json_null() : json_stringn(key, strcspn(key, ":")));
    json_put(&json, "orphan", json_boolean(component->options.orphan));
    json_put(&json, "transient", json_boolean(component->options.transient));
    json_put(&json, "transient_entity", json_boolean(component->options.transient_entity));
    json_put(&json, "owner_writes", json_boolean(component->options.owner_writes));
    json_put(&json, "layout", layout_to_json(component->layout));
    return json;
}

static json_t *list_components(CommandCall *call, json_t *(*describe)(const Component *))
{
    uint32_t count;
    Component **components = call_sorted_components(call, &count);
    json_t *list = components ? json_array() : NULL;
    for (uint32_t i = 0; list && i < count; i++)
        json_push(&list, describe(components[i]));
    return list;
}

static bool run_components(CommandCall *call)
{
    return call_answer(call, list_components(call, describe_component));
}

static json_t *describe_checkpoints(Timeline *timeline)
{
    CheckpointList list = {0};
    StoreUsage usage = {0};
    Diag ignored;
    store_client_list(&timeline->store, &list, &usage, &ignored);
    const CheckpointCosts *costs = &timeline->costs;
    json_t *json = json_object();
    json_put(&json, "count", json_integer(list.count));
    json_put(&json, "bytes", json_integer((json_int_t)usage.bytes));
    json_put(&json, "budget", json_integer((json_int_t)usage.budget));
    json_put(&json, "taken", json_integer((json_int_t)costs->count));
    json_put(&json, "last_copied", json_integer((json_int_t)costs->last_copied));
    json_put(&json, "last_pause_us", microseconds_to_json(costs->last_pause));
    json_put(&json,
             "mean_pause_us",
             microseconds_to_json(costs->count ? costs->total_pause / (int64_t)costs->count : 0));
    json_put(&json, "max_pause_us", microseconds_to_json(costs->longest_pause));
    array_free(&list);
    return json;
}

static bool run_stats(CommandCall *call)
{
    const Console *console = call->console;
    switches_update(console->schedule);
    const Callback *slowest = console_slowest_callback(console);
    json_t *stats = json_object();
    json_put(&stats, "tick", json_integer((json_int_t)console->schedule->state->tick));
    json_put(&stats, "tick_time", tick_times_to_json(&console->times));
    json_put(&stats, "slowest", slowest ? json_printable(slowest->label) : json_null());
    json_put(&stats, "systems", system_costs(console));
    json_put(&stats, "callbacks", callback_costs(console));
    json_put(&stats, "plugins", plugin_costs(console));
    json_put(&stats, "components", list_components(call, describe_memory));
    json_put(&stats, "checkpoints", describe_checkpoints(console->timeline));
    json_put(&stats, "reloads", history_pauses_to_json(&console->plugin_set->history));
    return call_answer(call, stats);
}

static void render_components(const json_t *result, Text *text)
{
    grid_add(result, text, "key", "owner", "orphan", "count", "bytes");
}

static const json_t *begin_section(const json_t *result, const char *key, Text *text)
{
    const json_t *rows = json_object_get(result, key);
    if (json_array_size(rows))
        text_format(text, "\n%s\n", key);
    return rows;
}

static void render_stats(const json_t *result, Text *text)
{
    render_pattern("tick {tick}; ", result, text);
    render_pattern("the last {samples}: median {median_us} us, p95 {p95_us} us, max {max_us} us\n",
                   json_object_get(result, "tick_time"),
                   text);
    if (json_is_string(json_object_get(result, "slowest")))
        render_pattern("slowest: {slowest}\n", result, text);
    render_pattern("checkpoints: {count} kept, in {bytes} of {budget} bytes; the pause is "
                   "{mean_pause_us} us on average, {max_pause_us} us at most\n",
                   json_object_get(result, "checkpoints"),
                   text);
    grid_add(begin_section(result, "systems", text),
             text,
             "name",
             "phase",
             "state",
             "time_us",
             "max_us",
             "entities");
    grid_add(begin_section(result, "callbacks", text), text, "name", "kind", "time_us", "max_us");
    grid_add(begin_section(result, "plugins", text), text, "name", "time_us", "entities");
    grid_add(begin_section(result, "components", text), text, "key", "count", "bytes");
    grid_add(begin_section(result, "reloads", text), text, "tick", "kind", "pause_us", "plugins");
}

// clang-format off
const Builtin stats_commands[] = {
    {"components", "", 0, 0, run_components, .render = render_components,
     .help = "list every key, with its owner and memory"},
    {"stats", "", 0, 0, run_stats, .render = render_stats, .help = "show where time and memory go"},
    {0},
};
// clang-format on
