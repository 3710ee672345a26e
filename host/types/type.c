// The table of scalar types, and look-ups in a type. layout_create.c makes layouts.
#include "types/type.h"

#include "base/array.h"
#include "types/heap.h"

#define SCALAR(label, scalar_kind, bytes, span)                                                   \
    {                                                                                             \
        .name = label, .kind = scalar_kind, .size = (bytes), .align = (bytes), .span_kinds = span \
    }

// A new kind of scalar is a row here. Layouts, their hashes and their JSON follow from the row.
static const Type scalars[] = {
    SCALAR("f32", RH_KIND_FLOAT, 4, SPAN_F32),
    SCALAR("f64", RH_KIND_FLOAT, 8, SPAN_F64),
    SCALAR("i8", RH_KIND_INT, 1, SPAN_BYTES),
    SCALAR("i16", RH_KIND_INT, 2, SPAN_BYTES),
    SCALAR("i32", RH_KIND_INT, 4, SPAN_BYTES),
    SCALAR("i64", RH_KIND_INT, 8, SPAN_BYTES),
    SCALAR("u8", RH_KIND_UINT, 1, SPAN_BYTES),
    SCALAR("u16", RH_KIND_UINT, 2, SPAN_BYTES),
    SCALAR("u32", RH_KIND_UINT, 4, SPAN_BYTES),
    SCALAR("u64", RH_KIND_UINT, 8, SPAN_BYTES),
    SCALAR("bool", RH_KIND_BOOL, 1, SPAN_BOOL),
    SCALAR("char", RH_KIND_CHAR, 1, SPAN_BYTES),
    SCALAR("entity", RH_KIND_ENTITY, 8, SPAN_ENTITY),
    SCALAR("text", RH_KIND_TEXT, 8, SPAN_TEXT),
};

// The row for a scalar, or for an enum's integer. NULL if there is none.
static const Type *find_scalar(const Type *type)
{
    rh_kind kind = type->kind;
    if (kind == RH_KIND_ENUM)
        kind = type->is_signed ? RH_KIND_INT : RH_KIND_UINT;
    for (size_t i = 0; i < LENGTH(scalars); i++) {
        if (scalars[i].kind == kind && scalars[i].size == type->size)
            return &scalars[i];
    }
    return NULL;
}

bool type_is_scalar(const Type *type)
{
    for (size_t i = 0; i < LENGTH(scalars); i++) {
        if (scalars[i].kind == type->kind)
            return true;
    }
    return false;
}

bool type_kind_is_known(const Type *type)
{
    return type_is_scalar(type) || type->kind == RH_KIND_ENUM || type->kind == RH_KIND_STRUCT ||
           type->kind == RH_KIND_LIST || type->kind == RH_KIND_TAG;
}

const char *type_storage_name(const Type *type)
{
    if (type->kind == RH_KIND_STRUCT)
        return "struct";
    if (type->kind == RH_KIND_LIST)
        return type->size == sizeof(BufferHandle) ? "list" : NULL;
    if (type->kind == RH_KIND_TAG)
        return type->size ? NULL : "tag";
    const Type *scalar = find_scalar(type);
    return scalar ? scalar->name : NULL;
}

SpanKind type_span_kind(const Type *type)
{
    return type->kind == RH_KIND_LIST ? SPAN_LIST : (SpanKind)find_scalar(type)->span_kinds;
}

const Type *scalar_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(scalars); i++) {
        if (strcmp(scalars[i].name, name) == 0)
            return &scalars[i];
    }
    return NULL;
}

// A member's index, or -1.
static int64_t find_member(const Type *type, uint32_t count, const char *name)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = (low + high) / 2;
        int order = strcmp(name, type_member_name(type, type->by_name[middle]));
        if (order == 0)
            return type->by_name[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return -1;
}

const Field *type_find_field(const Type *type, const char *name)
{
    int64_t index = find_member(type, type->field_count, name);
    return index < 0 ? NULL : &type->fields[index];
}

const Constant *type_find_constant(const Type *type, const char *name)
{
    int64_t index = find_member(type, type->constant_count, name);
    return index < 0 ? NULL : &type->constants[index];
}

const Constant *type_constant_of(const Type *type, int64_t value)
{
    for (uint32_t i = 0; i < type->constant_count; i++) {
        if (type->constants[i].value == value)
            return &type->constants[i];
    }
    return NULL;
}

Hole type_hole(const Type *type, uint32_t index)
{
    if (type->kind != RH_KIND_STRUCT)
        return (Hole){0};
    uint32_t start = 0;
    if (index)
        start = type->fields[index - 1].offset + field_size(&type->fields[index - 1]);
    uint32_t end = index < type->field_count ? type->fields[index].offset : type->size;
    return (Hole){start, end - start};
}

Layout *layout_retain(Layout *layout)
{
    atomic_fetch_add_explicit(&layout->references, 1, memory_order_relaxed);
    return layout;
}

void layout_release(Layout *layout)
{
    if (!layout || atomic_fetch_sub_explicit(&layout->references, 1, memory_order_acq_rel) > 1)
        return;
    if (layout->type->literals)
        heap_free(layout->type->literals);
    Arena arena = layout->arena; // It holds the layout itself.
    arena_free(&arena);
}

const char *relation_rule_name(rh_relation_rule rule)
{
    return rule == RH_DESTROY_WITH_TARGET  ? "destroy_with_target"
           : rule == RH_REMOVE_WITH_TARGET ? "remove_with_target"
                                           : NULL;
}
