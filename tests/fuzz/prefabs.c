// An input is a file of prefabs, beside the zoo's own, which it may extend.
#include "ecs/world_hash.h"
#include "fuzz/fuzz.h"
#include "persist/prefab_instance.h"

enum {
    MOST_ENTITIES = 1000 // A larger instance is only slow.
};

static uint32_t count_entities(const Ecs *ecs)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < ecs->active.count; i++)
        count += ecs->active.items[i]->count;
    return count;
}

static void instantiate_each(const Prefabs *prefabs)
{
    rh_host *host = zoo_host();
    Console *console = host_console(host);
    Ecs *ecs = console->ecs;
    for (uint32_t i = 0; i < prefabs->list.count && i < 16; i++) {
        Diag diag;
        const Prefab *prefab = prefabs_find(prefabs, prefabs->list.items[i]->key, &diag);
        if (!prefab || prefab->entity_count > MOST_ENTITIES)
            continue;
        uint64_t hash = world_hash(ecs);
        uint32_t count = count_entities(ecs);
        bool made = prefab_instantiate(ecs, ecs->main, prefab, (InstanceOptions){0}, &diag);
        schedule_settle(console->schedule);
        if (made) {
            require(count_entities(ecs) == count + prefab->entity_count);
        } else {
            require_explained(&diag);
            require_with(world_hash(ecs) == hash, diag.message);
        }
    }
    require_worlds_survive(console->schedule->state);
    require(rh_host_destroy(host));
}

static bool run_prefabs(const char *bytes, size_t size)
{
    // It is only read, and to make one takes far longer than to refuse an input.
    static rh_host *host;
    if (!host)
        host = zoo_host();
    const Plugin *zoo = plugin_set_find(host_console(host)->plugin_set, "zoo");
    const PluginDecl *decl = zoo->module->plugin;
    const PrefabFile files[] = {
        {decl, json_source("own", zoo->data[0].good.bytes, zoo->data[0].good.length), true},
        {decl, json_source("input", bytes, size), false},
    };
    const PrefabFile *culprit = NULL;
    Diag diag;
    Prefabs *prefabs =
        prefabs_make(&(PrefabInput){&decl, 1, files, LENGTH(files)}, &culprit, &diag);
    bool accepted = prefabs != NULL;
    if (accepted) {
        instantiate_each(prefabs);
    } else {
        require_explained(&diag);
        require_with(culprit == &files[1] && !strncmp(diag.message, "input:", 6), diag.message);
    }
    prefabs_free(prefabs);
    return accepted;
}

static void add_prefabs(Seeds *seeds)
{
    seeds_add_parts(seeds, SEEDS "prefabs.txt", "\n\n");
}

const Target prefabs_target = {"prefabs", run_prefabs, add_prefabs};
