// The plugins that are loaded, and the transactions that change them. Call these between ticks.
//
// Each function logs its own outcome, once, and adds it to the history. One that fails leaves the
// world and the plugins as they were.
#ifndef PLUGINS_PLUGIN_SET_H
#define PLUGINS_PLUGIN_SET_H

#include "plan/plan.h"
#include "plugins/history.h"
#include "plugins/plugin.h"

typedef struct RosterOptions {
    LayoutPolicy policy;
    // If not NULL, is called before a load drops or narrows values that were orphans, as those of
    // a save are until their plugin loads. False fails the load.
    bool (*before_losing_orphans)(void *user, Diag *diag);
    void *user;
} RosterOptions;

typedef ARRAY(Plugin *) PluginList;

typedef struct Roster {
    Schedule *schedule;
    const Log *log;
    RosterOptions options;
    PluginList plugins; // By dependency, then by name.
    History history;
    uint64_t changes; // Counts the loads, unloads and rollbacks that succeeded.
    // After a roster_load that failed: the one of its builds whose image, data file, conversion or
    // load hook was at fault, or NULL. The loader then goes on without that one.
    const Build *blamed;
} Roster;

void roster_init(Roster *roster, Schedule *schedule, const Log *log, RosterOptions options);
// Runs the unload hooks, dependants first, and closes every image.
void roster_free(Roster *roster);

Plugin *roster_find(const Roster *roster, const char *name);

// What loading the builds would do now. Logs nothing. False only if out of memory. The plan is good
// until the roster changes; free it either way.
bool roster_plan(const Roster *roster, Build *const *builds, uint32_t count, Plan *plan);

// Logs a refusal of the builds that roster_plan found, and words it in `diag` as roster_load would.
void roster_report_refusal(Roster *roster,
                           Build *const *builds,
                           uint32_t count,
                           const Plan *plan,
                           Diag *diag);

// Loads or reloads the builds, all or none. Fails with RH_ERROR_REFUSED, RH_ERROR_BAD_PLUGIN or
// RH_ERROR_LOAD_FAILED. On success, unless `report` is NULL, *report is the console's answer,
// {"components": [{"key", "verdict", "values", ...}]}, or NULL if there was no memory for it.
bool roster_load(Roster *roster, Build *const *builds, uint32_t count, json_t **report, Diag *diag);
bool roster_unload(Roster *roster, const char *name, json_t **report, Diag *diag);
// Restores the previous builds of the plugin and of those that were loaded with it.
bool roster_rollback(Roster *roster, const char *name, json_t **report, Diag *diag);

// Rolls back or suspends each plugin that has faulted. Call it after each tick, phase and console
// command. It costs nothing when none has.
void roster_handle_faults(Roster *roster);

// Reads the plugin's data files again. One that is unchanged is left alone; one that is bad is
// reported, once, and keeps its last good values.
void roster_refresh_data(Roster *roster, Plugin *plugin);

#endif
