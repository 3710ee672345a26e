#include "schedule/indexes.h"

#include "guard/guard.h"

// ---- Making ----

// `by_component` leads from a component's id to the first of its indexes.
static WiredIndex *
intern(Indexes *indexes, Map *by_component, Ecs *ecs, Component *component, const IndexDecl *decl)
{
    MapEntry *entry = map_put(by_component, component->id);
    if (!entry)
        return NULL;
    for (WiredIndex *wired = entry->pointer; wired; wired = wired->next) {
        if (index_decls_match(wired->index.decl, decl))
            return wired;
    }
    WiredIndex *wired = arena_new(&indexes->arena, WiredIndex, 1);
    if (!wired || !array_push(&indexes->all, wired))
        return NULL;
    wired->next = entry->pointer;
    entry->pointer = wired;
    return field_index_init(&wired->index, ecs, component, decl) ? wired : NULL;
}

typedef struct Making {
    Indexes *indexes;
    Ecs *ecs;
    Map by_component;
    Map usual_spatial; // By component id, for a plugin that has no RH_SPATIAL of its own.
} Making;

static bool
add_declared(Making *making, const PluginDecl *plugin, const Binding *bindings, ModuleIndexes *own)
{
    Indexes *indexes = making->indexes;
    own->bindings = arena_new(&indexes->arena, IndexBinding, plugin->key_count + 1);
    own->systems = arena_new(&indexes->arena, SystemIndexes, plugin->callback_count);
    if (!own->bindings || !own->systems)
        return false;
    own->system_count = plugin->callback_count;
    for (uint32_t i = 0; i < plugin->index_count; i++) {
        const IndexDecl *decl = &plugin->indexes[i];
        const KeyDecl *key = &plugin->keys[decl->id - 1];
        Component *component = bindings[decl->id].component;
        if (!component || key->unused)
            continue;
        WiredIndex *wired = intern(indexes, &making->by_component, making->ecs, component, decl);
        if (!wired)
            return false;
        if (!decl->is_spatial)
            continue;
        own->bindings[decl->id].spatial = wired;
        MapEntry *usual = map_put(&making->usual_spatial, component->id);
        if (!usual)
            return false;
        if (!usual->pointer || key->owned)
            usual->pointer = wired;
    }
    return true;
}

static void *pointer_at(const Map *map, uint32_t component)
{
    const MapEntry *entry = component ? map_find(map, component) : NULL;
    return entry ? entry->pointer : NULL;
}

static bool
may_ask(const PluginDecl *plugin, const CallbackDecl *system, rh_id id, const IndexDecl *index)
{
    uint32_t field = index->is_spatial ? RH_SEARCH_BY_DISTANCE : index->fields[0].offset;
    for (uint32_t i = 0; i < plugin->search_count; i++) {
        const SearchDecl *search = &plugin->searches[i];
        if (search->id == id && (search->field == field || search->field == ANY_INDEX) &&
            (!search->system || strcmp(search->system, system->name) == 0))
            return true;
    }
    return false;
}

static bool list_for_system(const Callback *system, const ModuleIndexes *own, SystemIndexes *lists)
{
    const PluginDecl *plugin = system->module->plugin;
    for (rh_id id = 1; id <= plugin->key_count; id++) {
        for (WiredIndex *wired = own->bindings[id].first; wired; wired = wired->next) {
            const IndexDecl *decl = wired->index.decl;
            bool is_reachable = !decl->is_spatial || wired == own->bindings[id].spatial;
            if (is_reachable && may_ask(plugin, system->decl, id, decl) &&
                !array_push(&lists->asked, wired))
                return false;
            if (system->access[id] & ACCESS_WRITE && !array_push(&lists->written, wired))
                return false;
        }
    }
    return true;
}

static bool
bind_module(const Making *making, const Module *module, const Binding *bindings, ModuleIndexes *own)
{
    for (rh_id id = 1; id <= module->plugin->key_count; id++) {
        IndexBinding *binding = &own->bindings[id];
        binding->first = pointer_at(&making->by_component, bindings[id].component_id);
        if (!binding->spatial)
            binding->spatial = pointer_at(&making->usual_spatial, bindings[id].component_id);
    }
    for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
        const Callback *callback = &module->callbacks[i];
        if (callback->decl->kind == RH_CALLBACK_SYSTEM &&
            !list_for_system(callback, own, &own->systems[i]))
            return false;
    }
    return true;
}

bool indexes_make(Indexes **made,
                  Ecs *ecs,
                  Module *const *modules,
                  const Binding *const *bindings,
                  uint32_t count)
{
    bool has_any = false;
    for (uint32_t i = 0; i < count; i++)
        has_any |= modules[i]->plugin->index_count > 0;
    Indexes *indexes = *made = has_any ? calloc(1, sizeof *indexes) : NULL;
    if (!indexes)
        return !has_any;
    pthread_mutex_init(&indexes->lock, NULL);
    indexes->modules = arena_new(&indexes->arena, ModuleIndexes, count);
    indexes->module_count = indexes->modules ? count : 0;
    Making making = {.indexes = indexes, .ecs = ecs};
    bool done = indexes->modules != NULL;
    for (uint32_t i = 0; done && i < count; i++)
        done = add_declared(&making, modules[i]->plugin, bindings[i], &indexes->modules[i]);
    for (uint32_t i = 0; done && i < count; i++)
        done = bind_module(&making, modules[i], bindings[i], &indexes->modules[i]);
    map_free(&making.by_component);
    map_free(&making.usual_spatial);
    return done;
}

void indexes_free(Indexes *indexes)
{
    if (!indexes)
        return;
    for (uint32_t i = 0; i < indexes->all.count; i++)
        field_index_free(&indexes->all.items[i]->index);
    for (uint32_t m = 0; m < indexes->module_count; m++) {
        for (uint32_t i = 0; i < indexes->modules[m].system_count; i++) {
            array_free(&indexes->modules[m].systems[i].asked);
            array_free(&indexes->modules[m].systems[i].written);
        }
    }
    array_free(&indexes->all);
    arena_free(&indexes->arena);
    pthread_mutex_destroy(&indexes->lock);
    free(indexes);
}

void indexes_connect(const Indexes *indexes, Module *const *modules, bool connected)
{
    for (uint32_t m = 0; indexes && m < indexes->module_count; m++) {
        const ModuleIndexes *own = &indexes->modules[m];
        modules[m]->indexes = connected ? own->bindings : NULL;
        for (uint32_t i = 0; i < own->system_count; i++) {
            const SystemIndexes *lists = &own->systems[i];
            bool has_any = connected && (lists->asked.count || lists->written.count);
            modules[m]->callbacks[i].indexes = has_any ? lists : NULL;
        }
    }
}

// ---- Running ----

static void copy_before_write(void *user, const Component *component)
{
    const Indexes *indexes = user;
    const SystemIndexes *lists = indexes->system->indexes;
    IndexTime time = {.system_run = indexes->run, .nothing_is_lent = true};
    for (uint32_t i = 0; i < lists->asked.count; i++) {
        FieldIndex *index = &lists->asked.items[i]->index;
        if (index->component == component)
            field_index_copy(index, indexes->world, time);
    }
}

void indexes_begin_system(Indexes *indexes, const Callback *system, const World *world)
{
    indexes->run = ++indexes->run_count;
    indexes->system = system;
    indexes->world = world;
    for (uint32_t i = 0; system->indexes && i < system->indexes->asked.count; i++) {
        WiredIndex *wired = system->indexes->asked.items[i];
        wired->watched_run = indexes->run;
        component_set_write_hook(wired->index.component, copy_before_write, indexes);
    }
}

void indexes_end_system(Indexes *indexes)
{
    const Callback *system = indexes->system;
    const SystemIndexes *lists = system->indexes;
    for (uint32_t i = 0; lists && i < lists->asked.count; i++)
        component_set_write_hook(lists->asked.items[i]->index.component, NULL, NULL);
    for (uint32_t i = 0; lists && system->query && i < lists->written.count; i++)
        field_index_note_writes(&lists->written.items[i]->index, system->query, indexes->world);
    indexes->run = 0;
}

// The time between two callbacks counts as one more.
static uint64_t outermost_callback(const Guard *guard)
{
    return guard_depth(guard) ? 2 * guard->frames[1].serial : 2 * guard->last_serial + 1;
}

const WorldIndex *index_make_ready(Indexes *indexes, WiredIndex *wired, const Context *context)
{
    IndexTime time = {.system_run = indexes->run};
    // Each thread of a parallel system has its own guard. No pointer outlasts its batch there.
    if (context->worker_buffer ||
        (indexes->run && wired->watched_run == indexes->run && context->world == indexes->world))
        time.nothing_is_lent = true;
    else
        time.callback = outermost_callback(context->guard);
    pthread_mutex_lock(&indexes->lock);
    const WorldIndex *ready = index_if_ready(indexes, wired, context->world);
    if (!ready && (ready = field_index_update(&wired->index, context->world, time))) {
        wired->ready_world = context->world;
        wired->ready = ready;
        atomic_store_explicit(&wired->ready_run, indexes->run, memory_order_release);
    }
    pthread_mutex_unlock(&indexes->lock);
    return ready;
}
