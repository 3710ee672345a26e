#include "ecs/targets_first.h"

#include "ecs/checked.h"
#include "ecs/links.h"

static bool is_fresh(const RowOrder *order, TableList tables, const Relation *relation)
{
    if (order->tables.count != tables.count ||
        (relation && order->link_changes != relation->changes))
        return false;
    for (uint32_t i = 0; i < tables.count; i++)
        if (order->tables.items[i].table != tables.items[i] ||
            order->tables.items[i].stamp != tables.items[i]->stamp)
            return false;
    return true;
}

typedef struct Ordering {
    RowOrder *order;
    Ecs *ecs;
    const Relation *relation;
    Map indexes; // From a table's id to its index.
    uint32_t mark;
} Ordering;

ALWAYS_INLINE bool add_row(RowOrder *order, uint32_t table, uint32_t row)
{
    if (order->runs.count) {
        RowRun *last = &order->runs.items[order->runs.count - 1];
        if (last->table == table && last->first + last->count == row) {
            last->count++;
            return true;
        }
    }
    return array_push(&order->runs, (RowRun){table, row, 1});
}

// Adds the targets above the node that have not been added, from the top down. Those that the query
// does not match are passed over.
static bool add_targets(const Ordering *ordering, const LinkNode *node)
{
    Ecs *ecs = ordering->ecs;
    ecs->tree.count = 0;
    for (uint32_t target; (target = node->target);) {
        LinkNode *above = link_at(ordering->relation, target - 1);
        if (above->mark == ordering->mark)
            break;
        above->mark = ordering->mark;
        if (!array_push(&ecs->tree, target - 1))
            return false;
        node = above;
    }
    while (ecs->tree.count) {
        const EntitySlot *slot = &ecs->index.slots[ecs->tree.items[--ecs->tree.count]];
        const MapEntry *index = map_find(&ordering->indexes, slot->table & SLOT_TABLE);
        if (index && !add_row(ordering->order, (uint32_t)index->number, slot->row))
            return false;
    }
    return true;
}

static bool add_table(const Ordering *ordering, uint32_t index)
{
    const Table *table = ordering->order->tables.items[index].table;
    for (uint32_t row = 0; row < table->count; row++) {
        uint32_t slot = entity_slot_number(table_entities(table)[row]);
        LinkNode *node = ordering->relation ? link_find(ordering->relation, slot) : NULL;
        if (node && node->mark == ordering->mark)
            continue;
        if (node)
            node->mark = ordering->mark;
        if ((node && !add_targets(ordering, node)) || !add_row(ordering->order, index, row))
            return false;
    }
    return true;
}

// Tables of entities without a target go first and whole, which makes for longer runs.
static bool add_tables(Ordering *ordering, TableList tables)
{
    if (!array_reserve(&ordering->order->tables, tables.count) ||
        !map_reserve(&ordering->indexes, tables.count))
        return false;
    for (uint32_t i = 0; i < tables.count; i++) {
        Table *table = tables.items[i];
        ordering->order->tables.items[i] =
            (OrderedTable){.table = table, .stamp = table_stamp(ordering->ecs, table)};
        map_put(&ordering->indexes, table->id)->number = i;
    }
    uint32_t component = ordering->relation ? ordering->relation->component->id : 0;
    for (int with_targets = 0; with_targets < 2; with_targets++)
        for (uint32_t i = 0; i < tables.count; i++)
            if ((table_column(tables.items[i], component) != NULL) == with_targets &&
                !add_table(ordering, i))
                return false;
    return true;
}

bool row_order_refresh(RowOrder *order, Ecs *ecs, TableList tables, const Relation *relation)
{
    if (is_fresh(order, tables, relation))
        return true;
    order->tables.count = order->runs.count = 0;
    order->link_changes = relation ? relation->changes : 0;
    Ordering ordering = {order, ecs, relation, .mark = links_new_mark(ecs)};
    bool made = add_tables(&ordering, tables);
    map_free(&ordering.indexes);
    if (made)
        order->tables.count = tables.count;
    else
        order->runs.count = 0;
    return made;
}

void row_order_free(RowOrder *order)
{
    array_free(&order->tables);
    array_free(&order->runs);
}
