#include "plugins/plugin_set.h"

#include "base/nearest.h"
#include "os/clock.h"
#include "plugins/history_json.h"
#include "plugins/load_report.h"
#include "plugins/prefab_files.h"
#include "plugins/rollback_group.h"
#include "schedule/invoke.h"

static void record(PluginSet *plugin_set, HistoryKind kind, const char *plugin, const char *message)
{
    history_add(&plugin_set->history,
                &(HistoryEntry){.kind = kind,
                                .tick = plugin_set->schedule->state->tick,
                                .message = message,
                                .plugins = &plugin,
                                .plugin_count = 1});
}

static void record_fault(void *user, const Callback *callback, const char *report)
{
    record(user, HISTORY_FAULT, callback->module->plugin->name, report);
}

void plugin_set_init(PluginSet *plugin_set,
                     Schedule *schedule,
                     const Log *log,
                     PluginSetOptions options)
{
    *plugin_set = (PluginSet){.schedule = schedule, .log = log, .options = options};
    schedule->on_fault = record_fault;
    schedule->user = plugin_set;
}

void plugin_set_free(PluginSet *plugin_set)
{
    Schedule *schedule = plugin_set->schedule;
    if (!schedule)
        return;
    schedule_settle(schedule);
    for (uint32_t i = plugin_set->plugins.count; i-- > 0;)
        plugin_stop(schedule, plugin_set->plugins.items[i], RH_UNLOAD_END);
    Wiring wiring = {0};
    wiring_swap(schedule, &wiring);
    wiring_free(&wiring, schedule->ecs);
    for (uint32_t i = plugin_set->plugins.count; i-- > 0;)
        plugin_close(schedule, plugin_set->plugins.items[i]);
    schedule->on_fault = NULL;
    array_free(&plugin_set->plugins);
    history_free(&plugin_set->history);
    *plugin_set = (PluginSet){0};
}

Plugin *plugin_set_find(const PluginSet *plugin_set, const char *name)
{
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        if (strcmp(plugin_name(plugin_set->plugins.items[i]), name) == 0)
            return plugin_set->plugins.items[i];
    return NULL;
}

static Plugin *find_or_explain(const PluginSet *plugin_set, const char *name, Diag *diag)
{
    Plugin *plugin = plugin_set_find(plugin_set, name);
    if (plugin)
        return plugin;
    Nearest nearest = {.typed = name};
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        nearest_offer(&nearest, plugin_name(plugin_set->plugins.items[i]));
    diag_set(diag, RH_ERROR_NOT_FOUND, "no plugin '%.300s' is loaded", name);
    nearest_suggest(&nearest, diag);
    return NULL;
}

// ---- Transactions ----

static bool run(Transaction *transaction, json_t **report, Diag *diag)
{
    bool done = transaction_run(transaction, diag);
    uint64_t before = transaction->plugin_set->history.count;
    HistoryEvent *event = NULL;
    if (done)
        event = load_report_success(transaction);
    else
        load_report_failure(transaction, diag);
    if (report)
        *report = event ? json_pack("{so}", "components", history_components_to_json(event)) : NULL;
    transaction_end(transaction);
    // Observers have run, and enough faults among them would have pushed the event out.
    if (event && transaction->plugin_set->history.count - before <= HISTORY_LENGTH)
        event->pause_us = (clock_now() - transaction->start) / MICROSECOND;
    return done;
}

bool plugin_set_plan(const PluginSet *plugin_set, Build *const *builds, uint32_t count, Plan *plan)
{
    return transaction_plan(&(Transaction){.plugin_set = (PluginSet *)plugin_set,
                                           .builds = builds,
                                           .build_count = count},
                            plan);
}

void plugin_set_report_refusal(PluginSet *plugin_set,
                               Build *const *builds,
                               uint32_t count,
                               const Plan *plan,
                               Diag *diag)
{
    diag_set(diag, RH_ERROR_REFUSED, "%s", text_string(&plan->refusal));
    load_report_failure(
        &(Transaction){.plugin_set = plugin_set, .builds = builds, .build_count = count},
        diag);
}

bool plugin_set_load(PluginSet *plugin_set,
                     Build *const *builds,
                     uint32_t count,
                     json_t **report,
                     Diag *diag)
{
    return run(&(Transaction){.plugin_set = plugin_set, .builds = builds, .build_count = count},
               report,
               diag);
}

bool plugin_set_load_recorded(PluginSet *plugin_set,
                              Build *const *builds,
                              uint32_t count,
                              const DataTexts *data,
                              Diag *diag)
{
    Transaction transaction = {.plugin_set = plugin_set,
                               .builds = builds,
                               .build_count = count,
                               .data = data};
    return run(&transaction, NULL, diag);
}

bool plugin_set_unload(PluginSet *plugin_set, const char *name, json_t **report, Diag *diag)
{
    return find_or_explain(plugin_set, name, diag) &&
           run(&(Transaction){.plugin_set = plugin_set, .leaving = &name, .leaving_count = 1},
               report,
               diag);
}

static bool
roll_back_group(PluginSet *plugin_set, uint64_t group, bool keep, json_t **report, Diag *diag)
{
    Arena arena = {0};
    Transaction transaction;
    bool done = rollback_group_describe(plugin_set, group, &arena, &transaction);
    transaction.keep = keep;
    done = done ? run(&transaction, report, diag) : diag_no_memory(diag);
    arena_free(&arena);
    return done;
}

bool plugin_set_rollback(PluginSet *plugin_set, Rollback rollback, json_t **report, Diag *diag)
{
    const char *name = rollback.plugin;
    const Plugin *plugin = find_or_explain(plugin_set, name, diag);
    if (plugin && rollback.build && strcmp(rollback.build, plugin->module->build) != 0)
        return diag_fail(diag,
                         RH_ERROR_REFUSED,
                         "'%s' now has build %s, not %.64s, so nothing was rolled back",
                         name,
                         plugin->module->build,
                         rollback.build);
    if (plugin && !plugin->previous)
        return diag_fail(diag,
                         RH_ERROR_REFUSED,
                         "'%s' has no previous build to roll back to; after a restart, "
                         "`rewind load` still has the one before the latest load",
                         name);
    return plugin && roll_back_group(plugin_set, plugin->group, rollback.keep, report, diag);
}

// ---- Faults ----

static void suspend(PluginSet *plugin_set, const Plugin *plugin)
{
    plugin->module->faulted = false;
    plugin->module->suspended = true;
    const char *name = plugin_name(plugin);
    Diag notice;
    diag_set(&notice, RH_ERROR_FAULT, "%s: suspended until its next build; its data stays", name);
    if (plugin->previous)
        diag_append(&notice,
                    "\n  `rehull ctl rollback %s keep` goes back to build %s",
                    name,
                    plugin->previous->label);
    log_error(plugin_set->log, "%s", notice.message);
    record(plugin_set, HISTORY_SUSPENDED, name, notice.message);
}

static Plugin *find_faulted(const PluginSet *plugin_set)
{
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        if (plugin_set->plugins.items[i]->module->faulted)
            return plugin_set->plugins.items[i];
    return NULL;
}

// A build that a rollback restores has none before it, so this ends.
void plugin_set_handle_faults(PluginSet *plugin_set)
{
    if (!plugin_set->schedule->has_faulted)
        return;
    for (Plugin *plugin; (plugin = find_faulted(plugin_set));) {
        Diag diag;
        if (!plugin->previous ||
            !module_is_on_probation(plugin->module->schedule, plugin->module) ||
            !roll_back_group(plugin_set, plugin->group, false, NULL, &diag))
            suspend(plugin_set, plugin);
    }
    if (plugin_set->can_rewind_load)
        log_info(plugin_set->log,
                 "if the world was spoilt, `rehull ctl rewind load` goes back to before the latest "
                 "load, and `rewind 10s` ten seconds");
    plugin_set->schedule->has_faulted = false;
}

// ---- Data files ----

static DataChange remake_prefabs(PluginSet *plugin_set, const DataFile *edited, Diag *diag)
{
    const PluginList *plugins = &plugin_set->plugins;
    Prefabs *prefabs;
    if (!prefab_files_choose(plugins->items, plugins->count, edited, &prefabs, diag))
        return DATA_BAD;
    prefabs_free(plugin_set->schedule->wiring.prefabs);
    plugin_set->schedule->wiring.prefabs = prefabs;
    prefab_files_accept(plugins->items, plugins->count);
    return edited->has_candidate ? DATA_BAD : DATA_TAKEN;
}

void plugin_set_give_data(PluginSet *plugin_set, const DataText *text)
{
    Plugin *plugin = plugin_set_find(plugin_set, text->plugin);
    for (uint32_t i = 0; plugin && i < plugin->module->plugin->data_count; i++) {
        Diag diag;
        if (strcmp(plugin->data[i].decl->name, text->name) != 0)
            continue;
        DataChange change = data_file_take(&plugin->data[i], text->text, &diag);
        if (change == DATA_CANDIDATE)
            change = remake_prefabs(plugin_set, &plugin->data[i], &diag);
        if (change == DATA_BAD)
            log_warning(plugin_set->log,
                        "%s: a recorded data file is left out: %s",
                        text->plugin,
                        diag.message);
    }
}

void plugin_set_refresh_data(PluginSet *plugin_set, Plugin *plugin)
{
    const char *name = plugin_name(plugin);
    for (uint32_t i = 0; i < plugin->module->plugin->data_count; i++) {
        Diag diag;
        DataChange change = data_file_refresh(&plugin->data[i], &diag);
        if (change == DATA_SAME)
            continue;
        if (change == DATA_CANDIDATE)
            change = remake_prefabs(plugin_set, &plugin->data[i], &diag);
        if (change == DATA_TAKEN && plugin_set->listener.data_changed)
            plugin_set->listener.data_changed(plugin_set->listener.user, plugin);
        if (change == DATA_TAKEN)
            diag_set(&diag, RH_OK, "read %s again", plugin->data[i].path);
        else
            diag_append(&diag,
                        "\n  the last good %s stay",
                        plugin->data[i].value ? "values" : "templates");
        diag_prefix(&diag, "%s: ", plugin_name(plugin));
        log_write(plugin_set->log,
                  change == DATA_TAKEN ? RH_LOG_INFO : RH_LOG_ERROR,
                  "%s",
                  diag.message);
        const char *file = plugin->data[i].path;
        history_add(&plugin_set->history,
                    &(HistoryEntry){.kind = change == DATA_TAKEN ? HISTORY_DATA : HISTORY_BAD_DATA,
                                    .tick = plugin_set->schedule->state->tick,
                                    .message = diag.message,
                                    .plugins = &name,
                                    .plugin_count = 1,
                                    .files = &file,
                                    .file_count = 1});
    }
}
