#include "types/value.h"

#include "base/limits.h"
#include "base/text.h"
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

static bool run_equal(const Span *span, const char *a, const char *b)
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
    default:
        return false;
    }
}

// The runs are those of `a`. Each is compared with the bytes at the same offset in `b`.
typedef struct Comparison {
    const char *a;
    const char *b;
} Comparison;

static bool runs_equal(Runs runs, void *user)
{
    const Comparison *comparison = user;
    const char *other = comparison->b + (runs.first - comparison->a);
    for (size_t i = 0; i < runs.count; i++) {
        if (!run_equal(runs.span, runs.first + i * runs.stride, other + i * runs.stride))
            return false;
    }
    return true;
}

bool value_equal(const Layout *layout, const void *a, const void *b)
{
    const Type *type = layout->type;
    return !type->size || memcmp(a, b, type->size) == 0 ||
           spans_visit(type, ~SPAN_PADDING, a, 1, runs_equal, &(Comparison){a, b});
}

// Gathers the bytes that count, and hashes them a buffer at a time.
typedef struct Hasher {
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

uint64_t value_hash(const Layout *layout, const void *value, uint64_t seed)
{
    const Type *type = layout->type;
    if (has_one_spelling(type, value))
        return XXH3_64bits_withSeed(value, type->size, seed);
    Hasher hasher;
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

static bool remap_runs(Runs runs, void *user)
{
    const EntityMap *map = user;
    for (size_t i = 0; i < runs.count; i++) {
        char *run = runs.first + i * runs.stride;
        for (char *at = run; at < run + runs.span->size; at += sizeof(rh_entity)) {
            rh_entity entity;
            memcpy(&entity, at, sizeof entity);
            if (entity)
                memcpy(at, &(rh_entity){map->find(map->user, entity)}, sizeof entity);
        }
    }
    return true;
}

void values_remap_entities(const Type *type, void *values, size_t count, EntityMap map)
{
    spans_visit(type, SPAN_ENTITY, values, count, remap_runs, &map);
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
