// Garbage is marked, then taken out of every list that points to it, and only then freed.
#include "ecs/collect.h"

#include "base/limits.h"
#include "ecs/flush.h"
#include "ecs/ids.h"
#include "ecs/query.h"
#include "ecs/tables.h"

#include <malloc.h>

enum {
    LEAST_GARBAGE = 512,
    WORTH_TRIMMING_HEAP = 8192, // Tables.
};

bool ecs_collection_is_due(const Ecs *ecs)
{
    if (ecs->garbage < LEAST_GARBAGE || ecs->deferring || ecs->recording || ecs_needs_flush(ecs) ||
        ecs->notices.list.count)
        return false;
    return ecs->garbage >= ((uint64_t)ecs->tables.count + ecs->components.count) / 4 ||
           ecs->garbage >= MAX_COMPONENT_TYPES - ecs->components_by_key.count;
}

bool world_is_garbage(const Ecs *ecs, const World *world)
{
    return !world->open && world != ecs->freed_world &&
           ecs->closings - world->closed_at >= KEPT_DESTROYED_WORLDS;
}

// ---- Marking ----

static Query *query_at(const Ecs *ecs, uint32_t entry)
{
    return ecs->queries.entries[entry].pointer;
}

static void mark_tags(Ecs *ecs)
{
    for (uint32_t id = 1; id < ecs->components.count; id++) {
        Component *component = ecs->components.items[id];
        component->is_garbage = component->is_string_tag && !component_count(component);
    }
    for (uint32_t i = 0; i < ecs->queries.capacity; i++) {
        const Query *query = query_at(ecs, i);
        for (uint32_t k = 0; query && k < query->filter.count; k++)
            if (query->filter.items[k].component)
                ecs->components.items[query->filter.items[k].component]->is_garbage = false;
    }
}

static uint32_t mark_tables(Ecs *ecs)
{
    uint32_t marked = 0;
    for (uint32_t id = 1; id < ecs->tables.count; id++) {
        Table *table = ecs->tables.items[id];
        if (!table->world)
            continue;
        table->is_garbage = world_is_garbage(ecs, table->world);
        for (uint32_t i = 0; i < table->column_count; i++)
            table->is_garbage |= table->columns[i].component->is_garbage;
        marked += table->is_garbage;
    }
    return marked;
}

// ---- Unlinking ----

static void unlink_tables(Ecs *ecs)
{
    table_list_drop_garbage(&ecs->active);
    for (uint32_t id = 1; id < ecs->components.count; id++)
        table_list_drop_garbage(&ecs->components.items[id]->tables);
    for (uint32_t i = 0; i < ecs->worlds.count; i++)
        if (ecs->worlds.items[i])
            table_list_drop_garbage(&ecs->worlds.items[i]->tables);
    for (uint32_t i = 0; i < ecs->queries.capacity; i++)
        if (query_at(ecs, i))
            query_drop_garbage(query_at(ecs, i));
    for (uint32_t id = 1; id < ecs->tables.count; id++)
        if (!ecs->tables.items[id]->is_garbage)
            table_forget_garbage(ecs->tables.items[id], &ecs->tables);
}

// ---- Freeing ----

void ecs_collect(Ecs *ecs)
{
    mark_tags(ecs);
    uint32_t tables = mark_tables(ecs);
    unlink_tables(ecs);
    for (uint32_t id = 1; id < ecs->tables.count; id++)
        if (ecs->tables.items[id]->is_garbage)
            table_remove(ecs, ecs->tables.items[id]);
    for (uint32_t id = 1; id < ecs->components.count; id++)
        if (ecs->components.items[id]->is_garbage)
            component_remove(ecs, ecs->components.items[id]);
    for (uint32_t i = 0; i < ecs->worlds.count; i++)
        if (ecs->worlds.items[i] && world_is_garbage(ecs, ecs->worlds.items[i]))
            world_remove(ecs, ecs->worlds.items[i]);
    ids_shrink(&ecs->tables, ecs->tables.items[0], &ecs->free_table_id);
    ids_shrink(&ecs->components, &ecs->no_component, &ecs->free_component_id);
    ids_shrink(&ecs->worlds, NULL, &ecs->free_world_index);
    map_shrink(&ecs->tables_by_signature);
    map_shrink(&ecs->components_by_key);
    map_shrink(&ecs->worlds_by_name);
    ecs->garbage = 0;
    if (tables >= WORTH_TRIMMING_HEAP)
        malloc_trim(0);
}
