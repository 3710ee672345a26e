// The sections that hold texts and lists. A save has their contents in BUFS, and its rows have the
// numbers of those records. A checkpoint's rows have the handles themselves, so it has the heap's
// pages as they are: PGES lists them, and HEAP has their bytes.
#include "persist/restore_steps.h"
#include "persist/snapshot.h"

// ---- BUFS ----

// The writer of ROWS has made the records.
bool write_buffers(Snapshot *snapshot)
{
    const Text *records = &snapshot->buffers;
    return !records->length ||
           snapshot_add(snapshot, 0, 0, (Bytes){records->bytes, records->length});
}

static bool unpack_rows(Restore *restore, Unpacker *unpacker, const SavedRows *rows)
{
    for (uint32_t i = 0; i < rows->table->column_count; i++) {
        const Component *component = restore->columns.items[rows->first_column + i];
        void *values = column_at(table_column(rows->table, component->id), rows->first);
        if (!unpacker_unpack(unpacker, component->layout->type, values, rows->count))
            return false;
    }
    return true;
}

bool read_buffers(Restore *restore)
{
    if (restore->is_checkpoint)
        return true;
    size_t size = restore->left;
    if (!restore_load(restore))
        return false;
    Unpacker unpacker;
    bool done =
        unpacker_open(&unpacker, &restore->ecs->heap, restore->loaded.bytes, size, restore->diag);
    for (uint32_t i = 0; done && i < restore->rows.count; i++)
        done = unpack_rows(restore, &unpacker, &restore->rows.items[i]);
    unpacker_free(&unpacker);
    return done || restore_blame(restore);
}

// ---- PGES and HEAP ----

bool write_page_list(Snapshot *snapshot)
{
    const Heap *heap = &snapshot->ecs->heap;
    for (uint32_t number = 0; snapshot->for_checkpoint && number < heap_part_count(heap); number++)
        put_u32(snapshot->text, (uint32_t)heap_part(heap, number).size);
    return true;
}

bool write_pages(Snapshot *snapshot)
{
    const Heap *heap = &snapshot->ecs->heap;
    for (uint32_t number = 0; snapshot->for_checkpoint && number < heap_part_count(heap);
         number++) {
        HeapPart part = heap_part(heap, number);
        if (part.size &&
            !snapshot_add(snapshot, number, part.writes, (Bytes){part.bytes, part.size}))
            return false;
    }
    return true;
}

// The list stays in restore->in for the next section.
bool read_page_list(Restore *restore)
{
    return restore_load(restore);
}

static bool read_page(Restore *restore, uint32_t number, Text *bytes)
{
    uint32_t size = take_u32(&restore->in);
    if (!restore_record_is_whole(restore))
        return false;
    if (size > restore->left)
        return restore_damaged(restore, "a page is cut short");
    if (!text_reserve(bytes, size))
        return diag_no_memory(restore->diag);
    Heap *heap = &restore->ecs->heap;
    return restore_read(restore, bytes->bytes, size) &&
           (heap_restore_part(heap, number, bytes->bytes, size) || heap_diag(heap, restore->diag) ||
            restore_blame(restore));
}

bool read_pages(Restore *restore)
{
    Text bytes = {0};
    bool done = true;
    for (uint32_t number = 0; done && restore->in.left; number++)
        done = read_page(restore, number, &bytes);
    text_free(&bytes);
    return done;
}
