#include "schedule/module.h"

#include "ecs/query.h"
#include "schedule/fences.h"
#include "schedule/mailbox.h"
#include "schedule/ordered.h"
#include "schedule/plugin_record.h"
#include "schedule/route.h"
#include "schedule/schedule.h"
#include "schedule/trace.h"

static const Binding no_bindings[1];

static rh_id id_of(const PluginDecl *plugin, const char *key)
{
    const KeyDecl *found = key ? plugin_decl_find_key(plugin, key) : NULL;
    return found ? (rh_id)(found - plugin->keys) + 1 : 0;
}

static uint8_t *access_of(Module *module, Terms terms)
{
    uint8_t *access = arena_take(&module->arena, module->plugin->key_count + 1, 1);
    if (!access)
        return NULL;
    memset(access, 0, module->plugin->key_count + 1);
    for (uint32_t i = 0; i < terms.count; i++) {
        rh_term_kind kind = terms.items[i].kind;
        rh_id id = id_of(module->plugin, terms.items[i].key);
        if (id && kind != RH_TERM_NONE)
            access[id] |= kind == RH_TERM_WRITE || kind == RH_TERM_OPTIONAL_WRITE
                              ? ACCESS_READ | ACCESS_WRITE
                              : ACCESS_READ;
    }
    return access;
}

// Tags have no column, and those past the last place are looked up each time.
static bool place_columns(Module *module, Callback *system, uint8_t *access)
{
    Terms terms = system->decl->terms;
    rh_id *ids = arena_new(&module->arena, rh_id, terms.count);
    system->column_ids = ids;
    for (uint32_t i = 0; ids && i < terms.count && system->column_count < MOST_PLACES; i++) {
        rh_id id = id_of(module->plugin, terms.items[i].key);
        if (!access[id] || access[id] >> ACCESS_PLACE_SHIFT ||
            !module->plugin->keys[id - 1].layout->type->size)
            continue;
        ids[system->column_count++] = id;
        access[id] |= system->column_count << ACCESS_PLACE_SHIFT;
    }
    return ids != NULL;
}

// A task's name is looked up by threads that may outlive the declaration, so the label's is used.
static bool file_callback(Module *module, Callback *callback)
{
    const char *name = callback->label + strlen(module->plugin->name) + 1;
    switch (callback->decl->kind) {
    case RH_CALLBACK_LOAD:
        module->load_hook = callback;
        return true;
    case RH_CALLBACK_UNLOAD:
        module->unload_hook = callback;
        return true;
    case RH_CALLBACK_WORLD:
        module->world_hook = callback;
        return true;
    case RH_CALLBACK_ENTER:
        return string_map_set(&module->observers, name, callback);
    case RH_CALLBACK_TASK:
        callback->subject = callback->decl->payload_size;
        return string_map_set(&module->tasks, name, callback);
    case RH_CALLBACK_TIMER:
        callback->timer_kind = timers_kind(&module->schedule->state->timers, callback->label);
        return callback->timer_kind && string_map_set(&module->timers, name, callback);
    default:
        return true;
    }
}

static bool
make_callback(Module *module, const CallbackDecl *decl, uintptr_t base, Callback *callback)
{
    size_t size = strlen(module->plugin->name) + strlen(decl->name) + 2;
    char *label = arena_take(&module->arena, size, 1);
    uint8_t *access = access_of(module, decl->terms);
    CallbackTime *time = arena_new(&module->arena, CallbackTime, 1);
    if (!label || !access || !time)
        return false;
    stpcpy(stpcpy(stpcpy(label, module->plugin->name), ":"), decl->name);
    *callback = (Callback){
        .code = {.label = label, .start = module->code_start, .end = module->code_end},
        .run = (bool (*)(rh_invocation *))(base + decl->address),
        .module = module,
        .access = access,
        .decl = decl,
        .time = time,
        .subject = id_of(module->plugin, decl->key),
        .targets_first = id_of(module->plugin, decl->targets_first),
        .parallel = decl->parallel,
    };
    if (decl->kind == RH_CALLBACK_SYSTEM && module->schedule->ecs->checked) {
        callback->run_unfenced = callback->run;
        callback->run = fences_run_system;
    }
    if (module->schedule->tracer)
        trace_callback(callback);
    return decl->kind == RH_CALLBACK_SYSTEM ? place_columns(module, callback, access)
                                            : file_callback(module, callback);
}

static bool fill(Module *module, uintptr_t base)
{
    const PluginDecl *plugin = module->plugin;
    uint8_t *any_access = arena_new(&module->arena, uint8_t, plugin->key_count + 1);
    module->callbacks = arena_new(&module->arena, Callback, plugin->callback_count);
    module->verdicts = arena_new(&module->arena, rh_verdict, plugin->key_count + 1);
    module->data = arena_new(&module->arena, const void *, plugin->data_count);
    if (!any_access || !module->callbacks || !module->verdicts || !module->data)
        return false;
    memset(any_access + 1, ACCESS_READ | ACCESS_WRITE, plugin->key_count);
    module->any_access = any_access;
    for (uint32_t i = 0; i < plugin->callback_count; i++)
        if (!make_callback(module, &plugin->callbacks[i], base, &module->callbacks[i]))
            return false;
    for (uint32_t i = 0; i < plugin->query_count; i++) {
        ModuleQuery query = {.terms = plugin->queries[i].terms};
        query.access = access_of(module, query.terms);
        if (!query.access || !array_push(&module->queries, query))
            return false;
    }
    return true;
}

Module *
module_create(Schedule *schedule, const PluginDecl *plugin, const char *build, ModuleCode code)
{
    Module *module = malloc(sizeof *module);
    if (!module)
        return NULL;
    *module = (Module){
        .plugin = plugin,
        .build = build,
        .schedule = schedule,
        .code_start = code.start,
        .code_end = code.end,
        .bindings = no_bindings,
        .api = code.api,
        .mailbox = mailbox_retain(schedule->mailbox),
        .accepts_posts = true,
        .record = plugin_record_acquire(&schedule->plugin_records, plugin->name),
    };
    if (module->record && fill(module, code.base) && context_create(module, schedule->ecs->main) &&
        context_create(module, schedule->ecs->freed_world))
        return module;
    plugin_record_release(module->record);
    module_free(module);
    return NULL;
}

void module_bind(Module *module, const Binding *bindings)
{
    module->bindings = bindings ? bindings : no_bindings;
    module->binding_count = bindings ? module->plugin->key_count + 1 : 0;
    contexts_visit(module, context_bind);
    for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
        routes_free(&module->callbacks[i]);
        ordered_free(&module->callbacks[i]);
    }
    for (uint32_t i = 0; i < module->queries.count; i++) {
        query_release(module->schedule->ecs, module->queries.items[i].query);
        module->queries.items[i].query = NULL;
    }
}

void module_isolate_float_mode(Module *module)
{
    for (uint32_t i = 0; i < module->plugin->callback_count; i++)
        module->callbacks[i].code.float_mode = &module->float_mode;
}

bool module_move(Module *module)
{
    mailbox_drop_tasks(module->mailbox, module, true);
    bool moved = contexts_move(module);
    for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
        Callback *callback = &module->callbacks[i];
        if (callback->decl->kind != RH_CALLBACK_TIMER)
            continue;
        callback->timer_kind = timers_kind(&module->schedule->state->timers, callback->label);
        moved &= callback->timer_kind != NULL;
    }
    return moved;
}

static void retire_context(Context *context)
{
    __atomic_store_n(&context->head.api, context->module->api->retired, __ATOMIC_RELAXED);
}

void module_retire(Module *module)
{
    module_bind(module, NULL);
    mailbox_drop_tasks(module->mailbox, module, false);
    contexts_visit(module, retire_context);
    plugin_record_release(module->record);
    module->record = NULL;
}

static void free_indexes(Module *module)
{
    map_free(&module->timers);
    map_free(&module->observers);
    map_free(&module->parsed_queries);
    map_free(&module->reported_sites);
    array_free(&module->queries);
    contexts_close(module);
}

// Present only in a process that runs under LeakSanitizer.
__attribute__((weak)) void __lsan_ignore_object(const void *object);

void module_abandon(Module *module)
{
    free_indexes(module);
    if (__lsan_ignore_object)
        __lsan_ignore_object(module);
}

void module_free(Module *module)
{
    free_indexes(module);
    mailbox_release(module->mailbox);
    map_free(&module->tasks);
    contexts_free(&module->context_store);
    arena_free(&module->arena);
    free(module);
}

Query *module_query(Module *module, ModuleQuery *query)
{
    if (!query->query)
        query->query = query_acquire(module->schedule->ecs, query->terms, false);
    return query->query;
}
