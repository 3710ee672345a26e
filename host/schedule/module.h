// One loaded build as the schedule sees it: its callbacks, and the worlds that it is handed.
#ifndef SCHEDULE_MODULE_H
#define SCHEDULE_MODULE_H

#include "ecs/ecs.h"
#include "guard/guarded_code.h"
#include "plan/declaration.h"
#include "schedule/contexts.h"
#include "schedule/timing.h"

typedef struct Module Module;

enum {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    // The other bits are the column's place in a route's entry, from one; see schedule/route.h.
    ACCESS_PLACE_SHIFT = 2,
    MOST_PLACES = UINT8_MAX >> ACCESS_PLACE_SHIFT,
};

typedef struct Callback {
    union {
        GuardedCode code;
        const char *label; // "plugin:name". Short for code.label.
    };
    bool (*run)(rh_invocation *invocation);
    bool (*run_unfenced)(rh_invocation *invocation); // Of a system; see schedule/fences.h.
    Module *module;
    Query *query;                        // Of its terms. NULL if it has none.
    const uint8_t *access;               // By rh_id: the ACCESS_ bits that its terms give.
    const struct SystemIndexes *indexes; // NULL unless it may search or write an indexed field.
    ARRAY(struct Route) routes;          // Of a system, by world index.
    uint32_t column_count;
    const rh_id *column_ids; // By place, less one.
    const CallbackDecl *decl;
    struct TimerKind *timer_kind;
    CallbackTime *time;  // A system's includes its flush.
    int64_t work;        // Of a parallel system in its last run, summed over threads.
    uint32_t subject;    // The rh_id of its declaration's key, or the size of a task's payload.
    rh_id targets_first; // The relation that orders a system's rows, or zero.
    ARRAY(struct RowOrder) row_orders;         // For that, by world index.
    bool (*traced)(rh_invocation *invocation); // Its own `run`; see schedule/trace.h.
    bool parallel;
} Callback;

// What one of a build's rh_ids means at present.
typedef struct Binding {
    uint32_t component_id; // Zero for an event, a service, or a key whose owner is absent.
    bool changeable;       // The plugin may add, set and remove it.
    bool writable;         // Also in place, so it is no relation.
    Component *component;
    struct Channel *channel; // Of an event or a service whose owner is loaded.
    const Layout *layout;    // The owner's, or else this build's.
} Binding;

// What an rh_world is the head of.
typedef struct Context {
    rh_world head;
    const Binding *bindings; // By rh_id; the first is all zero.
    uint32_t binding_count;
    uint32_t unchecked_ids; // The same, or zero while pointers are checked.
    Ecs *ecs;
    World *world;
    struct Guard *guard;
    struct Failure *failure;
    Module *module;
    struct Schedule *schedule;
    struct WorkerBuffer *worker_buffer; // In a parallel system.
    struct LastSpawn *last_spawn;
} Context;

// Why a call failed.
typedef struct Failure {
    rh_error code;
    char text[512]; // Empty if the code says it all.
} Failure;

ALWAYS_INLINE void failure_set(Failure *failure, rh_error code)
{
    failure->code = code;
    failure->text[0] = '\0';
}

// A query that the build has declared or parsed.
typedef struct ModuleQuery {
    Terms terms;
    Query *query; // Acquired at its first use after each load.
    const uint8_t *access;
} ModuleQuery;

struct Module {
    const PluginDecl *plugin;
    const char *build; // Its label, for messages.
    bool faulted;      // None of its callbacks runs; the plugin set has yet to deal with it.
    bool has_ever_faulted;
    bool suspended;         // None runs until its next build.
    uint64_t probation_end; // Its writes are journalled while the tick's number is less.
    struct Schedule *schedule;
    uintptr_t code_start;
    uintptr_t code_end;
    FloatMode float_mode;
    struct PluginRecord *record;    // Held until it is retired.
    bool has_kept_pointer;          // It has kept one or been given one.
    rh_unload_reason unload_reason; // While its unload hook runs.
    Callback *callbacks;            // As plugin->callbacks.
    Callback *load_hook;
    Callback *unload_hook;
    Callback *world_hook;
    StringMap timers; // Its callbacks of these kinds, by name.
    StringMap tasks;
    StringMap observers;
    const Binding *bindings;
    uint32_t binding_count;
    const struct IndexBinding *indexes; // By rh_id. NULL if no plugin has any.
    rh_verdict *verdicts;               // By rh_id.
    const void **data;                  // As plugin->data.
    ARRAY(ModuleQuery) queries;         // By rh_query less one.
    StringMap parsed_queries;
    ARRAY(Context *) contexts; // By world index; made when first needed.
    ContextStore context_store;
    const uint8_t *any_access; // For parsed queries.
    const struct ApiTables *api;
    Failure failure;
    Map reported_sites;
    struct Mailbox *mailbox; // Retained.
    bool accepts_posts;      // Under the mailbox's lock.
    Arena arena;
};

// The function table, and its forms for where less is allowed.
typedef struct ApiTables {
    const rh_api *whole;
    const rh_api *parallel;
    const rh_api *converting;
    const rh_api *retired;
    const rh_api *ready; // For readiness callbacks.
} ApiTables;

// Where a build's code is, and what it is to call.
typedef struct ModuleCode {
    uintptr_t base;
    uintptr_t start;
    uintptr_t end;
    const ApiTables *api;
} ModuleCode;

// `plugin` and `build` must outlast it. Nothing runs it until it is wired. NULL if out of memory.
Module *module_create(struct Schedule *schedule,
                      const PluginDecl *plugin,
                      const char *build,
                      ModuleCode code);

// For a build that may change the floating-point mode: each of its callbacks starts with the mode
// that the last one left, and no other code sees it.
void module_isolate_float_mode(Module *module);

// Points an unwired module at the schedule's state, which has been swapped. The former one must
// still exist. Its posted tasks are dropped. False if out of memory.
bool module_move(Module *module);

// Cuts an unwired module off from the schedule, and drops its tasks. Its threads may still post.
void module_retire(Module *module);
// For a retired module, once none of its code can run.
void module_free(Module *module);
// For a retired module whose code may still run: frees all but what posting needs, for good.
void module_abandon(Module *module);

// NULL if out of memory.
ALWAYS_INLINE Context *module_context(Module *module, World *world)
{
    if (LIKELY(world->index < module->contexts.count && module->contexts.items[world->index]))
        return module->contexts.items[world->index];
    return context_create(module, world);
}

ALWAYS_INLINE bool module_is_running(const Module *module)
{
    return !(module->faulted | module->suspended);
}

// The query, acquired. NULL if out of memory.
Query *module_query(Module *module, ModuleQuery *query);

// For the wiring: says what its ids mean, or with NULL that they mean nothing.
void module_bind(Module *module, const Binding *bindings);

#endif
