// Checks and copies a description. Each type is copied once however many fields share it, and the
// count of parts stops a graph whose tree would be too large for later walks.
#include "base/array.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/text.h"
#include "types/hash.h"
#include "types/heap.h"
#include "types/number.h"
#include "types/spans.h"
#include "types/value.h"

typedef struct Copier {
    Arena arena;
    Map copies; // By the original's address. NULL while its copy is being made.
    ARRAY(const Type *) nested;
    const char *path[MAX_TYPE_DEPTH]; // The fields that lead to the type at hand.
    uint32_t depth;
    const Heap *given_literals;
    Heap *literals; // Made when the first text is met.
    Diag *diag;
} Copier;

#define malformed(copier, ...) diag_fail((copier)->diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)
#define too_large(copier, ...) diag_fail((copier)->diag, RH_ERROR_LIMIT, __VA_ARGS__)

static bool copy_type(Copier *copier, const Type *type, Type **result);

static bool copy_text(Copier *copier, const char *what, const char **text)
{
    size_t length = strnlen(*text, MAX_NAME + 1);
    if (length > MAX_NAME)
        return too_large(copier, "%s '%.32s...' is longer than %d bytes", what, *text, MAX_NAME);
    if (!utf8_is_printable(*text, length))
        return malformed(copier, "%s '%s' is not printable UTF-8", what, *text);
    *text = arena_substring(&copier->arena, *text, length);
    return *text || diag_no_memory(copier->diag);
}

// A member's name must not look like a number, or hold the punctuation of a path such as "a.b[1]".
static bool copy_member_name(Copier *copier, const char *what, const char **name)
{
    if (!*name || !**name)
        return malformed(copier, "a %s is empty", what);
    if (!copy_text(copier, what, name))
        return false;
    if (strpbrk(*name, " .[]") || strchr("-0123456789", **name))
        return malformed(copier, "%s '%s' is not an identifier", what, *name);
    return true;
}

static int compare_members(const void *a, const void *b, void *type)
{
    return strcmp(type_member_name(type, *(const uint32_t *)a),
                  type_member_name(type, *(const uint32_t *)b));
}

static bool index_members(Copier *copier, Type *type, uint32_t count, const char *what)
{
    uint32_t *by_name = arena_new(&copier->arena, uint32_t, count);
    if (!by_name)
        return diag_no_memory(copier->diag);
    for (uint32_t i = 0; i < count; i++)
        by_name[i] = i;
    qsort_r(by_name, count, sizeof *by_name, compare_members, type);
    for (uint32_t i = 1; i < count; i++) {
        if (compare_members(&by_name[i - 1], &by_name[i], type) == 0)
            return malformed(copier,
                             "two %s are called '%s'",
                             what,
                             type_member_name(type, by_name[i]));
    }
    type->by_name = by_name;
    return true;
}

// NULL on failure.
static void *
copy_members(Copier *copier, const void *members, uint32_t count, size_t size, const char *what)
{
    if (count > MAX_TYPE_MEMBERS) {
        diag_set(copier->diag,
                 RH_ERROR_LIMIT,
                 "%u %s are more than the limit of %d",
                 count,
                 what,
                 MAX_TYPE_MEMBERS);
        return NULL;
    }
    if (count && !members) {
        diag_set(copier->diag, RH_ERROR_BAD_VALUE, "the %s are missing", what);
        return NULL;
    }
    return diag_allocated(copier->diag, arena_copy(&copier->arena, members, count * size));
}

static bool copy_old_names(Copier *copier, const char *const **old_names, uint32_t count)
{
    const char **names = copy_members(copier, *old_names, count, sizeof *names, "old names");
    *old_names = names;
    for (uint32_t i = 0; names && i < count; i++) {
        if (!copy_member_name(copier, "former name", &names[i]))
            return false;
    }
    return names != NULL;
}

static bool copy_enum(Copier *copier, const Type *type, Type *copy)
{
    uint32_t count = type->constant_count;
    Constant *constants =
        copy_members(copier, type->constants, count, sizeof(Constant), "constants");
    if (!constants)
        return false;
    copy->is_signed = type->is_signed;
    copy->constants = constants;
    copy->constant_count = copy->parts = count;
    for (Constant *constant = constants; constant < constants + count; constant++) {
        if (!copy_member_name(copier, "constant name", &constant->name) ||
            !copy_old_names(copier, &constant->old_names, constant->old_name_count))
            return false;
        if ((copy->parts += constant->old_name_count) > 2 * MAX_TYPE_MEMBERS)
            return too_large(copier, "an enum may have at most %d names", 2 * MAX_TYPE_MEMBERS);
        // C compares -1 equal to UINT32_MAX, so it lets such a constant into a uint32_t.
        if (!type->is_signed && type->size == 4 && constant->value >= INT32_MIN &&
            constant->value < 0)
            constant->value = (uint32_t)constant->value;
        if (!integer_fits(copy, constant_value(copy, constant)))
            return malformed(copier,
                             "constant %s does not fit in %s",
                             constant->name,
                             type_storage_name(copy));
    }
    return index_members(copier, copy, count, "constants");
}

static bool check_bounds(Copier *copier, Field *field)
{
    if (field->dimension_count > MAX_DIMENSIONS)
        return too_large(copier, "an array may have at most %d dimensions", MAX_DIMENSIONS);
    uint64_t product = 1;
    for (uint32_t i = 0; i < MAX_DIMENSIONS; i++) {
        if (i >= field->dimension_count)
            field->dimensions[i] = 0;
        else if (product <= UINT32_MAX)
            product *= field->dimensions[i];
    }
    if (!field->count)
        return malformed(copier, "it has no elements");
    if (product != field->count)
        return malformed(copier,
                         "its bounds do not make its %u element%s",
                         field->count,
                         plural(field->count));
    return true;
}

// `start` is the end of the field before it.
static bool copy_field(Copier *copier, const Type *parent, uint32_t start, Field *field)
{
    Type *element;
    if (!check_bounds(copier, field) ||
        !copy_old_names(copier, &field->old_names, field->old_name_count) ||
        !copy_type(copier, field->type, &element))
        return false;
    field->type = element;
    if (element->kind == RH_KIND_TAG)
        return malformed(copier, "a tag has no data, so it cannot be a field");
    if (field->offset < start)
        return malformed(copier,
                         "at offset %u it overlaps or precedes the field before it",
                         field->offset);
    if (field->offset + (uint64_t)field->count * element->size > parent->size)
        return malformed(copier, "it runs past the end of its struct of %u bytes", parent->size);
    return true;
}

static bool too_deep(Copier *copier)
{
    return too_large(copier, "structs and lists nest more than %d deep", MAX_TYPE_DEPTH);
}

// Adds a field to its struct's count of parts and depth, and checks their limits.
static bool count_field(Copier *copier, Type *parent, const Field *field)
{
    const Type *element = field->type;
    parent->parts += 1 + field->old_name_count + element->parts;
    if (parent->depth <= element->depth)
        parent->depth = element->depth + 1;
    parent->has_old_names |= field->old_name_count || element->has_old_names;
    if (parent->parts > MAX_TYPE_PARTS)
        return too_large(copier,
                         "the type has more than %d nested fields and constants",
                         MAX_TYPE_PARTS);
    return parent->depth <= MAX_TYPE_DEPTH || too_deep(copier);
}

static bool check_extent(Copier *copier, const Type *type)
{
    if (type->size > MAX_TYPE_SIZE)
        return too_large(copier,
                         "its size of %u bytes is over the limit of %d",
                         type->size,
                         MAX_TYPE_SIZE);
    if (type->align > MAX_TYPE_ALIGN)
        return too_large(copier,
                         "its alignment of %u is over the limit of %d",
                         type->align,
                         MAX_TYPE_ALIGN);
    if (__builtin_popcount(type->align) != 1 || type->size % type->align)
        return malformed(copier,
                         "a struct of %u bytes cannot be aligned to %u",
                         type->size,
                         type->align);
    if (!type->field_count)
        return malformed(copier, "a struct needs a field; a component without data is a tag");
    return copier->depth < MAX_TYPE_DEPTH || too_deep(copier);
}

static bool copy_struct(Copier *copier, const Type *type, Type *copy)
{
    if (!check_extent(copier, type))
        return false;
    uint32_t count = type->field_count;
    Field *fields = copy_members(copier, type->fields, count, sizeof(Field), "fields");
    if (!fields)
        return false;
    copy->align = type->align;
    copy->fields = fields;
    copy->field_count = count;
    uint32_t end = 0;
    for (Field *field = fields; field < fields + count; field++) {
        if (!copy_member_name(copier, "field name", &field->name))
            return false;
        copier->path[copier->depth++] = field->name;
        if (!copy_field(copier, copy, end, field) || !count_field(copier, copy, field))
            return false;
        copier->depth--;
        end = field->offset + field_size(field);
    }
    return index_members(copier, copy, count, "fields");
}

// Keeps the literal of a default text, and empties any other handle.
static bool copy_literal(const Span *span, void *field, void *user)
{
    Copier *copier = user;
    Contents text = {0};
    if (span->kind == SPAN_TEXT)
        text = heap_text(copier->given_literals, handle_load(field));
    BufferHandle literal = 0;
    if (text.size && !heap_literal(copier->literals, text.bytes, text.size, &literal))
        return heap_diag(copier->literals, copier->diag);
    handle_store(field, literal);
    return true;
}

static bool copy_defaults(Copier *copier, const void *given, Type *copy)
{
    if (copy->defaults)
        return true;
    char *defaults = arena_take(&copier->arena, copy->size, copy->align);
    if (!defaults)
        return diag_no_memory(copier->diag);
    copy->defaults = memset(defaults, 0, copy->size);
    if (!given)
        return true;
    values_clear_padding(copy, memcpy(defaults, given, copy->size), 1);
    return spans_visit_handles(copy, SPAN_BUFFERS, defaults, 1, copy_literal, copier);
}

static bool copy_list(Copier *copier, const Type *type, Type *copy)
{
    if (copier->depth == MAX_TYPE_DEPTH)
        return too_deep(copier);
    copier->path[copier->depth++] = "[]";
    Type *item;
    if (!copy_type(copier, type->item, &item))
        return false;
    if (item->kind == RH_KIND_TAG)
        return malformed(copier, "a tag has no data, so it cannot be the item of a list");
    copy->item = item;
    Field field = field_of_type(item);
    if (!count_field(copier, copy, &field) || !copy_defaults(copier, type->item->defaults, item))
        return false;
    copier->depth--;
    return true;
}

static bool fill_copy(Copier *copier, const Type *type, Type *copy)
{
    const char *storage = type_storage_name(type);
    if (!storage)
        return malformed(copier,
                         "there is no type of kind %u with %u bytes",
                         type->kind,
                         type->size);
    *copy = (Type){
        .kind = type->kind,
        .name = type->name && *type->name ? type->name : storage,
        .size = type->size,
        .align = type->size ? type->size : 1,
    };
    if (!copy_text(copier, "type name", &copy->name))
        return false;
    if (type->kind == RH_KIND_STRUCT && !copy_struct(copier, type, copy))
        return false;
    if (type->kind == RH_KIND_ENUM && !copy_enum(copier, type, copy))
        return false;
    if (type->kind == RH_KIND_LIST && !copy_list(copier, type, copy))
        return false;
    if (type->kind == RH_KIND_TEXT && !copier->literals &&
        !(copier->literals = diag_allocated(copier->diag, arena_new(&copier->arena, Heap, 1))))
        return false;
    if (!hash_type(copy, &copy->hash) || !spans_build(copy, &copier->arena))
        return diag_no_memory(copier->diag);
    return true;
}

static bool copy_type(Copier *copier, const Type *type, Type **result)
{
    if (!type)
        return malformed(copier, "it has no type");
    const MapEntry *seen = map_find(&copier->copies, (uintptr_t)type);
    if (seen) {
        *result = seen->pointer;
        return *result || malformed(copier, "a struct or a list contains itself");
    }
    Type *copy = arena_new(&copier->arena, Type, 1);
    if (!copy || !map_put(&copier->copies, (uintptr_t)type))
        return diag_no_memory(copier->diag);
    if (!fill_copy(copier, type, copy))
        return false;
    map_find(&copier->copies, (uintptr_t)type)->pointer = copy;
    *result = copy;
    bool is_listed = copier->depth && !type_is_scalar(copy);
    return !is_listed || array_push(&copier->nested, copy) || diag_no_memory(copier->diag);
}

static bool is_relation_field(const Field *field, const char *name, rh_kind kind)
{
    return strcmp(field->name, name) == 0 && field->type->kind == kind && field->type->size == 8 &&
           !field->dimension_count;
}

static bool make_relation(Copier *copier, Type *root, const Type *given)
{
    root->relation = given->relation;
    if (!root->relation)
        return true;
    if (!relation_rule_name(root->relation))
        return malformed(
            copier,
            "a relation's rule must be RH_DESTROY_WITH_TARGET or RH_REMOVE_WITH_TARGET");
    return (root->size == sizeof(RelationValue) && root->align == _Alignof(RelationValue) &&
            root->field_count == 2 &&
            is_relation_field(&root->fields[0], "target", RH_KIND_ENTITY) &&
            is_relation_field(&root->fields[1], "order", RH_KIND_UINT)) ||
           malformed(copier,
                     "a relation has just the fields 'rh_entity target' and 'uint64_t order'");
}

// NULL if out of memory.
static Layout *assemble(Copier *copier, Type *root, uint32_t version)
{
    Arena *arena = &copier->arena;
    Layout *layout = arena_new(arena, Layout, 1);
    const Type **nested =
        arena_copy(arena, copier->nested.items, copier->nested.count * sizeof(Type *));
    if (!layout || !nested || !hash_layout(root, version, &layout->hash))
        return NULL;
    for (uint32_t i = 0; i < copier->copies.capacity; i++) {
        if (copier->copies.entries[i].key)
            ((Type *)copier->copies.entries[i].pointer)->literals = copier->literals;
    }
    layout->type = root;
    layout->version = version;
    layout->defaults = root->defaults;
    layout->nested = nested;
    layout->nested_count = copier->nested.count;
    atomic_init(&layout->references, 1);
    layout->arena = *arena;
    return layout;
}

static void name_bad_field(const Copier *copier)
{
    if (copier->diag->code == RH_ERROR_NO_MEMORY || !copier->depth)
        return;
    diag_prefix(copier->diag, "': ");
    for (uint32_t i = copier->depth; i-- > 0;) {
        const char *name = copier->path[i];
        diag_prefix(copier->diag, "%s%s", !i ? "field '" : *name == '[' ? "" : ".", name);
    }
}

Layout *layout_create(const Type *type, uint32_t version, Diag *diag)
{
    Copier copier = {.given_literals = type ? type->literals : NULL, .diag = diag};
    Layout *layout = NULL;
    Type *root;
    if (!copy_type(&copier, type, &root) || !make_relation(&copier, root, type))
        name_bad_field(&copier);
    else if (copy_defaults(&copier, type->defaults, root))
        layout = diag_allocated(diag, assemble(&copier, root, version));
    if (!layout && copier.literals)
        heap_free(copier.literals);
    if (!layout)
        arena_free(&copier.arena);
    map_free(&copier.copies);
    array_free(&copier.nested);
    return layout;
}

Layout *layout_create_tag(void)
{
    Diag diag;
    return layout_create(&(Type){.kind = RH_KIND_TAG}, 0, &diag);
}
