// The description of plain data, and a Layout: one such description that owns its memory.
#ifndef TYPES_TYPE_H
#define TYPES_TYPE_H

#include "base/arena.h"
#include "base/diag.h"

#include <stdatomic.h>

typedef struct Heap Heap;

enum {
    MAX_DIMENSIONS = 8,
    MAX_TYPE_MEMBERS = 4096, // Fields of one struct, constants of one enum, old names of one field.
    // Fields, old names and constants of a layout, counting a nested type's for each field of it.
    MAX_TYPE_PARTS = 1 << 19,
};

// What a run of a value's bytes holds; see spans.h. Each kind is one bit of a SpanKinds.
typedef enum SpanKind {
    SPAN_BYTES = 1 << 0, // Integers, enums and lone chars, in which every bit counts.
    SPAN_PADDING = 1 << 1,
    SPAN_BOOL = 1 << 2,
    SPAN_F32 = 1 << 3,
    SPAN_F64 = 1 << 4,
    SPAN_STRING = 1 << 5, // A char array.
    SPAN_ENTITY = 1 << 6,
    SPAN_TEXT = 1 << 7,
    SPAN_LIST = 1 << 8,
    SPAN_NESTED = 1 << 9,                 // Structs whose own list of spans says what they hold.
    SPAN_BUFFERS = SPAN_TEXT | SPAN_LIST, // Handles to buffers; see heap.h.
} SpanKind;
typedef int SpanKinds;

typedef struct Field {
    const char *name;
    const struct Type *type; // Of one element.
    uint32_t offset;
    uint32_t count;           // Elements in all: one unless it is an array.
    uint32_t dimension_count; // Zero unless it is an array.
    uint32_t dimensions[MAX_DIMENSIONS];
    bool has_default;             // The declaration gave one.
    const char *const *old_names; // From RH_RENAMED.
    uint32_t old_name_count;
} Field;

typedef struct Constant {
    const char *name;
    int64_t value;
    const char *const *old_names; // From RH_RENAMED_CONSTANT.
    uint32_t old_name_count;
} Constant;

// Types form a graph without cycles; several fields may share one.
typedef struct Type {
    rh_kind kind;
    const char *name; // As the source spells it. It is for messages, and is not hashed.
    uint32_t size;
    uint32_t align;
    bool is_signed;      // Of an enum's storage.
    const Field *fields; // By offset.
    uint32_t field_count;
    const Constant *constants;
    uint32_t constant_count;
    rh_relation_rule
        relation; // Of the outermost struct of a relation, whose values are RelationValue.
    const struct Type *item; // Of a list.
    // `size` bytes, or NULL for zeroes. Only those of the outermost type and of a list's items
    // count, so they must include those of nested types. In a Layout, no other type has any.
    // A list in them is empty, and a text is a literal (see heap_literal) or empty.
    const void *defaults;
    // Holds the literals in all those defaults. layout_create reads only the outermost type's, and
    // in a Layout every type has the same. NULL if the layout has no texts.
    Heap *literals;

    // layout_create ignores the rest, and sets them in its copy.
    uint64_t hash;
    uint32_t parts;          // See MAX_TYPE_PARTS.
    uint32_t depth;          // Of structs and lists within each other. Zero for anything else.
    const uint32_t *by_name; // Indexes of the fields or constants.
    bool has_old_names;      // Anywhere inside.
    const struct Span *spans;
    uint32_t span_count;
    SpanKinds span_kinds; // All that its own bytes hold. Never SPAN_NESTED.
    SpanKinds held_kinds; // Those, and all that the items of its lists hold, at any depth.
} Type;

typedef struct RelationValue {
    rh_entity target;
    uint64_t order; // Sorts the sources of one target. JSON leaves it out, except in a dump.
} RelationValue;

// Immutable and shared. Any thread may retain, read and release one.
typedef struct Layout {
    const Type *type;
    uint32_t version; // RH_LAYOUT_VERSION, or zero.
    uint64_t hash;
    const void *defaults; // Never NULL, aligned for the type, with zero padding.
    // Each struct, enum and list once, before any that uses it, but without the outermost type.
    const Type *const *nested;
    uint32_t nested_count;
    atomic_uint references;
    Arena arena;
} Layout;

// Checks a description that may come from any file, copies it, and hashes it. Fails with
// RH_ERROR_BAD_VALUE or RH_ERROR_LIMIT, naming the field. Every walk of a Layout is bounded.
Layout *layout_create(const Type *type, uint32_t version, Diag *diag);
// The layout of a tag. NULL if out of memory.
Layout *layout_create_tag(void);
Layout *layout_retain(Layout *layout);
// NULL does nothing.
void layout_release(Layout *layout);

// Whether its values may hold texts or lists.
static inline bool type_has_buffers(const Type *type)
{
    return type->span_kinds & SPAN_BUFFERS;
}

// Neither an enum, a struct, a list nor a tag.
bool type_is_scalar(const Type *type);
bool type_kind_is_known(const Type *type);
// Of a valid type that is neither a struct nor a tag.
SpanKind type_span_kind(const Type *type);

// A scalar's name such as "f32" or "text", or "struct", "list" or "tag"; of an enum, its integer's.
// NULL if the kind is unknown or has no such size.
const char *type_storage_name(const Type *type);
// "destroy_with_target", "remove_with_target", or NULL for any other rule.
const char *relation_rule_name(rh_relation_rule rule);
// The scalar that has that name, or NULL.
const Type *scalar_named(const char *name);

// Of a struct's field or an enum's constant.
static inline const char *type_member_name(const Type *type, uint32_t index)
{
    return type->kind == RH_KIND_ENUM ? type->constants[index].name : type->fields[index].name;
}

// In a type of a Layout. NULL if there is none of that name.
const Field *type_find_field(const Type *type, const char *name);
const Constant *type_find_constant(const Type *type, const char *name);
// The first that was declared with the value, or NULL.
const Constant *type_constant_of(const Type *type, int64_t value);

// The padding before field number `index`, or at the end if that is the count of fields.
typedef struct Hole {
    uint32_t offset;
    uint32_t size; // May be zero.
} Hole;
Hole type_hole(const Type *type, uint32_t index);

static inline uint32_t field_size(const Field *field)
{
    return field->count * field->type->size;
}

// A whole value, as if it were a nameless field.
static inline Field field_of_type(const Type *type)
{
    return (Field){.name = "", .type = type, .count = 1};
}

// The size of each string in a char array, whose last bound that is. Zero for any other field.
static inline uint32_t field_string_size(const Field *field)
{
    bool is_string = field->type->kind == RH_KIND_CHAR && field->dimension_count;
    return is_string ? field->dimensions[field->dimension_count - 1] : 0;
}

#endif
