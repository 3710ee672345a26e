// Texts: buffers of UTF-8 that are followed by a NUL and never grow, and literals.
#include "types/heap_private.h"

#include <xxhash.h>

Contents heap_text(const Heap *heap, BufferHandle text)
{
    if (!heap || !text)
        return (Contents){0};
    Contents contents = heap_find(heap, text, TEXT_ITEM_SIZE);
    if (contents.bytes)
        return contents.bytes[contents.size] ? (Contents){0} : contents;
    const MapEntry *literal = map_find(&heap->literals, text);
    return literal ? (Contents){(char *)literal->text, (uint32_t)literal->number} : (Contents){0};
}

const char *heap_chars(const Heap *heap, BufferHandle text)
{
    const char *bytes = heap_text(heap, text).bytes;
    return bytes ? bytes : "";
}

bool heap_check_text(Heap *heap, const char *bytes, uint64_t size)
{
    if (!heap_check_size(heap, size))
        return false;
    if (size && memchr(bytes, '\0', size))
        return heap_fail(heap, RH_ERROR_BAD_VALUE, "a text cannot hold a NUL");
    return utf8_is_valid(bytes, size) ||
           heap_fail(heap, RH_ERROR_BAD_VALUE, "the text is not UTF-8");
}

bool heap_add_text(Heap *heap, const char *bytes, uint64_t size, BufferHandle *handle)
{
    if (!size) {
        *handle = 0;
        return true;
    }
    if (!heap_check_text(heap, bytes, size))
        return false;
    char *copy = heap_allocate(heap, TEXT_ITEM_SIZE, size, size + 1, handle);
    if (!copy)
        return false;
    memcpy(copy, bytes, size);
    copy[size] = '\0';
    return true;
}

bool heap_add_string(Heap *heap, const char *string, uint32_t size, BufferHandle *handle)
{
    size_t length = strnlen(string, size);
    if (utf8_is_valid(string, length))
        return heap_add_text(heap, string, length, handle);
    Text mended = {0};
    for (size_t at = 0, step; at < length; at += step ? step : 1) {
        step = utf8_character_length(string + at, length - at);
        text_add_bytes(&mended, step ? string + at : "\xef\xbf\xbd", step ? step : 3);
    }
    bool added = mended.failed ? heap_no_memory(heap)
                               : heap_add_text(heap, mended.bytes, mended.length, handle);
    text_free(&mended);
    return added;
}

static bool add_literal(Heap *heap, const char *bytes, size_t size, BufferHandle handle)
{
    const char *copy = arena_substring(&heap->literal_arena, bytes, size);
    if (!copy || !map_reserve(&heap->literals, 1))
        return heap_no_memory(heap);
    text_add_bytes(&heap->literal_list, copy, size + 1);
    if (heap->literal_list.failed) {
        heap->literal_list.failed = false;
        return heap_no_memory(heap);
    }
    MapEntry *entry = map_put(&heap->literals, handle);
    entry->number = size;
    entry->text = copy;
    return true;
}

bool heap_literal(Heap *heap, const char *bytes, size_t size, BufferHandle *handle)
{
    if (!size)
        return heap_add_text(heap, bytes, size, handle);
    if (!heap_check_text(heap, bytes, size))
        return false;
    BufferHandle literal =
        (LITERAL_PAGE << HEAP_PAGE_SHIFT | XXH3_64bits(bytes, size)) * HANDLE_SCRAMBLE;
    const MapEntry *known = map_find(&heap->literals, literal);
    if (known && (known->number != size || memcmp(known->text, bytes, size) != 0))
        return heap_fail(heap, RH_ERROR_TAKEN, "two default texts have the same hash; change one");
    if (!known && !add_literal(heap, bytes, size, literal))
        return false;
    *handle = literal;
    return true;
}

bool heap_restore_literals(Heap *heap, const char *list, size_t size)
{
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(list + at, size - at);
        if (!heap_literal(heap, list + at, length, &(BufferHandle){0}))
            return false;
    }
    return true;
}

bool heap_add_literals(Heap *heap, const Heap *other)
{
    return !other ||
           heap_restore_literals(heap, other->literal_list.bytes, other->literal_list.length);
}
