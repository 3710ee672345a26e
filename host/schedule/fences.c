#include "schedule/fences.h"

#include "base/limits.h"
#include "ecs/checked.h"
#include "guard/guard.h"
#include "schedule/worker_buffer.h"

#include <stdio.h>

enum {
    // Floats of these bytes are tiny but normal, so that any arithmetic on one changes it.
    PAINT = 0x0a,
    SHORTEST_FENCE = 256,
};

typedef struct FencedCopy {
    struct FencedCopy *earlier;
    const Column *column;
    unsigned char *values;
} FencedCopy;

// At least a whole value, and a multiple of any alignment.
static size_t fence_length(const Column *column)
{
    return (column->size + SHORTEST_FENCE - 1) / SHORTEST_FENCE * SHORTEST_FENCE;
}

static void paint(const Column *column, unsigned char *values, uint32_t count)
{
    size_t length = fence_length(column);
    memset(values - length, PAINT, length);
    memset(values + (size_t)count * column->size, PAINT, length);
}

static void *copy_between_fences(Batch *batch, WorkerBuffer *buffer, const Column *column)
{
    for (const FencedCopy *copy = batch->fenced_copies; copy; copy = copy->earlier)
        if (copy->column == column)
            return copy->values;
    size_t size = (size_t)batch->head.count * column->size;
    size_t length = fence_length(column);
    FencedCopy *copy = arena_new(&buffer->fenced, FencedCopy, 1);
    unsigned char *room = arena_take(&buffer->fenced, size + 2 * length, MAX_TYPE_ALIGN);
    if (!copy || !room)
        return NULL;
    *copy = (FencedCopy){batch->fenced_copies, column, room + length};
    batch->fenced_copies = copy;
    paint(column, copy->values, batch->head.count);
    return memcpy(copy->values, column_at(column, batch->first), size);
}

void *fences_raise(Batch *batch, Column *column, bool may_write)
{
    const Context *context = (const Context *)batch->head.world;
    if (context->worker_buffer && may_write && column->size)
        return copy_between_fences(batch, context->worker_buffer, column);
    uint64_t round = checked_fence_round(context->ecs);
    if (!context->worker_buffer && column->block.margin && column->fenced_round != round) {
        paint(column, column->block.data, batch->table->count);
        column->fenced_round = round;
    }
    return column_at(column, batch->first);
}

static bool is_intact(const unsigned char *fence, size_t length)
{
    return fence[0] == PAINT && memcmp(fence, fence + 1, length - 1) == 0;
}

static void check(const Column *column, const unsigned char *values, uint32_t count)
{
    size_t length = fence_length(column);
    bool is_start_intact = is_intact(values - length, length);
    if (is_start_intact && is_intact(values + (size_t)count * column->size, length))
        return;
    char text[sizeof((Fault *)0)->text];
    (void)snprintf(text,
                   sizeof text,
                   "it wrote %s of its batch's column of %s, which has %u row%s",
                   is_start_intact ? "past the end" : "before the start",
                   column->component->key,
                   count,
                   count == 1 ? "" : "s");
    guard_raise(FAULT_OTHER, text);
}

void fences_check(Batch *batch)
{
    const Context *context = (const Context *)batch->head.world;
    const FencedCopy *copy = batch->fenced_copies;
    batch->fenced_copies = NULL;
    for (; copy; copy = copy->earlier) {
        check(copy->column, copy->values, batch->head.count);
        memcpy(column_at(copy->column, batch->first),
               copy->values,
               (size_t)batch->head.count * copy->column->size);
    }
    if (context->worker_buffer || guard_current() != context->guard)
        return;
    const Table *table = batch->table;
    for (uint32_t i = 0; i < table->column_count; i++)
        if (table->columns[i].fenced_round == checked_fence_round(context->ecs))
            check(&table->columns[i], table->columns[i].block.data, table->count);
}

void fences_forget(Ecs *ecs)
{
    if (ecs->checked)
        checked_end_fence_round(ecs);
}

bool fences_run_system(rh_invocation *invocation)
{
    const Context *context = (const Context *)invocation->world;
    const Guard *guard = context->guard;
    // Systems are never nested in another callback, and a callback begins with its code.
    const Callback *system = (const Callback *)guard->frames[1].code;
    if (context->worker_buffer)
        arena_reset(&context->worker_buffer->fenced);
    else
        fences_forget(context->ecs);
    Batch *batch = (Batch *)invocation->batch;
    batch->fenced_copies = NULL;
    bool result = system->run_unfenced(invocation);
    fences_check(batch);
    return result;
}
