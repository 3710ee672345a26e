#include "plugins/transfer.h"

#include "ecs/change_tracker.h"
#include "plan/keys.h"
#include "schedule/invoke.h"
#include "schedule/report.h"
#include "types/migrate.h"
#include "types/value_json.h"

// ---- Migrating ----

typedef struct Carrier {
    rh_invocation invocation;
    Schedule *schedule;
    const PlanItem *item;
    Migration *migration;
    Loss *loss;                 // NULL for values that are in no world.
    const Callback *conversion; // Or NULL.
    Context context;
    const rh_entity *entities;
    const unsigned char *from;
    unsigned char *to;
    uint32_t count;
    Ending ending;
    bool heap_failed;
} Carrier;

static bool convert_rows(rh_invocation *invocation)
{
    Carrier *carrier = (Carrier *)invocation;
    for (size_t i = 0; i < carrier->count; i++) {
        carrier->schedule->conversion.value =
            carrier->from + i * carrier->item->old_layout->type->size;
        invocation->entity = carrier->entities[i];
        invocation->value = carrier->to + i * carrier->item->new_layout->type->size;
        if (!carrier->conversion->run(invocation))
            return false;
    }
    return true;
}

// The budget applies to each block of rows, so that a large world is no fault.
static bool carry(void *user, const rh_entity *entities, const void *from, void *to, uint32_t count)
{
    enum {
        BLOCK_ROWS = 4096
    };
    Carrier *carrier = user;
    Schedule *schedule = carrier->schedule;
    Heap *heap = &schedule->ecs->heap;
    carrier->heap_failed = !heap_add_literals(heap, carrier->item->new_layout->type->literals) ||
                           !migration_run(carrier->migration, heap, from, to, count);
    if (carrier->heap_failed)
        return false;
    for (size_t first = 0; carrier->conversion && carrier->ending == ENDING_TRUE && first < count;
         first += BLOCK_ROWS) {
        carrier->entities = entities + first;
        carrier->from = (const unsigned char *)from + first * carrier->item->old_layout->type->size;
        carrier->to = (unsigned char *)to + first * carrier->item->new_layout->type->size;
        carrier->count = count - first < BLOCK_ROWS ? (uint32_t)(count - first) : BLOCK_ROWS;
        schedule->conversion.layout = carrier->item->old_layout;
        carrier->ending =
            guard_run(schedule->guard, carrier->conversion, convert_rows, &carrier->invocation);
        schedule->conversion.layout = NULL;
    }
    if (carrier->ending == ENDING_FAULT)
        report_fault(schedule, carrier->conversion, &schedule->guard->fault, true);
    return carrier->ending == ENDING_TRUE;
}

static void prepare_conversion(Carrier *carrier, Module *module)
{
    const PlanItem *item = carrier->item;
    const CallbackDecl *conversion =
        plugin_decl_find_conversion(module->plugin, item->key, item->old_layout->version);
    carrier->conversion = &module->callbacks[conversion - module->plugin->callbacks];
    carrier->context = *module->contexts.items[carrier->schedule->ecs->main->index];
    carrier->context.head.api = module->api->converting;
    carrier->invocation = (rh_invocation){
        .struct_size = sizeof(rh_invocation),
        .reason = carrier->item->old_layout->version,
        .world = &carrier->context.head,
    };
}

static bool begin_carrying(Carrier *carrier,
                           Schedule *schedule,
                           const PlanItem *item,
                           Module *owner,
                           bool backwards)
{
    *carrier = (Carrier){
        .schedule = schedule,
        .item = item,
        .migration = migration_create(item->old_layout, item->new_layout, backwards),
        .ending = ENDING_TRUE,
    };
    if (item->converts)
        prepare_conversion(carrier, owner);
    return carrier->migration != NULL;
}

static bool end_carrying(Carrier *carrier, bool migrated, Diag *diag)
{
    migration_free(carrier->migration);
    if (carrier->heap_failed) {
        heap_diag(&carrier->schedule->ecs->heap, diag);
        diag_prefix(diag, "cannot migrate %s: ", carrier->item->key);
        return false;
    }
    if (carrier->ending == ENDING_TRUE)
        return migrated || diag_no_memory(diag);
    char handle[HANDLE_TEXT_SIZE];
    handle_format(carrier->invocation.entity, handle);
    const char *what = carrier->ending == ENDING_FAULT ? "faulted" : "returned false";
    return diag_fail(diag,
                     RH_ERROR_LOAD_FAILED,
                     "the conversion '%s' of %s %s for entity %s",
                     carrier->conversion->decl->name,
                     carrier->item->key,
                     what,
                     handle);
}

// As carry, for the values of a table, which a rollback may want back.
static bool
carry_table(void *user, const rh_entity *entities, const void *from, void *to, uint32_t count)
{
    Carrier *carrier = user;
    return carry(carrier, entities, from, to, count) &&
           (!carrier->conversion || loss_keep_converted(carrier->loss, entities[0], to, count));
}

static bool
migrate(Schedule *schedule, const PlanItem *item, Plugin *owner, bool backwards, Diag *diag)
{
    Carrier carrier;
    Loss *loss = owner->losses;
    bool began = begin_carrying(&carrier, schedule, item, owner->module, backwards);
    carrier.loss = loss;
    bool migrated = began && component_migrate(schedule->ecs,
                                               loss->component,
                                               item->new_layout,
                                               carry_table,
                                               &carrier,
                                               &loss->removed);
    return end_carrying(&carrier, migrated, diag);
}

bool transfer_values(const PluginSet *plugin_set,
                     const PlanItem *item,
                     const rh_entity *entities,
                     const void *from,
                     void *to,
                     uint32_t count,
                     Diag *diag)
{
    Plugin **owner = plugin_set->plugins.items;
    while (!key_is_owned_by(item->key, plugin_name(*owner)))
        owner++;
    Carrier carrier;
    bool migrated = begin_carrying(&carrier, plugin_set->schedule, item, (*owner)->module, false) &&
                    carry(&carrier, entities, from, to, count);
    return end_carrying(&carrier, migrated, diag);
}

// ---- One key ----

static bool change_layout(Schedule *schedule,
                          const PlanItem *item,
                          Component *component,
                          Plugin *owner,
                          bool backwards,
                          Diag *diag)
{
    Loss *loss = loss_create(component,
                             item->old_layout,
                             item->new_layout,
                             item->verdict == RH_VERDICT_DROP);
    if (!loss)
        return diag_no_memory(diag);
    loss->next = owner->losses;
    owner->losses = loss;
    if (!loss->dropped)
        return migrate(schedule, item, owner, backwards, diag);
    return component_drop(schedule->ecs, component, item->new_layout, &loss->removed) ||
           diag_no_memory(diag);
}

static bool orphan(Ecs *ecs, const char *key, Diag *diag)
{
    Component *component = component_find(ecs, key);
    if (!component || component->options.orphan)
        return true;
    ComponentOptions options = component->options;
    options.orphan = true;
    options.owner_writes = false;
    return component_define(ecs, component, component->layout, options) || diag_no_memory(diag);
}

static bool take_former_key(Ecs *ecs, const PlanItem *item, Component *component, Diag *diag)
{
    if (component_count(component))
        return diag_fail(
            diag,
            RH_ERROR_LOAD_FAILED,
            "the values of %s cannot move to %s, which an unload hook has given values",
            item->former_key,
            item->key);
    return component_rename(ecs, component_find(ecs, item->former_key), component) ||
           diag_no_memory(diag);
}

bool transfer_item(Schedule *schedule,
                   const PlanItem *item,
                   Plugin *owner,
                   bool backwards,
                   Diag *diag)
{
    Ecs *ecs = schedule->ecs;
    const KeyDecl *key = item->declaration;
    if (!key || key->role != RH_ROLE_COMPONENT)
        return orphan(ecs, item->key, diag);
    Component *component = component_intern(ecs, item->key);
    if (!component)
        return diag_fail(diag, ecs->error, "%s: %s", item->key, ecs_error_text(ecs));
    if (item->former_key && !take_former_key(ecs, item, component, diag))
        return false;
    bool changes = item->verdict == RH_VERDICT_DROP || item->verdict == RH_VERDICT_MIGRATE;
    if (changes && !change_layout(schedule, item, component, owner, backwards, diag))
        return false;
    ComponentOptions options = {
        .transient = key->transient,
        .transient_entity = key->transient_entity,
        .owner_writes = key->owner_writes,
    };
    return component_define(ecs, component, item->new_layout, options) || diag_no_memory(diag);
}

// ---- Timers ----

static bool rename_timers(Schedule *schedule, const char *plugin, const char *from, const char *to)
{
    Text labels[2] = {0};
    text_format(&labels[0], "%s:%s", plugin, from);
    text_format(&labels[1], "%s:%s", plugin, to);
    bool done =
        !labels[0].failed && !labels[1].failed &&
        timers_rename(&schedule->state->timers, schedule->ecs, labels[0].bytes, labels[1].bytes);
    text_free(&labels[0]);
    text_free(&labels[1]);
    return done;
}

bool transfer_timers(Schedule *schedule, const PluginDecl *plugin, const PluginDecl *rejected)
{
    bool done = true;
    for (uint32_t i = 0; rejected && i < rejected->callback_count; i++) {
        const CallbackDecl *timer = &rejected->callbacks[i];
        for (uint32_t k = 0; done && k < timer->former_names.count; k++) {
            const CallbackDecl *before =
                plugin_decl_find_timer(plugin, timer->former_names.items[k]);
            if (before && !plugin_decl_find_timer(plugin, timer->name))
                done = rename_timers(schedule, plugin->name, timer->name, before->name);
        }
    }
    for (uint32_t i = 0; i < plugin->callback_count; i++) {
        const CallbackDecl *timer = &plugin->callbacks[i];
        for (uint32_t k = 0; done && k < timer->former_names.count; k++)
            done = rename_timers(schedule, plugin->name, timer->former_names.items[k], timer->name);
    }
    return done;
}

// ---- Rolling back ----

// The values were an orphan's, of which the previous build knows nothing, so no plan has taken the
// layout back. The rejected build's own values of it are kept by name, as for any other.
static bool restore_layout(Schedule *schedule, const Loss *loss, Plugin *owner, Diag *diag)
{
    PlanItem item = {
        .key = loss->component->key,
        .verdict = RH_VERDICT_MIGRATE,
        .old_layout = loss->component->layout,
        .new_layout = loss->layout,
    };
    return change_layout(schedule, &item, loss->component, owner, true, diag);
}

bool transfer_restore(const Transaction *transaction,
                      const Plugin *rejected,
                      Plugin *successor,
                      Diag *diag)
{
    Schedule *schedule = transaction->plugin_set->schedule;
    Ecs *ecs = schedule->ecs;
    Silence silence = notices_silence(ecs);
    for (Loss *loss = rejected->losses; loss; loss = loss->next) {
        loss->restored = loss->overwritten = 0;
        const PlanItem *renamed = plan_find_successor(&transaction->plan, loss->component->key);
        Component *component = renamed ? component_find(ecs, renamed->key) : loss->component;
        if (component->layout->hash != loss->layout->hash) {
            // They came from a former key, and the previous build has its own layout for this one.
            if (!component->options.orphan)
                continue;
            if (!restore_layout(schedule, loss, successor, diag))
                return false;
        }
        if (!loss_restore(loss, ecs, component, transaction->keep))
            return diag_no_memory(diag);
    }
    notices_end_silence(ecs, silence);
    ecs_forget_writes(ecs);
    return true;
}
