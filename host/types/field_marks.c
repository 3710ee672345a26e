#include "types/field_marks.h"

#include "types/value.h"

#include <string.h>

typedef struct Marker {
    const Heap *heap;
    const char *a;
    const char *b;
    unsigned char *marks;
} Marker;

static void mark_field(const Marker *marker, const Field *field, size_t start)
{
    const Type *type = field->type;
    uint32_t string_size = field_string_size(field);
    size_t size = string_size ? string_size : type->size;
    for (size_t at = start; at < start + field_size(field); at += size) {
        const char *a = marker->a + at;
        const char *b = marker->b + at;
        if (memcmp(a, b, size) == 0)
            continue;
        if (type->kind == RH_KIND_STRUCT) {
            for (uint32_t i = 0; i < type->field_count; i++)
                mark_field(marker, &type->fields[i], at + type->fields[i].offset);
        } else if (string_size ? strncmp(a, b, size) != 0
                               : !value_equal(marker->heap, &(Layout){.type = type}, a, b)) {
            memset(marker->marks + at, 1, size);
        }
    }
}

void fields_mark_different(const Heap *heap,
                           const Type *type,
                           const void *a,
                           const void *b,
                           unsigned char *marks)
{
    Field whole = field_of_type(type);
    mark_field(&(Marker){heap, a, b, marks}, &whole, 0);
}

void fields_copy_marked(const Type *type, const unsigned char *marks, const void *from, void *to)
{
    for (uint32_t at = 0; at < type->size; at++) {
        if (marks[at])
            ((char *)to)[at] = ((const char *)from)[at];
    }
}
