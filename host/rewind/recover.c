#include "rewind/recover.h"

#include "checkpoints/checkpoint.h"
#include "ecs/entity.h"
#include "ecs/relation.h"
#include "plugins/transfer.h"
#include "types/packing.h"

#include <inttypes.h>

typedef struct Recovery {
    PluginSet *plugin_set;
    Component *component;
    Ecs *past;
    const Component *saved;
    Plan plan;
    const PlanItem *item; // NULL if the layouts are the same.
    uint64_t count;
    Diag *diag;
} Recovery;

// Asks what a first load of the running plugins would do with the saved values.
static bool plan_carrying(Recovery *recovery)
{
    const PluginList *plugins = &recovery->plugin_set->plugins;
    const char *key = recovery->component->key;
    if (recovery->saved->layout->hash == recovery->component->layout->hash)
        return true;
    const PluginDecl **decls = calloc(plugins->count + 1, sizeof *decls);
    for (uint32_t i = 0; decls && i < plugins->count; i++)
        decls[i] = plugins->items[i]->module->plugin;
    PlanInput input = {
        .orphans = &(StoredKey){key, recovery->saved->layout},
        .orphan_count = 1,
        .incoming = decls,
        .incoming_count = plugins->count,
        .policy = POLICY_MIGRATE,
    };
    bool planned = decls && plan_make(&input, &recovery->plan);
    free(decls);
    if (!planned)
        return diag_no_memory(recovery->diag);
    for (uint32_t i = 0; i < recovery->plan.items.count; i++) {
        if (strcmp(recovery->plan.items.items[i].key, key) == 0)
            recovery->item = &recovery->plan.items.items[i];
    }
    if (!recovery->item || !recovery->item->declaration)
        return diag_fail(recovery->diag,
                         RH_ERROR_NO_OWNER,
                         "%s has another layout now, and its plugin is not loaded",
                         key);
    return recovery->item->verdict != RH_VERDICT_DROP ||
           diag_fail(recovery->diag,
                     RH_ERROR_REFUSED,
                     "%s had another RH_LAYOUT_VERSION then, so its values would mean something "
                     "else now\n  load a build with an RH_CONVERT for it, and recover again",
                     key);
}

static bool set_values(Recovery *recovery, const Table *table, unsigned char *values)
{
    Ecs *ecs = recovery->plugin_set->schedule->ecs;
    Component *component = recovery->component;
    for (size_t row = 0; row < table->count; row++) {
        rh_entity entity = table_entities(table)[row];
        World *world = entity_table(ecs, entity)->world;
        if (!world)
            continue;
        bool restored;
        if (!entity_restore(ecs, entity, component, values + row * component->size, &restored))
            return diag_fail(recovery->diag,
                             ecs->error,
                             "cannot recover %s: %s",
                             component->key,
                             ecs_error_text(ecs));
        recovery->count += restored;
    }
    return true;
}

static bool recover_table(Recovery *recovery, const Table *table)
{
    unsigned char *saved = table_column(table, recovery->saved->id)->block.data;
    if (!values_change_heap(&recovery->past->heap,
                            &recovery->plugin_set->schedule->ecs->heap,
                            recovery->saved->layout->type,
                            saved,
                            table->count,
                            recovery->diag))
        return false;
    if (!recovery->item || recovery->item->verdict == RH_VERDICT_KEEP)
        return set_values(recovery, table, saved);
    Block carried = {0};
    bool done =
        (block_resize(&carried, (size_t)table->count * recovery->component->size + 1, 0, false) ||
         diag_no_memory(recovery->diag)) &&
        transfer_values(recovery->plugin_set,
                        recovery->item,
                        table_entities(table),
                        saved,
                        carried.data,
                        table->count,
                        recovery->diag) &&
        set_values(recovery, table, carried.data);
    block_free(&carried);
    return done;
}

// The component as the checkpoint has it: under its own key, or else under a former one.
static const Component *find_saved(const Recovery *recovery, const char *key)
{
    const Component *saved = component_find(recovery->past, key);
    const PluginList *plugins = &recovery->plugin_set->plugins;
    for (uint32_t i = 0; i < plugins->count; i++) {
        const KeyDecl *declared = plugin_decl_find_key(plugins->items[i]->module->plugin, key);
        for (uint32_t k = 0; declared && k < declared->former_keys.count; k++) {
            const Component *former =
                component_find(recovery->past, declared->former_keys.items[k]);
            if (former && !(saved && component_count(saved)))
                saved = former;
        }
    }
    return saved;
}

static bool recover_from(Recovery *recovery, uint64_t id)
{
    const char *key = recovery->component->key;
    recovery->saved = find_saved(recovery, key);
    if (!recovery->saved)
        return diag_fail(recovery->diag,
                         RH_ERROR_NOT_FOUND,
                         "checkpoint %" PRIu64 " has no %s%s",
                         id,
                         key,
                         recovery->component->options.transient ? ", which is transient" : "");
    // The present links must not make cycles with those that come back.
    Ecs *ecs = recovery->plugin_set->schedule->ecs;
    bool done = plan_carrying(recovery) &&
                (relations_unlink_all(ecs, recovery->component) || diag_no_memory(recovery->diag));
    for (uint32_t i = 0; done && i < recovery->saved->tables.count; i++) {
        if (recovery->saved->tables.items[i]->count)
            done = recover_table(recovery, recovery->saved->tables.items[i]);
    }
    plan_free(&recovery->plan);
    return done &&
           (relations_link_all(ecs, recovery->component, false) || diag_no_memory(recovery->diag));
}

bool recover_component(Timeline *timeline,
                       const CheckpointInfo *info,
                       Component *component,
                       uint64_t *count,
                       Diag *diag)
{
    Bytes flat;
    State *past = store_client_fetch(&timeline->store, info, &flat, diag)
                      ? checkpoint_open_flat(flat, false, NULL, diag)
                      : NULL;
    if (!past)
        return false;
    Recovery recovery = {timeline->plugin_set, component, &past->ecs, .diag = diag};
    bool done = recover_from(&recovery, info->id);
    state_destroy(past);
    *count = recovery.count;
    return done;
}
