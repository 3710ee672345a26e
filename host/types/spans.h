// A type's spans: a flat list that says what each of its bytes is. Code that treats bytes by what
// they are (equality, hashing, clearing padding, finding handles) reads this list and never walks
// the fields. Invariant: the spans of a type cover each of its bytes exactly once.
#ifndef TYPES_SPANS_H
#define TYPES_SPANS_H

#include "types/type.h"

// One run of `size` bytes, repeated `count` times. An array of structs therefore has as many spans
// as one of its elements, however long it is.
typedef struct Span {
    SpanKind kind;
    uint32_t offset;
    uint32_t size; // A run may hold several floats, bools or handles, but only one string.
    uint32_t count;
    uint32_t stride;  // From one run to the next.
    const Type *type; // Of the structs in a SPAN_NESTED, or of the items of a SPAN_LIST.
} Span;

// Sets the type's spans and their kinds from those of its fields' types. False if out of memory.
bool spans_build(Type *type, Arena *arena);

// `count` runs of one span, which lie `stride` bytes apart.
typedef struct Runs {
    const Span *span;
    char *first;
    size_t count;
    size_t stride;
} Runs;

// Shows `visit` every run of those kinds in an array of `count` values, in an order that depends
// only on the type and the count. It enters a SPAN_NESTED, but no list. It stops, and is false,
// when `visit` returns false. `visit` may write to the runs if the caller may write to the values.
bool spans_visit(const Type *type,
                 SpanKinds kinds,
                 const void *values,
                 size_t count,
                 bool (*visit)(Runs runs, void *user),
                 void *user);

// The same for each handle of those kinds, which are among SPAN_ENTITY, SPAN_TEXT and SPAN_LIST.
// `field` is its address, which may be unaligned.
bool spans_visit_handles(const Type *type,
                         SpanKinds kinds,
                         const void *values,
                         size_t count,
                         bool (*visit)(const Span *span, void *field, void *user),
                         void *user);

#endif
