// Builds a description from the JSON, and leaves checking it to layout_create. The defaults
// come last, since reading a value needs a type that has been checked.
#include "base/limits.h"
#include "base/map.h"
#include "types/layout_json.h"
#include "types/value_json.h"
#include "json/members.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The nested types that have been read so far.
typedef struct Definitions {
    Type *types;
    uint32_t count;
} Definitions;

static const char *const *read_old_names(JsonReader *reader, const json_t *json, uint32_t *count)
{
    const json_t *list = reader_list(reader, json, "old_names", MAX_TYPE_MEMBERS);
    *count = (uint32_t)json_array_size(list);
    const char **names = reader_allocate(reader, *count, sizeof *names);
    for (uint32_t i = 0; names && i < *count; i++)
        names[i] = reader_text(reader, json_array_get(list, i), NULL, MAX_NAME);
    return names;
}

static const Type *read_scalar(JsonReader *reader, const json_t *json, const char *key)
{
    const char *name = reader_text(reader, json, key, MAX_NAME);
    const Type *type = scalar_named(name);
    if (!type)
        reader_fail(reader, "unknown %s '%s'", key, name);
    return type;
}

static const Type *read_field_type(JsonReader *reader, const json_t *json, const Definitions *known)
{
    if (!json_object_get(json, "definition"))
        return read_scalar(reader, json, "type");
    uint32_t index = reader_count(reader, json, "definition");
    if (index < known->count)
        return &known->types[index];
    reader_fail(reader, "\"definition\" must be the index of an earlier one of \"types\"");
    return NULL;
}

static void
read_field(JsonReader *reader, const json_t *json, const Definitions *known, Field *field)
{
    field->name = reader_text(reader, json, "name", MAX_NAME);
    field->type = read_field_type(reader, json, known);
    field->offset = reader_count(reader, json, "offset");
    field->count = reader_count(reader, json, "count");
    field->has_default = reader_flag(reader, json, "has_default");
    const json_t *dimensions = reader_list(reader, json, "dimensions", MAX_DIMENSIONS);
    field->dimension_count = (uint32_t)json_array_size(dimensions);
    for (uint32_t i = 0; i < field->dimension_count; i++)
        field->dimensions[i] = reader_count(reader, json_array_get(dimensions, i), NULL);
    field->old_names = read_old_names(reader, json, &field->old_name_count);
}

static void
read_struct(JsonReader *reader, const json_t *json, const Definitions *known, Type *type)
{
    const json_t *list = reader_list(reader, json, "fields", MAX_TYPE_MEMBERS);
    type->field_count = (uint32_t)json_array_size(list);
    Field *fields = reader_allocate(reader, type->field_count, sizeof *fields);
    for (uint32_t i = 0; !reader->failed && i < type->field_count; i++) {
        read_field(reader, json_array_get(list, i), known, &fields[i]);
        reader_blame_item(reader, "fields", i, json_array_get(list, i));
    }
    type->fields = fields;
}

static void
read_constant(JsonReader *reader, const json_t *json, bool is_signed, Constant *constant)
{
    constant->name = reader_text(reader, json, "name", MAX_NAME);
    const Type *widest = scalar_named(is_signed ? "i64" : "u64");
    const json_t *value = json_object_get(json, "value");
    if (!value)
        reader_fail(reader, "\"value\" must be a whole number");
    else if (!reader->failed)
        reader_check(reader, value_from_json(widest, value, &constant->value, NULL, reader->diag));
}

static void read_enum(JsonReader *reader, const json_t *json, Type *type)
{
    const Type *base = read_scalar(reader, json, "base");
    if (!base || (base->kind != RH_KIND_INT && base->kind != RH_KIND_UINT) ||
        base->size != type->size) {
        reader_fail(reader, "\"base\" must be an integer type of the enum's size");
        return;
    }
    type->is_signed = base->kind == RH_KIND_INT;
    const json_t *list = reader_list(reader, json, "constants", MAX_TYPE_MEMBERS);
    type->constant_count = (uint32_t)json_array_size(list);
    Constant *constants = reader_allocate(reader, type->constant_count, sizeof *constants);
    for (uint32_t i = 0; !reader->failed && i < type->constant_count; i++) {
        read_constant(reader, json_array_get(list, i), type->is_signed, &constants[i]);
        constants[i].old_names =
            read_old_names(reader, json_array_get(list, i), &constants[i].old_name_count);
        reader_blame_item(reader, "constants", i, json_array_get(list, i));
    }
    type->constants = constants;
}

static void read_type(JsonReader *reader, const json_t *json, const Definitions *known, Type *type)
{
    type->name = reader_text(reader, json, "name", MAX_NAME);
    type->size = reader_count(reader, json, "size");
    type->align = reader_count(reader, json, "align");
    const char *kind = reader_text(reader, json, "kind", MAX_NAME);
    const Type *scalar = scalar_named(kind);
    if (strcmp(kind, "struct") == 0) {
        type->kind = RH_KIND_STRUCT;
        read_struct(reader, json, known, type);
    } else if (strcmp(kind, "enum") == 0) {
        type->kind = RH_KIND_ENUM;
        read_enum(reader, json, type);
    } else if (strcmp(kind, "list") == 0) {
        type->kind = RH_KIND_LIST;
        type->item = read_field_type(reader, json_object_get(json, "item"), known);
    } else if (strcmp(kind, "tag") == 0) {
        type->kind = RH_KIND_TAG;
    } else if (scalar) {
        type->kind = scalar->kind;
    } else {
        reader_fail(reader, "unknown kind '%s'", kind);
    }
}

static rh_relation_rule read_relation(JsonReader *reader, const json_t *json)
{
    const json_t *name = json_object_get(json, "relation");
    if (!name)
        return 0;
    for (rh_relation_rule rule = 1; json_is_string(name) && relation_rule_name(rule); rule++)
        if (strcmp(json_string_value(name), relation_rule_name(rule)) == 0)
            return rule;
    reader_fail(reader, "\"relation\" must be \"destroy_with_target\" or \"remove_with_target\"");
    return 0;
}

// NULL on failure.
static Layout *read_description(JsonReader *reader, const json_t *json)
{
    if (!json_is_object(json))
        reader_fail(reader, "a layout must be an object");
    const json_t *list = reader_list(reader, json, "types", MAX_TYPE_PARTS);
    Definitions known = {.types = reader_allocate(reader, json_array_size(list), sizeof(Type))};
    for (; !reader->failed && known.count < json_array_size(list); known.count++) {
        const json_t *item = json_array_get(list, known.count);
        read_type(reader, item, &known, &known.types[known.count]);
        reader_blame_item(reader, "types", known.count, item);
    }
    Type root = {0};
    read_type(reader, json, &known, &root);
    root.relation = read_relation(reader, json);
    uint32_t version = reader_count(reader, json, "version");
    return reader->failed ? NULL : layout_create(&root, version, reader->diag);
}

static bool check_hash(const Layout *layout, const json_t *json, Diag *diag)
{
    const char *stored = json_string_value(json_object_get(json, "hash"));
    if (!stored || strlen(stored) != 16 || strspn(stored, "0123456789abcdef") != 16)
        return diag_fail(diag, RH_ERROR_BAD_VALUE, "\"hash\" must be 16 hex digits");
    return strtoull(stored, NULL, 16) == layout->hash ||
           diag_fail(diag,
                     RH_ERROR_BAD_VALUE,
                     "the stored hash is %s, but the layout's is %016" PRIx64
                     ": it has been edited or damaged",
                     stored,
                     layout->hash);
}

static bool read_default(const Field *field, const json_t *json, char *defaults, Diag *diag)
{
    const json_t *value = json_object_get(json, "default");
    ValueReader reader = {.heap = field->type->literals, .for_default = true};
    if (!value || field_from_json(field, value, defaults + field->offset, &reader, diag))
        return true;
    diag_prefix(diag, "bad default: ");
    return false;
}

// Nobody else has the layout yet, so its defaults may still be written.
static bool read_defaults(const Type *type, const json_t *json, Diag *diag)
{
    char *defaults = (char *)type->defaults;
    Field whole = field_of_type(type);
    if (type->kind != RH_KIND_STRUCT)
        return read_default(&whole, json, defaults, diag);
    const json_t *fields = json_object_get(json, "fields");
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!read_default(&type->fields[i], json_array_get(fields, i), defaults, diag))
            return false;
    }
    return true;
}

static const json_t *definition_of(const json_t *reference, const json_t *types)
{
    const json_t *index = json_object_get(reference, "definition");
    return index ? json_array_get(types, (size_t)json_integer_value(index)) : NULL;
}

// Walks a type and its JSON together, to the structs that are the items of lists. `done` holds the
// types that have been walked.
static bool
read_item_defaults(const Type *type, const json_t *json, const json_t *types, Map *done, Diag *diag)
{
    if (!(type->span_kinds & SPAN_LIST) || map_find(done, (uintptr_t)type))
        return true;
    if (!map_put(done, (uintptr_t)type))
        return diag_no_memory(diag);
    if (type->item) {
        const json_t *item = definition_of(json_object_get(json, "item"), types);
        return read_defaults(type->item, item, diag) &&
               read_item_defaults(type->item, item, types, done, diag);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const json_t *field = json_array_get(json_object_get(json, "fields"), i);
        if (!read_item_defaults(type->fields[i].type,
                                definition_of(field, types),
                                types,
                                done,
                                diag))
            return false;
    }
    return true;
}

static bool read_all_defaults(const Layout *layout, const json_t *json, Diag *diag)
{
    Map done = {0};
    bool read = read_defaults(layout->type, json, diag) &&
                read_item_defaults(layout->type, json, json_object_get(json, "types"), &done, diag);
    map_free(&done);
    return read;
}

Layout *layout_from_json(const json_t *json, Diag *diag)
{
    Arena arena = {0};
    Layout *layout = read_description(&(JsonReader){.arena = &arena, .diag = diag}, json);
    arena_free(&arena);
    if (layout && check_hash(layout, json, diag) && read_all_defaults(layout, json, diag))
        return layout;
    layout_release(layout);
    return NULL;
}

// The item type of each list has a default value too.
static uint64_t sum_item_sizes(const json_t *types)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(types); i++) {
        const json_t *item =
            definition_of(json_object_get(json_array_get(types, i), "item"), types);
        json_int_t size = json_integer_value(json_object_get(item, "size"));
        sum += size > 0 && size <= MAX_TYPE_SIZE ? (uint64_t)size : 0;
    }
    return sum;
}

// The parser bounds the depth.
static uint64_t sum_sizes(json_t *json)
{
    json_int_t size = json_integer_value(json_object_get(json, "size"));
    bool is_layout = json_object_get(json, "hash") && size > 0 && size <= MAX_TYPE_SIZE;
    uint64_t sum = is_layout ? (uint64_t)size + sum_item_sizes(json_object_get(json, "types")) : 0;
    const char *key;
    json_t *member;
    json_object_foreach (json, key, member)
        sum += sum_sizes(member);
    for (size_t i = 0; i < json_array_size(json); i++)
        sum += sum_sizes(json_array_get(json, i));
    return sum;
}

bool layouts_check_size(const json_t *document, Diag *diag)
{
    return sum_sizes((json_t *)document) <= MAX_LAYOUTS_SIZE ||
           diag_fail(diag,
                     RH_ERROR_LIMIT,
                     "the sizes of its layouts come to more than %d MiB",
                     MAX_LAYOUTS_SIZE >> 20);
}
