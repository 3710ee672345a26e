// Commands that load, unload and describe plugins.
#include "console/commands.h"
#include "console/render.h"
#include "ecs/component.h"
#include "loader/loader.h"
#include "persist/summary.h"
#include "plan/declaration_json.h"
#include "plan/keys.h"
#include "plugins/history_json.h"
#include "plugins/rollback_group.h"
#include "types/layout_json.h"
#include "json/write.h"

#include <unistd.h>

static json_t *describe_plugin(PluginSet *plugin_set, const Plugin *plugin)
{
    uint64_t tick = plugin_set->schedule->state->tick;
    const Build *build = plugin->image->build;
    const Module *module = plugin->module;
    bool is_running = module_is_running(module);
    json_t *json = json_object();
    json_put(&json, "name", json_string(build->plugin->name));
    json_put(&json, "version", json_printable(build->plugin->version));
    json_put(&json, "build", json_string(build->label));
    json_put(&json, "state", json_string(is_running ? "running" : "suspended"));
    json_put(&json, "origin", json_printable(build->origin));
    json_put(&json, "can_roll_back", json_boolean(plugin_can_roll_back(plugin_set, plugin)));
    json_put(&json, "on_probation", json_boolean(is_running && tick + 1 < module->probation_end));
    return json;
}

static bool run_plugins(CommandCall *call)
{
    PluginSet *plugin_set = call->console->plugin_set;
    json_t *plugins = json_array();
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        json_push(&plugins, describe_plugin(plugin_set, plugin_set->plugins.items[i]));
    return call_answer(call, plugins);
}

// The change has been made, so a lack of memory for its report must not pass for its failure.
static bool answer_report(Request *request, json_t *report)
{
    request->diag.code = RH_OK;
    return request_answer(request, report ? report : json_null());
}

typedef struct Loading {
    Pending pending;
    LoadRequest *load; // NULL once it is finished.
} Loading;

static bool poll_loading(Pending *pending, Request *request)
{
    Loading *loading = (Loading *)pending;
    if (!load_request_is_done(loading->load))
        return false;
    json_t *report = NULL;
    if (loader_finish(request->console->loader, loading->load, &report, &request->diag))
        answer_report(request, report);
    loading->load = NULL;
    return true;
}

static void free_loading(Pending *pending, Console *console)
{
    Loading *loading = (Loading *)pending;
    if (loading->load)
        loader_abandon(console->loader, loading->load);
    free(loading);
}

// `unload` and `rollback` take a plugin's name, so people try one here.
static bool check_not_a_name(CommandCall *call, uint32_t at, const char *path)
{
    const Plugin *plugin = plugin_set_find(call->console->plugin_set, call->words[at].text);
    if (!plugin || access(path, F_OK) == 0)
        return true;
    return diag_fail(call->diag,
                     RH_ERROR_BAD_PLUGIN,
                     "%s: no such file\n  `load` takes a path; %s came from %s",
                     path,
                     plugin_name(plugin),
                     plugin->image->build->origin);
}

static bool run_load(CommandCall *call)
{
    const char **paths = arena_new(call->arena, const char *, call->count);
    if (!paths)
        return diag_no_memory(call->diag);
    for (uint32_t i = 0; i < call->count; i++) {
        if (!(paths[i] = call_path(call, i)) || !check_not_a_name(call, i, paths[i]))
            return false;
    }
    Loading *loading = malloc(sizeof *loading);
    if (!loading)
        return diag_no_memory(call->diag);
    *loading = (Loading){
        .pending = {.poll = poll_loading, .free = free_loading},
        .load = loader_request(call->console->loader, paths, call->count, 0, call->diag),
    };
    if (loading->load)
        return call_defer(call, &loading->pending);
    free(loading);
    return false;
}

static bool run_unload(CommandCall *call)
{
    json_t *report = NULL;
    return plugin_set_unload(call->console->plugin_set, call->words[0].text, &report, call->diag) &&
           answer_report(call->request, report);
}

static bool run_rollback(CommandCall *call)
{
    Rollback rollback = {.plugin = call->words[0].text};
    for (uint32_t i = 1; i < call->count; i++) {
        const char *word = call->words[i].text;
        if (!rollback.keep && strcmp(word, "keep") == 0)
            rollback.keep = true;
        else if (!rollback.build && *word && !word[strspn(word, "0123456789abcdef")])
            rollback.build = word;
        else
            return diag_fail(call->diag,
                             RH_ERROR_USAGE,
                             "expected `keep`, or a build as `plugins` shows it, not '%.64s'",
                             word);
    }
    json_t *report = NULL;
    return plugin_set_rollback(call->console->plugin_set, rollback, &report, call->diag) &&
           answer_report(call->request, report);
}

static bool run_history(CommandCall *call)
{
    uint64_t after = 0;
    return (!call->count || call_number(call, 0, "AFTER", MAX_EXACT_INTEGER, &after)) &&
           call_answer(call, history_to_json(&call->console->plugin_set->history, after));
}

static json_t *describe_orphan(const Component *component)
{
    json_t *json = json_pack("{ss}", "key", component->key);
    json_put(&json, "layout", layout_to_json(component->layout));
    return json;
}

static bool run_declarations(CommandCall *call)
{
    uint32_t count;
    Component **components = call_sorted_components(call, &count);
    if (!components)
        return false;
    json_t *orphans = json_array();
    json_t *values = json_object();
    for (uint32_t i = 0; i < count; i++) {
        const Component *component = components[i];
        if (component->options.orphan)
            json_push(&orphans, describe_orphan(component));
        if (!key_is_string_tag(component->key))
            json_put(&values, component->key, json_integer((json_int_t)component_count(component)));
    }
    const PluginSet *plugin_set = call->console->plugin_set;
    json_t *plugins = json_array();
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        json_push(&plugins, plugin_decl_to_json(plugin_set->plugins.items[i]->module->plugin));

    json_t *answer = json_pack("{ss}", "policy", policy_name(plugin_set->options.policy));
    json_put(&answer, "plugins", plugins);
    json_put(&answer, "orphans", orphans);
    json_put(&answer, "values", values);
    json_put(&answer, "timers", summary_timers_to_json(plugin_set->schedule->state));
    return call_answer(call, answer);
}

static void render_plugins(const json_t *result, Text *text)
{
    grid_add(result,
             text,
             "name",
             "version",
             "build",
             "state",
             "on_probation",
             "can_roll_back",
             "origin");
}

static void render_report(const json_t *result, Text *text)
{
    const json_t *components = json_object_get(result, "components");
    if (json_object_get(json_array_get(components, 0), "restored"))
        grid_add(components, text, "key", "verdict", "values", "restored");
    else
        grid_add(components, text, "key", "verdict", "values");
    for (size_t i = 0; i < json_array_size(components); i++) {
        const json_t *component = json_array_get(components, i);
        const json_t *changes = json_object_get(component, "changes");
        if (json_integer_value(json_object_get(component, "overwritten")))
            render_pattern("warning: {overwritten} of {key} had changed since the reload, and "
                           "lost that change\n",
                           component,
                           text);
        if (json_array_size(changes))
            render_pattern("{key} changed:\n", component, text);
        for (size_t k = 0; k < json_array_size(changes); k++) {
            text_add(text, "  ");
            grid_add_cell(json_array_get(changes, k), text);
            text_add(text, "\n");
        }
    }
}

static void render_history(const json_t *result, Text *text)
{
    for (size_t i = 0; i < json_array_size(result); i++) {
        const json_t *event = json_array_get(result, i);
        render_pattern("{id}. {kind} at tick {tick}\n  ", event, text);
        const char *message = json_string_value(json_object_get(event, "message"));
        text_add_printable(text, message ? message : "");
        text_add(text, "\n");
        if (json_is_integer(json_object_get(event, "checkpoint")))
            render_pattern("  the world before it was checkpoint {checkpoint}\n", event, text);
    }
}

// clang-format off
const Builtin plugin_set_commands[] = {
    {"plugins", "", 0, 0, run_plugins, .render = render_plugins, .help = "list the loaded plugins"},
    {"load", "PATH...", 1, MANY, run_load, .render = render_report,
     .help = "load or reload plugins, all or none"},
    {"unload", "PLUGIN", 1, 1, run_unload, .input = LOG_THE_LINE, .render = render_report,
     .help = "unload a plugin; its data stays, as orphans"},
    {"rollback", "PLUGIN [keep] [BUILD]", 1, 3, run_rollback, .input = LOG_THE_LINE,
     .render = render_report,
     .help = "restore the previous build; with keep, values keep what has changed since"},
    {"history", "[AFTER]", 0, 1, run_history, .render = render_history,
     .help = "list the latest loads, refusals and faults"},
    {"declarations", "", 0, 0, run_declarations, .render = render_document,
     .help = "show what `rehull check` needs to know"},
    {0},
};
// clang-format on
