#include "ecs/checked.h"

#include "base/text.h"
#include "ecs/table.h"
#include "types/value_json.h"

#include <sys/mman.h>

enum {
    QUEUED_BLOCK = 64 * 1024
};

typedef struct StaleRange {
    Block block;
    Text message;
} StaleRange;

// Queued values of one component.
typedef struct QueuedBlock {
    Block block;
    size_t used;
    const Component *component;
} QueuedBlock;

typedef struct Checked {
    StaleRange ranges[CHECKED_RANGES]; // A ring.
    uint32_t next;
    uint64_t ended_fence_rounds;
    ARRAY(QueuedBlock) queued;
} Checked;

bool checked_init(Ecs *ecs)
{
    ecs->checked = calloc(1, sizeof *ecs->checked);
    return ecs->checked != NULL;
}

void checked_free(Ecs *ecs)
{
    Checked *checked = ecs->checked;
    if (!checked)
        return;
    for (uint32_t i = 0; i < CHECKED_RANGES; i++) {
        block_free(&checked->ranges[i].block);
        text_free(&checked->ranges[i].message);
    }
    for (uint32_t i = 0; i < checked->queued.count; i++)
        block_free(&checked->queued.items[i].block);
    array_free(&checked->queued);
    free(checked);
}

Text *checked_quarantine(Ecs *ecs, Block block, const char *what)
{
    Checked *checked = ecs->checked;
    StaleRange *range = &checked->ranges[checked->next++ % CHECKED_RANGES];
    block_free(&range->block);
    range->block = block;
    // Mapping over it gives its pages back too. If that fails, the range merely goes unguarded.
    (void)mmap(block_start(&block),
               block_extent(&block),
               PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1,
               0);
    text_clear(&range->message);
    text_format(&range->message, "stale pointer to %s: it was ended by ", what);
    return &range->message;
}

static void add_actor(const Ecs *ecs, Text *message)
{
    if (ecs->actor)
        text_format(message, " in %s", ecs->actor);
}

// Moves the pages and leaves the old range mapped, where the kernel can; otherwise copies them.
static bool relocate(Block *block, size_t used)
{
    size_t extent = block_extent(block);
    unsigned char *moved =
        mremap(block_start(block), extent, extent, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    if (moved != MAP_FAILED) {
        block->data = moved + block->margin;
        return true;
    }
    Block copy = {0};
    if (!block_resize_with_margins(&copy, block->bytes, 0, block->margin))
        return false;
    memcpy(copy.data, block->data, used);
    *block = copy;
    return true;
}

static void expire_column(Ecs *ecs, Table *table, Column *column, Change change)
{
    Block old = column->block;
    column->lent = false;
    column->fenced_round = 0;
    if (!old.mapped || !relocate(&column->block, (size_t)table->count * column->size))
        return;
    table_refresh(table);
    Text *message = checked_quarantine(ecs, old, column->component->key);
    text_add(message, change.verb);
    if (change.component)
        text_format(message, " %s", change.component->key);
    if (change.entity) {
        char handle[HANDLE_TEXT_SIZE];
        handle_format(change.entity, handle);
        text_format(message, change.component ? " (entity %s)" : " %s", handle);
    }
    add_actor(ecs, message);
}

void table_expire(Ecs *ecs, Table *table, Change change)
{
    table->stamp = 0;
    for (uint32_t i = 0; ecs->checked && i < table->column_count; i++)
        if (table->columns[i].lent)
            expire_column(ecs, table, &table->columns[i], change);
}

static QueuedBlock *block_with_room(Checked *checked, const Component *component)
{
    for (uint32_t i = checked->queued.count; i-- > 0;) {
        QueuedBlock *queued = &checked->queued.items[i];
        if (queued->component == component && queued->block.bytes - queued->used >= component->size)
            return queued;
    }
    QueuedBlock fresh = {.component = component};
    size_t bytes = component->size + (size_t)QUEUED_BLOCK * (1 + checked->queued.count);
    if (!array_reserve(&checked->queued, 1) || !block_resize(&fresh.block, bytes, 0, true))
        return NULL;
    checked->queued.items[checked->queued.count] = fresh;
    return &checked->queued.items[checked->queued.count++];
}

void *checked_queued_value(Ecs *ecs, const Component *component)
{
    QueuedBlock *queued = block_with_room(ecs->checked, component);
    if (!queued) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    queued->used += component->size;
    return queued->block.data + queued->used - component->size;
}

void checked_end_queued_values(Ecs *ecs)
{
    Checked *checked = ecs->checked;
    for (uint32_t i = 0; i < checked->queued.count; i++) {
        const QueuedBlock *queued = &checked->queued.items[i];
        Text *message = checked_quarantine(ecs, queued->block, queued->component->key);
        text_add(message, "applying the queued add that it came from");
        add_actor(ecs, message);
    }
    checked->queued.count = 0;
}

uint64_t checked_fence_round(const Ecs *ecs)
{
    return ecs->checked->ended_fence_rounds + 1;
}

void checked_end_fence_round(Ecs *ecs)
{
    ecs->checked->ended_fence_rounds++;
}

const char *checked_explain(const Ecs *ecs, uintptr_t address)
{
    for (uint32_t i = 0; ecs->checked && i < CHECKED_RANGES; i++) {
        const StaleRange *range = &ecs->checked->ranges[i];
        if (address - (uintptr_t)range->block.data < range->block.bytes)
            return text_string(&range->message);
    }
    return NULL;
}
