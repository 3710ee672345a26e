// An order for visiting a query's rows in which each entity comes after its target, and after that
// one's target in turn. Rows are not moved for it: it is a list of runs of neighbouring rows, which
// is kept until a link or one of the tables changes. It depends only on the rows and the links.
#ifndef ECS_TARGETS_FIRST_H
#define ECS_TARGETS_FIRST_H

#include "ecs/ecs.h"

typedef struct OrderedTable {
    Table *table;
    uint64_t stamp;
    uint64_t note; // For whoever follows the order.
} OrderedTable;

typedef struct RowRun {
    uint32_t table; // An index into `tables`.
    uint32_t first;
    uint32_t count;
} RowRun;

// A zeroed one is ready for its first refresh.
typedef struct RowOrder {
    ARRAY(OrderedTable) tables;
    ARRAY(RowRun) runs;
    uint64_t link_changes;
} RowOrder;

// `tables` is what query_tables gave. `relation` is NULL if there are no links to follow. Nothing
// may be queued. In a cycle, which only RH_REMOVE_WITH_TARGET allows, one entity comes before its
// target. False if out of memory.
bool row_order_refresh(RowOrder *order, Ecs *ecs, TableList tables, const Relation *relation);
void row_order_free(RowOrder *order);

#endif
