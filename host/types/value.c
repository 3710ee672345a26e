#include "types/value.h"

#include "base/limits.h"
#include "base/text.h"
#include "types/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static bool field_equal(const Field *field, const char *a, const char *b);

// Of a type that is not plain.
static bool element_equal(const Type *type, const char *a, const char *b)
{
    if (type->kind == RH_KIND_BOOL)
        return !*a == !*b;
    if (type->kind == RH_KIND_FLOAT)
        return memcmp(a, b, type->size) == 0 ||
               (isnan(real_load(type, a)) && isnan(real_load(type, b)));
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (!field_equal(field, a + field->offset, b + field->offset))
            return false;
    }
    return true;
}

static bool field_equal(const Field *field, const char *a, const char *b)
{
    uint32_t size = field_size(field);
    uint32_t string_size = field_string_size(field);
    if (field->type->is_plain && !string_size)
        return memcmp(a, b, size) == 0;
    for (uint32_t at = 0; at < size; at += string_size ? string_size : field->type->size) {
        if (string_size ? strncmp(a + at, b + at, string_size) != 0
                        : !element_equal(field->type, a + at, b + at))
            return false;
    }
    return true;
}

void *value_allocate(const Layout *layout)
{
    return aligned_alloc(MAX_TYPE_ALIGN,
                         ((size_t)layout->type->size / MAX_TYPE_ALIGN + 1) * MAX_TYPE_ALIGN);
}

bool value_equal(const Layout *layout, const void *a, const void *b)
{
    const Type *type = layout->type;
    if (!type->size || memcmp(a, b, type->size) == 0)
        return true;
    return !type->is_plain && element_equal(type, a, b);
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

// Whether no other bytes make a value that is equal to these `size` bytes of the type.
static bool is_only_spelling(const Type *type, const char *value, uint32_t size)
{
    if (!type->float_size)
        return type->is_plain;
    const Type element = {.size = type->float_size};
    for (uint32_t at = 0; at < size; at += element.size) {
        if (isnan(real_load(&element, value + at)))
            return false;
    }
    return true;
}

static void feed_strings(Hasher *hasher, const Field *field, const char *value)
{
    uint32_t string_size = field_string_size(field);
    for (uint32_t at = 0; at < field->count; at += string_size) {
        size_t length = strnlen(value + at, string_size);
        feed(hasher, value + at, length + (length < string_size));
    }
}

static void feed_elements(Hasher *hasher, const Type *type, const char *value, uint32_t size)
{
    if (is_only_spelling(type, value, size)) {
        feed(hasher, value, size);
        return;
    }
    for (const char *at = value; at < value + size; at += type->size) {
        if (type->kind == RH_KIND_BOOL)
            feed(hasher, &(bool){*at != 0}, 1);
        if (type->kind == RH_KIND_FLOAT)
            feed(hasher,
                 isnan(real_load(type, at)) ? "\xff\xff\xff\xff\xff\xff\xff\xff" : at,
                 type->size);
        for (uint32_t i = 0; i < type->field_count; i++) {
            const Field *field = &type->fields[i];
            if (field_string_size(field))
                feed_strings(hasher, field, at + field->offset);
            else
                feed_elements(hasher, field->type, at + field->offset, field_size(field));
        }
    }
}

uint64_t value_hash(const Layout *layout, const void *value, uint64_t seed)
{
    const Type *type = layout->type;
    if (is_only_spelling(type, value, type->size))
        return XXH3_64bits_withSeed(value, type->size, seed);
    Hasher hasher;
    hasher.hash = seed;
    hasher.used = 0;
    feed_elements(&hasher, type, value, type->size);
    flush(&hasher);
    return hasher.hash;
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
