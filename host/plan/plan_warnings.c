// Warns of declarations that do nothing: an order against a system that is not there to be ordered
// against, and an option of a component outside its owner. A pair of plugins is looked at only when
// one of the two changes, so a reload does not repeat other plugins' warnings.
#include "base/nearest.h"
#include "plan/planner.h"

enum {
    MAX_WARNINGS = 32,
    MAX_COMPARISONS = 1 << 24, // Of an order with a callback.
};

typedef struct Warner {
    Planner *planner;
    uint64_t comparisons;
} Warner;

static bool has_room(const Warner *warner)
{
    return warner->planner->plan->warnings.list.count < MAX_WARNINGS &&
           warner->comparisons < MAX_COMPARISONS;
}

// A system of that name, or with NULL of any name. One in the phase is preferred.
static const CallbackDecl *
find_system(Warner *warner, const PluginDecl *plugin, const char *name, rh_phase phase)
{
    const CallbackDecl *found = NULL;
    for (uint32_t i = 0; i < plugin->callback_count && !(found && found->phase == phase); i++) {
        const CallbackDecl *callback = &plugin->callbacks[i];
        if (callback->kind == RH_CALLBACK_SYSTEM && (!name || strcmp(callback->name, name) == 0))
            found = callback;
        warner->comparisons++;
    }
    return found;
}

static void explain_missing_system(const PluginDecl *plugin, const char *name, Text *why)
{
    Nearest nearest = {.typed = name};
    for (uint32_t i = 0; i < plugin->callback_count; i++) {
        if (plugin->callbacks[i].kind == RH_CALLBACK_SYSTEM)
            nearest_offer(&nearest, plugin->callbacks[i].name);
    }
    text_format(why, "'%s' has no such system", plugin->name);
    if (nearest.best)
        text_format(why, "; did you mean '%s:%s'?", plugin->name, nearest.best);
}

// Adds nothing if the order has an effect, or may have one once its plugin is loaded.
static void explain_order(Warner *warner,
                          const PlannedPlugin *planned,
                          const CallbackDecl *system,
                          const OrderDecl *order,
                          Text *why)
{
    const PlannedPlugin *other = planner_find(warner->planner, order->plugin);
    if (!other && planned->is_incoming && !order->system &&
        find_system(warner, planned->after, order->plugin, system->phase))
        text_format(why, "it names a plugin; did you mean '%s:%s'?", planned->name, order->plugin);
    if (!other || !other->after || !(planned->is_incoming || other->is_incoming))
        return;
    const CallbackDecl *found = find_system(warner, other->after, order->system, system->phase);
    if (found && found->phase == system->phase)
        return;
    if (!order->system)
        text_format(why, "'%s' has no system in phase %s", other->name, phase_name(system->phase));
    else if (found)
        text_format(why,
                    "that system runs in phase %s, and this one in %s",
                    phase_name(found->phase),
                    phase_name(system->phase));
    else
        explain_missing_system(other->after, order->system, why);
}

static void check_orders(Warner *warner, const PlannedPlugin *planned, const CallbackDecl *system)
{
    Strings *warnings = &warner->planner->plan->warnings;
    for (uint32_t i = 0; i < system->order_count && has_room(warner); i++) {
        const OrderDecl *order = &system->orders[i];
        Text why = {0};
        explain_order(warner, planned, system, order, &why);
        if (why.length)
            strings_format(warnings,
                           "%s:%s (%s:%u): %s(\"%s%s%s\") does nothing: %s",
                           planned->name,
                           system->name,
                           system->file,
                           system->line,
                           order->before ? "RH_BEFORE" : "RH_AFTER",
                           order->plugin,
                           order->system ? ":" : "",
                           order->system ? order->system : "",
                           text_string(&why));
        warnings->failed |= why.failed;
        text_free(&why);
    }
}

static OptionSet options_of(const KeyDecl *owned)
{
    return option_bit(RH_OPTION_MIGRATE) * owned->migrate |
           option_bit(RH_OPTION_TRANSIENT) * owned->transient |
           option_bit(RH_OPTION_TRANSIENT_ENTITY) * owned->transient_entity |
           option_bit(RH_OPTION_OWNER_WRITES) * owned->owner_writes |
           option_bit(RH_OPTION_RENAMED) * owned->layout->type->has_old_names |
           option_bit(RH_OPTION_RENAMED_KEY) * (owned->former_keys.count != 0);
}

// An option in the owner's header is seen by all who include that, and is no mistake. So the test
// is whether the owner has it too. Without the owner, it is whether the option stands in a header.
static void check_options(Warner *warner, const PlannedPlugin *planned, const KeyDecl *key)
{
    const PlannedPlugin *owner = planner_find(warner->planner, key->key);
    const KeyDecl *owned =
        owner && owner->after ? plugin_decl_find_key(owner->after, key->key) : NULL;
    OptionSet idle = owned ? key->ignored & ~options_of(owned) : key->ignored_outside_headers;
    for (rh_option_kind kind = 1; kind <= LAST_OPTION && has_room(warner); kind++) {
        if (idle & option_bit(kind))
            strings_format(&warner->planner->plan->warnings,
                           "%s: %s(%s) does nothing here: it counts only in '%.*s', which owns %s",
                           planned->name,
                           owner_option_name(kind),
                           key->layout->type->name,
                           (int)strcspn(key->key, ":"),
                           key->key,
                           key->key);
    }
}

void plan_warnings(Planner *planner)
{
    Warner warner = {.planner = planner};
    for (uint32_t p = 0; p < planner->plugin_count; p++) {
        const PlannedPlugin *planned = &planner->plugins[p];
        const PluginDecl *plugin = planned->after;
        for (uint32_t i = 0; plugin && i < plugin->callback_count; i++)
            check_orders(&warner, planned, &plugin->callbacks[i]);
        for (uint32_t i = 0; plugin && planned->is_incoming && i < plugin->key_count; i++) {
            if (plugin->keys[i].ignored)
                check_options(&warner, planned, &plugin->keys[i]);
        }
    }
}
