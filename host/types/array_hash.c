// The values are copied a block at a time. In the copy, all that value.h lets differ between equal
// values is given one form, and then the block's bytes are hashed.
#include "types/array_hash.h"

#include "types/heap.h"
#include "types/spans.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

enum {
    BLOCK_BYTES = 8192, // Part of the format.
    KINDS_TO_NORMALISE = ~(SPAN_BYTES | SPAN_ENTITY),
};

// A NaN is above infinity, once its sign is dropped.
static void normalise_f32(char *run, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, run + at, sizeof bits);
        bits |= (int32_t)(bits & INT32_MAX) > 0x7f800000 ? UINT32_MAX : 0;
        memcpy(run + at, &bits, sizeof bits);
    }
}

static void normalise_f64(char *run, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits;
        memcpy(&bits, run + at, sizeof bits);
        bits |= (bits & INT64_MAX) > UINT64_C(0x7ff0000000000000) ? UINT64_MAX : 0;
        memcpy(run + at, &bits, sizeof bits);
    }
}

static bool replace_by_hash(const Heap *heap, const Span *span, char *field)
{
    uint64_t hash;
    if (span->kind == SPAN_TEXT) {
        const char *text = heap_chars(heap, handle_load(field));
        hash = XXH3_64bits(text, strlen(text));
    } else {
        Items items = heap_items(heap, handle_load(field), span->type->size);
        hash = items.count;
        if (!array_hash(heap, span->type, items.first, items.count, &hash))
            return false;
    }
    handle_store(field, hash);
    return true;
}

static bool normalise_run(const Heap *heap, const Span *span, char *run, size_t size)
{
    if (span->kind == SPAN_F32) {
        normalise_f32(run, size);
    } else if (span->kind == SPAN_F64) {
        normalise_f64(run, size);
    } else if (span->kind == SPAN_BOOL) {
        for (size_t at = 0; at < size; at++)
            run[at] = (char)(run[at] != 0);
    } else if (span->kind & SPAN_BUFFERS) {
        for (size_t at = 0; at < size; at += sizeof(BufferHandle)) {
            if (!replace_by_hash(heap, span, run + at))
                return false;
        }
    } else {
        size_t kept = span->kind == SPAN_STRING ? strnlen(run, size) : 0;
        memset(run + kept, 0, size - kept);
    }
    return true;
}

static bool normalise_runs(Runs runs, void *heap)
{
    const Span *span = runs.span;
    if (runs.stride == span->size && span->kind != SPAN_STRING)
        return normalise_run(heap, span, runs.first, runs.count * span->size);
    for (size_t i = 0; i < runs.count; i++) {
        if (!normalise_run(heap, span, runs.first + i * runs.stride, span->size))
            return false;
    }
    return true;
}

bool array_hash(const Heap *heap,
                const Type *type,
                const void *values,
                size_t count,
                uint64_t *hash)
{
    if (!type->size)
        return true;
    char small[BLOCK_BYTES];
    char *copy = type->size <= sizeof small ? small : malloc(type->size);
    size_t per_block = MAX(BLOCK_BYTES / type->size, 1);
    bool done = copy != NULL;
    for (size_t first = 0; done && first < count; first += per_block) {
        size_t taken = MIN(per_block, count - first);
        memcpy(copy, (const char *)values + first * type->size, taken * type->size);
        done = spans_visit(type, KINDS_TO_NORMALISE, copy, taken, normalise_runs, (void *)heap);
        *hash = XXH3_64bits_withSeed(copy, taken * type->size, *hash);
    }
    if (copy != small)
        free(copy);
    return done;
}
