// One loaded build as the schedule sees it: its callbacks, and the worlds that it is handed.
#ifndef SCHEDULE_MODULE_H
#define SCHEDULE_MODULE_H

#include "ecs/ecs.h"
#include "layout/declaration.h"

typedef struct Module Module;

// A system's time is measured in one tick of this many.
enum {
    TIMING_INTERVAL = 16
};

typedef struct Callback {
    bool (*run)(rh_invocation *invocation);
    Module *module;
    Query *query;          // Of its terms. NULL if it has none.
    struct Access *access; // The columns that its terms name.
    const CallbackDecl *decl;
    const char *label; // "plugin:name".
    struct TimerKind *timer_kind;
    int64_t nanoseconds; // Of a system in one tick, with its flush: a moving mean.
} Callback;

// What one of a build's rh_ids means at present.
typedef struct Binding {
    uint32_t component_id; // Zero for an event, a service, or a key whose owner is absent.
    bool writable;
    Component *component;
    struct Channel *channel; // Of an event or a service whose owner is loaded.
    const Layout *layout;    // The owner's, or else this build's.
} Binding;

// What an rh_world is the head of.
typedef struct Context {
    rh_world head;
    const Binding *bindings; // By rh_id; the first is all zero.
    uint32_t binding_count;
    Ecs *ecs;
    World *world;
    struct Guard *guard;
    struct Failure *failure;
    Module *module;
    struct Schedule *schedule;
    struct Lane *lane; // In a parallel system.
    Table *last_spawned;
} Context;

// Why a call failed.
typedef struct Failure {
    rh_error code;
    rh_error explained; // The code that `text` is about, if it is this failure's.
    char text[512];
} Failure;

// A query that the build has declared or parsed.
typedef struct ModuleQuery {
    Terms terms;
    Query *query;          // Acquired at its first use after each load.
    struct Access *access; // NULL if it was parsed: any column may be used.
} ModuleQuery;

struct Module {
    const PluginDecl *plugin;
    const char *build;      // Its label, for messages.
    bool faulted;           // None of its callbacks runs; the roster has yet to deal with it.
    bool suspended;         // None runs until its next build.
    uint64_t probation_end; // Its writes are journalled while the tick's number is less.
    struct Schedule *schedule;
    uintptr_t code_start;
    uintptr_t code_end;
    Callback *callbacks; // As plugin->callbacks.
    Callback *load_hook;
    Callback *unload_hook;
    Callback *world_hook;
    StringMap timers; // Its callbacks of these kinds, by name.
    StringMap tasks;
    StringMap observers;
    const Binding *bindings;
    rh_verdict *verdicts;       // By rh_id.
    const void **data;          // As plugin->data.
    ARRAY(ModuleQuery) queries; // By rh_query less one.
    StringMap parsed_queries;
    ARRAY(Context *) contexts; // By world index; made when first needed.
    const rh_api *api;
    const rh_api *parallel_api;
    Failure failure;
    Map reported_sites;
    struct Mailbox *mailbox; // Retained.
    bool accepts_posts;      // Under the mailbox's lock.
    Arena arena;
};

// Where a build's code is, and what it is to call.
typedef struct ModuleCode {
    uintptr_t base;
    uintptr_t start;
    uintptr_t end;
    const rh_api *api;
    const rh_api *parallel_api;
} ModuleCode;

// `plugin` and `build` must outlast it. Nothing runs it until it is wired. NULL if out of memory.
Module *module_create(struct Schedule *schedule,
                      const PluginDecl *plugin,
                      const char *build,
                      ModuleCode code);

// Cuts an unwired module off from the schedule, and drops its tasks. Its threads may still post.
void module_retire(Module *module);
// For a retired module, once none of its code can run.
void module_free(Module *module);

Context *module_make_context(Module *module, World *world);

// NULL if out of memory.
ALWAYS_INLINE Context *module_context(Module *module, World *world)
{
    if (LIKELY(world->index < module->contexts.count && module->contexts.items[world->index]))
        return module->contexts.items[world->index];
    return module_make_context(module, world);
}

ALWAYS_INLINE bool module_is_running(const Module *module)
{
    return !(module->faulted | module->suspended);
}

// The query, acquired. NULL if out of memory.
Query *module_query(Module *module, ModuleQuery *query);
void module_release_queries(Module *module);

#endif
