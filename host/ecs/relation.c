#include "ecs/relation.h"

#include "ecs/access.h"
#include "ecs/changes.h"
#include "ecs/entity.h"
#include "ecs/journal.h"
#include "ecs/links.h"
#include "ecs/notices.h"
#include "ecs/tree.h"
#include "types/value_json.h"

// ---- Reading ----

rh_entity relation_target(const Ecs *ecs, const Component *component, rh_entity entity)
{
    const LinkNode *node = link_find(component->relation, entity_slot_number(entity));
    return node && node->target ? entity_index_handle(&ecs->index, node->target - 1) : 0;
}

uint32_t relation_sources(const Ecs *ecs,
                          const Component *component,
                          rh_entity target,
                          rh_entity *sources,
                          uint32_t capacity)
{
    const Relation *relation = component->relation;
    const LinkNode *node = link_sources(relation, entity_slot_number(target));
    if (!node)
        return 0;
    for (uint32_t i = 0, at = node->first; i < capacity && i < node->count; i++) {
        sources[i] = entity_index_handle(&ecs->index, at);
        at = link_at(relation, at)->next;
    }
    return node->count;
}

// ---- Linking ----

static COLD bool refuse_target(Ecs *ecs, const World *world, rh_entity target)
{
    if (!target)
        return ecs_fail_because(ecs, RH_ERROR_NO_ENTITY, "a relation needs a target");
    char handle[HANDLE_TEXT_SIZE];
    handle_format(target, handle);
    const World *home = entity_table(ecs, target)->world;
    if (!home)
        return ecs_fail_because(ecs, RH_ERROR_NO_ENTITY, "the target %s is not alive", handle);
    return ecs_fail_because(ecs,
                            RH_ERROR_NO_ENTITY,
                            "the target %s lives in another world: '%s', not '%s'",
                            handle,
                            home->name,
                            world->name);
}

// For a new link to the target.
ALWAYS_INLINE uint64_t next_order(const Relation *relation, uint32_t target)
{
    const LinkNode *ring = link_sources(relation, target);
    uint64_t newest = ring ? link_at(relation, link_at(relation, ring->first)->previous)->order : 0;
    return newest + (newest < UINT64_MAX);
}

// Does all that can fail before link_set, and gives the value its order if it has none.
ALWAYS_INLINE bool prepare_link(Ecs *ecs,
                                const World *world,
                                rh_entity entity,
                                Relation *relation,
                                RelationValue *value)
{
    Located target;
    if (UNLIKELY(!locate(ecs, world, value->target, &target)))
        return refuse_target(ecs, world, value->target);
    uint32_t source = entity_slot_number(entity);
    // An entity that has never had a link owns nothing.
    bool may_loop = ecs->index.slots[source].table & SLOT_LINKED || entity == value->target;
    if ((may_loop && relation_owns(relation) && !tree_check_link(ecs, entity, value->target)) ||
        !link_reserve(ecs, relation, source) || !link_reserve(ecs, relation, target.slot_number))
        return false;
    if (!value->order)
        value->order = next_order(relation, target.slot_number);
    return true;
}

static void finish_link(Ecs *ecs, rh_entity entity, Relation *relation, RelationValue value)
{
    link_set(ecs,
             relation,
             entity_slot_number(entity),
             entity_slot_number(value.target) + 1,
             value.order);
}

// Unlike other writes in place, this is journalled even outside probation: a fault takes the link
// back, and may take back the spawn of its target.
static bool replace_value(Ecs *ecs,
                          const World *world,
                          rh_entity entity,
                          Component *component,
                          RelationValue value)
{
    ecs_begin(ecs);
    Place place;
    bool found = place_find(ecs, world, entity, component, &place) &&
                 place_prepare_write(ecs, &place, component);
    if (found)
        memcpy(place.value, &value, sizeof value);
    ecs_commit(ecs);
    return found;
}

bool relation_set(Ecs *ecs,
                  World *world,
                  rh_entity entity,
                  Component *component,
                  RelationValue value)
{
    Located at;
    if (!locate(ecs, world, entity, &at))
        return ecs_fail(ecs, RH_ERROR_NO_ENTITY);
    const TableLink *link = table_link(at.table, component->id);
    if (link->column && value.target && !value.order &&
        relation_target(ecs, component, entity) == value.target)
        return true;
    Relation *relation = component->relation;
    if (!prepare_link(ecs, world, entity, relation, &value) ||
        !link_journal(ecs, relation, at.slot_number))
        return false;
    bool stored = link->column ? replace_value(ecs, world, entity, component, value)
                               : change_add(ecs, at, link, component, &value);
    if (stored)
        finish_link(ecs, entity, relation, value);
    return stored;
}

bool relation_remove(Ecs *ecs, Located at, const TableLink *link, Component *component)
{
    // Between relations_unlink_all and relations_link_all, a value may have no node.
    bool has_node = link_find(component->relation, at.slot_number) != NULL;
    if ((has_node && !link_journal(ecs, component->relation, at.slot_number)) ||
        !change_remove(ecs, at, link, component))
        return false;
    if (has_node)
        link_set(ecs, component->relation, at.slot_number, 0, 0);
    return true;
}

bool relations_link_spawn(Ecs *ecs,
                          const Table *table,
                          unsigned char *row,
                          rh_entity entity,
                          bool keeps_order)
{
    for (const Column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (!column->component->relation_rule)
            continue;
        Relation *relation = column->component->relation;
        RelationValue *value = (RelationValue *)(void *)(row + column->row_offset);
        if (!keeps_order)
            value->order = 0;
        if (!prepare_link(ecs, table->world, entity, relation, value) ||
            !link_journal(ecs, relation, entity_slot_number(entity)))
            return false;
        finish_link(ecs, entity, relation, *value);
    }
    return true;
}

rh_entity relations_queue_spawn(Ecs *ecs, const Table *table, unsigned char *row)
{
    EcsMark mark = ecs_mark(ecs);
    rh_entity entity = queue_spawn(ecs, table, row, RH_CAUSE_SPAWNED);
    if (LIKELY(relations_link_spawn(ecs, table, row, entity, false)))
        return entity;
    ecs_rewind(ecs, mark);
    return 0;
}

// One journal entry for the links of a run of spawns in place.
typedef struct LinkedRows {
    const Table *table;
    const Column *column;
    uint32_t first;
    uint32_t count;
} LinkedRows;

// The spawns have been discarded by now, but their handles are still in the spare rows.
static void undo_linked_rows(Ecs *ecs, void *data)
{
    const LinkedRows *rows = data;
    for (uint32_t row = rows->first + rows->count; row-- > rows->first;)
        link_set(ecs,
                 rows->column->component->relation,
                 entity_slot_number(table_entities(rows->table)[row]),
                 0,
                 0);
}

static LinkedRows *find_linked_rows(Ecs *ecs, const Table *table, const Column *column)
{
    static const JournalKind kind = {.undo = undo_linked_rows};
    JournalEntry *latest = ecs->journal.latest;
    if (latest && latest->kind == &kind && queue_continues_run(ecs, table))
        return (LinkedRows *)(latest + 1);
    LinkedRows *rows = journal_add(ecs, &kind, sizeof *rows);
    if (rows)
        *rows = (LinkedRows){table, column, .first = table_first_spare_row(table)};
    return rows;
}

rh_entity relations_spawn_in_place(Ecs *ecs, Table *table)
{
    if (table->relations != 1)
        return 0;
    const Column *column = table->columns;
    while (!column->component->relation_rule)
        column++;
    Relation *relation = column->component->relation;
    uint32_t row = table_first_spare_row(table);
    RelationValue *value = (RelationValue *)(void *)column_at(column, row);
    uint32_t source = ecs->index.free_count ? ecs->index.first_free : ecs->index.count;
    Located target;
    if (!locate(ecs, table->world, value->target, &target) ||
        !link_reserve(ecs, relation, source) || !link_reserve(ecs, relation, target.slot_number))
        return 0;
    LinkedRows *rows = find_linked_rows(ecs, table, column);
    if (!rows)
        return 0;
    rows->count++;
    rh_entity entity = table_entities(table)[row] = entity_index_issue(&ecs->index, table->id, row);
    queue_spawn_in_place(ecs, table, 1);
    value->order = next_order(relation, target.slot_number);
    finish_link(ecs, entity, relation, *value);
    return entity;
}

// ---- Many at once ----

static bool is_chosen(const Relation *relation, const Component *only)
{
    return relation->component->relation_rule && (!only || relation->component == only);
}

static bool unlink_all(Ecs *ecs, Relation *relation, bool journals)
{
    for (uint32_t slot = 0; slot < relation->pages.count * LINK_PAGE; slot++) {
        const LinkNode *node = link_find(relation, slot);
        if (!node || !node->target)
            continue;
        if (journals && !link_journal(ecs, relation, slot))
            return false;
        link_set(ecs, relation, slot, 0, 0);
    }
    return true;
}

bool relations_unlink_all(Ecs *ecs, const Component *only)
{
    for (uint32_t i = 0; i < ecs->relations.count; i++)
        if (is_chosen(ecs->relations.items[i], only) &&
            !unlink_all(ecs, ecs->relations.items[i], true))
            return false;
    return true;
}

// A value that could not be linked.
typedef struct BrokenLink {
    rh_entity entity;
    Component *component;
    bool lost_its_owner;
} BrokenLink;

typedef ARRAY(BrokenLink) BrokenLinks;

// Without `broken`, nothing is journalled or fails, and a value that cannot be linked is zeroed.
static bool link_table(Ecs *ecs, Relation *relation, const Table *table, BrokenLinks *broken)
{
    Component *component = relation->component;
    Column *column = table_column(table, component->id);
    for (uint32_t row = 0; row < table->count; row++) {
        rh_entity entity = table_entities(table)[row];
        RelationValue *stored = (RelationValue *)(void *)column_at(column, row);
        RelationValue value = *stored;
        if (relation_target(ecs, component, entity))
            continue;
        value.order = 1; // The stored one is used, even if it is zero.
        if (prepare_link(ecs, table->world, entity, relation, &value)) {
            if (broken && !link_journal(ecs, relation, entity_slot_number(entity)))
                return false;
            finish_link(ecs, entity, relation, *stored);
        } else if (!broken) {
            *stored = (RelationValue){0};
            column->writes++;
        } else {
            bool lost = relation_owns(relation) && value.target && ecs->error == RH_ERROR_NO_ENTITY;
            if (ecs->error == RH_ERROR_NO_MEMORY ||
                !array_push(broken, (BrokenLink){entity, component, lost}))
                return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
        }
    }
    return true;
}

// Which link of a cycle is left out must not depend on the order in which tables were made.
static bool link_tables(Ecs *ecs, Relation *relation, BrokenLinks *broken)
{
    TableList *tables = &relation->component->tables;
    TableList sorted = {0};
    if (broken && tables->count) {
        if (!array_reserve(&sorted, tables->count))
            return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
        memcpy(sorted.items, tables->items, tables->count * sizeof(Table *));
        sorted.count = tables->count;
        array_sort(&sorted, table_compare);
        tables = &sorted;
    }
    bool linked = true;
    for (uint32_t i = 0; linked && i < tables->count; i++)
        linked = link_table(ecs, relation, tables->items[i], broken);
    array_free(&sorted);
    return linked;
}

static bool end_broken_link(Ecs *ecs, BrokenLink link, bool cascades)
{
    World *world = entity_table(ecs, link.entity)->world;
    if (!world)
        return true;
    return cascades && link.lost_its_owner ? entity_destroy(ecs, world, link.entity)
                                           : entity_remove(ecs, world, link.entity, link.component);
}

bool relations_link_all(Ecs *ecs, const Component *only, bool cascades)
{
    BrokenLinks broken = {0};
    bool linked = true;
    for (uint32_t i = 0; linked && i < ecs->relations.count; i++)
        linked = !is_chosen(ecs->relations.items[i], only) ||
                 link_tables(ecs, ecs->relations.items[i], &broken);
    Silence silence = notices_silence(ecs);
    for (uint32_t i = 0; linked && i < broken.count; i++)
        linked = end_broken_link(ecs, broken.items[i], cascades);
    notices_end_silence(ecs, silence);
    array_free(&broken);
    return linked;
}

void relations_repair(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->relations.count; i++)
        unlink_all(ecs, ecs->relations.items[i], false);
    for (uint32_t i = 0; i < ecs->relations.count; i++)
        if (is_chosen(ecs->relations.items[i], NULL))
            link_tables(ecs, ecs->relations.items[i], NULL);
    ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}
