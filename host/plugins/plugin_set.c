#include "plugins/plugin_set.h"

#include "base/nearest.h"
#include "os/clock.h"
#include "plugins/load_report.h"
#include "schedule/invoke.h"

static void record(Roster *roster, const char *kind, const char *plugin, const char *message)
{
    history_name_plugin(history_add(&roster->history, roster->schedule->tick, kind, message),
                        plugin);
}

static void record_fault(void *user, const Callback *callback, const char *report)
{
    record(user, "fault", callback->module->plugin->name, report);
}

void roster_init(Roster *roster, Schedule *schedule, const Log *log, RosterOptions options)
{
    *roster = (Roster){.schedule = schedule, .log = log, .options = options};
    schedule->on_fault = record_fault;
    schedule->user = roster;
}

void roster_free(Roster *roster)
{
    Schedule *schedule = roster->schedule;
    if (!schedule)
        return;
    schedule_settle(schedule);
    for (uint32_t i = roster->plugins.count; i-- > 0;)
        plugin_stop(schedule, roster->plugins.items[i]);
    Wiring wiring = {0};
    wiring_swap(schedule, &wiring);
    wiring_free(&wiring, schedule->ecs);
    for (uint32_t i = roster->plugins.count; i-- > 0;)
        plugin_close(schedule, roster->plugins.items[i]);
    schedule->on_fault = NULL;
    array_free(&roster->plugins);
    history_free(&roster->history);
    *roster = (Roster){0};
}

Plugin *roster_find(const Roster *roster, const char *name)
{
    for (uint32_t i = 0; i < roster->plugins.count; i++)
        if (strcmp(plugin_name(roster->plugins.items[i]), name) == 0)
            return roster->plugins.items[i];
    return NULL;
}

static Plugin *find_or_explain(const Roster *roster, const char *name, Diag *diag)
{
    Plugin *plugin = roster_find(roster, name);
    if (plugin)
        return plugin;
    Nearest nearest = {.typed = name};
    for (uint32_t i = 0; i < roster->plugins.count; i++)
        nearest_offer(&nearest, plugin_name(roster->plugins.items[i]));
    diag_set(diag, RH_ERROR_NOT_FOUND, "no plugin '%.300s' is loaded", name);
    nearest_suggest(&nearest, diag);
    return NULL;
}

// ---- Transactions ----

static bool run(Transaction *transaction, json_t **report, Diag *diag)
{
    bool done = transaction_run(transaction, diag);
    json_t *event = NULL;
    if (done)
        event = json_incref(account_success(transaction));
    else
        account_failure(transaction, diag);
    transaction_end(transaction);
    if (event)
        json_object_set_new(event,
                            "pause_us",
                            json_integer((clock_now() - transaction->start) / MICROSECOND));
    if (report)
        *report =
            done ? json_pack("{sO}", "components", json_object_get(event, "components")) : NULL;
    json_decref(event);
    return done;
}

bool roster_plan(const Roster *roster, Build *const *builds, uint32_t count, Plan *plan)
{
    return transaction_plan(
        &(Transaction){.roster = (Roster *)roster, .builds = builds, .build_count = count},
        plan);
}

void roster_report_refusal(Roster *roster,
                           Build *const *builds,
                           uint32_t count,
                           const Plan *plan,
                           Diag *diag)
{
    diag_set(diag, RH_ERROR_REFUSED, "%s", text_string(&plan->refusal));
    account_failure(&(Transaction){.roster = roster, .builds = builds, .build_count = count}, diag);
}

bool roster_load(Roster *roster, Build *const *builds, uint32_t count, json_t **report, Diag *diag)
{
    return run(&(Transaction){.roster = roster, .builds = builds, .build_count = count},
               report,
               diag);
}

bool roster_unload(Roster *roster, const char *name, json_t **report, Diag *diag)
{
    return find_or_explain(roster, name, diag) &&
           run(&(Transaction){.roster = roster, .leaving = &name, .leaving_count = 1},
               report,
               diag);
}

// Those of the group that had no earlier build leave.
static bool roll_back_group(Roster *roster, uint64_t group, json_t **report, Diag *diag)
{
    ARRAY(Build *) builds = {0};
    ARRAY(const char *) leaving = {0};
    bool done = array_reserve(&builds, roster->plugins.count) &&
                array_reserve(&leaving, roster->plugins.count);
    for (uint32_t i = 0; done && i < roster->plugins.count; i++) {
        const Plugin *plugin = roster->plugins.items[i];
        if (plugin->group == group && plugin->previous)
            builds.items[builds.count++] = plugin->previous;
        else if (plugin->group == group)
            leaving.items[leaving.count++] = plugin_name(plugin);
    }
    Transaction transaction =
        {roster, builds.items, builds.count, leaving.items, leaving.count, .rollback = true};
    done = done ? run(&transaction, report, diag) : diag_no_memory(diag);
    array_free(&builds);
    array_free(&leaving);
    return done;
}

bool roster_rollback(Roster *roster, const char *name, json_t **report, Diag *diag)
{
    const Plugin *plugin = find_or_explain(roster, name, diag);
    if (plugin && !plugin->previous)
        return diag_fail(diag,
                         RH_ERROR_REFUSED,
                         "'%s' has no previous build to roll back to",
                         name);
    return plugin && roll_back_group(roster, plugin->group, report, diag);
}

// ---- Faults ----

static void suspend(Roster *roster, const Plugin *plugin)
{
    plugin->module->faulted = false;
    plugin->module->suspended = true;
    const char *name = plugin_name(plugin);
    Diag notice;
    diag_set(&notice, RH_ERROR_FAULT, "%s: suspended until its next build; its data stays", name);
    if (plugin->previous)
        diag_append(&notice,
                    "\n  `rehull ctl rollback %s` goes back to build %s",
                    name,
                    plugin->previous->label);
    log_error(roster->log, "%s", notice.message);
    record(roster, "suspended", name, notice.message);
}

static Plugin *find_faulted(const Roster *roster)
{
    for (uint32_t i = 0; i < roster->plugins.count; i++)
        if (roster->plugins.items[i]->module->faulted)
            return roster->plugins.items[i];
    return NULL;
}

// A build that a rollback restores has none before it, so this ends.
void roster_handle_faults(Roster *roster)
{
    if (!roster->schedule->has_faulted)
        return;
    for (Plugin *plugin; (plugin = find_faulted(roster));) {
        Diag diag;
        if (!plugin->previous ||
            !module_is_on_probation(plugin->module->schedule, plugin->module) ||
            !roll_back_group(roster, plugin->group, NULL, &diag))
            suspend(roster, plugin);
    }
    roster->schedule->has_faulted = false;
}

// ---- Data files ----

void roster_refresh_data(Roster *roster, Plugin *plugin)
{
    for (uint32_t i = 0; i < plugin->module->plugin->data_count; i++) {
        Diag diag;
        DataChange change = data_file_refresh(&plugin->data[i], &diag);
        if (change == DATA_SAME)
            continue;
        if (change == DATA_TAKEN)
            diag_set(&diag, RH_OK, "read %s again", plugin->data[i].path);
        else
            diag_append(&diag, "\n  the last good values stay");
        diag_prefix(&diag, "%s: ", plugin_name(plugin));
        log_write(roster->log,
                  change == DATA_TAKEN ? RH_LOG_INFO : RH_LOG_ERROR,
                  "%s",
                  diag.message);
        record(roster, "data", plugin_name(plugin), diag.message);
    }
}
