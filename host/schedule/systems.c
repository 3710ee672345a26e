#include "schedule/systems.h"

#include "ecs/query.h"
#include "os/clock.h"
#include "schedule/batch.h"
#include "schedule/invoke.h"
#include "schedule/parallel.h"

typedef struct SystemRun {
    rh_invocation invocation;
    const Callback *system;
    Table *const *tables;
    uint32_t table_count;
} SystemRun;

// One guard covers all of a system's batches.
static bool run_batches(rh_invocation *invocation)
{
    const SystemRun *run = (const SystemRun *)invocation;
    const Callback *system = run->system;
    Batch batch = batch_make((Context *)invocation->world, system->access);
    invocation->batch = &batch.head;
    if (!system->query)
        system->run(invocation);
    for (uint32_t i = 0; i < run->table_count; i++) {
        Table *table = run->tables[i];
        if (!table->count)
            continue;
        batch_aim(&batch, table, 0, table->count);
        system->run(invocation);
    }
    invocation->batch = NULL;
    return true;
}

ALWAYS_INLINE void run_system(Schedule *schedule, Callback *system, World *world)
{
    TableList tables = {0};
    if (system->query) {
        tables = query_tables(system->query, world);
        if (!tables.count)
            return;
    }
    Context *context = invoke_context(system, world);
    if (UNLIKELY(!context))
        return;
    if (UNLIKELY(system->parallel)) {
        parallel_run(schedule, system, context, tables);
    } else {
        SystemRun run = {
            .invocation = {.struct_size = sizeof(rh_invocation), .world = &context->head},
            .system = system,
            .tables = tables.items,
            .table_count = tables.count,
        };
        invoke_through(schedule, system, run_batches, &run.invocation);
    }
    settle_if_needed(schedule);
}

static void run_in_world(Schedule *schedule, CallbackList systems, World *world)
{
    bool timing = schedule->timing;
    int64_t start = timing ? clock_now() : 0;
    for (uint32_t i = 0; i < systems.count && world->open; i++) {
        run_system(schedule, systems.items[i], world);
        if (UNLIKELY(timing)) {
            int64_t end = clock_now();
            systems.items[i]->sample += end - start;
            start = end;
        }
    }
}

static void take_samples(CallbackList systems)
{
    for (uint32_t i = 0; i < systems.count; i++) {
        Callback *system = systems.items[i];
        system->nanoseconds =
            system->nanoseconds ? (3 * system->nanoseconds + system->sample) / 4 : system->sample;
        system->sample = 0;
    }
}

void systems_run(Schedule *schedule, rh_phase phase)
{
    CallbackList systems = schedule->wiring.systems[phase];
    if (!systems.count)
        return;
    for (World *world = schedule->ecs->main; world; world = world->next)
        if (world->open && world != schedule->ecs->holder)
            run_in_world(schedule, systems, world);
    if (schedule->timing)
        take_samples(systems);
}
