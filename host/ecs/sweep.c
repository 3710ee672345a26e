#include "ecs/sweep.h"

#include "ecs/notices.h"
#include "ecs/query.h"
#include "ecs/queue.h"
#include "ecs/table.h"

#include <malloc.h>

enum {
    SMALL_TABLE = 64, // Rows. Cutting one that is not empty gains too little.
    SMALL_QUEUE = 16384,
    MOST_PATIENCE = 6,
    WORTH_TRIMMING_HEAP = 4 * 1024 * 1024,
};

static size_t cut_if_idle(Table *table)
{
    bool sparse =
        !table->count || (table->capacity > SMALL_TABLE && table->count < table->capacity / 4);
    table->idle = sparse ? table->idle + 1 : 0;
    if (table->idle < 2 << table->patience)
        return 0;
    size_t freed =
        (size_t)(table->capacity - 2 * table->count) * (table->row_size + sizeof(rh_entity));
    table->idle = 0;
    table->patience += table->patience < MOST_PATIENCE;
    table_shrink(table, 2 * table->count);
    if (!table->count) {
        table->awake = false;
        queries_sleep(table);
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
}

void ecs_sweep(Ecs *ecs)
{
    trim_buffers(ecs);
    // A column that moved here would leave its old range unguarded.
    if (ecs->checked)
        return;
    size_t freed = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ecs->awake.count; i++) {
        Table *table = ecs->awake.items[i];
        freed += cut_if_idle(table);
        if (table->awake)
            ecs->awake.items[kept++] = table;
    }
    ecs->awake.count = kept;
    if (freed > WORTH_TRIMMING_HEAP)
        malloc_trim(0);
}
