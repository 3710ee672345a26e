#include "types/value.h"

#include "base/limits.h"
#include "base/text.h"
#include "types/heap.h"
#include "types/spans.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

void *value_allocate(const Layout *layout)
{
    return aligned_alloc(MAX_TYPE_ALIGN,
                         ((size_t)layout->type->size / MAX_TYPE_ALIGN + 1) * MAX_TYPE_ALIGN);
}

static uint32_t float_size(const Span *span)
{
    return span->kind == SPAN_F32 ? sizeof(float) : sizeof(double);
}

static bool is_nan(const char *bytes, uint32_t size)
{
    float narrow;
    double wide;
    if (size == sizeof narrow)
        return isnan(*(float *)memcpy(&narrow, bytes, sizeof narrow));
    return isnan(*(double *)memcpy(&wide, bytes, sizeof wide));
}

static bool floats_equal(const Span *span, const char *a, const char *b)
{
    uint32_t size = float_size(span);
    for (uint32_t at = 0; at < span->size; at += size) {
        if (memcmp(a + at, b + at, size) != 0 && !(is_nan(a + at, size) && is_nan(b + at, size)))
            return false;
    }
    return true;
}

static bool bools_equal(const Span *span, const char *a, const char *b)
{
    for (uint32_t at = 0; at < span->size; at++) {
        if (!a[at] != !b[at])
            return false;
    }
    return true;
}

static bool
values_equal(const Heap *heap, const Type *type, const char *a, const char *b, size_t count);

static bool buffer_equal(const Heap *heap, const Span *span, BufferHandle a, BufferHandle b)
{
    if (a == b)
        return true;
    if (span->kind == SPAN_TEXT)
        return strcmp(heap_chars(heap, a), heap_chars(heap, b)) == 0;
    Items left = heap_items(heap, a, span->type->size);
    Items right = heap_items(heap, b, span->type->size);
    return left.count == right.count &&
           values_equal(heap, span->type, left.first, right.first, left.count);
}

static bool buffers_equal(const Heap *heap, const Span *span, const char *a, const char *b)
{
    for (uint32_t at = 0; at < span->size; at += sizeof(BufferHandle)) {
        if (!buffer_equal(heap, span, handle_load(a + at), handle_load(b + at)))
            return false;
    }
    return true;
}

static bool run_equal(const Heap *heap, const Span *span, const char *a, const char *b)
{
    if (memcmp(a, b, span->size) == 0)
        return true;
    switch (span->kind) {
    case SPAN_BOOL:
        return bools_equal(span, a, b);
    case SPAN_F32:
    case SPAN_F64:
        return floats_equal(span, a, b);
    case SPAN_STRING:
        return strncmp(a, b, span->size) == 0;
    case SPAN_TEXT:
    case SPAN_LIST:
        return buffers_equal(heap, span, a, b);
    default:
        return false;
    }
}

// The runs are those of `a`. Each is compared with the bytes at the same offset in `b`.
typedef struct Comparison {
    const Heap *heap;
    const char *a;
    const char *b;
} Comparison;

static bool runs_equal(Runs runs, void *user)
{
    const Comparison *comparison = user;
    const char *other = comparison->b + (runs.first - comparison->a);
    for (size_t i = 0; i < runs.count; i++) {
        if (!run_equal(comparison->heap,
                       runs.span,
                       runs.first + i * runs.stride,
                       other + i * runs.stride))
            return false;
    }
    return true;
}

static bool
values_equal(const Heap *heap, const Type *type, const char *a, const char *b, size_t count)
{
    size_t size = count * type->size;
    return !size || memcmp(a, b, size) == 0 ||
           spans_visit(type, ~SPAN_PADDING, a, count, runs_equal, &(Comparison){heap, a, b});
}

bool value_equal(const Heap *heap, const Layout *layout, const void *a, const void *b)
{
    return values_equal(heap, layout->type, a, b, 1);
}

// Gathers the bytes that count, and hashes them a buffer at a time.
typedef struct Hasher {
    const Heap *heap;
    uint64_t hash;
    size_t used;
    char buffer[240];
} Hasher;

static void flush(Hasher *hasher)
{
    hasher->hash = XXH3_64bits_withSeed(hasher->buffer, hasher->used, hasher->hash);
    hasher->used = 0;
}

static void feed(Hasher *hasher, const void *bytes, size_t size)
{
    if (size > sizeof hasher->buffer - hasher->used)
        flush(hasher);
    if (size > sizeof hasher->buffer) {
        hasher->hash = XXH3_64bits_withSeed(bytes, size, hasher->hash);
        return;
    }
    memcpy(hasher->buffer + hasher->used, bytes, size);
    hasher->used += size;
}

// Every NaN is fed as the same bytes.
static void feed_floats(Hasher *hasher, const Span *span, const char *run)
{
    uint32_t size = float_size(span);
    uint32_t fed = 0;
    for (uint32_t at = 0; at < span->size; at += size) {
        if (!is_nan(run + at, size))
            continue;
        feed(hasher, run + fed, at - fed);
        feed(hasher, &(uint64_t){UINT64_MAX}, size);
        fed = at + size;
    }
    feed(hasher, run + fed, span->size - fed);
}

static bool feed_runs(Runs runs, void *hasher);

static void feed_buffer(Hasher *hasher, const Span *span, BufferHandle handle)
{
    if (span->kind == SPAN_TEXT) {
        const char *text = heap_chars(hasher->heap, handle);
        feed(hasher, text, strlen(text) + 1);
        return;
    }
    Items items = heap_items(hasher->heap, handle, span->type->size);
    feed(hasher, &items.count, sizeof items.count);
    spans_visit(span->type, ~SPAN_PADDING, items.first, items.count, feed_runs, hasher);
}

static void feed_run(Hasher *hasher, const Span *span, const char *run)
{
    switch (span->kind) {
    case SPAN_BOOL:
        for (uint32_t at = 0; at < span->size; at++)
            feed(hasher, &(bool){run[at] != 0}, 1);
        break;
    case SPAN_F32:
    case SPAN_F64:
        feed_floats(hasher, span, run);
        break;
    case SPAN_STRING:
        feed(hasher, run, strnlen(run, span->size - 1) + 1); // With its NUL, if it has one.
        break;
    case SPAN_TEXT:
    case SPAN_LIST:
        for (uint32_t at = 0; at < span->size; at += sizeof(BufferHandle))
            feed_buffer(hasher, span, handle_load(run + at));
        break;
    default:
        feed(hasher, run, span->size);
    }
}

static bool feed_runs(Runs runs, void *hasher)
{
    for (size_t i = 0; i < runs.count; i++)
        feed_run(hasher, runs.span, runs.first + i * runs.stride);
    return true;
}

// Whether only these very bytes make a value that is equal to this one.
static bool has_one_spelling(const Type *type, const char *value)
{
    if (type->span_kinds != SPAN_F32 && type->span_kinds != SPAN_F64)
        return !(type->span_kinds & ~(SPAN_BYTES | SPAN_ENTITY));
    uint32_t size = type->span_kinds == SPAN_F32 ? sizeof(float) : sizeof(double);
    for (uint32_t at = 0; at < type->size; at += size) {
        if (is_nan(value + at, size))
            return false;
    }
    return true;
}

uint64_t value_hash(const Heap *heap, const Layout *layout, const void *value, uint64_t seed)
{
    const Type *type = layout->type;
    if (has_one_spelling(type, value))
        return XXH3_64bits_withSeed(value, type->size, seed);
    Hasher hasher;
    hasher.heap = heap;
    hasher.hash = seed;
    hasher.used = 0;
    spans_visit(type, ~SPAN_PADDING, value, 1, feed_runs, &hasher);
    flush(&hasher);
    return hasher.hash;
}

static bool clear_runs(Runs runs, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < runs.count; i++)
        memset(runs.first + i * runs.stride, 0, runs.span->size);
    return true;
}

void values_clear_padding(const Type *type, void *values, size_t count)
{
    spans_visit(type, SPAN_PADDING, values, count, clear_runs, NULL);
}

typedef struct Remapping {
    Heap *heap;
    EntityMap map;
} Remapping;

static bool remap_list(const Remapping *remapping, const Type *item, void *field)
{
    Items items = heap_items(remapping->heap, handle_load(field), item->size);
    if (!items.count || !(item->held_kinds & SPAN_ENTITY))
        return true;
    size_t size = (size_t)items.count * item->size;
    BufferHandle handle;
    char *copy = heap_allocate(remapping->heap, item->size, size, size, &handle);
    if (!copy)
        return false;
    memcpy(copy, items.first, size);
    handle_store(field, handle);
    return values_remap_entities(remapping->heap, item, copy, items.count, remapping->map);
}

static bool remap_handle(const Span *span, void *field, void *user)
{
    const Remapping *remapping = user;
    if (span->kind == SPAN_LIST)
        return remap_list(remapping, span->type, field);
    rh_entity entity = handle_load(field);
    if (entity)
        handle_store(field, remapping->map.find(remapping->map.user, entity));
    return true;
}

bool values_remap_entities(Heap *heap, const Type *type, void *values, size_t count, EntityMap map)
{
    return !(type->held_kinds & SPAN_ENTITY) || spans_visit_handles(type,
                                                                    SPAN_ENTITY | SPAN_LIST,
                                                                    values,
                                                                    count,
                                                                    remap_handle,
                                                                    &(Remapping){heap, map});
}

void string_carry(const char *from, uint32_t from_size, char *to, uint32_t to_size)
{
    size_t length = strnlen(from, from_size);
    size_t kept = length < to_size ? length : to_size - 1;
    for (size_t back = 1; kept < length && back <= 3 && back <= kept; back++) {
        if (utf8_character_length(from + kept - back, length - kept + back) > back) {
            kept -= back;
            break;
        }
    }
    memcpy(to, from, kept);
    memset(to + kept, 0, to_size - kept);
}
