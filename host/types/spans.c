// A struct's list is made of its fields' lists, shifted and repeated. Two cases would make a list
// long: an array of structs that hold arrays of structs, which needs two strides, and a struct with
// many spans that is used in many fields. Such a field becomes one SPAN_NESTED, so the lists of a
// layout stay in proportion to its description.
#include "types/spans.h"

#include "base/array.h"

#include <sys/param.h>

enum {
    MOST_COPIED_SPANS = 16, // Of a field's type, into the list of its struct.
    BLOCK_BYTES = 16384,    // Of values that stay in the cache from one span to the next.
};

typedef ARRAY(Span) Spans;

static bool can_join(const Span *span)
{
    return span->kind != SPAN_STRING && span->kind != SPAN_NESTED;
}

static bool add_span(Spans *spans, Span span)
{
    if (can_join(&span) && span.stride == span.size) {
        span.size *= span.count;
        span.count = 1;
    }
    Span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
    if (!last || !can_join(&span) || last->kind != span.kind || last->type != span.type ||
        last->count > 1 || span.count > 1 || last->offset + last->size != span.offset)
        return array_push(spans, span);
    last->size += span.size;
    return true;
}

// Whether each span of the field's type can cover all the field's elements with one stride.
static bool can_flatten(const Field *field)
{
    const Type *type = field->type;
    if (type->span_count > MOST_COPIED_SPANS)
        return false;
    for (uint32_t i = 0; field->count > 1 && i < type->span_count; i++) {
        const Span *span = &type->spans[i];
        if (span->count > 1 && span->count * span->stride != type->size)
            return false;
    }
    return true;
}

static bool add_field(Spans *spans, const Field *field)
{
    const Type *type = field->type;
    uint32_t string = field_string_size(field);
    if (string)
        return add_span(
            spans,
            (Span){SPAN_STRING, field->offset, string, field->count / string, string, NULL});
    if (!can_flatten(field))
        return add_span(spans, (Span){SPAN_NESTED, field->offset, field_size(field), 1, 0, type});
    for (uint32_t i = 0; i < type->span_count; i++) {
        Span span = type->spans[i];
        span.offset += field->offset;
        span.stride = span.count > 1 ? span.stride : type->size;
        span.count *= field->count;
        if (!add_span(spans, span))
            return false;
    }
    return true;
}

static bool add_type(Spans *spans, const Type *type)
{
    if (type->kind != RH_KIND_STRUCT)
        return !type->size ||
               add_span(spans, (Span){type_span_kind(type), 0, type->size, 1, 0, type->item});
    for (uint32_t i = 0; i <= type->field_count; i++) {
        Hole hole = type_hole(type, i);
        if (hole.size && !add_span(spans, (Span){SPAN_PADDING, hole.offset, hole.size, 1, 0, NULL}))
            return false;
        if (i < type->field_count && !add_field(spans, &type->fields[i]))
            return false;
    }
    return true;
}

static SpanKinds kinds_in(const Span *span)
{
    return span->kind == SPAN_NESTED ? span->type->span_kinds : (SpanKinds)span->kind;
}

bool spans_build(Type *type, Arena *arena)
{
    Spans spans = {0};
    if (add_type(&spans, type))
        type->spans = arena_copy(arena, spans.items, spans.count * sizeof(Span));
    type->span_count = spans.count;
    for (uint32_t i = 0; i < spans.count; i++) {
        const Span *span = &spans.items[i];
        type->span_kinds |= kinds_in(span);
        type->held_kinds |= kinds_in(span) | (span->type ? span->type->held_kinds : 0);
    }
    array_free(&spans);
    return type->spans != NULL;
}

typedef struct Visitor {
    SpanKinds kinds;
    bool (*visit)(Runs runs, void *user);
    void *user;
} Visitor;

static bool visit_runs(const Visitor *visitor, Runs runs)
{
    if (runs.span->kind != SPAN_NESTED)
        return visitor->visit(runs, visitor->user);
    const Type *type = runs.span->type;
    for (size_t i = 0; i < runs.count; i++) {
        if (!spans_visit(type,
                         visitor->kinds,
                         runs.first + i * runs.stride,
                         runs.span->size / type->size,
                         visitor->visit,
                         visitor->user))
            return false;
    }
    return true;
}

// A span that does not repeat within a value is shown for all the values at once.
static bool visit_block(const Visitor *visitor, const Type *type, char *values, size_t count)
{
    for (const Span *span = type->spans; span < type->spans + type->span_count; span++) {
        if (!(kinds_in(span) & visitor->kinds))
            continue;
        char *first = values + span->offset;
        if (span->count == 1 && !visit_runs(visitor, (Runs){span, first, count, type->size}))
            return false;
        for (size_t i = 0; span->count > 1 && i < count; i++) {
            if (!visit_runs(visitor,
                            (Runs){span, first + i * type->size, span->count, span->stride}))
                return false;
        }
    }
    return true;
}

bool spans_visit(const Type *type,
                 SpanKinds kinds,
                 const void *values,
                 size_t count,
                 bool (*visit)(Runs runs, void *user),
                 void *user)
{
    if (!(type->span_kinds & kinds))
        return true;
    const Visitor visitor = {kinds, visit, user};
    size_t block = count > 1 ? BLOCK_BYTES / type->size + 1 : 1;
    for (size_t done = 0; done < count; done += block) {
        if (!visit_block(&visitor,
                         type,
                         (char *)values + done * type->size,
                         MIN(block, count - done)))
            return false;
    }
    return true;
}

typedef struct HandleVisitor {
    bool (*visit)(const Span *span, void *field, void *user);
    void *user;
} HandleVisitor;

static bool visit_handles(Runs runs, void *user)
{
    const HandleVisitor *visitor = user;
    for (size_t i = 0; i < runs.count; i++) {
        for (uint32_t at = 0; at < runs.span->size; at += sizeof(uint64_t)) {
            if (!visitor->visit(runs.span, runs.first + i * runs.stride + at, visitor->user))
                return false;
        }
    }
    return true;
}

bool spans_visit_handles(const Type *type,
                         SpanKinds kinds,
                         const void *values,
                         size_t count,
                         bool (*visit)(const Span *span, void *field, void *user),
                         void *user)
{
    return spans_visit(type, kinds, values, count, visit_handles, &(HandleVisitor){visit, user});
}
