// Defining, dropping and migrating a component. Old columns are never written or copied: the
// journal holds them for an undo, and hands them to the caller at the commit.
#include "ecs/component.h"
#include "ecs/journal.h"
#include "ecs/links.h"
#include "ecs/relation.h"
#include "ecs/rows.h"

void removed_values_free(RemovedValues *removed)
{
    for (uint32_t i = 0; i < removed->count; i++) {
        block_free(&removed->items[i].entities);
        block_free(&removed->items[i].values);
    }
    array_free(removed);
}

// ---- Definitions ----

typedef struct Definition {
    Component *component;
    Layout *layout;
    ComponentOptions options;
} Definition;

static uint32_t alignment_of(const Layout *layout)
{
    return layout ? layout->type->align : 1;
}

static void exchange_definition(Definition *other)
{
    Component *component = other->component;
    uint32_t size = other->layout ? other->layout->type->size : 0;
    rh_relation_rule rule = other->layout ? other->layout->type->relation : 0;
    bool affects_tables = size != component->size || rule != component->relation_rule ||
                          alignment_of(other->layout) != alignment_of(component->layout) ||
                          other->options.owner_writes != component->options.owner_writes;
    Definition old = {component, component->layout, component->options};
    component->layout = other->layout;
    component->options = other->options;
    component->size = size;
    component->relation_rule = rule;
    *other = old;
    for (uint32_t i = 0; affects_tables && i < component->tables.count; i++)
        table_refresh(component->tables.items[i]);
}

static void release_definition(Ecs *ecs, void *data)
{
    (void)ecs;
    layout_release(((Definition *)data)->layout);
}

static void undo_definition(Ecs *ecs, void *data)
{
    exchange_definition(data);
    release_definition(ecs, data);
}

bool component_define(Ecs *ecs, Component *component, Layout *layout, ComponentOptions options)
{
    static const JournalKind kind = {undo_definition, release_definition};
    if (layout && !heap_add_literals(&ecs->heap, layout->type->literals))
        return ecs_fail(ecs, ecs->heap.error);
    if (layout && layout->type->relation && !links_create(ecs, component))
        return false;
    Definition *definition = journal_add(ecs, &kind, sizeof *definition);
    if (!definition)
        return false;
    *definition = (Definition){component, layout ? layout_retain(layout) : NULL, options};
    ecs->journal.era++;
    exchange_definition(definition);
    return true;
}

// ---- Dropping and renaming ----

// All of a table's rows went to the end of another, which lacks one component or has another in its
// place.
typedef struct Drain {
    Table *from;
    Table *to;
    RemovedValues *removed; // NULL for a rename.
    uint32_t dropped;       // The column's index.
    uint32_t count;
    Block entities;
    Block columns[];
} Drain;

static void exchange_storage(Drain *drain)
{
    block_swap(&drain->from->entities, &drain->entities);
    for (uint32_t i = 0; i < drain->from->column_count; i++)
        block_swap(&drain->from->columns[i].block, &drain->columns[i]);
    table_refresh(drain->from);
}

static void free_storage(Drain *drain)
{
    block_free(&drain->entities);
    for (uint32_t i = 0; i < drain->from->column_count; i++)
        block_free(&drain->columns[i]);
}

static void undo_drain(Ecs *ecs, void *data)
{
    Drain *drain = data;
    table_touch(ecs, drain->from, (Change){.verb = "an undo"});
    table_touch(ecs, drain->to, (Change){.verb = "an undo"});
    exchange_storage(drain);
    free_storage(drain);
    drain->to->count -= drain->count;
    drain->from->count = drain->count;
    rows_reindex(ecs, drain->from, 0);
}

static void commit_drain(Ecs *ecs, void *data)
{
    (void)ecs;
    Drain *drain = data;
    if (drain->removed) {
        RemovedPart *part = &drain->removed->items[drain->removed->count++];
        *part = (RemovedPart){.count = drain->count};
        block_swap(&part->entities, &drain->entities);
        block_swap(&part->values, &drain->columns[drain->dropped]);
    }
    free_storage(drain);
}

// The component's values go to `successor`, or else to `removed`.
static bool drain_table(Ecs *ecs,
                        Table *from,
                        Component *component,
                        Component *successor,
                        RemovedValues *removed)
{
    static const JournalKind kind = {undo_drain, commit_drain};
    Table *to = table_neighbour(ecs, from, table_link(from, component->id), component);
    if (to && successor)
        to = table_neighbour(ecs, to, table_link(to, successor->id), successor);
    if (!to)
        return false;
    Change change = {.verb = successor ? "renaming" : "dropping", .component = component};
    table_touch(ecs, from, change);
    table_touch(ecs, to, change);
    size_t size = sizeof(Drain) + from->column_count * sizeof(Block);
    Drain *drain = table_reserve(ecs, to, from->count) ? journal_add(ecs, &kind, size) : NULL;
    if (!drain)
        return false;
    memset(drain, 0, size);
    drain->from = from;
    drain->to = to;
    drain->removed = removed;
    drain->dropped = (uint32_t)(table_column(from, component->id) - from->columns);
    drain->count = from->count;
    if (successor && successor->size)
        memcpy(column_at(table_column(to, successor->id), to->count),
               from->columns[drain->dropped].block.data,
               (size_t)from->count * successor->size);
    rows_append_all(ecs, from, to);
    exchange_storage(drain);
    return true;
}

bool component_drop(Ecs *ecs, Component *component, Layout *layout, RemovedValues *removed)
{
    if (!array_reserve(removed, component->tables.count))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    if (!relations_unlink_all(ecs, component))
        return false;
    for (uint32_t i = 0; i < component->tables.count; i++) {
        Table *table = component->tables.items[i];
        if (table->count && !drain_table(ecs, table, component, NULL, removed))
            return false;
    }
    return component_define(ecs, component, layout, component->options);
}

bool component_rename(Ecs *ecs, Component *from, Component *to)
{
    if (!relations_unlink_all(ecs, from) || !component_define(ecs, to, from->layout, from->options))
        return false;
    for (uint32_t i = 0; i < from->tables.count; i++) {
        Table *table = from->tables.items[i];
        if (table->count && !drain_table(ecs, table, from, to, NULL))
            return false;
    }
    return component_define(ecs, from, NULL, (ComponentOptions){0}) &&
           relations_link_all(ecs, to, false);
}

// ---- Migrating ----

typedef struct Replacement {
    Table *table;
    Column *column;
    RemovedValues *removed;
    RemovedPart part;
} Replacement;

static void free_part(RemovedPart *part)
{
    block_free(&part->entities);
    block_free(&part->values);
}

static void undo_replacement(Ecs *ecs, void *data)
{
    Replacement *replacement = data;
    table_touch(ecs, replacement->table, (Change){.verb = "an undo"});
    block_swap(&replacement->column->block, &replacement->part.values);
    table_refresh(replacement->table);
    free_part(&replacement->part);
}

static void commit_replacement(Ecs *ecs, void *data)
{
    (void)ecs;
    Replacement *replacement = data;
    replacement->removed->items[replacement->removed->count++] = replacement->part;
}

static bool make_part(Ecs *ecs, const Table *table, uint32_t size, RemovedPart *part)
{
    size_t handle_bytes = table->count * sizeof(rh_entity);
    *part = (RemovedPart){.count = table->count};
    if (!block_resize(&part->entities, handle_bytes, 0, false) ||
        !block_resize_with_margins(&part->values,
                                   (size_t)table->capacity * size,
                                   0,
                                   ecs->checked ? size : 0))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    memcpy(part->entities.data, table->entities.data, handle_bytes);
    return true;
}

bool component_migrate(Ecs *ecs,
                       Component *component,
                       Layout *layout,
                       Converter *convert,
                       void *user,
                       RemovedValues *removed)
{
    static const JournalKind kind = {undo_replacement, commit_replacement};
    if (!array_reserve(removed, component->tables.count))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    if (!relations_unlink_all(ecs, component))
        return false;
    for (uint32_t i = 0; i < component->tables.count; i++) {
        Table *table = component->tables.items[i];
        if (!table->count)
            continue;
        table_touch(ecs, table, (Change){.verb = "migrating", .component = component});
        Column *column = table_column(table, component->id);
        RemovedPart part;
        Replacement *replacement = NULL;
        // A tag's column has no block, but its converter must still be given somewhere to write.
        if (make_part(ecs, table, layout->type->size ? layout->type->size : 1, &part) &&
            convert(user,
                    table_entities(table),
                    column->block.data,
                    part.values.data,
                    table->count))
            replacement = journal_add(ecs, &kind, sizeof *replacement);
        if (!replacement) {
            free_part(&part);
            return false;
        }
        block_swap(&column->block, &part.values);
        *replacement = (Replacement){table, column, removed, part};
    }
    if (!component_define(ecs, component, layout, component->options))
        return false;
    for (uint32_t i = 0; i < component->tables.count; i++)
        table_refresh(component->tables.items[i]);
    return relations_link_all(ecs, component, false);
}
