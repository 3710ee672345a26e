#include "ecs/model.h"

#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/journal.h"
#include "ecs/names.h"
#include "ecs/query.h"
#include "ecs/table.h"
#include "support/scratch.h"

#include <xxhash.h>

static const uint32_t sizes[KINDS] = {4, 12, 0, 40, 1, 0};
static const char *const keys[KINDS] = {"t:a", "t:b", "t:c", "t:d", "t:e", "t:f"};
static const char *const names[NAMES + 1] = {NULL, "ann", "bo", "cy", "di", "ed"};

Layout *bytes_layout(uint32_t size)
{
    if (!size)
        return layout_create_tag();
    unsigned char sevens[LARGEST_VALUE];
    memset(sevens, 7, sizeof sevens);
    Type byte = {.kind = RH_KIND_UINT, .name = "uint8_t", .size = 1, .align = 1};
    Field field = {.name = "bytes",
                   .type = &byte,
                   .count = size,
                   .dimension_count = 1,
                   .dimensions = {size}};
    Type type =
        {RH_KIND_STRUCT, "Bytes", size, 1, .fields = &field, .field_count = 1, .defaults = sevens};
    Diag diag;
    Layout *layout = layout_create(&type, 0, &diag);
    cr_assert(layout, "%s", diag.message);
    return layout;
}

Bench *bench_create(uint64_t seed, bool checked)
{
    Bench *bench = calloc(1, sizeof *bench);
    cr_assert(bench && ecs_init(&bench->ecs, checked));
    bench->seed = seed;
    ecs_begin(&bench->ecs);
    for (int k = 0; k < KINDS; k++) {
        Layout *layout = bytes_layout(sizes[k]);
        bench->kinds[k] = component_intern(&bench->ecs, keys[k]);
        cr_assert(component_define(&bench->ecs, bench->kinds[k], layout, (ComponentOptions){0}));
        layout_release(layout);
    }
    ecs_commit(&bench->ecs);
    return bench;
}

void bench_free(Bench *bench)
{
    for (int q = 0; q < QUERIES; q++)
        query_release(&bench->ecs, bench->queries[q]);
    ecs_free(&bench->ecs);
    free(bench);
}

// ---- Operations ----

// Criterion's assertions are too slow for loops like these, unless they fail.
#define CHECK(condition)                      \
    do {                                      \
        if (!(condition))                     \
            cr_assert_fail("%s", #condition); \
    } while (0)

static uint32_t pick(Bench *bench, uint32_t bound)
{
    return random_below(&bench->seed, bound);
}

static World *pick_world(Bench *bench)
{
    return pick(bench, 8) ? bench->ecs.main : bench->ecs.holder;
}

// Whether the operation took place. It must if it could, unless memory ran out.
static bool happened(const Bench *bench, bool result, bool possible)
{
    CHECK(result == possible || (possible && bench->ecs.error == RH_ERROR_NO_MEMORY));
    return result;
}

static ModelEntity *remember(Bench *bench, rh_entity handle, World *world)
{
    Model *model = &bench->model;
    for (uint32_t i = 0; i < model->count; i++)
        CHECK(model->entities[i].handle != handle);
    CHECK(handle && model->count < MOST_ENTITIES);
    model->entities[model->count] = (ModelEntity){.handle = handle, .world = world};
    return &model->entities[model->count++];
}

static ModelEntity *named(Bench *bench, const World *world, int name)
{
    for (uint32_t i = 0; name && i < bench->model.count; i++)
        if (bench->model.entities[i].world == world && bench->model.entities[i].name == name)
            return &bench->model.entities[i];
    return NULL;
}

static void spawn(Bench *bench)
{
    enum {
        MOST = 20
    };
    unsigned char values[KINDS][MOST * LARGEST_VALUE];
    Initial initials[KINDS];
    int chosen[KINDS];
    uint32_t initial_count = 0;
    for (int k = KINDS - 1; k >= 0; k--) {
        for (size_t i = 0; i < sizeof values[k]; i++)
            values[k][i] = (unsigned char)(bench->seed + i);
        if (pick(bench, 3))
            continue;
        chosen[initial_count] = k;
        initials[initial_count++] = (Initial){bench->kinds[k], pick(bench, 2) ? values[k] : NULL};
    }
    uint32_t count = pick(bench, 8) ? 1 : pick(bench, MOST);
    rh_entity handles[MOST];
    World *world = pick_world(bench);
    if (!happened(bench,
                  entity_spawn_many(&bench->ecs, world, initials, initial_count, count, handles),
                  true))
        return;
    for (size_t n = 0; n < count; n++) {
        ModelEntity *entity = remember(bench, handles[n], world);
        for (uint32_t i = 0; i < initial_count; i++) {
            int k = chosen[i];
            entity->has[k] = true;
            memcpy(entity->values[k],
                   initials[i].values ? values[k] + n * sizes[k]
                                      : bench->kinds[k]->layout->defaults,
                   sizes[k]);
        }
    }
}

static void name(Bench *bench)
{
    World *world = pick_world(bench);
    int number = 1 + (int)pick(bench, NAMES);
    const ModelEntity *known = named(bench, world, number);
    rh_entity handle = entity_named(&bench->ecs, world, names[number]);
    if (known)
        CHECK(handle == known->handle);
    else if (happened(bench, handle, true))
        remember(bench, handle, world)->name = number;
}

static void change_component(Bench *bench, ModelEntity *entity, World *world, uint32_t how, int k)
{
    Ecs *ecs = &bench->ecs;
    bool alive = entity->world == world;
    unsigned char value[LARGEST_VALUE];
    memset(value, (int)pick(bench, 256), sizeof value);
    if (how == 0 &&
        happened(bench, entity_add(ecs, world, entity->handle, bench->kinds[k]), alive)) {
        if (!entity->has[k])
            memset(entity->values[k], 7, sizes[k]);
        entity->has[k] = true;
    } else if (how == 1 && happened(bench,
                                    entity_set(ecs, world, entity->handle, bench->kinds[k], value),
                                    alive)) {
        memcpy(entity->values[k], value, sizes[k]);
        entity->has[k] = true;
    } else if (how == 2 && happened(bench,
                                    entity_remove(ecs, world, entity->handle, bench->kinds[k]),
                                    alive && entity->has[k])) {
        entity->has[k] = false;
    }
}

// The same change to each row of a table in order, as a system makes it.
static void change_table(Bench *bench, const ModelEntity *member)
{
    const Table *table = entity_table(&bench->ecs, member->handle);
    uint32_t how = pick(bench, 3);
    int k = (int)pick(bench, KINDS);
    for (uint32_t row = 0; bench->ecs.deferring && row < table->count; row++)
        for (uint32_t i = 0; i < bench->model.count; i++)
            if (bench->model.entities[i].handle == table_entities(table)[row])
                change_component(bench, &bench->model.entities[i], table->world, how, k);
}

static void duplicate(Bench *bench, ModelEntity *entity, World *world, bool moves)
{
    Ecs *ecs = &bench->ecs;
    World *there = !moves ? world : world == ecs->main ? ecs->holder : ecs->main;
    bool possible = entity->world == world && !(moves && named(bench, there, entity->name));
    rh_entity handle = moves ? entity_move(ecs, world, entity->handle, there)
                             : entity_copy(ecs, world, entity->handle);
    if (!happened(bench, handle, possible))
        return;
    ModelEntity *twin = remember(bench, handle, there);
    *twin = *entity;
    twin->handle = handle;
    twin->world = there;
    twin->name = moves ? entity->name : 0;
    entity->world = moves ? NULL : world;
}

void bench_step(Bench *bench)
{
    uint32_t choice = pick(bench, 20);
    uint32_t count = bench->model.count;
    if (choice < 2 || !count) {
        spawn(bench);
        return;
    }
    // Recent entities are chosen more often, so that commands pile up on them.
    ModelEntity *entity =
        &bench->model.entities[count - 1 - pick(bench, pick(bench, 2) && count > 4 ? 4 : count)];
    World *world = entity->world && pick(bench, 10) ? entity->world : pick_world(bench);
    if (choice == 2)
        name(bench);
    else if (choice < 5)
        duplicate(bench, entity, world, choice == 3);
    else if (choice == 5)
        change_table(bench, entity);
    else if (choice > 7)
        change_component(bench, entity, world, pick(bench, 3), (int)pick(bench, KINDS));
    else if (happened(bench,
                      entity_destroy(&bench->ecs, world, entity->handle),
                      entity->world == world))
        entity->world = NULL;
}

void bench_rewind_model(Bench *bench, const Model *earlier)
{
    memcpy(bench->model.entities, earlier->entities, earlier->count * sizeof(ModelEntity));
    for (uint32_t i = earlier->count; i < bench->model.count; i++)
        bench->model.entities[i].world = NULL;
}

// ---- Checks ----

void bench_check_entities(Bench *bench)
{
    Ecs *ecs = &bench->ecs;
    for (uint32_t i = 0; i < bench->model.count; i++) {
        const ModelEntity *entity = &bench->model.entities[i];
        CHECK(entity_table(ecs, entity->handle)->world == entity->world);
        for (int k = 0; entity->world && k < KINDS; k++) {
            const void *value = entity_get(ecs, entity->world, entity->handle, bench->kinds[k]);
            CHECK(entity->has[k] ? value && memcmp(value, entity->values[k], sizes[k]) == 0
                                 : !value);
        }
        const char *given = entity->world ? name_of(ecs, entity->handle) : NULL;
        CHECK(!entity->world ||
              (entity->name ? given && strcmp(given, names[entity->name]) == 0 : !given));
    }
    for (int number = 1; number <= NAMES; number++) {
        const ModelEntity *known = named(bench, ecs->main, number);
        CHECK(name_find(ecs, ecs->main, names[number]) == (known ? known->handle : 0));
    }
}

Query *bench_query(Bench *bench, const char *text)
{
    Arena arena = {0};
    Terms terms;
    Diag diag;
    cr_assert(terms_parse(&arena, text, &terms, &diag), "%s", diag.message);
    Query *query = query_acquire(&bench->ecs, terms, false);
    arena_free(&arena);
    cr_assert(query);
    return query;
}

static const char *const query_texts[QUERIES] =
    {"", "t:a t:b", "t:a !t:c", "(t:d | t:e) !t:f", "(t:a t:b | !(t:c | t:d))", "!t:a"};

static bool model_matches(const bool *has, int query)
{
    const bool answers[QUERIES] = {true,
                                   has[0] && has[1],
                                   has[0] && !has[2],
                                   (has[3] || has[4]) && !has[5],
                                   (has[0] && has[1]) || !(has[2] || has[3]),
                                   !has[0]};
    return answers[query];
}

// The queries are first made at different times, so that some meet their tables later.
void bench_check_queries(Bench *bench)
{
    int fresh = (int)pick(bench, QUERIES);
    query_release(&bench->ecs, bench->queries[fresh]);
    bench->queries[fresh] = bench_query(bench, query_texts[fresh]);
    for (int q = 0; q < QUERIES; q++) {
        uint64_t expected = 0;
        for (uint32_t i = 0; i < bench->model.count; i++)
            expected += bench->model.entities[i].world == bench->ecs.main &&
                        model_matches(bench->model.entities[i].has, q);
        CHECK(!bench->queries[q] || query_count(bench->queries[q], bench->ecs.main) == expected);
    }
}

uint64_t bench_row_order(const Bench *bench)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < bench->ecs.tables.count; i++) {
        const Table *table = bench->ecs.tables.items[i];
        if (table->count)
            sum += XXH3_64bits(table_entities(table), table->count * sizeof(rh_entity));
    }
    return sum;
}
