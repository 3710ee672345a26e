// The schedule and the plugin set work on one side at a time: a state, and the plugins that are
// loaded on it. The new side starts with no plugins, so an ordinary first load fills it. That load
// is prepared while the old plugins still run, and applied once their unload hooks have run.
#include "plugins/state_swap.h"

#include "plugins/load_report.h"
#include "plugins/transaction.h"

typedef struct Side {
    State *state;
    Wiring wiring;
    PluginList plugins;
} Side;

// Leaves the wiring alone.
static void change_sides(PluginSet *plugin_set, Side *other)
{
    Schedule *schedule = plugin_set->schedule;
    State *state = schedule->state;
    PluginList plugins = plugin_set->plugins;
    schedule_use_state(schedule, other->state);
    plugin_set->plugins = other->plugins;
    other->state = state;
    other->plugins = plugins;
}

static bool is_program(const Plugin *plugin)
{
    return !plugin->image->build->copy_path;
}

// What the new side is to load.
typedef struct Wanted {
    BuildList builds; // Borrowed.
    DataTexts data;
    PluginList programs;
} Wanted;

static bool want_loaded(Wanted *wanted, Plugin *plugin)
{
    for (uint32_t i = 0; i < plugin->module->plugin->data_count; i++) {
        const DataFile *file = &plugin->data[i];
        DataText text = {.plugin = plugin_name(plugin),
                         .name = file->decl->name,
                         .text = {file->good.bytes, file->good.length}};
        if (!array_push(&wanted->data, text))
            return false;
    }
    return array_push(&wanted->builds, plugin->image->build) &&
           (!is_program(plugin) || array_push(&wanted->programs, plugin));
}

static bool list_wanted(Wanted *wanted, const PluginSet *plugin_set, const StateSwap *swap)
{
    bool done = true;
    for (uint32_t i = 0; done && i < plugin_set->plugins.count; i++) {
        if (swap->keeps_builds || is_program(plugin_set->plugins.items[i]))
            done = want_loaded(wanted, plugin_set->plugins.items[i]);
    }
    for (uint32_t i = 0; done && i < swap->builds.count; i++)
        done = array_push(&wanted->builds, swap->builds.items[i]);
    for (uint32_t i = 0; done && swap->data && i < swap->data->count; i++)
        done = array_push(&wanted->data, swap->data->items[i]);
    return done;
}

static bool move_programs(const Wanted *wanted)
{
    bool done = true;
    for (uint32_t i = 0; i < wanted->programs.count; i++)
        done &= module_move(wanted->programs.items[i]->module);
    return done;
}

// A build that stays can still be rolled back, and is on probation for no longer than it was.
static void inherit(PluginSet *plugin_set, const Side *old)
{
    uint64_t tick = plugin_set->schedule->state->tick;
    for (uint32_t i = 0; i < old->plugins.count; i++) {
        Plugin *before = old->plugins.items[i];
        Plugin *plugin = plugin_set_find(plugin_set, plugin_name(before));
        if (!plugin || plugin == before || plugin->image->build != before->image->build)
            continue;
        uint64_t end = before->module->probation_end;
        plugin->module->probation_end = end > old->state->tick ? tick + end - old->state->tick : 0;
        plugin->group = before->group;
        plugin->previous = before->previous;
        plugin->previous_data = before->previous_data;
        before->previous = NULL;
        before->previous_data = NULL;
    }
}

// The old plugins hold queries of the old state, so that is the one in use while they are closed.
static void close_old_side(PluginSet *plugin_set, Side *old)
{
    Schedule *schedule = plugin_set->schedule;
    State *running = schedule->state;
    wiring_free(&old->wiring, &old->state->ecs);
    schedule_use_state(schedule, old->state);
    for (uint32_t i = old->plugins.count; i-- > 0;) {
        if (!is_program(old->plugins.items[i]))
            plugin_close(schedule, old->plugins.items[i]);
    }
    schedule_use_state(schedule, running);
}

// Starts and ends on the new side.
static bool apply(Transaction *transaction, Side *old, const Wanted *wanted, Diag *diag)
{
    PluginSet *plugin_set = transaction->plugin_set;
    change_sides(plugin_set, old);
    for (uint32_t i = plugin_set->plugins.count; i-- > 0;)
        plugin_stop(plugin_set->schedule, plugin_set->plugins.items[i], RH_UNLOAD_REWIND);
    wiring_swap(plugin_set->schedule, &old->wiring);
    change_sides(plugin_set, old);
    return (move_programs(wanted) || diag_no_memory(diag)) && transaction_apply(transaction, diag);
}

// On the old side.
static void resume(PluginSet *plugin_set, Side *other, const Wanted *wanted)
{
    for (uint32_t i = 0; i < wanted->programs.count; i++)
        plugin_forget_losses(wanted->programs.items[i]);
    move_programs(wanted);
    wiring_swap(plugin_set->schedule, &other->wiring);
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        plugin_resume(plugin_set->schedule, plugin_set->plugins.items[i]);
    schedule_settle(plugin_set->schedule);
}

static bool swap_sides(PluginSet *plugin_set, StateSwap *swap, const Wanted *wanted, Diag *diag)
{
    Transaction transaction = {
        .plugin_set = plugin_set,
        .builds = wanted->builds.items,
        .build_count = wanted->builds.count,
        .data = &wanted->data,
        .programs = &wanted->programs,
    };
    Side other = {.state = swap->state};
    schedule_settle(plugin_set->schedule);
    change_sides(plugin_set, &other);
    bool prepared = transaction_prepare(&transaction, diag) && transaction_open(&transaction, diag);
    bool done = prepared && apply(&transaction, &other, wanted, diag);
    if (done) {
        inherit(plugin_set, &other);
        if (!swap->is_quiet)
            load_report_swap(&transaction, swap->heading);
        close_old_side(plugin_set, &other);
    }
    transaction_end(&transaction);
    if (!done)
        change_sides(plugin_set, &other);
    if (!done && prepared)
        resume(plugin_set, &other, wanted);
    swap->state = other.state;
    array_free(&other.plugins);
    return done;
}

bool plugin_set_swap_state(PluginSet *plugin_set, StateSwap *swap, Diag *diag)
{
    Wanted wanted = {0};
    bool done = (list_wanted(&wanted, plugin_set, swap) || diag_no_memory(diag)) &&
                swap_sides(plugin_set, swap, &wanted, diag);
    array_free(&wanted.builds);
    array_free(&wanted.data);
    array_free(&wanted.programs);
    return done;
}
