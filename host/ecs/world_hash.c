// Each fact about an entity is hashed with the entity's handle, and the hashes are summed, so that
// neither the order of rows nor the way that they are shared among tables matters.
#include "ecs/world_hash.h"

#include "ecs/names.h"
#include "ecs/table.h"
#include "types/value.h"

#include <xxhash.h>

static uint64_t hash_column(const Ecs *ecs, const Table *table, const Column *column)
{
    const Component *component = column->component;
    uint64_t sum = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        uint64_t fact[] = {
            table_entities(table)[row],
            component->key_hash,
            column->size ? value_hash(&ecs->heap, component->layout, column_at(column, row), 0) : 0,
        };
        sum += XXH3_64bits(fact, sizeof fact);
    }
    return sum;
}

static uint64_t hash_table(const Ecs *ecs, const Table *table)
{
    uint64_t world = XXH3_64bits(table->world->name, strlen(table->world->name));
    uint64_t sum = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        rh_entity entity = table_entities(table)[row];
        const char *name = name_of(ecs, entity);
        uint64_t fact[] = {entity, world, name ? XXH3_64bits(name, strlen(name)) : 0, 0};
        sum += XXH3_64bits(fact, sizeof fact);
    }
    for (uint32_t i = 0; i < table->column_count; i++)
        if (!table->columns[i].component->options.transient)
            sum += hash_column(ecs, table, &table->columns[i]);
    return sum;
}

uint64_t world_hash(const Ecs *ecs)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < ecs->active.count; i++)
        if (!table_is_transient(ecs->active.items[i]))
            sum += hash_table(ecs, ecs->active.items[i]);
    return XXH3_64bits(&sum, sizeof sum);
}
