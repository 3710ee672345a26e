// Mark and sweep. Marking sets a bit from the handle alone, and reads a buffer only if its items
// hold handles too. A stale handle may therefore keep its cell's next buffer, which is harmless.
#include "types/collector.h"

#include "types/spans.h"

#include <sys/param.h>

enum {
    LEAST_GARBAGE = 1 << 20,      // Bytes that may be allocated between collections in any world.
    MOST_CHANCES_DECLINED = 8192, // Values also become garbage while nothing is allocated.
};

// As much may be allocated as the last collection had to look at, so its cost is spread evenly.
static uint64_t allowance(const Heap *heap)
{
    return MAX(heap->surviving_bytes, LEAST_GARBAGE);
}

static bool is_due(Heap *heap)
{
    if (!heap->page_bytes || heap->policy == COLLECT_NEVER)
        return false;
    uint64_t room = ((uint64_t)MAX_HEAP_MIB << 20) - heap->page_bytes;
    return heap->policy == COLLECT_ALWAYS || heap->allocated_bytes >= MIN(allowance(heap), room) ||
           ++heap->chances_declined >= MOST_CHANCES_DECLINED;
}

bool collector_begin(Collector *collector, Heap *heap)
{
    if (!is_due(heap))
        return false;
    *collector = (Collector){.heap = heap};
    size_t pages = heap->pages.count;
    collector->marks = arena_new(&collector->arena, uint64_t, pages * HEAP_BITMAP_WORDS);
    collector->scanned_as = arena_new(&collector->arena, uint32_t *, pages);
    if (collector->marks && collector->scanned_as)
        return true;
    arena_free(&collector->arena);
    return false;
}

// Keeps what a list's items refer to: all the buffer's, since another handle to it may be longer.
// The buffer is scanned once, unless a plugin has put the handle into a field of another type.
static NOINLINE void keep_items(Collector *collector, const Type *item, BufferHandle handle)
{
    Contents list = heap_find(collector->heap, handle, item->size);
    if (!list.bytes)
        return;
    const BufferHead *head = (const BufferHead *)(void *)list.bytes - 1;
    uint64_t number = head->start >> HEAP_PAGE_SHIFT;
    const HeapPage *page = &collector->heap->pages.items[number];
    uint32_t **cells = &collector->scanned_as[number];
    if (!*cells && !(*cells = arena_new(&collector->arena, uint32_t, page->cell_mask + 1U))) {
        collector->failed = true;
        return;
    }
    uint32_t *scanned_as = &(*cells)[heap_cell_of(page, head->start)];
    if (*scanned_as == ((uint32_t)item->hash | 1))
        return;
    *scanned_as = (uint32_t)item->hash | 1;
    uint32_t used = MIN(head->used, page->cell_size - sizeof *head);
    collector_keep(collector, item, list.bytes, used / item->size);
}

static bool keep_runs(Runs runs, void *user)
{
    Collector *collector = user;
    const HeapPage *pages = collector->heap->pages.items;
    const uint64_t page_count = collector->heap->pages.count;
    uint64_t *marks = collector->marks;
    const Type *item = runs.span->type;
    bool holds_handles = item && type_has_buffers(item);
    for (uint32_t at = 0; at < runs.span->size; at += sizeof(BufferHandle)) {
        collector->handle_count += runs.count;
        for (size_t i = 0; i < runs.count; i++) {
            BufferHandle handle = handle_load(runs.first + i * runs.stride + at);
            uint64_t bits = handle * HANDLE_UNSCRAMBLE;
            uint64_t number = bits >> HEAP_PAGE_SHIFT;
            if (number >= page_count)
                continue;
            uint32_t cell = heap_cell_of(&pages[number], bits);
            marks[number * HEAP_BITMAP_WORDS + cell / 64] |= UINT64_C(1) << cell % 64;
            if (holds_handles)
                keep_items(collector, item, handle);
        }
    }
    return true;
}

void collector_keep(Collector *collector, const Type *type, const void *values, size_t count)
{
    spans_visit(type, SPAN_BUFFERS, values, count, keep_runs, collector);
}

void collector_finish(Collector *collector)
{
    Heap *heap = collector->heap;
    if (!collector->failed) {
        heap->surviving_bytes =
            heap_sweep(heap, collector->marks) + collector->handle_count * sizeof(BufferHandle);
        heap->allocated_bytes = 0;
        heap->chances_declined = 0;
        heap_trim(heap, 2 * allowance(heap));
    }
    arena_free(&collector->arena);
}
