// A record is the size of an item, the size of the contents, and the contents. The handles within a
// list's items are packed first, so a record refers only to earlier ones.
#include "types/packing.h"

#include "types/spans.h"
#include "types/value.h"

#include <assert.h>
#include <inttypes.h>
#include <xxhash.h>

enum {
    LONG_CONTENTS = 256 // Bytes.
};

typedef struct RecordHead {
    uint32_t item_size;
    uint32_t size;
} RecordHead;

// ---- Packing ----

static bool record_equals(const Packer *packer, uint64_t number, RecordHead head, const char *bytes)
{
    const char *record = packer->records->bytes + packer->offsets.items[number - 1];
    return memcmp(record, &head, sizeof head) == 0 &&
           memcmp(record + sizeof head, bytes, head.size) == 0;
}

// The number of the record with those contents, which is added if it is new. Zero if out of memory.
static uint64_t add_record(Packer *packer, RecordHead head, const char *bytes)
{
    MapEntry *entry;
    // Different records with the same hash take the keys that follow it.
    for (uint64_t key = XXH3_64bits_withSeed(bytes, head.size, head.item_size) | 1;; key += 2) {
        if (!(entry = map_put(&packer->by_contents, key)))
            return 0;
        if (!entry->number)
            break;
        if (record_equals(packer, entry->number, head, bytes))
            return entry->number;
    }
    if (!array_push(&packer->offsets, packer->records->length))
        return 0;
    text_add_bytes(packer->records, &head, sizeof head);
    text_add_bytes(packer->records, bytes, head.size);
    return packer->records->failed ? 0 : (entry->number = packer->offsets.count);
}

static uint64_t add_list(Packer *packer, const Type *item, Contents list)
{
    uint32_t count = item->size ? list.size / item->size : 0;
    RecordHead head = {item->size, count * item->size};
    if (!count || !list.bytes || !(item->span_kinds & (SPAN_BUFFERS | SPAN_PADDING)))
        return add_record(packer, head, list.bytes);
    char *copy = malloc(list.size);
    if (!copy)
        return 0;
    values_clear_padding(item, memcpy(copy, list.bytes, list.size), count);
    bool packed = packer_pack(packer, item, copy, count);
    uint64_t number = packed ? add_record(packer, head, copy) : 0;
    free(copy);
    return number;
}

static bool pack_handle(const Span *span, void *field, void *user)
{
    Packer *packer = user;
    const Type *item = span->type;
    BufferHandle handle = handle_load(field);
    Contents contents =
        item ? heap_find(packer->heap, handle, item->size) : heap_text(packer->heap, handle);
    handle_store(field, 0);
    if (contents.size < (item ? item->size : 1))
        return true;
    bool is_remembered = contents.size >= LONG_CONTENTS || (item && type_has_buffers(item));
    uint64_t key = (handle ^ (item ? item->hash : 0)) | (handle == (item ? item->hash : 0));
    const MapEntry *known = is_remembered ? map_find(&packer->by_handle, key) : NULL;
    uint64_t number = known  ? known->number
                      : item ? add_list(packer, item, contents)
                             : add_record(packer, (RecordHead){0, contents.size}, contents.bytes);
    MapEntry *entry = is_remembered ? map_put(&packer->by_handle, key) : NULL;
    if (entry)
        entry->number = number;
    handle_store(field, number);
    return number != 0;
}

bool packer_pack(Packer *packer, const Type *type, void *values, size_t count)
{
    if (!type_has_buffers(type))
        return true;
    // One value at a time, so that the order of the records does not depend on the size of a block.
    for (size_t i = 0; i < count; i++) {
        if (!spans_visit_handles(type,
                                 SPAN_BUFFERS,
                                 (char *)values + i * type->size,
                                 1,
                                 pack_handle,
                                 packer))
            return false;
    }
    return true;
}

void packer_free(Packer *packer)
{
    array_free(&packer->offsets);
    map_free(&packer->by_contents);
    map_free(&packer->by_handle);
}

// ---- Unpacking ----

typedef struct PackedRecord {
    const char *bytes;
    RecordHead head;
    BufferHandle handle; // Zero until a value refers to it.
} PackedRecord;

#define damaged(unpacker, ...) diag_fail((unpacker)->diag, RH_ERROR_BAD_SAVE, __VA_ARGS__)

bool unpacker_open(Unpacker *unpacker, Heap *heap, const void *records, size_t size, Diag *diag)
{
    *unpacker = (Unpacker){.heap = heap, .diag = diag};
    for (size_t at = 0; at < size;) {
        PackedRecord record = {0};
        if (size - at >= sizeof record.head)
            memcpy(&record.head, (const char *)records + at, sizeof record.head);
        at += sizeof record.head;
        if (!record.head.size || record.head.size > size - at ||
            (record.head.item_size && record.head.size % record.head.item_size))
            return damaged(unpacker,
                           "text or list %u has a wrong size",
                           unpacker->records.count + 1);
        record.bytes = (const char *)records + at;
        at += record.head.size;
        if (!array_push(&unpacker->records, record))
            return diag_no_memory(diag);
    }
    return true;
}

static bool
make_buffer(Unpacker *unpacker, const Type *item, const PackedRecord *record, BufferHandle *handle)
{
    Heap *heap = unpacker->heap;
    uint32_t size = record->head.size;
    // A stray write may have spoilt a text before it was saved. That must not cost the whole save.
    if (!item)
        return heap_add_string(heap, record->bytes, size, handle) ||
               heap_diag(heap, unpacker->diag);
    char *items = heap_allocate(heap, item->size, size, size, handle);
    if (!items)
        return heap_diag(heap, unpacker->diag);
    return unpacker_unpack(unpacker, item, memcpy(items, record->bytes, size), size / item->size);
}

// The same bytes may be the record of a list of numbers, and of a list of the numbers of records.
// So a list whose items hold handles is remembered together with their type.
static bool unpack_nested(Unpacker *unpacker, const Type *item, uint64_t number, void *field)
{
    uint64_t key = XXH3_64bits_withSeed(&number, sizeof number, item->hash) | 1;
    const MapEntry *known = map_find(&unpacker->nested, key);
    BufferHandle handle = known ? known->number : 0;
    if (!known && !make_buffer(unpacker, item, &unpacker->records.items[number - 1], &handle))
        return false;
    MapEntry *entry = diag_allocated(unpacker->diag, map_put(&unpacker->nested, key));
    if (entry)
        entry->number = handle;
    handle_store(field, handle);
    return entry != NULL;
}

static bool unpack_handle(const Span *span, void *field, void *user)
{
    Unpacker *unpacker = user;
    const Type *item = span->type;
    uint64_t number = handle_load(field);
    if (!number)
        return true;
    PackedRecord *record =
        number <= unpacker->records.count ? &unpacker->records.items[number - 1] : NULL;
    if (!record || record->head.item_size != (item ? item->size : TEXT_ITEM_SIZE))
        return damaged(unpacker,
                       "a value refers to %s %" PRIu64 ", which the save does not have",
                       item ? "list" : "text",
                       number);
    if (item && type_has_buffers(item))
        return unpack_nested(unpacker, item, number, field);
    if (!record->handle && !make_buffer(unpacker, item, record, &record->handle))
        return false;
    handle_store(field, record->handle);
    return true;
}

bool unpacker_unpack(Unpacker *unpacker, const Type *type, void *values, size_t count)
{
    return spans_visit_handles(type, SPAN_BUFFERS, values, count, unpack_handle, unpacker);
}

void unpacker_free(Unpacker *unpacker)
{
    array_free(&unpacker->records);
    map_free(&unpacker->nested);
}

bool values_change_heap(const Heap *from,
                        Heap *to,
                        const Type *type,
                        void *values,
                        size_t count,
                        Diag *diag)
{
    Text records = {0};
    Packer packer = {.heap = from, .records = &records};
    Unpacker unpacker = {0};
    bool done = (packer_pack(&packer, type, values, count) || diag_no_memory(diag)) &&
                unpacker_open(&unpacker, to, records.bytes, records.length, diag) &&
                unpacker_unpack(&unpacker, type, values, count);
    unpacker_free(&unpacker);
    packer_free(&packer);
    text_free(&records);
    return done;
}
