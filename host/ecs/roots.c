#include "ecs/roots.h"

#include "ecs/checked_lists.h"
#include "ecs/component.h"
#include "ecs/journal.h"

static bool holds_values_outside_columns(const Ecs *ecs)
{
    return journal_is_open(ecs) || ecs->journal.latest || ecs->queue.commands.count ||
           ecs->notices.list.count || ecs->tracker.rows.count || ecs->tracker.columns.count;
}

bool ecs_begin_collection(Ecs *ecs, Collector *collector)
{
    if (!ecs->heap.page_bytes || holds_values_outside_columns(ecs))
        return false;
    checked_end_loans(ecs);
    if (!collector_begin(collector, &ecs->heap))
        return false;
    for (uint32_t i = 0; i < ecs->active.count; i++) {
        const Table *table = ecs->active.items[i];
        for (const Column *column = table->columns; column < table->columns + table->column_count;
             column++)
            collector_keep(collector,
                           column->component->layout->type,
                           column->block.data,
                           table->count);
    }
    return true;
}
