// Random sequences of operations agree with the model, however they are applied or taken back.
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/flush.h"
#include "ecs/journal.h"
#include "ecs/model.h"
#include "ecs/sweep.h"
#include "ecs/world_hash.h"
#include "support/inject.h"
#include "support/scratch.h"

static Model earlier;

static void steps(Bench *bench, uint32_t most)
{
    for (uint32_t left = 1 + random_below(&bench->seed, most); left; left--)
        bench_step(bench);
}

static void deferred_steps(Bench *bench, uint32_t most)
{
    ecs_defer(&bench->ecs);
    steps(bench, most);
    if (random_below(&bench->seed, 2))
        bench_check_entities(bench);
    ecs_end_defer(&bench->ecs);
    cr_assert(ecs_flush(&bench->ecs));
}

static void check(Bench *bench)
{
    bench_check_entities(bench);
    bench_check_queries(bench);
}

static uint64_t play(uint64_t seed, bool checked, bool recorded)
{
    Bench *bench = bench_create(seed, checked);
    for (int round = 0; round < 60; round++) {
        if (recorded)
            ecs_begin(&bench->ecs);
        if (round % 3)
            deferred_steps(bench, 40);
        else
            steps(bench, 20);
        if (recorded)
            ecs_commit(&bench->ecs);
        ecs_sweep(&bench->ecs);
        check(bench);
    }
    uint64_t result = bench_row_order(bench) + world_hash(&bench->ecs);
    bench_free(bench);
    return result;
}

Test(model, immediate_and_deferred_operations_agree_with_it)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        // Checked mode takes none of the flush's short cuts.
        cr_assert_eq(play(seed, false, false), play(seed, true, false));
        play(seed, false, true);
    }
}

Test(model, an_undo_restores_the_hash_and_the_order_of_rows)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        Bench *bench = bench_create(seed, false);
        for (int round = 0; round < 25; round++) {
            steps(bench, 30);
            earlier = bench->model;
            uint64_t hash = world_hash(&bench->ecs);
            uint64_t order = bench_row_order(bench);
            EcsMark mark = ecs_begin(&bench->ecs);
            steps(bench, 20);
            deferred_steps(bench, 30);
            steps(bench, 20);
            ecs_undo(&bench->ecs, mark);
            bench_rewind_model(bench, &earlier);
            check(bench);
            cr_assert(world_hash(&bench->ecs) == hash && bench_row_order(bench) == order);
        }
        bench_free(bench);
    }
}

Test(model, a_nested_rewind_takes_back_only_its_own_part_of_the_queue)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        Bench *bench = bench_create(seed, false);
        for (int round = 0; round < 40; round++) {
            ecs_defer(&bench->ecs);
            steps(bench, 20);
            earlier = bench->model;
            EcsMark mark = ecs_begin(&bench->ecs);
            steps(bench, 20);
            ecs_undo(&bench->ecs, mark);
            bench_rewind_model(bench, &earlier);
            ecs_end_defer(&bench->ecs);
            deferred_steps(bench, 10);
            check(bench);
        }
        bench_free(bench);
    }
}

Test(model, an_operation_that_runs_out_of_memory_changes_nothing)
{
    uint64_t n = 1;
    for (bool failed = true; failed; n++) {
        Bench *bench = bench_create(5, false);
        bench_check_queries(bench);
        bench_check_queries(bench);
        inject_failure(INJECT_MEMORY, n);
        for (int step = 0; step < 80; step++) {
            bench->ecs.deferring = step >= 50;
            bench_step(bench);
        }
        failed = inject_stop();
        bench->ecs.deferring = 0;
        cr_assert(ecs_flush(&bench->ecs));
        check(bench);
        bench_free(bench);
    }
    cr_assert_gt(n, 50);
}

static bool
keep_first_bytes(void *user, const rh_entity *entities, const void *from, void *to, uint32_t count)
{
    (void)user, (void)entities;
    for (size_t i = 0; i < count; i++)
        memcpy((char *)to + 4 * i, (const char *)from + 12 * i, 4);
    return true;
}

Test(model, drops_and_migrations_are_undone_whatever_was_done_after_them)
{
    Layout *small = bytes_layout(4);
    for (uint64_t seed = 1; seed <= 20; seed++) {
        Bench *bench = bench_create(seed, seed % 2);
        Ecs *ecs = &bench->ecs;
        for (int step = 0; step < 300; step++)
            bench_step(bench);
        uint64_t hash = world_hash(ecs);
        uint64_t order = bench_row_order(bench);
        uint64_t migrated = component_count(bench->kinds[1]);
        RemovedValues removals[3] = {{0}};
        EcsMark mark = ecs_begin(ecs);
        cr_assert(
            component_migrate(ecs, bench->kinds[1], small, keep_first_bytes, NULL, &removals[0]));
        cr_assert(component_drop(ecs, bench->kinds[2], small, &removals[1]));
        cr_assert(component_drop(ecs, bench->kinds[3], ecs->tag_layout, &removals[2]));
        cr_assert(component_count(bench->kinds[1]) == migrated &&
                  !component_count(bench->kinds[2]));
        Initial initials[] = {{bench->kinds[1], NULL}, {bench->kinds[2], NULL}};
        cr_assert(entity_spawn_many(ecs, ecs->main, initials, 1, 5000, NULL));
        for (uint32_t i = 0; i < bench->model.count; i++)
            entity_add(ecs, ecs->main, bench->model.entities[i].handle, initials[i % 2].component);
        ecs_undo(ecs, mark);
        cr_assert(world_hash(ecs) == hash && bench_row_order(bench) == order);
        for (int step = 0; step < 100; step++)
            bench_step(bench);
        check(bench);
        for (int i = 0; i < 3; i++)
            removed_values_free(&removals[i]);
        bench_free(bench);
    }
    layout_release(small);
}

// Spawns that are each at once given a component, among others that are not.
static uint64_t spawn_and_add(bool defers)
{
    Bench *bench = bench_create(1, false);
    Ecs *ecs = &bench->ecs;
    for (int round = 0; round < 4; round++) {
        if (defers)
            ecs_defer(ecs);
        for (int i = 0; i < 200; i++) {
            unsigned char values[2][LARGEST_VALUE];
            memset(values[0], i, LARGEST_VALUE);
            memset(values[1], ~i, LARGEST_VALUE);
            Initial initial = {bench->kinds[random_below(&bench->seed, KINDS)], values[0]};
            rh_entity entity = entity_spawn(ecs, ecs->main, &initial, 1);
            for (uint32_t left = random_below(&bench->seed, 3); left; left--)
                cr_assert(entity_set(ecs,
                                     ecs->main,
                                     entity,
                                     bench->kinds[random_below(&bench->seed, KINDS)],
                                     values[1]));
        }
        if (defers)
            ecs_end_defer(ecs);
        cr_assert(ecs_flush(ecs));
    }
    uint64_t result = bench_row_order(bench) + world_hash(ecs);
    bench_free(bench);
    return result;
}

Test(model, a_spawn_and_an_add_that_are_applied_together_give_the_same_rows)
{
    cr_assert_eq(spawn_and_add(true), spawn_and_add(false));
}
