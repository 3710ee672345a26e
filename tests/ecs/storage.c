// Handles, the hash, and what storage costs.
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/journal.h"
#include "ecs/model.h"
#include "ecs/names.h"
#include "ecs/query.h"
#include "ecs/queue.h"
#include "ecs/sweep.h"
#include "ecs/table.h"
#include "ecs/world_hash.h"
#include "support/scratch.h"

#include <stdio.h>

static Bench *bench;
static Ecs *ecs;

static void set_up(void)
{
    bench = bench_create(1, false);
    ecs = &bench->ecs;
}

static void tear_down(void)
{
    bench_free(bench);
}

TestSuite(storage, .init = set_up, .fini = tear_down);

Test(storage, a_handle_is_dead_although_its_slot_is_reused)
{
    rh_entity first = entity_spawn(ecs, ecs->main, NULL, 0);
    cr_assert(entity_destroy(ecs, ecs->main, first));
    rh_entity never_issued = first + ((uint64_t)1 << 32);
    cr_assert_not(entity_alive(ecs, ecs->main, never_issued));
    rh_entity second = entity_spawn(ecs, ecs->main, NULL, 0);
    cr_assert_eq(entity_slot_number(second), entity_slot_number(first));
    cr_assert(entity_alive(ecs, ecs->main, second));
    cr_assert_not(entity_alive(ecs, ecs->main, first) || entity_alive(ecs, ecs->holder, second));
    cr_assert_not(entity_alive(ecs, ecs->main, 0) || entity_alive(ecs, ecs->main, UINT64_MAX));
}

Test(storage, a_slot_whose_generations_are_used_up_is_retired)
{
    rh_entity old = entity_make(0, LAST_GENERATION - 1);
    ecs_begin(ecs);
    cr_assert(entity_claim(ecs, &ecs->main, &old, 1));
    ecs_commit(ecs);
    cr_assert(entity_destroy(ecs, ecs->main, old));
    cr_assert_eq(entity_slot_number(entity_spawn(ecs, ecs->main, NULL, 0)), 1);
}

Test(storage, columns_are_aligned_at_every_size)
{
    Initial initials[] = {{bench->kinds[1], NULL}, {bench->kinds[4], NULL}};
    for (uint32_t count = 1; count < 1000000; count *= 9) {
        cr_assert(entity_spawn_many(ecs, ecs->main, initials, 2, count, NULL));
        const Table *table = bench->kinds[1]->tables.items[0];
        cr_assert_eq(
            ((uintptr_t)table->columns[0].block.data | (uintptr_t)table->columns[1].block.data) %
                64,
            0);
        cr_assert_eq(*column_at(&table->columns[0], table->count - 1), 7);
    }
}

Test(storage, the_hash_covers_values_names_and_worlds_but_not_transient_components)
{
    uint64_t hashes[6] = {world_hash(ecs)};
    rh_entity entity = entity_spawn(ecs, ecs->main, NULL, 0);
    hashes[1] = world_hash(ecs);
    entity_add(ecs, ecs->main, entity, bench->kinds[2]);
    hashes[2] = world_hash(ecs);
    entity_add(ecs, ecs->main, entity, bench->kinds[0]);
    hashes[3] = world_hash(ecs);
    entity_set(ecs, ecs->main, entity, bench->kinds[0], "abcd");
    hashes[4] = world_hash(ecs);
    name_give(ecs, ecs->main, entity, "ann");
    hashes[5] = world_hash(ecs);
    for (size_t i = 0; i < LENGTH(hashes); i++)
        for (size_t j = 0; j < i; j++)
            cr_assert_neq(hashes[i], hashes[j]);

    ecs_begin(ecs);
    component_define(ecs,
                     bench->kinds[1],
                     bench->kinds[1]->layout,
                     (ComponentOptions){.transient = true});
    ecs_commit(ecs);
    entity_add(ecs, ecs->main, entity, bench->kinds[1]);
    entity_destroy(ecs, ecs->main, entity_spawn(ecs, ecs->main, NULL, 0));
    cr_assert_eq(world_hash(ecs), hashes[5]);
}

Test(storage, a_shrunken_table_gives_its_memory_back_and_an_empty_one_is_not_visited)
{
    enum {
        MANY = 200000
    };
    static rh_entity entities[MANY];
    Query *query = bench->queries[0] = bench_query(bench, "t:d");
    cr_assert(
        entity_spawn_many(ecs, ecs->main, &(Initial){bench->kinds[3], NULL}, 1, MANY, entities));
    const Table *table = entity_table(ecs, entities[0]);
    for (uint32_t i = 1; i < MANY; i++)
        entity_destroy(ecs, ecs->main, entities[i]);
    for (int sweep = 0; sweep < 2; sweep++)
        ecs_sweep(ecs);
    cr_assert_lt(table->columns[0].block.bytes + table->entities.bytes, 1024);
    cr_assert_eq(*(const char *)entity_get(ecs, ecs->main, entities[0], bench->kinds[3]), 7);

    entity_destroy(ecs, ecs->main, entities[0]);
    for (int sweep = 0; sweep < 4; sweep++)
        ecs_sweep(ecs);
    cr_assert_eq(query_tables(query, ecs->main).count, 0);
    entity_spawn(ecs, ecs->main, &(Initial){bench->kinds[3], NULL}, 1);
    cr_assert_eq(query_count(query, ecs->main), 1);
}

Test(storage, a_new_table_is_not_offered_to_queries_that_cannot_match_it)
{
    bench->queries[0] = bench_query(bench, "t:a (t:b | t:c)");
    bench->queries[1] = bench_query(bench, "(t:d | t:e) !t:a");
    entity_spawn(ecs, ecs->main, &(Initial){bench->kinds[4], NULL}, 1);
    cr_assert_eq(bench->queries[0]->offered, 0);
    cr_assert_neq(bench->queries[1]->offered, 0);
}

Test(storage, one_entity_can_have_4096_components)
{
    static Initial initials[4096];
    for (uint32_t i = 0; i < LENGTH(initials); i++)
        initials[i].component = component_intern(ecs, formatted("tag:%u", i));
    rh_entity entity = entity_move(ecs,
                                   ecs->main,
                                   entity_spawn(ecs, ecs->main, initials, LENGTH(initials)),
                                   ecs->holder);
    cr_assert(entity_remove(ecs, ecs->holder, entity, initials[2000].component));
    cr_assert_eq(entity_table(ecs, entity)->column_count, 4095);
    cr_assert(entity_get(ecs, ecs->holder, entity, initials[4095].component));
}

Test(storage, passing_a_limit_is_refused_before_anything_is_allocated)
{
    cr_assert_not(entity_spawn_many(ecs, ecs->main, NULL, 0, MAX_ENTITIES + 1u, NULL));
    cr_assert_eq(ecs->error, RH_ERROR_LIMIT);
    cr_assert_not(queue_reserve(ecs, MAX_QUEUED_CHANGES + 1));
    cr_assert_eq(ecs->error, RH_ERROR_LIMIT);
    cr_assert_null(queue_take(ecs, MAX_QUEUED_BYTES + (size_t)1, 1));
    cr_assert_eq(ecs->error, RH_ERROR_LIMIT);
    cr_assert_eq(ecs->index.capacity + ecs->queue.commands.capacity + ecs->queue.values.held, 0);
}

Test(storage, keys_stop_at_their_limit)
{
    char key[32];
    uint32_t count = KINDS;
    while (snprintf(key, sizeof key, "tag:%u", count) > 0 && component_intern(ecs, key))
        count++;
    cr_assert(count == MAX_COMPONENT_TYPES && ecs->error == RH_ERROR_LIMIT);
    cr_assert(component_intern(ecs, "tag:100"));
}

static uint64_t number_in(const char *text)
{
    uint64_t number = 0;
    for (text += strcspn(text, "0123456789"); *text != ' '; text++)
        number = *text == ',' ? number : 10 * number + (uint64_t)(*text - '0');
    return number;
}

Test(storage, each_limit_is_named_with_its_number)
{
    cr_assert_eq(number_in(LIMIT_OF_WORLDS), MAX_WORLDS);
    cr_assert_eq(number_in(LIMIT_OF_KEYS), MAX_COMPONENT_TYPES);
    cr_assert_not(entity_spawn_many(ecs, ecs->main, NULL, 0, MAX_ENTITIES + 1, NULL));
    cr_assert_eq(number_in(ecs_error_text(ecs)), MAX_ENTITIES);
    cr_assert_not(queue_reserve(ecs, MAX_QUEUED_CHANGES + 1));
    cr_assert_eq(number_in(ecs_error_text(ecs)), MAX_QUEUED_CHANGES);
    cr_assert_null(queue_take(ecs, MAX_QUEUED_BYTES + (size_t)1, 1));
    cr_assert_eq(number_in(ecs_error_text(ecs)) << 30, MAX_QUEUED_BYTES);
}

Test(storage, undone_spawns_and_claims_give_their_slots_back_but_not_their_handles)
{
    static rh_entity undone[3000];
    rh_entity gap = entity_spawn(ecs, ecs->main, NULL, 0);
    rh_entity kept = entity_spawn(ecs, ecs->main, NULL, 0);
    rh_entity last = entity_spawn(ecs, ecs->main, NULL, 0);
    cr_assert(entity_destroy(ecs, ecs->main, gap));
    EcsMark outer = ecs_begin(ecs);
    cr_assert(entity_destroy(ecs, ecs->main, last));
    EcsMark inner = ecs_begin(ecs);
    cr_assert(entity_spawn_many(ecs, ecs->main, NULL, 0, LENGTH(undone), undone));
    ecs_undo(ecs, inner);
    ecs_undo(ecs, outer);
    cr_assert(ecs->index.count == 3 && ecs->index.free_count == 1);
    cr_assert(entity_alive(ecs, ecs->main, kept) && entity_alive(ecs, ecs->main, last));

    outer = ecs_begin(ecs);
    cr_assert(entity_claim(ecs, &ecs->main, &(rh_entity){entity_make(100000, 5)}, 1));
    ecs_undo(ecs, outer);
    cr_assert_eq(ecs->index.count, 3);
    cr_assert(entity_spawn_many(ecs, ecs->main, NULL, 0, LENGTH(undone), NULL));
    for (uint32_t i = 0; i < LENGTH(undone); i++)
        cr_assert_not(entity_alive(ecs, ecs->main, undone[i]));
}
