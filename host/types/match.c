#include "types/match.h"

#include "types/number.h"

#include <stdlib.h>
#include <string.h>

static bool had_name(const Field *field, const char *name)
{
    for (uint32_t i = 0; field && i < field->old_name_count; i++) {
        if (strcmp(field->old_names[i], name) == 0)
            return true;
    }
    return false;
}

// Matches a new field with the old one of that name, unless either is matched already.
static void join(const Type *from, const char *name, uint32_t target, FieldMatch *match)
{
    const Field *field = type_find_field(from, name);
    if (!field)
        return;
    uint32_t source = (uint32_t)(field - from->fields);
    if (match->sources[target] != NO_FIELD || match->targets[source] != NO_FIELD)
        return;
    match->sources[target] = source;
    match->targets[source] = target;
}

// Renames go first, so that a name which one frees may be used again. An RH_RENAMED stays in the
// source after it has done its work: one that the old type has too is not followed a second time.
static void join_all(const Type *from, const Type *to, FieldMatch *match)
{
    for (uint32_t i = 0; i < to->field_count; i++) {
        const Field *field = &to->fields[i];
        for (uint32_t j = 0; j < field->old_name_count; j++) {
            if (!had_name(type_find_field(from, field->name), field->old_names[j]))
                join(from, field->old_names[j], i, match);
        }
    }
    for (uint32_t i = 0; i < to->field_count; i++)
        join(from, to->fields[i].name, i, match);
}

bool match_fields(const Type *from, const Type *to, bool backwards, FieldMatch *match)
{
    size_t size = ((size_t)from->field_count + to->field_count + 1) * sizeof(uint32_t);
    uint32_t *indexes = malloc(size);
    if (!indexes)
        return false;
    memset(indexes, 0xff, size);
    *match = (FieldMatch){.sources = indexes, .targets = indexes + to->field_count};
    if (backwards)
        join_all(to, from, &(FieldMatch){.sources = match->targets, .targets = match->sources});
    else
        join_all(from, to, match);
    return true;
}

void field_match_free(FieldMatch *match)
{
    free(match->sources);
}

const Constant *match_constant(const Constant *constant, const Type *other, bool other_is_newer)
{
    const Constant *found = type_find_constant(other, constant->name);
    for (uint32_t i = 0; !found && !other_is_newer && i < constant->old_name_count; i++)
        found = type_find_constant(other, constant->old_names[i]);
    bool has_old_names = other->parts > other->constant_count;
    for (uint32_t i = 0; !found && other_is_newer && has_old_names && i < other->constant_count;
         i++) {
        const Constant *newer = &other->constants[i];
        for (uint32_t k = 0; k < newer->old_name_count; k++)
            found = strcmp(newer->old_names[k], constant->name) == 0 ? newer : found;
    }
    return found;
}

static bool has_fields(const Type *type)
{
    return type->kind == RH_KIND_STRUCT || type->kind == RH_KIND_TAG;
}

// The dimensions that hold elements. A string is one element, except opposite a list of chars.
static uint32_t rank_opposite(const Field *field, const Field *other)
{
    const Type *item = other->type->item;
    return field->dimension_count -
           (field_string_size(field) && !(item && item->kind == RH_KIND_CHAR));
}

// What is left of the field after that many indexes.
static Field field_after(const Field *field, uint32_t indexes)
{
    Field rest = field_of_type(field->type);
    for (uint32_t i = indexes; i < field->dimension_count; i++) {
        rest.dimensions[rest.dimension_count++] = field->dimensions[i];
        rest.count *= field->dimensions[i];
    }
    return rest;
}

Sequence match_sequence(const Field *field, const Field *other)
{
    Sequence sequence = {.outer = *field, .count = 1};
    uint32_t rank = rank_opposite(field, other);
    if (other->type->item && rank > other->dimension_count) {
        rank = other->dimension_count;
        sequence.count = field->dimensions[rank];
        sequence.item = field_after(field, rank + 1);
    } else {
        sequence.is_list = field->type->item != NULL;
        sequence.item =
            sequence.is_list ? field_of_type(field->type->item) : field_after(field, rank);
    }
    static const Type opaque = {.kind =
                                    RH_KIND_STRUCT}; // So that no bound is taken for a string's.
    sequence.outer.type = &opaque;
    sequence.outer.dimension_count = rank;
    return sequence;
}

static Carry match_items(const Field *from, const Field *to)
{
    Sequence a = match_sequence(from, to);
    Sequence b = match_sequence(to, from);
    Carry carry = match_elements(&a.item, &b.item);
    return carry == CARRY_NOTHING ? CARRY_NOTHING : CARRY_ITEMS;
}

static bool is_string_or_text(const Field *field)
{
    return field_string_size(field) || field->type->kind == RH_KIND_TEXT;
}

Carry match_elements(const Field *from, const Field *to)
{
    const Type *a = from->type;
    const Type *b = to->type;
    bool is_same = a->hash == b->hash && !a->has_old_names && !b->has_old_names;
    if (a->item || b->item)
        return is_same && from->dimension_count == to->dimension_count ? CARRY_BYTES
                                                                       : match_items(from, to);
    if (field_string_size(from) && field_string_size(to))
        return CARRY_STRING;
    if (field_string_size(from) || field_string_size(to))
        return is_string_or_text(from) && is_string_or_text(to) ? CARRY_TEXT : CARRY_NOTHING;
    if (is_same)
        return CARRY_BYTES;
    if (has_fields(a) && has_fields(b))
        return CARRY_FIELDS;
    if (a->kind == RH_KIND_ENUM && b->kind == RH_KIND_ENUM)
        return CARRY_CONSTANT;
    return type_is_number(a) && type_is_number(b) ? CARRY_NUMBER : CARRY_NOTHING;
}

uint32_t element_bound(const Field *field, uint32_t dimension)
{
    uint32_t count = field->dimension_count - (field_string_size(field) != 0);
    return dimension < count ? field->dimensions[dimension] : 1;
}

bool bounds_equal(const Field *a, const Field *b)
{
    return a->dimension_count == b->dimension_count &&
           memcmp(a->dimensions, b->dimensions, a->dimension_count * sizeof(uint32_t)) == 0;
}
