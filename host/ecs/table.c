#include "ecs/table.h"

#include "ecs/query.h"

// ---- Links ----

// Keeps at least half of the entries free, so that a search for an absent component ends soon.
static bool reserve_links(Table *table, uint32_t extra)
{
    uint32_t old_size = table->links ? table->link_mask + 1 : 0;
    uint32_t size = old_size ? old_size : 4;
    while (size < 2 * (table->link_count + extra))
        size *= 2;
    if (size == old_size)
        return true;
    TableLink *old = table->links;
    TableLink *links = calloc(size, sizeof *links);
    if (!links)
        return false;
    table->links = links;
    table->link_mask = size - 1;
    for (uint32_t i = 0; i < old_size; i++)
        if (old[i].component)
            *table_link(table, old[i].component) = old[i];
    free(old);
    return true;
}

static TableLink *claim_link(Table *table, const Component *component)
{
    TableLink *link = table_link(table, component->id);
    table->link_count += !link->component;
    link->component = component->id;
    return link;
}

// ---- Making tables ----

static void free_table(Table *table)
{
    for (uint32_t i = 0; i < table->column_count; i++)
        block_free(&table->columns[i].block);
    block_free(&table->entities);
    array_free(&table->queries);
    free(table->links);
    free(table);
}

static Table *allocate_table(World *world, Component *const *components, uint32_t count)
{
    Table *table = calloc(1, sizeof *table + count * sizeof(Column));
    if (!table || !reserve_links(table, count)) {
        free(table);
        return NULL;
    }
    table->world = world;
    table->column_count = count;
    for (uint32_t i = 0; i < count; i++) {
        table->columns[i].component = components[i];
        table->signature += components[i]->key_hash;
        claim_link(table, components[i])->column = &table->columns[i];
    }
    table_refresh(table);
    return table;
}

static bool reserve_lists(Ecs *ecs, const Table *table)
{
    for (uint32_t i = 0; i < table->column_count; i++)
        if (!array_reserve(&table->columns[i].component->tables, 1))
            return false;
    return ecs->tables.count < SLOT_TABLE && array_reserve(&ecs->tables, 1) &&
           array_reserve(&table->world->tables, 1) && map_reserve(&ecs->tables_by_signature, 1);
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
    Table *table = allocate_table(world, components, count);
    if (!table || !reserve_lists(ecs, table) || !queries_offer(ecs, table)) {
        if (table)
            free_table(table);
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    table->id = ecs->tables.count;
    append(&ecs->tables, table);
    append(&world->tables, table);
    for (uint32_t i = 0; i < count; i++)
        append(&components[i]->tables, table);
    map_put(&ecs->tables_by_signature, key)->pointer = table;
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

Table *table_find(Ecs *ecs, World *world, Component **components, uint32_t count)
{
    uint64_t key = world->index * 0x9e3779b97f4a7c15u;
    for (uint32_t i = 0; i < count; i++)
        key += components[i]->key_hash;
    // Tables whose keys collide take the following ones.
    for (key |= 1;; key += 2) {
        const MapEntry *entry = map_find(&ecs->tables_by_signature, key);
        if (!entry)
            return make_table(ecs, world, components, count, key);
        if (holds_exactly(entry->pointer, world, components, count))
            return entry->pointer;
    }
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
    if (!reserve_links(table, 1)) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    claim_link(table, component)->neighbour = neighbour->id;
    return neighbour;
}

Table *table_counterpart(Ecs *ecs, const Table *table, World *world)
{
    return find_variant(ecs, table, world, NULL);
}

int table_compare(const void *a, const void *b)
{
    const Table *first = *(Table *const *)a;
    const Table *second = *(Table *const *)b;
    if (first->signature != second->signature)
        return first->signature < second->signature ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

bool tables_init(Ecs *ecs)
{
    Table *nowhere = array_reserve(&ecs->tables, 1) ? allocate_table(NULL, NULL, 0) : NULL;
    if (nowhere)
        append(&ecs->tables, nowhere);
    ecs->recent = nowhere;
    return nowhere != NULL;
}

void tables_free(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->tables.count; i++)
        free_table(ecs->tables.items[i]);
    array_free(&ecs->tables);
    array_free(&ecs->awake);
    map_free(&ecs->tables_by_signature);
}

// ---- Room ----

static uint32_t align_up(uint32_t offset, uint32_t align)
{
    return (offset + align - 1) & ~(align - 1);
}

void table_refresh(Table *table)
{
    size_t capacity = table->entities.bytes / sizeof(rh_entity);
    table->row_size = 0;
    table->row_align = 1;
    table->guarded = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        const Component *component = column->component;
        uint32_t align = component->size ? component->layout->type->align : 1;
        column->size = component->size;
        column->row_offset = align_up(table->row_size, align);
        table->row_size = column->row_offset + column->size;
        table->row_align = align > table->row_align ? align : table->row_align;
        table->guarded += component->options.owner_writes;
        if (!column->block.bytes)
            column->block.data = (unsigned char *)column;
        if (column->size && column->block.bytes / column->size < capacity)
            capacity = column->block.bytes / column->size;
    }
    table->row_size = align_up(table->row_size, table->row_align);
    queries_outdate(table);
    table->capacity = capacity < UINT32_MAX ? (uint32_t)capacity : UINT32_MAX;
}

static bool grow_block(Block *block, size_t size, uint32_t count, size_t capacity, bool always_map)
{
    return block->bytes >= capacity * size ||
           block_resize(block, capacity * size, count * size, always_map);
}

static bool wake(Ecs *ecs, Table *table)
{
    if (!array_reserve(&ecs->awake, 1) || !queries_wake(table))
        return false;
    append(&ecs->awake, table);
    table->awake = true;
    return true;
}

bool table_grow(Ecs *ecs, Table *table, uint32_t extra)
{
    if (!table->awake && !wake(ecs, table))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    size_t capacity = (size_t)table->count + extra;
    if (capacity < (size_t)table->capacity * 2)
        capacity = (size_t)table->capacity * 2;
    bool grown = grow_block(&table->entities, sizeof(rh_entity), table->count, capacity, false);
    for (uint32_t i = 0; grown && i < table->column_count; i++) {
        Column *column = &table->columns[i];
        grown = grow_block(&column->block, column->size, table->count, capacity, ecs->checked);
    }
    table->idle = 0;
    table_refresh(table);
    return grown || ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}

static void shrink_block(Block *block, size_t size, uint32_t count, uint32_t capacity)
{
    if (!capacity || !size)
        block_free(block);
    else if (block->bytes > capacity * size)
        block_resize(block, capacity * size, count * size, false);
}

void table_shrink(Table *table, uint32_t capacity)
{
    shrink_block(&table->entities, sizeof(rh_entity), table->count, capacity);
    for (uint32_t i = 0; i < table->column_count; i++)
        shrink_block(&table->columns[i].block, table->columns[i].size, table->count, capacity);
    table_refresh(table);
}

void table_pack_row(const Table *table, uint32_t row, void *packed)
{
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        memcpy((unsigned char *)packed + column->row_offset, column_at(column, row), column->size);
    }
}
