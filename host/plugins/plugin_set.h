// The plugins that are loaded, and the transactions that change them. Call these between ticks.
//
// Each function logs its own outcome, once, and adds it to the history. One that fails leaves the
// world and the plugins as they were.
#ifndef PLUGINS_PLUGIN_SET_H
#define PLUGINS_PLUGIN_SET_H

#include "plan/plan.h"
#include "plugins/history.h"
#include "plugins/plugin.h"

typedef struct PluginSetOptions {
    LayoutPolicy policy;
} PluginSetOptions;

struct Transaction;

// Hears of loads, unloads and rollbacks. Set all of it or none.
typedef struct LoadListener {
    // The plan is accepted, and no code has run for it. Gives the id of a checkpoint, or zero.
    uint64_t (*before)(void *user, const struct Transaction *transaction);
    // Its builds are mapped and have read their data files. No hook has run.
    void (*opened)(void *user, const struct Transaction *transaction);
    // It is about to drop or narrow values that were orphans, as those of a save are until their
    // plugin loads. False fails the load.
    bool (*before_losing_orphans)(void *user, Diag *diag);
    // It has succeeded or been undone.
    void (*after)(void *user, const struct Transaction *transaction);
    // One of the plugin's data files has been taken in again.
    void (*data_changed)(void *user, const Plugin *plugin);
    void *user;
} LoadListener;

typedef ARRAY(Plugin *) PluginList;

typedef struct PluginSet {
    Schedule *schedule;
    const Log *log;
    PluginSetOptions options;
    LoadListener listener;
    bool can_rewind_load; // The listener has a checkpoint from before a load into a running world.
    PluginList plugins;   // By dependency, then by name.
    History history;
    uint64_t changes; // Counts the loads, unloads and rollbacks that succeeded.
    // After a plugin_set_load that failed: the one of its builds whose image, data file, conversion
    // or load hook was at fault, or NULL. The loader then goes on without that one.
    const Build *blamed;
} PluginSet;

void plugin_set_init(PluginSet *plugin_set,
                     Schedule *schedule,
                     const Log *log,
                     PluginSetOptions options);
// Runs the unload hooks, dependants first, and closes every image.
void plugin_set_free(PluginSet *plugin_set);

Plugin *plugin_set_find(const PluginSet *plugin_set, const char *name);

// What loading the builds would do now. Logs nothing. False only if out of memory. The plan is good
// until the plugin set changes; free it either way.
bool plugin_set_plan(const PluginSet *plugin_set, Build *const *builds, uint32_t count, Plan *plan);

// Logs a refusal of the builds that plugin_set_plan found, and words it in `diag` as
// plugin_set_load would.
void plugin_set_report_refusal(PluginSet *plugin_set,
                               Build *const *builds,
                               uint32_t count,
                               const Plan *plan,
                               Diag *diag);

// Loads or reloads the builds, all or none. Fails with RH_ERROR_REFUSED, RH_ERROR_BAD_PLUGIN or
// RH_ERROR_LOAD_FAILED. On success, unless `report` is NULL, *report is the console's answer,
// {"components": [{"key", "verdict", "values", ...}]}, or NULL if there was no memory for it.
bool plugin_set_load(PluginSet *plugin_set,
                     Build *const *builds,
                     uint32_t count,
                     json_t **report,
                     Diag *diag);
// For a replay: a load, and a change of a data file, with recorded texts.
bool plugin_set_load_recorded(PluginSet *plugin_set,
                              Build *const *builds,
                              uint32_t count,
                              const DataTexts *data,
                              Diag *diag);
void plugin_set_give_data(PluginSet *plugin_set, const DataText *text);
bool plugin_set_unload(PluginSet *plugin_set, const char *name, json_t **report, Diag *diag);

typedef struct Rollback {
    const char *plugin;
    const char *build; // The label of the build to undo, or NULL for whichever is loaded.
    bool keep;         // Restore only the fields that the load lost.
} Rollback;

// Restores the previous builds of the plugin and of those that were loaded with it.
bool plugin_set_rollback(PluginSet *plugin_set, Rollback rollback, json_t **report, Diag *diag);

// Rolls back or suspends each plugin that has faulted. Call it after each tick, phase and console
// command. It costs nothing when none has.
void plugin_set_handle_faults(PluginSet *plugin_set);

// Reads the plugin's data files again. One that is unchanged is left alone; one that is bad is
// reported, once, and keeps its last good values.
void plugin_set_refresh_data(PluginSet *plugin_set, Plugin *plugin);

#endif
