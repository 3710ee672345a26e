// Finds the values and the pending timers that a load would leave without an owner. Nothing is lost
// then, but the game no longer sees them, which is what a rename without a declaration does.
#include "base/nearest.h"
#include "base/sort.h"
#include "cli/check.h"
#include "plan/keys.h"

const PluginDecl *declared_owner(const Declared *declared, const char *key)
{
    for (uint32_t i = 0; i < declared->plugins.count; i++) {
        if (key_is_owned_by(key, declared->plugins.items[i]->name))
            return declared->plugins.items[i];
    }
    return NULL;
}

uint64_t check_values(const Check *check, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(check->old.values, key));
}

// NULL unless its owner declares it as a component.
static const KeyDecl *find_component(const Declared *declared, const char *key)
{
    const PluginDecl *owner = declared_owner(declared, key);
    const KeyDecl *found = owner ? plugin_decl_find_key(owner, key) : NULL;
    return found && found->role == RH_ROLE_COMPONENT ? found : NULL;
}

// If a component's key becomes an event's or a service's, its values stay as orphans. So it is
// still listed as a component.
rh_role check_role(const Check *check, const PlanItem *item)
{
    bool stays = item->verdict == RH_VERDICT_ORPHAN && find_component(&check->old, item->key);
    return stays ? RH_ROLE_COMPONENT : item->role;
}

// A new component with the same layout, or the plugin's only new one, or one with a similar key.
static const char *guess_new_key(const Check *check, const char *key, const Layout *layout)
{
    Nearest nearest = {.typed = key};
    const char *last = NULL;
    uint32_t count = 0;
    const PluginDecl *owner = declared_owner(&check->new, key);
    for (uint32_t i = 0; owner && i < check->plan.items.count; i++) {
        const PlanItem *item = &check->plan.items.items[i];
        if (item->verdict != RH_VERDICT_NEW || item->role != RH_ROLE_COMPONENT ||
            !key_is_owned_by(item->key, owner->name))
            continue;
        if (item->new_layout->hash == layout->hash)
            return item->key;
        nearest_offer(&nearest, last = item->key);
        count++;
    }
    return count == 1 ? last : nearest.best;
}

static bool add_values(Check *check, const char *key, const Layout *layout)
{
    const KeyDecl *before = find_component(&check->old, key);
    Ownerless values = {key,
                        .is_counted = check->old.values != NULL,
                        .count = check_values(check, key)};
    if ((values.is_counted && !values.count) || (before && before->transient))
        return true;
    values.successor = guess_new_key(check, key, layout);
    return array_push(&check->ownerless, values);
}

// The plan does not list an orphan that stays one. All of a save's components start as orphans, so
// for a save those that their owner has stopped declaring are added to its items.
static bool add_abandoned(Check *check, const StoredKey *stored)
{
    if (!declared_owner(&check->new, stored->key) || find_component(&check->new, stored->key) ||
        plan_find_successor(&check->plan, stored->key))
        return true;
    PlanItem item = {
        .key = stored->key,
        .role = RH_ROLE_COMPONENT,
        .verdict = RH_VERDICT_ORPHAN,
        .old_layout = stored->layout,
    };
    return add_values(check, stored->key, stored->layout) &&
           (!check->old.is_save || array_push(&check->plan.items, item));
}

static bool find_values(Check *check)
{
    bool done = true;
    for (uint32_t i = 0; done && i < check->plan.items.count; i++) {
        const PlanItem *item = &check->plan.items.items[i];
        if (item->verdict == RH_VERDICT_ORPHAN && check_role(check, item) == RH_ROLE_COMPONENT)
            done = add_values(check, item->key, item->old_layout);
    }
    for (uint32_t i = 0; done && i < check->old.orphans.count; i++)
        done = add_abandoned(check, &check->old.orphans.items[i]);
    sort_by(key, check->plan.items.items, check->plan.items.count);
    return done;
}

// The plugin's only new timer, or else one with a similar name.
static const char *guess_new_timer(const Check *check, const PluginDecl *owner, const char *name)
{
    const PluginDecl *before = declared_owner(&check->old, name);
    Nearest nearest = {.typed = strchr(name, ':') + 1};
    const char *last = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < owner->callback_count; i++) {
        const CallbackDecl *timer = &owner->callbacks[i];
        if (timer->kind != RH_CALLBACK_TIMER ||
            (before && plugin_decl_find_timer(before, timer->name)))
            continue;
        nearest_offer(&nearest, last = timer->name);
        count++;
    }
    return before && count == 1 ? last : nearest.best;
}

static bool add_timer(Check *check, Ownerless timer)
{
    const PluginDecl *owner = declared_owner(&check->new, timer.name);
    if (!owner || plugin_decl_find_timer(owner, timer.name + strlen(owner->name) + 1))
        return true;
    timer.is_timer = true;
    timer.successor = guess_new_timer(check, owner, timer.name);
    return array_push(&check->ownerless, timer);
}

static bool find_pending_timers(Check *check)
{
    bool done = true;
    for (size_t i = 0; done && i < json_array_size(check->old.timers); i++) {
        const json_t *pending = json_array_get(check->old.timers, i);
        Ownerless timer = {
            .name = json_string_value(json_object_get(pending, "callback")),
            .is_counted = true,
            .count = (uint64_t)json_integer_value(json_object_get(pending, "count")),
        };
        done = !timer.name || add_timer(check, timer);
    }
    return done;
}

// Without counts, any timer that the old build declares may be pending.
static bool find_declared_timers(Check *check, const PluginDecl *plugin)
{
    bool done = true;
    for (uint32_t i = 0; done && i < plugin->callback_count; i++) {
        if (plugin->callbacks[i].kind != RH_CALLBACK_TIMER)
            continue;
        Text text = {0};
        text_format(&text, "%s:%s", plugin->name, plugin->callbacks[i].name);
        const char *label = text.failed ? NULL : arena_string(&check->plan.arena, text.bytes);
        text_free(&text);
        done = label && add_timer(check, (Ownerless){.name = label});
    }
    return done;
}

bool check_find_ownerless(Check *check)
{
    bool done = find_values(check) && find_pending_timers(check);
    for (uint32_t i = 0; done && !check->old.timers && i < check->old.plugins.count; i++)
        done = find_declared_timers(check, check->old.plugins.items[i]);
    return done;
}
