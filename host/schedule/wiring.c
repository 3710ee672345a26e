#include "schedule/wiring.h"

#include "ecs/component.h"
#include "ecs/query.h"
#include "persist/prefabs.h"
#include "schedule/indexes.h"
#include "schedule/switches.h"

typedef struct WiredModule {
    Binding *bindings;
    Query **queries; // As the module's callbacks.
} WiredModule;

// ---- What ids mean ----

static bool make_channels(Wiring *wiring, StringMap *channels)
{
    for (uint32_t m = 0; m < wiring->module_count; m++) {
        const PluginDecl *plugin = wiring->modules[m]->plugin;
        for (const KeyDecl *key = plugin->keys; key < plugin->keys + plugin->key_count; key++) {
            if (!key->owned || key->role == RH_ROLE_COMPONENT)
                continue;
            Channel *channel = arena_new(&wiring->arena, Channel, 1);
            if (!channel || !string_map_set(channels, key->key, channel))
                return false;
            *channel = (Channel){.key = key, .role = key->role, .size = key->layout->type->size};
        }
    }
    return true;
}

static Binding bind_to_owner(const Ecs *ecs, const StringMap *channels, const KeyDecl *key)
{
    Binding binding = {.layout = key->layout};
    if (key->role != RH_ROLE_COMPONENT) {
        Channel *channel = string_map_get(channels, key->key);
        if (channel && channel->role == key->role) {
            binding.channel = channel;
            binding.layout = channel->key->layout;
        }
        return binding;
    }
    Component *component = component_find(ecs, key->key);
    if (component && !component->options.orphan) {
        binding.component = component;
        binding.component_id = component->id;
        binding.changeable = key->owned || !component->options.owner_writes;
        binding.writable = binding.changeable && !component->relation_rule;
        binding.layout = component->layout;
    }
    return binding;
}

// The plan has not compared the layout of a key that the build does not use. If its code reaches
// the id all the same, by going round the SDK, then a layout that differs reads as absent.
static Binding bind(const Ecs *ecs, const StringMap *channels, const KeyDecl *key)
{
    Binding binding = bind_to_owner(ecs, channels, key);
    bool differs = key->unused && binding.layout->hash != key->layout->hash;
    return differs ? (Binding){.layout = key->layout} : binding;
}

// Makes the default texts of a plugin's keys and commands readable.
static bool add_literals(Heap *heap, const PluginDecl *plugin)
{
    bool added = true;
    for (uint32_t i = 0; added && i < plugin->key_count; i++)
        added = heap_add_literals(heap, plugin->keys[i].layout->type->literals);
    for (uint32_t i = 0; added && i < plugin->callback_count; i++) {
        const Layout *arguments = plugin->callbacks[i].arguments;
        added = !arguments || heap_add_literals(heap, arguments->type->literals);
    }
    return added;
}

static bool wire_module(Wiring *wiring, Ecs *ecs, const StringMap *channels, uint32_t index)
{
    const PluginDecl *plugin = wiring->modules[index]->plugin;
    WiredModule *wired = &wiring->wired[index];
    wired->bindings = arena_new(&wiring->arena, Binding, plugin->key_count + 1);
    wired->queries = arena_new(&wiring->arena, Query *, plugin->callback_count);
    if (!wired->bindings || !wired->queries || !add_literals(&ecs->heap, plugin))
        return false;
    for (uint32_t i = 0; i < plugin->key_count; i++)
        wired->bindings[i + 1] = bind(ecs, channels, &plugin->keys[i]);
    for (uint32_t i = 0; i < plugin->callback_count; i++) {
        const CallbackDecl *decl = &plugin->callbacks[i];
        if (!decl->terms.count && decl->kind != RH_CALLBACK_ENTER &&
            decl->kind != RH_CALLBACK_LEAVE)
            continue;
        wired->queries[i] = query_acquire(ecs, decl->terms, false);
        if (!wired->queries[i])
            return false;
    }
    return true;
}

// ---- Who runs when ----

static CallbackList *list_for(Wiring *wiring, const WiredModule *wired, const Callback *callback)
{
    Channel *channel;
    switch (callback->decl->kind) {
    case RH_CALLBACK_SYSTEM:
        return &wiring->systems[callback->decl->phase];
    case RH_CALLBACK_ENTER:
        return &wiring->enter_observers;
    case RH_CALLBACK_LEAVE:
        return &wiring->leave_observers;
    case RH_CALLBACK_CHANGE:
        return &wiring->change_observers;
    case RH_CALLBACK_COMMAND:
        return &wiring->commands;
    case RH_CALLBACK_HANDLER:
    case RH_CALLBACK_SERVICE:
        channel = wired->bindings[callback->subject].channel;
        return channel ? &channel->callbacks : NULL;
    default:
        return NULL;
    }
}

// The room doubles at each power of two.
static bool append(Arena *arena, CallbackList *list, Callback *callback)
{
    if ((list->count & (list->count - 1)) == 0) {
        Callback **items = arena_new(arena, Callback *, list->count ? 2 * (size_t)list->count : 1);
        if (!items)
            return false;
        if (list->count)
            memcpy(items, list->items, list->count * sizeof(Callback *));
        list->items = items;
    }
    list->items[list->count++] = callback;
    return true;
}

// Handlers come in the order of their plugins and lines, and keep it among equal priorities.
static void raise_by_priority(CallbackList *list)
{
    Callback *last = list->items[list->count - 1];
    uint32_t at = list->count - 1;
    for (; at && list->items[at - 1]->decl->priority < last->decl->priority; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = last;
}

static bool enlist(Wiring *wiring, uint32_t module, uint32_t index)
{
    Callback *callback = &wiring->modules[module]->callbacks[index];
    CallbackList *list = list_for(wiring, &wiring->wired[module], callback);
    if (list && !append(&wiring->arena, list, callback))
        return false;
    if (list && callback->decl->kind == RH_CALLBACK_HANDLER)
        raise_by_priority(list);
    return true;
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(Callback *const *)a)->label, (*(Callback *const *)b)->label);
}

static Callback *system_at(const Wiring *wiring, PlannedSystem system)
{
    return &wiring->modules[system.plugin]->callbacks[system.callback];
}

static bool make_lists(Wiring *wiring, const Plan *plan)
{
    wiring->running_systems = arena_new(&wiring->arena, Callback *, plan->systems.count);
    wiring->replacements = arena_new(&wiring->arena, Replacement, plan->replacements.count);
    if (!wiring->running_systems || !wiring->replacements ||
        !map_reserve(&wiring->off, plan->systems.count) ||
        !map_reserve(&wiring->replaced, plan->replacements.count))
        return false;
    for (uint32_t i = 0; i < plan->replacements.count; i++)
        wiring->replacements[wiring->replacement_count++] =
            (Replacement){system_at(wiring, plan->replacements.items[i].replaced),
                          system_at(wiring, plan->replacements.items[i].by)};
    for (uint32_t i = 0; i < plan->systems.count; i++)
        if (!enlist(wiring, plan->systems.items[i].plugin, plan->systems.items[i].callback))
            return false;
    for (uint32_t m = 0; m < wiring->module_count; m++) {
        const PluginDecl *plugin = wiring->modules[m]->plugin;
        for (uint32_t i = 0; i < plugin->callback_count; i++)
            if (plugin->callbacks[i].kind != RH_CALLBACK_SYSTEM && !enlist(wiring, m, i))
                return false;
    }
    array_sort(&wiring->commands, compare_labels);
    return true;
}

static bool make_indexes(Wiring *wiring, Ecs *ecs)
{
    const Binding **bindings = arena_new(&wiring->arena, const Binding *, wiring->module_count);
    for (uint32_t i = 0; bindings && i < wiring->module_count; i++)
        bindings[i] = wiring->wired[i].bindings;
    return bindings &&
           indexes_make(&wiring->indexes, ecs, wiring->modules, bindings, wiring->module_count);
}

bool wiring_make(Wiring *wiring, Schedule *schedule, const Plan *plan, Module *const *modules)
{
    uint32_t count = plan->plugins.count;
    *wiring = (Wiring){0};
    wiring->modules = arena_copy(&wiring->arena, modules, count * sizeof(Module *));
    wiring->wired = arena_new(&wiring->arena, WiredModule, count);
    if (!wiring->modules || !wiring->wired)
        return false;
    wiring->module_count = count;
    StringMap channels = {0};
    bool made = make_channels(wiring, &channels);
    for (uint32_t i = 0; made && i < count; i++)
        made = wire_module(wiring, schedule->ecs, &channels, i);
    map_free(&channels);
    return made && make_indexes(wiring, schedule->ecs) && make_lists(wiring, plan);
}

// ---- Installing ----

// `step` is one to begin watching, and minus one to end.
static void count_watchers(const Wiring *wiring, int step)
{
    for (uint32_t m = 0; m < wiring->module_count; m++) {
        const Module *module = wiring->modules[m];
        const WiredModule *wired = &wiring->wired[m];
        for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
            rh_callback_kind kind = module->plugin->callbacks[i].kind;
            if (kind == RH_CALLBACK_ENTER)
                query_watch(wired->queries[i], step, 0);
            else if (kind == RH_CALLBACK_LEAVE)
                query_watch(wired->queries[i], 0, step);
            else if (kind == RH_CALLBACK_CHANGE &&
                     wired->bindings[module->callbacks[i].subject].component)
                component_watch(wired->bindings[module->callbacks[i].subject].component, step);
        }
    }
}

static void connect(const Wiring *wiring, bool connected)
{
    indexes_connect(wiring->indexes, wiring->modules, connected);
    for (uint32_t m = 0; m < wiring->module_count; m++) {
        Module *module = wiring->modules[m];
        module_bind(module, connected ? wiring->wired[m].bindings : NULL);
        for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
            Callback *callback = &module->callbacks[i];
            callback->query = connected ? wiring->wired[m].queries[i] : NULL;
            if (callback->timer_kind)
                callback->timer_kind->callback = connected ? callback : NULL;
        }
    }
}

void wiring_swap(Schedule *schedule, Wiring *wiring)
{
    // In this order, a query that both watch is never unwatched, so its tables are not visited.
    count_watchers(wiring, 1);
    count_watchers(&schedule->wiring, -1);
    connect(&schedule->wiring, false);
    connect(wiring, true);
    Wiring old = schedule->wiring;
    schedule->wiring = *wiring;
    *wiring = old;
    schedule->ecs->actor = NULL;
    schedule->rewired = true;
    switches_update(schedule);
    timers_resume(&schedule->state->timers);
}

void wiring_free(Wiring *wiring, Ecs *ecs)
{
    for (uint32_t m = 0; m < wiring->module_count; m++)
        for (uint32_t i = 0;
             wiring->wired[m].queries && i < wiring->modules[m]->plugin->callback_count;
             i++)
            query_release(ecs, wiring->wired[m].queries[i]);
    map_free(&wiring->off);
    map_free(&wiring->replaced);
    indexes_free(wiring->indexes);
    prefabs_free(wiring->prefabs);
    arena_free(&wiring->arena);
    *wiring = (Wiring){0};
}
