// Systems of one plugin that follow each other share a frame of the guard, for as long as they
// leave nothing to settle.
#include "schedule/systems.h"

#include "schedule/batch.h"
#include "schedule/indexes.h"
#include "schedule/invoke.h"
#include "schedule/ordered.h"
#include "schedule/parallel.h"
#include "schedule/route.h"
#include "schedule/switches.h"
#include "schedule/trace.h"

typedef struct SystemRun {
    rh_invocation invocation;
    Callback *const *running;
    Callback *const *last; // That may share the frame.
} SystemRun;

// The hardware finds each stream too late when they are as short as most tables'.
ALWAYS_INLINE void prefetch_entry(const RouteEntry *entry, uint32_t column_count)
{
    enum {
        CACHE_LINE = 64,
        LINES = 10
    };
    for (uint32_t c = 0; c < column_count; c++)
        for (uintptr_t line = 0; line < LINES; line++)
            __builtin_prefetch((const void *)((uintptr_t)entry->columns[c] + line * CACHE_LINE));
    __builtin_prefetch(&entry->table->count);
}

ALWAYS_INLINE void
follow_route(const Callback *system, const Route *route, Batch *batch, rh_invocation *invocation)
{
    size_t words = entry_words(system);
    batch->access = system->access;
    for (size_t at = 0, end = route->words.count; at < end; at += words) {
        const RouteEntry *entry = (const RouteEntry *)&route->words.items[at];
        if (at + words < end)
            prefetch_entry((const RouteEntry *)&route->words.items[at + words],
                           system->column_count);
        batch->head.count = entry->table->count;
        if (!batch->head.count)
            continue;
        batch->head.entities = entry->entities;
        batch->table = entry->table;
        batch->columns = entry->columns;
        batch->prepared = 0;
        system->run(invocation);
    }
}

static bool run_consecutive(rh_invocation *invocation)
{
    SystemRun *run = (SystemRun *)invocation;
    Context *context = (Context *)invocation->world;
    const Ecs *ecs = context->ecs;
    const Callback *system = *run->running;
    Batch batch = batch_make(context, system->access);
    invocation->batch = &batch.head;
    if (!system->query)
        system->run(invocation);
    batch.routed_ids = batch_routed_ids(context);
    Guard *guard = context->guard;
    Frame *frame = &guard->frames[guard_depth(guard)];
    const World *world = context->world;
    const Module *module = context->module;
    for (const Route *route = route_if_fresh(system, world); route;) {
        follow_route(system, route, &batch, invocation);
        guard_unshield(guard);
        if (run->running == run->last || ecs_needs_settling(ecs) || !module_is_running(module))
            break;
        system = run->running[1];
        // A system that is parallel, or that puts targets first, never has one.
        route = system->module == module && !system->indexes ? route_if_fresh(system, world) : NULL;
        if (route) {
            run->running++;
            guard_pass_frame(guard, frame, &system->code);
        }
    }
    invocation->batch = NULL;
    return true;
}

// Runs the first system, and perhaps more up to the last. Gives the last that it ran.
static Callback *const *
run_from(Schedule *schedule, Callback *const *first, Callback *const *last, World *world)
{
    Callback *system = *first;
    Context *context = invoke_context(system, world);
    if (!context)
        return first;
    if (system->parallel) {
        tracer_switch(schedule->tracer, system->label);
        parallel_run(schedule, system, context, query_tables(system->query, world));
        return first;
    }
    if (system->targets_first && ordered_run(schedule, system, context))
        return first;
    if (system->targets_first || (system->query && !route_refresh(system, world))) {
        log_error(schedule->log, "%s: out of memory; it was skipped for this tick", system->label);
        return first;
    }
    SystemRun run = {{.struct_size = sizeof(rh_invocation), .world = &context->head}, first, last};
    EcsScope scope = scope_open(schedule, system, true);
    Ending ending = guard_run(schedule->guard, system, run_consecutive, &run.invocation);
    schedule->ecs->actor = (*run.running)->label;
    if (ending == ENDING_FAULT)
        scope_fault(schedule, &scope, *run.running, &schedule->guard->fault);
    ecs_scope_close(schedule->ecs, &scope);
    return run.running;
}

// It runs alone, so that the indexes know where it begins and ends.
static void run_with_indexes(Schedule *schedule, Callback *const *system, World *world)
{
    indexes_begin_system(schedule->wiring.indexes, *system, world);
    run_from(schedule, system, system, world);
    indexes_end_system(schedule->wiring.indexes);
}

static void run_in_world(Schedule *schedule, CallbackList systems, World *world)
{
    Callback *const *last = systems.items + systems.count - 1;
    bool is_timed = schedule->timing.is_on;
    for (Callback *const *at = systems.items; at <= last && world->open; at++) {
        if (is_timed)
            timing_switch(&schedule->timing, (*at)->time);
        if (UNLIKELY(schedule->wiring.indexes) && ((*at)->indexes || (*at)->parallel))
            run_with_indexes(schedule, at, world);
        else
            at = run_from(schedule, at, is_timed ? at : last, world);
        settle_if_needed(schedule);
    }
    if (is_timed)
        timing_switch(&schedule->timing, NULL);
}

void systems_run(Schedule *schedule, rh_phase phase)
{
    CallbackList systems = switches_systems(schedule, phase);
    if (!systems.count)
        return;
    for (World *world = schedule->ecs->main; world; world = world_after(schedule->ecs, world))
        if (world != schedule->ecs->holder)
            run_in_world(schedule, systems, world);
    schedule->systems_ran = true;
}

static void count_writes(const Callback *system)
{
    const Module *module = system->module;
    for (rh_id id = 1; system->query && id <= module->plugin->key_count; id++) {
        const TableList *tables = &system->query->matches;
        for (uint32_t i = 0; system->access[id] & ACCESS_WRITE && i < tables->count; i++) {
            Column *column = table_column(tables->items[i], module->bindings[id].component_id);
            if (column)
                column_count_write(column);
        }
    }
}

void systems_count_writes(Schedule *schedule)
{
    for (rh_phase phase = RH_PHASE_PRE_TICK; schedule->systems_ran && phase <= RH_PHASE_DRAW;
         phase++) {
        for (uint32_t i = 0; i < schedule->wiring.systems[phase].count; i++)
            count_writes(schedule->wiring.systems[phase].items[i]);
    }
    schedule->systems_ran = false;
}
