#include "ecs/sweep.h"

#include "ecs/links.h"
#include "ecs/notices.h"
#include "ecs/query.h"
#include "ecs/queue.h"
#include "ecs/table.h"

#include <malloc.h>

enum {
    SMALL_TABLE = 64, // Rows. Cutting one that is not empty gains too little.
    SMALL_QUEUE = 16384,
    MOST_SHRINKS = 6,
    WORTH_TRIMMING_HEAP = 4 * 1024 * 1024,
};

static size_t shrink_if_sparse(Table *table)
{
    bool sparse =
        !table->count || (table->capacity > SMALL_TABLE && table->count < table->capacity / 4);
    table->sparse_sweeps = sparse ? table->sparse_sweeps + 1 : 0;
    if (table->sparse_sweeps < 2 << table->shrinks)
        return 0;
    size_t freed =
        (size_t)(table->capacity - 2 * table->count) * (table->row_size + sizeof(rh_entity));
    table->sparse_sweeps = 0;
    table->shrinks += table->shrinks < MOST_SHRINKS;
    table_shrink(table, 2 * table->count);
    if (!table->count) {
        table->active = false;
        queries_deactivate(table);
    }
    return freed;
}

static void trim_buffers(Ecs *ecs)
{
    Queue *queue = &ecs->queue;
    if (queue->commands.capacity > SMALL_QUEUE && queue->peak < queue->commands.capacity / 8)
        array_free(&queue->commands);
    queue->peak = 0;
    arena_trim(&queue->values);
    arena_trim(&ecs->journal.arena);
    if (ecs->journal.large.capacity > SMALL_QUEUE)
        map_free(&ecs->journal.large);
    arena_trim(&ecs->tracker.values);
    notices_trim(&ecs->notices);
    links_trim(ecs);
}

void ecs_sweep(Ecs *ecs)
{
    trim_buffers(ecs);
    // A column that moved here would leave its old range unguarded.
    if (ecs->checked)
        return;
    size_t freed = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ecs->active.count; i++) {
        Table *table = ecs->active.items[i];
        freed += shrink_if_sparse(table);
        if (table->active)
            ecs->active.items[kept++] = table;
        else
            ecs->garbage++;
    }
    ecs->active.count = kept;
    if (freed > WORTH_TRIMMING_HEAP)
        malloc_trim(0);
}
