// The sections that hold the entities and their values: TABS and ROWS.
#include "base/limits.h"
#include "base/sort.h"
#include "ecs/checked.h"
#include "ecs/tables.h"
#include "persist/restore_steps.h"
#include "persist/snapshot.h"
#include "types/value.h"

typedef struct SavedColumn {
    uint32_t key; // Its number in the file.
    const Column *column;
} SavedColumn;

typedef struct SavedColumns {
    SavedColumn *items;
    uint32_t count;
} SavedColumns;

static int compare_tables(const void *a, const void *b)
{
    const Table *left = *(Table *const *)a;
    const Table *right = *(Table *const *)b;
    return left->world == right->world ? table_compare(a, b)
                                       : strcmp(left->world->name, right->world->name);
}

static int compare_columns(const void *a, const void *b)
{
    return COMPARE(((const SavedColumn *)a)->key, ((const SavedColumn *)b)->key);
}

// Calls the function for each of the snapshot's tables, with its saved columns in order.
static bool for_each_table(Snapshot *snapshot,
                           bool (*write)(Snapshot *, Table *, const SavedColumns *))
{
    SavedColumns columns = {
        .items = arena_new(&snapshot->arena, SavedColumn, snapshot->ecs->components.count)};
    bool done = columns.items != NULL;
    for (uint32_t t = 0; done && t < snapshot->tables.count; t++) {
        Table *table = snapshot->tables.items[t];
        columns.count = 0;
        // Of entities that will be destroyed on opening, only the links matter.
        bool is_transient = table_is_transient(table);
        for (uint32_t i = 0; i < table->column_count; i++) {
            const Component *component = table->columns[i].component;
            if (!component->options.transient && (!is_transient || component->relation_rule))
                columns.items[columns.count++] =
                    (SavedColumn){snapshot->key_numbers[component->id], &table->columns[i]};
        }
        array_sort(&columns, compare_columns);
        done = write(snapshot, table, &columns);
    }
    return done;
}

// ---- TABS ----

static bool write_table(Snapshot *snapshot, Table *table, const SavedColumns *columns)
{
    put_u32(snapshot->text, snapshot->world_numbers[table->world->index]);
    put_u32(snapshot->text, table->count);
    put_u32(snapshot->text, columns->count);
    for (uint32_t i = 0; i < columns->count; i++)
        put_u32(snapshot->text, columns->items[i].key);
    return true;
}

bool write_tables(Snapshot *snapshot)
{
    const TableList *active = &snapshot->ecs->active;
    for (uint32_t i = 0; i < active->count; i++) {
        if (active->items[i]->count && !array_push(&snapshot->tables, active->items[i]))
            return false;
    }
    array_sort(&snapshot->tables, compare_tables);
    return for_each_table(snapshot, write_table);
}

// Adds a table's components to restore->columns.
static bool read_columns(Restore *restore, uint32_t count, uint64_t *row_size)
{
    for (uint32_t i = 0, least = 0; i < count; i++) {
        uint32_t number = take_u32(&restore->in);
        if (!restore_record_is_whole(restore))
            return false;
        if (number < least || number >= restore->keys.count)
            return restore_damaged(restore, "a table's keys are unknown or out of order");
        least = number + 1;
        if (!array_push(&restore->columns, restore->keys.items[number]))
            return diag_no_memory(restore->diag);
        *row_size += restore->keys.items[number]->size;
    }
    return true;
}

// The search sorts the components, so it is given a copy of their list.
static bool find_table(Restore *restore, World *world, SavedRows *rows)
{
    ComponentList *columns = &restore->columns;
    uint32_t count = columns->count - rows->first_column;
    if (!array_reserve(columns, count + 1))
        return diag_no_memory(restore->diag);
    Component **copy = columns->items + columns->count;
    memcpy(copy, copy - count, count * sizeof *copy);
    rows->table = table_find(restore->ecs, world, copy, count);
    return rows->table || restore_ecs_failed(restore);
}

// Makes the table, but no room for its rows.
static bool read_table(Restore *restore)
{
    World *world = restore_take_world(restore);
    SavedRows rows = {.count = take_u32(&restore->in), .first_column = restore->columns.count};
    uint32_t column_count = take_u32(&restore->in);
    uint64_t row_size = sizeof(rh_entity);
    if (!restore_record_is_whole(restore) || !read_columns(restore, column_count, &row_size))
        return false;
    if (!world || !rows.count)
        return restore_damaged(restore, "a table has no world or no rows");
    if (rows.count > (restore->size - restore->row_bytes) / row_size)
        return restore_damaged(restore, "the tables have more rows than the file could hold");
    restore->row_bytes += rows.count * row_size;
    restore->entity_count += rows.count;
    if (restore->entity_count > MAX_ENTITIES)
        return restore_damaged(restore, "there are more than %d entities", MAX_ENTITIES);
    return find_table(restore, world, &rows) &&
           (array_push(&restore->rows, rows) || diag_no_memory(restore->diag));
}

bool read_tables(Restore *restore)
{
    return restore_load(restore) && restore_records(restore, read_table);
}

// ---- ROWS ----

static bool write_column(Snapshot *snapshot, const Table *table, const Column *column)
{
    const Layout *layout = column->component->layout;
    // Padding holds whatever was on a plugin's stack, which has no business in a file.
    if (!snapshot->for_checkpoint)
        values_clear_padding(layout->type, column->block.data, table->count);
    Bytes values = {column->block.data, (size_t)table->count * column->size};
    if (!snapshot->for_checkpoint && type_has_buffers(layout->type)) {
        void *packed = arena_copy(&snapshot->arena, values.data, values.size);
        if (!packed || !packer_pack(&snapshot->packer, layout->type, packed, table->count))
            return false;
        values.data = packed;
    }
    return snapshot_add(snapshot,
                        (uint64_t)table->id << 32 | column->component->id,
                        version_mix(version_mix(table->stamp, column->writes), layout->hash),
                        values);
}

// Any structural change takes a table's stamp away, and no stamp is drawn twice.
static bool write_table_rows(Snapshot *snapshot, Table *table, const SavedColumns *columns)
{
    uint64_t stamp = table_stamp(snapshot->ecs, table);
    snapshot->tables_version = version_mix(snapshot->tables_version, stamp);
    Bytes entities = {table_entities(table), table->count * sizeof(rh_entity)};
    bool done = snapshot_add(snapshot, (uint64_t)table->id << 32, stamp, entities);
    for (uint32_t i = 0; done && i < columns->count; i++) {
        if (columns->items[i].column->size)
            done = write_column(snapshot, table, columns->items[i].column);
    }
    return done;
}

bool write_rows(Snapshot *snapshot)
{
    return for_each_table(snapshot, write_table_rows);
}

static bool read_saved_rows(Restore *restore, SavedRows *rows)
{
    Table *table = rows->table;
    if (!table_reserve(restore->ecs, table, rows->count))
        return restore_ecs_failed(restore);
    rows->first = table->count;
    rh_entity *entities = table_entities(table) + rows->first;
    if (!restore_read(restore, entities, rows->count * sizeof *entities))
        return false;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Component *component = restore->columns.items[rows->first_column + i];
        void *values = column_at(table_column(table, component->id), rows->first);
        if (!restore_read(restore, values, (size_t)rows->count * component->size))
            return false;
    }
    table->count += rows->count;
    return true;
}

bool read_rows(Restore *restore)
{
    if (restore->left != restore->row_bytes)
        return restore_damaged(restore, "the size is not that of the tables' rows");
    for (uint32_t i = 0; i < restore->rows.count; i++) {
        if (!read_saved_rows(restore, &restore->rows.items[i]))
            return false;
    }
    return true;
}
