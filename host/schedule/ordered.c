#include "schedule/ordered.h"

#include "ecs/query.h"
#include "ecs/targets_first.h"
#include "schedule/batch.h"
#include "schedule/invoke.h"

typedef struct OrderedRun {
    rh_invocation invocation;
    const Callback *system;
    RowOrder *order;
} OrderedRun;

// By place, as in a route.
static void find_columns(const Callback *system, const Table *table, Column **columns)
{
    for (uint32_t c = 0; c < system->column_count; c++) {
        rh_id id = system->column_ids[c];
        columns[c] = table_column(table, system->module->bindings[id].component_id);
        if (columns[c] && system->access[id] & ACCESS_WRITE)
            column_count_write(columns[c]);
    }
}

// A table may come up many times, so its note remembers which columns are prepared for writing.
static bool run_batches(rh_invocation *invocation)
{
    const OrderedRun *run = (const OrderedRun *)invocation;
    const Callback *system = run->system;
    RowOrder *order = run->order;
    Context *context = (Context *)invocation->world;
    Column *columns[MOST_PLACES];
    unsigned char *values[MOST_PLACES];
    Batch batch = batch_make(context, system->access);
    batch.routed_ids = batch_routed_ids(context);
    batch.columns = values;
    invocation->batch = &batch.head;
    for (uint32_t i = 0; i < order->tables.count; i++)
        order->tables.items[i].note = 0;
    for (uint32_t i = 0; i < order->runs.count; i++) {
        RowRun rows = order->runs.items[i];
        OrderedTable *table = &order->tables.items[rows.table];
        if (!i || table->table != batch.table)
            find_columns(system, table->table, columns);
        for (uint32_t c = 0; c < system->column_count; c++)
            values[c] = columns[c] ? column_at(columns[c], rows.first) : NULL;
        batch_set_rows(&batch, table->table, rows.first, rows.count);
        batch.prepared = table->note;
        system->run(invocation);
        table->note = batch.prepared;
    }
    invocation->batch = NULL;
    return true;
}

bool ordered_run(Schedule *schedule, Callback *system, Context *context)
{
    const World *world = context->world;
    while (system->row_orders.count <= world->index)
        if (!array_push(&system->row_orders, (RowOrder){0}))
            return false;
    RowOrder *order = &system->row_orders.items[world->index];
    const Component *component = context->bindings[system->targets_first].component;
    const Relation *relation = component ? component->relation : NULL;
    if (!row_order_refresh(order, schedule->ecs, query_tables(system->query, world), relation))
        return false;
    OrderedRun run = {{.struct_size = sizeof(rh_invocation), .world = &context->head},
                      system,
                      order};
    invoke_through(schedule, system, run_batches, &run.invocation);
    return true;
}

void ordered_free(Callback *system)
{
    for (uint32_t i = 0; i < system->row_orders.count; i++)
        row_order_free(&system->row_orders.items[i]);
    array_free(&system->row_orders);
}
