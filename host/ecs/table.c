#include "ecs/table.h"

#include "ecs/query.h"
#include "plan/keys.h"

// ---- Links ----

// Keeps at least half of the entries free, so that a search for an absent component ends soon.
static bool resize_links(Table *table, uint32_t count)
{
    uint32_t old_size = table->links ? table->link_mask + 1 : 0;
    uint32_t size = 4;
    while (size < 2 * count)
        size *= 2;
    TableLink *old = table->links;
    TableLink *links = calloc(size, sizeof *links);
    if (!links)
        return false;
    table->links = links;
    table->link_mask = size - 1;
    table->link_count = 0;
    for (uint32_t i = 0; i < old_size; i++) {
        if (old[i].neighbour || old[i].column) {
            *table_link(table, old[i].component) = old[i];
            table->link_count++;
        }
    }
    free(old);
    return true;
}

static bool reserve_links(Table *table, uint32_t extra)
{
    uint32_t count = table->link_count + extra;
    return (table->links && 2 * count <= table->link_mask + 1) || resize_links(table, count);
}

static TableLink *claim_link(Table *table, const Component *component)
{
    TableLink *link = table_link(table, component->id);
    table->link_count += !link->component;
    link->component = component->id;
    return link;
}

bool table_set_neighbour(Table *table, const Component *component, const Table *neighbour)
{
    if (!reserve_links(table, 1))
        return false;
    claim_link(table, component)->neighbour = neighbour->id;
    return true;
}

void table_forget_garbage(Table *table, const TableList *tables)
{
    bool has_unused = false;
    for (TableLink *link = table->links; link <= table->links + table->link_mask; link++) {
        if (tables->items[link->neighbour]->is_garbage)
            link->neighbour = 0;
        has_unused |= link->component && !link->neighbour && !link->column;
    }
    if (!has_unused)
        return;
    // An entry with neither a column nor a neighbour is harmless, even if its component's id is
    // used again. Resizing leaves those out, and may fail.
    uint32_t used = 0;
    for (const TableLink *link = table->links; link <= table->links + table->link_mask; link++)
        used += link->neighbour || link->column;
    resize_links(table, used);
}

void table_list_drop_garbage(TableList *list)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (!list->items[i]->is_garbage)
            list->items[kept++] = list->items[i];
    list->count = kept;
    array_shrink(list);
}

// ---- Lifetime ----

void table_free(Table *table)
{
    for (uint32_t i = 0; i < table->column_count; i++)
        block_free(&table->columns[i].block);
    block_free(&table->entities);
    array_free(&table->queries);
    free(table->links);
    free(table);
}

Table *table_create(World *world, Component *const *components, uint32_t count)
{
    Table *table = calloc(1, sizeof *table + count * sizeof(Column));
    if (!table || !reserve_links(table, count)) {
        free(table);
        return NULL;
    }
    table->world = world;
    table->column_count = count;
    for (uint32_t i = 0; i < count; i++) {
        table->columns[i].world = world;
        table->columns[i].component = components[i];
        table->signature += components[i]->key_hash;
        claim_link(table, components[i])->column = &table->columns[i];
    }
    table_refresh(table);
    return table;
}

bool table_is_transient(const Table *table)
{
    for (uint32_t i = 0; i < table->column_count; i++)
        if (table->columns[i].component->options.transient_entity)
            return true;
    return false;
}

const Component *table_find_guard(const Table *table, const char *plugin)
{
    for (uint32_t i = 0; table->guarded && i < table->column_count; i++) {
        const Component *component = table->columns[i].component;
        if (component->options.owner_writes && !key_is_owned_by(component->key, plugin))
            return component;
    }
    return NULL;
}

int table_compare(const void *a, const void *b)
{
    const Table *first = *(Table *const *)a;
    const Table *second = *(Table *const *)b;
    if (first->signature != second->signature)
        return first->signature < second->signature ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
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
    table->relations = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        const Component *component = column->component;
        uint32_t align = component->size ? component->layout->type->align : 1;
        column->size = component->size;
        column->row_offset = align_up(table->row_size, align);
        table->row_size = column->row_offset + column->size;
        table->row_align = align > table->row_align ? align : table->row_align;
        table->guarded += component->options.owner_writes;
        table->relations += component->relation_rule != 0;
        if (!column->block.bytes)
            column->block.data = (unsigned char *)column;
        if (column->size && column->block.bytes / column->size < capacity)
            capacity = column->block.bytes / column->size;
    }
    table->row_size = align_up(table->row_size, table->row_align);
    queries_invalidate(table);
    table->capacity = capacity < UINT32_MAX ? (uint32_t)capacity : UINT32_MAX;
}

static bool grow_block(Block *block, size_t size, uint32_t count, size_t capacity, bool checked)
{
    return block->bytes >= capacity * size ||
           block_resize_with_margins(block, capacity * size, count * size, checked ? size : 0);
}

bool table_expand(Table *table, size_t capacity, bool checked)
{
    bool grown = grow_block(&table->entities, sizeof(rh_entity), table->count, capacity, false);
    for (uint32_t i = 0; grown && i < table->column_count; i++) {
        Column *column = &table->columns[i];
        grown = grow_block(&column->block, column->size, table->count, capacity, checked);
    }
    table_refresh(table);
    return grown;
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
