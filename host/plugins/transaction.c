// Everything that can fail without touching the world comes first: the plan, the images, the data
// files. Then the old builds' unload hooks run, and the journal opens. The new data, wiring and
// load hooks all go in under it, so that one undo and one swap of the wiring take everything back.
#include "plugins/transaction.h"

#include "base/sort.h"
#include "ecs/journal.h"
#include "ecs/notices.h"
#include "os/clock.h"
#include "plan/keys.h"
#include "plugins/prefab_files.h"
#include "plugins/transfer.h"
#include "schedule/mailbox.h"

static Plugin *find_in(const PluginList *plugins, const char *name)
{
    for (uint32_t i = 0; i < plugins->count; i++)
        if (strcmp(plugin_name(plugins->items[i]), name) == 0)
            return plugins->items[i];
    return NULL;
}

Plugin *transaction_outgoing(const Transaction *transaction, const char *name)
{
    return find_in(&transaction->outgoing, name);
}

// It is false, like diag_fail.
static bool blame(Transaction *transaction, const Plugin *plugin)
{
    transaction->plugin_set->blamed = plugin->image->build;
    return false;
}

// ---- Planning ----

static bool has_values(const void *ecs, const char *key)
{
    const Component *component = component_find(ecs, key);
    return component && component_count(component);
}

bool transaction_plan(const Transaction *transaction, Plan *plan)
{
    const PluginSet *plugin_set = transaction->plugin_set;
    const Ecs *ecs = plugin_set->schedule->ecs;
    uint32_t loaded = plugin_set->plugins.count;
    *plan = (Plan){0};
    const PluginDecl **decls = calloc(loaded + transaction->build_count + 1, sizeof(PluginDecl *));
    ARRAY(StoredKey) orphans = {0};
    bool made = decls != NULL;
    for (uint32_t i = 0; made && i < loaded + transaction->build_count; i++)
        decls[i] = i < loaded ? plugin_set->plugins.items[i]->module->plugin
                              : transaction->builds[i - loaded]->plugin;
    for (uint32_t id = 1; made && id < ecs->components.count; id++) {
        const Component *component = ecs->components.items[id];
        if (component->options.orphan)
            made = array_push(&orphans, (StoredKey){component->key, component->layout});
    }
    made = made && plan_make(
                       &(PlanInput){
                           .loaded = decls,
                           .loaded_count = loaded,
                           .orphans = orphans.items,
                           .orphan_count = orphans.count,
                           .incoming = decls + loaded,
                           .incoming_count = transaction->build_count,
                           .leaving = transaction->leaving,
                           .leaving_count = transaction->leaving_count,
                           .policy = plugin_set->options.policy,
                           .rollback = transaction->rollback,
                           .has_values = has_values,
                           .user = ecs,
                       },
                       plan);
    array_free(&orphans);
    free(decls);
    return made;
}

static bool count_values(Transaction *transaction, Diag *diag)
{
    const PluginSet *plugin_set = transaction->plugin_set;
    Plan *plan = &transaction->plan;
    transaction->counts = arena_new(&plan->arena, uint64_t, plan->items.count);
    if (!transaction->counts)
        return diag_no_memory(diag);
    bool loses_orphans = false;
    const LoadListener *listener = &plugin_set->listener;
    for (uint32_t i = 0; i < plan->items.count; i++) {
        const PlanItem *item = &plan->items.items[i];
        const Component *component =
            component_find(plugin_set->schedule->ecs, plan_item_stored_key(item));
        transaction->counts[i] = component ? component_count(component) : 0;
        loses_orphans |= item->was_orphan && item->loses && transaction->counts[i];
    }
    // The orphans of a state that replaces another are still in its checkpoint.
    return !loses_orphans || transaction->programs || !listener->before_losing_orphans ||
           listener->before_losing_orphans(listener->user, diag);
}

// ---- Opening the new builds ----

static Build *build_of(const Transaction *transaction, const PluginDecl *decl)
{
    for (uint32_t i = 0; i < transaction->build_count; i++)
        if (transaction->builds[i]->plugin == decl)
            return transaction->builds[i];
    return NULL;
}

static void append(PluginList *plugins, Plugin *plugin)
{
    plugins->items[plugins->count++] = plugin;
}

static Plugin *program_named(const Transaction *transaction, const char *name)
{
    return transaction->programs ? find_in(transaction->programs, name) : NULL;
}

static bool choose_prefabs(Transaction *transaction, Diag *diag)
{
    const PluginList *next = &transaction->next;
    if (!prefab_files_choose(next->items, next->count, NULL, &transaction->prefabs, diag)) {
        diag->code = diag->code == RH_ERROR_NO_MEMORY ? diag->code : RH_ERROR_REFUSED;
        return false;
    }
    if (diag->code != RH_OK)
        log_warning(transaction->plugin_set->log, "%s\n  " LAST_GOOD_PREFABS, diag->message);
    diag->code = RH_OK;
    return true;
}

bool transaction_open(Transaction *transaction, Diag *diag)
{
    PluginList *next = &transaction->next;
    PluginSet *plugin_set = transaction->plugin_set;
    const Plan *plan = &transaction->plan;
    StringMap loaded = {0};
    if (!array_reserve(next, plan->plugins.count) ||
        !array_reserve(&transaction->incoming, transaction->build_count) ||
        !array_reserve(&transaction->outgoing, plugin_set->plugins.count) ||
        !map_reserve(&loaded, plugin_set->plugins.count))
        return diag_no_memory(diag);
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        string_map_set(&loaded,
                       plugin_name(plugin_set->plugins.items[i]),
                       plugin_set->plugins.items[i]);

    for (uint32_t i = 0; i < plan->plugins.count; i++) {
        const PluginDecl *decl = plan->plugins.items[i];
        Build *build = build_of(transaction, decl);
        Plugin *plugin = string_map_get(&loaded, decl->name);
        if (build) {
            Plugin *program = program_named(transaction, decl->name);
            plugin =
                program ? program
                        : plugin_open(plugin_set->schedule, build, plugin, transaction->data, diag);
            if (!plugin) {
                plugin_set->blamed = build;
                break;
            }
            append(&transaction->incoming, plugin);
        } else {
            map_remove(&loaded, string_map_find(&loaded, decl->name));
        }
        append(next, plugin);
    }
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        if (string_map_get(&loaded, plugin_name(plugin_set->plugins.items[i])))
            append(&transaction->outgoing, plugin_set->plugins.items[i]);
    map_free(&loaded);
    return next->count == plan->plugins.count && choose_prefabs(transaction, diag);
}

// ---- Under the journal ----

static bool transfer_data(Transaction *transaction, Diag *diag)
{
    Schedule *schedule = transaction->plugin_set->schedule;
    Plugin *owner = NULL;
    for (uint32_t i = 0; i < transaction->plan.items.count; i++) {
        const PlanItem *item = &transaction->plan.items.items[i];
        for (uint32_t p = 0;
             item->declaration && (!owner || !key_is_owned_by(item->key, plugin_name(owner)));
             p++)
            owner = transaction->incoming.items[p];
        if (!transfer_item(schedule, item, owner, transaction->rollback, diag))
            return owner && item->converts && blame(transaction, owner);
    }
    for (uint32_t i = 0; i < transaction->incoming.count; i++) {
        const PluginDecl *plugin = transaction->incoming.items[i]->module->plugin;
        const Plugin *rejected =
            transaction->rollback ? transaction_outgoing(transaction, plugin->name) : NULL;
        if (!transfer_timers(schedule, plugin, rejected ? rejected->module->plugin : NULL))
            return diag_no_memory(diag);
    }
    for (uint32_t i = 0; i < transaction->outgoing.count; i++) {
        const Plugin *plugin = transaction->outgoing.items[i];
        Plugin *successor = find_in(&transaction->incoming, plugin_name(plugin));
        if (successor && transaction->rollback &&
            !transfer_restore(transaction, plugin, successor, diag))
            return false;
        if (!successor &&
            !timers_stop_of_plugin(&schedule->state->timers, schedule->ecs, plugin_name(plugin)))
            return diag_no_memory(diag);
    }
    return true;
}

static bool rewire(Transaction *transaction, const PluginList *next, Wiring *wiring, Diag *diag)
{
    Schedule *schedule = transaction->plugin_set->schedule;
    Module **modules = arena_new(&transaction->plan.arena, Module *, next->count);
    for (uint32_t i = 0; modules && i < next->count; i++)
        modules[i] = next->items[i]->module;
    if (!modules || !wiring_make(wiring, schedule, &transaction->plan, modules))
        return diag_no_memory(diag);
    wiring->prefabs = transaction->prefabs;
    transaction->prefabs = NULL;
    wiring_swap(schedule, wiring);
    return true;
}

static void set_verdicts(Module *module, const Plan *plan)
{
    for (uint32_t i = 0; i < module->plugin->key_count; i++) {
        const char *key = module->plugin->keys[i].key;
        const PlanItem *item = find_by(key, plan->items.items, plan->items.count, key);
        module->verdicts[i + 1] = item ? item->verdict : RH_VERDICT_KEEP;
    }
}

static bool tell_of_restored(Schedule *schedule, const Module *module)
{
    for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
        const Callback *observer = &module->callbacks[i];
        for (World *world = schedule->ecs->main; observer->decl->kind == RH_CALLBACK_ENTER && world;
             world = world->next)
            if (!notices_replay(schedule->ecs, world, observer->query, observer, RH_CAUSE_RESTORED))
                return false;
    }
    return true;
}

static rh_load_reason reason_for(const Transaction *transaction, const Plugin *plugin)
{
    const KnownPlugin *known =
        known_plugins_get(&transaction->plugin_set->schedule->state->known_plugins,
                          plugin_name(plugin));
    return !known ? 0 : transaction->rollback ? RH_LOAD_RESUMED : known->reason;
}

static bool start_incoming(Transaction *transaction, Diag *diag)
{
    Schedule *schedule = transaction->plugin_set->schedule;
    const PluginList *incoming = &transaction->incoming;
    uint32_t probation = schedule->options.probation;
    for (uint32_t i = 0; i < incoming->count; i++) {
        Module *module = incoming->items[i]->module;
        rh_load_reason reason = reason_for(transaction, incoming->items[i]);
        module->probation_end = probation ? schedule->state->tick + probation + 1 : 0;
        set_verdicts(module, &transaction->plan);
        if (!reason || ((schedule->state->restored || reason == RH_LOAD_RESTORED) &&
                        !tell_of_restored(schedule, module)))
            return diag_no_memory(diag);
    }
    for (uint32_t i = 0; i < incoming->count; i++)
        if (!plugin_start(schedule,
                          incoming->items[i],
                          reason_for(transaction, incoming->items[i]),
                          diag))
            return blame(transaction, incoming->items[i]);
    for (uint32_t i = 0; i < incoming->count; i++)
        if (incoming->items[i]->module->faulted) {
            diag_set(diag,
                     RH_ERROR_LOAD_FAILED,
                     "'%s' faulted while it was being loaded",
                     plugin_name(incoming->items[i]));
            return blame(transaction, incoming->items[i]);
        }
    return true;
}

static void stop_in_reverse(Schedule *schedule, const PluginList *plugins)
{
    for (uint32_t i = plugins->count; i-- > 0;)
        plugin_stop(schedule, plugins->items[i], RH_UNLOAD_RELOAD);
}

static bool exchange(Transaction *transaction, const PluginList *next, Diag *diag)
{
    Schedule *schedule = transaction->plugin_set->schedule;
    EcsMark mark = ecs_begin(schedule->ecs);
    schedule_hold_observers(schedule);
    kept_fds_begin_load(&schedule->kept_fds);
    Wiring wiring = {0};
    bool rewired = transfer_data(transaction, diag) && rewire(transaction, next, &wiring, diag);
    bool started = rewired && start_incoming(transaction, diag);
    if (started) {
        ecs_commit(schedule->ecs);
    } else {
        // Those that did start may hold things outside the world.
        stop_in_reverse(schedule, &transaction->incoming);
        for (uint32_t i = 0; i < transaction->incoming.count; i++)
            mailbox_drop_events(schedule->mailbox, transaction->incoming.items[i]->module);
        if (rewired)
            wiring_swap(schedule, &wiring);
        ecs_undo(schedule->ecs, mark);
    }
    kept_fds_end_load(&schedule->kept_fds, started);
    schedule_release_observers(schedule);
    wiring_free(&wiring, schedule->ecs);
    return started;
}

// ---- Afterwards ----

static void adopt(Transaction *transaction, PluginList *next)
{
    PluginSet *plugin_set = transaction->plugin_set;
    plugin_set->changes++;
    for (uint32_t i = 0; i < transaction->incoming.count; i++) {
        Plugin *plugin = transaction->incoming.items[i];
        Plugin *old = transaction_outgoing(transaction, plugin_name(plugin));
        known_plugins_get(&plugin_set->schedule->state->known_plugins, plugin_name(plugin))
            ->reason = RH_LOAD_RELOAD;
        plugin->group = plugin_set->changes;
        plugin->checkpoint = transaction->checkpoint;
        if (old && !transaction->rollback)
            plugin_succeed(plugin, old);
        else
            plugin_forget_losses(plugin);
    }
    if (transaction->incoming.count)
        plugin_set->schedule->state->restored = false;
    prefab_files_accept(next->items, next->count);
    PluginList before = plugin_set->plugins;
    plugin_set->plugins = *next;
    *next = before;
    transaction->done = true;
}

// The program holds an rh_world of its own plugin, and cannot be told to let go.
static bool check_may_leave(const PluginSet *plugin_set, const char *name, Diag *diag)
{
    const Plugin *plugin = plugin_set_find(plugin_set, name);
    return !plugin || plugin->image->build->copy_path ||
           diag_fail(diag,
                     RH_ERROR_REFUSED,
                     "'%s' is the host program itself, which cannot be unloaded or replaced",
                     name);
}

static bool spares_the_program(const Transaction *transaction, Diag *diag)
{
    for (uint32_t i = 0; i < transaction->build_count; i++)
        if (!check_may_leave(transaction->plugin_set, transaction->builds[i]->plugin->name, diag))
            return false;
    for (uint32_t i = 0; i < transaction->leaving_count; i++)
        if (!check_may_leave(transaction->plugin_set, transaction->leaving[i], diag))
            return false;
    return true;
}

bool transaction_prepare(Transaction *transaction, Diag *diag)
{
    transaction->start = clock_now();
    transaction->plugin_set->blamed = NULL;
    schedule_settle(transaction->plugin_set->schedule);
    bool planned = transaction_plan(transaction, &transaction->plan);
    // Only its component holds an orphan's layout, and lets go of it at the commit.
    for (uint32_t i = 0; i < transaction->plan.items.count; i++)
        if (transaction->plan.items.items[i].old_layout)
            layout_retain(transaction->plan.items.items[i].old_layout);
    if (!planned)
        return diag_no_memory(diag);
    if (!spares_the_program(transaction, diag))
        return false;
    return !transaction->plan.refused ||
           diag_fail(diag, RH_ERROR_REFUSED, "%s", text_string(&transaction->plan.refusal));
}

bool transaction_apply(Transaction *transaction, Diag *diag)
{
    Schedule *schedule = transaction->plugin_set->schedule;
    stop_in_reverse(schedule, &transaction->outgoing);
    if (count_values(transaction, diag) && exchange(transaction, &transaction->next, diag))
        adopt(transaction, &transaction->next);
    for (uint32_t i = 0; !transaction->done && i < transaction->outgoing.count; i++)
        plugin_resume(schedule, transaction->outgoing.items[i]);
    return transaction->done;
}

bool transaction_run(Transaction *transaction, Diag *diag)
{
    const LoadListener *listener = &transaction->plugin_set->listener;
    if (!transaction_prepare(transaction, diag))
        return false;
    if (listener->before)
        transaction->checkpoint = listener->before(listener->user, transaction);
    bool done = transaction_open(transaction, diag);
    if (done && listener->opened)
        listener->opened(listener->user, transaction);
    done = done && transaction_apply(transaction, diag);
    if (listener->after)
        listener->after(listener->user, transaction);
    return done;
}

void transaction_end(Transaction *transaction)
{
    Schedule *schedule = transaction->plugin_set->schedule;
    const PluginList *closing = transaction->done ? &transaction->outgoing : &transaction->incoming;
    for (uint32_t i = 0; i < transaction->plan.items.count; i++)
        layout_release(transaction->plan.items.items[i].old_layout);
    plan_free(&transaction->plan);
    prefabs_free(transaction->prefabs);
    for (uint32_t i = closing->count; i-- > 0;) {
        if (!program_named(transaction, plugin_name(closing->items[i])))
            plugin_close(schedule, closing->items[i]);
    }
    array_free(&transaction->next);
    array_free(&transaction->incoming);
    array_free(&transaction->outgoing);
    schedule_settle(schedule);
}
