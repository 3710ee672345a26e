#include "ecs/tables.h"

#include "ecs/ids.h"
#include "ecs/query.h"

static bool extend_directory(Component *component, uint32_t table_id)
{
    enum {
        LEAST_ENTRIES = 256,
        ENTRIES_PER_TABLE = 8,
    };
    ColumnDirectory *directory = &component->directory;
    if (table_id >= LEAST_ENTRIES + (uint64_t)ENTRIES_PER_TABLE * component->tables.count)
        return true;
    while (directory->count <= table_id)
        if (!array_push(directory, NULL))
            return false;
    return true;
}

static void set_directory_entries(Table *table, bool is_listed)
{
    for (uint32_t i = 0; i < table->column_count; i++) {
        const ColumnDirectory *directory = &table->columns[i].component->directory;
        if (table->id < directory->count)
            directory->items[table->id] = is_listed ? &table->columns[i] : NULL;
    }
}

static bool reserve_lists(Ecs *ecs, const Table *table)
{
    if (ecs->tables.count >= SLOT_TABLE ||
        !ids_reserve(&ecs->tables, ecs->tables.items[0], &ecs->free_table_id))
        return false;
    for (uint32_t i = 0; i < table->column_count; i++) {
        Component *component = table->columns[i].component;
        if (!array_reserve(&component->tables, 1) ||
            !extend_directory(component, ecs->free_table_id))
            return false;
    }
    return array_reserve(&table->world->tables, 1) && map_reserve(&ecs->tables_by_signature, 1);
}

static void append(TableList *list, Table *table)
{
    list->items[list->count++] = table;
}

static int compare_ids(const void *a, const void *b)
{
    uint32_t first = (*(Component *const *)a)->id;
    uint32_t second = (*(Component *const *)b)->id;
    return (first > second) - (first < second);
}

static Table *
make_table(Ecs *ecs, World *world, Component **components, uint32_t count, uint64_t key)
{
    if (count > 1)
        qsort(components, count, sizeof(Component *), compare_ids);
    for (uint32_t i = 1; i < count; i++) {
        if (components[i] == components[i - 1]) {
            ecs->error = RH_ERROR_MISUSE;
            return NULL;
        }
    }
    Table *table = table_create(world, components, count);
    if (!table || !reserve_lists(ecs, table) || !queries_match_table(ecs, table)) {
        if (table)
            table_free(table);
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    table->id = ecs->free_table_id;
    ids_put(&ecs->tables, &ecs->free_table_id, table);
    append(&world->tables, table);
    for (uint32_t i = 0; i < count; i++)
        append(&components[i]->tables, table);
    set_directory_entries(table, true);
    MapEntry *entry = map_put(&ecs->tables_by_signature, key);
    table->collision = entry->pointer;
    entry->pointer = table;
    return table;
}

static bool
holds_exactly(const Table *table, const World *world, Component *const *components, uint32_t count)
{
    if (table->world != world || table->column_count != count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!table_column(table, components[i]->id))
            return false;
    return true;
}

static uint64_t key_of(const World *world, uint64_t signature)
{
    return (world->index * 0x9e3779b97f4a7c15u + signature) | 1;
}

Table *table_find(Ecs *ecs, World *world, Component **components, uint32_t count)
{
    uint64_t signature = 0;
    for (uint32_t i = 0; i < count; i++)
        signature += components[i]->key_hash;
    uint64_t key = key_of(world, signature);
    const MapEntry *entry = map_find(&ecs->tables_by_signature, key);
    for (Table *table = entry ? entry->pointer : NULL; table; table = table->collision)
        if (holds_exactly(table, world, components, count))
            return table;
    return make_table(ecs, world, components, count, key);
}

void table_remove(Ecs *ecs, Table *table)
{
    MapEntry *entry = map_find(&ecs->tables_by_signature, key_of(table->world, table->signature));
    Table *first = entry->pointer;
    Table **link = &first;
    while (*link != table)
        link = &(*link)->collision;
    *link = table->collision;
    entry->pointer = first;
    if (!first)
        map_remove(&ecs->tables_by_signature, entry);
    set_directory_entries(table, false);
    ecs_forget_toggles(ecs);
    ecs->recent = ecs->tables.items[table->id] = ecs->tables.items[0];
    table_free(table);
}

// The table in `world` with this one's components, and `toggled` added or removed if it is given.
static Table *find_variant(Ecs *ecs, const Table *table, World *world, Component *toggled)
{
    Component *few[32];
    Component **components = few;
    if (table->column_count >= LENGTH(few))
        components = calloc(table->column_count + 1, sizeof(Component *));
    if (!components) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < table->column_count; i++)
        if (table->columns[i].component != toggled)
            components[count++] = table->columns[i].component;
    if (toggled && count == table->column_count)
        components[count++] = toggled;
    Table *found = table_find(ecs, world, components, count);
    if (components != few)
        free(components);
    return found;
}

Table *table_make_neighbour(Ecs *ecs, Table *table, Component *component)
{
    Table *neighbour = find_variant(ecs, table, table->world, component);
    if (!neighbour)
        return NULL;
    if (!table_set_neighbour(table, component, neighbour)) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    return neighbour;
}

Table *table_counterpart(Ecs *ecs, const Table *table, World *world)
{
    return find_variant(ecs, table, world, NULL);
}

static bool activate(Ecs *ecs, Table *table)
{
    if (!array_reserve(&ecs->active, 1) || !queries_activate(table))
        return false;
    append(&ecs->active, table);
    table->active = true;
    return true;
}

bool table_grow(Ecs *ecs, Table *table, uint32_t extra)
{
    if (!table->active && !activate(ecs, table))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    size_t capacity = (size_t)table->count + extra;
    if (capacity < (size_t)table->capacity * 2)
        capacity = (size_t)table->capacity * 2;
    table->sparse_sweeps = 0;
    return table_expand(table, capacity, ecs->checked) || ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}

bool tables_init(Ecs *ecs)
{
    Table *nowhere = array_reserve(&ecs->tables, 1) ? table_create(NULL, NULL, 0) : NULL;
    if (nowhere)
        append(&ecs->tables, nowhere);
    ecs->recent = nowhere;
    return nowhere != NULL;
}

void tables_free(Ecs *ecs)
{
    for (uint32_t id = ecs->tables.count; id-- > 0;)
        if (ecs->tables.items[id]->id == id)
            table_free(ecs->tables.items[id]);
    array_free(&ecs->tables);
    array_free(&ecs->active);
    map_free(&ecs->tables_by_signature);
}
