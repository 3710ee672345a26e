#include "plugins/rollback_group.h"

bool rollback_group_describe(PluginSet *plugin_set,
                             uint64_t group,
                             Arena *arena,
                             Transaction *transaction)
{
    const PluginList *plugins = &plugin_set->plugins;
    Build **builds = arena_new(arena, Build *, plugins->count);
    const char **leaving = arena_new(arena, const char *, plugins->count);
    *transaction = (Transaction){plugin_set, builds, .leaving = leaving, .rollback = true};
    for (uint32_t i = 0; builds && leaving && i < plugins->count; i++) {
        const Plugin *plugin = plugins->items[i];
        if (plugin->group == group && plugin->previous)
            builds[transaction->build_count++] = plugin->previous;
        else if (plugin->group == group)
            leaving[transaction->leaving_count++] = plugin_name(plugin);
    }
    return builds && leaving;
}

// The inspector asks twice a second, so a group is planned once for each change of the plugins.
static void check_group(PluginSet *plugin_set, uint64_t group)
{
    Arena arena = {0};
    Transaction transaction;
    Plan plan = {0};
    bool planned = rollback_group_describe(plugin_set, group, &arena, &transaction) &&
                   transaction_plan(&transaction, &plan);
    for (uint32_t i = 0; planned && i < plugin_set->plugins.count; i++) {
        Plugin *plugin = plugin_set->plugins.items[i];
        if (plugin->group != group)
            continue;
        plugin->rollback_is_refused = plan.refused;
        plugin->rollback_checked_at = plugin_set->changes;
    }
    plan_free(&plan);
    arena_free(&arena);
}

bool plugin_can_roll_back(PluginSet *plugin_set, const Plugin *plugin)
{
    if (plugin->previous && plugin->rollback_checked_at != plugin_set->changes)
        check_group(plugin_set, plugin->group);
    return plugin->previous && !plugin->rollback_is_refused;
}
