#include "base/map.h"
#include "types/layout_json.h"
#include "types/layout_print.h"
#include "types/value_json.h"
#include "json/build.h"

#include <inttypes.h>

json_t *hash_to_json(uint64_t hash)
{
    char digits[2 * sizeof hash + 1];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    return json_string(digits);
}

static bool is_zero(const char *bytes, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++) {
        if (bytes[i])
            return false;
    }
    return true;
}

// `defaults` are those of the field's struct, or NULL.
static void put_default(json_t **json, const Field *field, const char *defaults)
{
    if (defaults && (field->has_default || !is_zero(defaults + field->offset, field_size(field))))
        json_put(json,
                 "default",
                 field_to_json(field->type->literals, field, defaults + field->offset));
}

// `indexes` has the place in "types" of each nested type, by its address.
static void put_reference(json_t **json, const Type *type, const Map *indexes)
{
    json_put(json, "type", json_string(type_label(type)));
    if (!type_is_scalar(type))
        json_put(json,
                 "definition",
                 json_integer((json_int_t)map_find(indexes, (uintptr_t)type)->number));
}

static void put_old_names(json_t **json, const char *const *names, uint32_t count)
{
    if (!count)
        return;
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_push(&list, json_string(names[i]));
    json_put(json, "old_names", list);
}

static json_t *describe_field(const Field *field, const char *defaults, const Map *indexes)
{
    json_t *json = json_object();
    json_put(&json, "name", json_string(field->name));
    put_reference(&json, field->type, indexes);
    json_put(&json, "offset", json_integer(field->offset));
    json_put(&json, "count", json_integer(field->count));
    json_put(&json, "size", json_integer(field_size(field)));
    if (field->dimension_count) {
        json_t *dimensions = json_array();
        for (uint32_t i = 0; i < field->dimension_count; i++)
            json_push(&dimensions, json_integer(field->dimensions[i]));
        json_put(&json, "dimensions", dimensions);
    }
    put_old_names(&json, field->old_names, field->old_name_count);
    if (field->has_default)
        json_put(&json, "has_default", json_true());
    put_default(&json, field, defaults);
    return json;
}

static json_t *describe_holes(const Type *type)
{
    json_t *holes = json_array();
    for (uint32_t i = 0; i <= type->field_count; i++) {
        Hole hole = type_hole(type, i);
        if (!hole.size)
            continue;
        json_t *json = json_object();
        json_put(&json, "offset", json_integer(hole.offset));
        json_put(&json, "size", json_integer(hole.size));
        json_push(&holes, json);
    }
    return holes;
}

static json_t *describe_constants(const Type *type)
{
    json_t *constants = json_array();
    for (uint32_t i = 0; i < type->constant_count; i++) {
        json_t *json = json_object();
        json_put(&json, "name", json_string(type->constants[i].name));
        json_put(&json, "value", integer_to_json(constant_value(type, &type->constants[i])));
        put_old_names(&json, type->constants[i].old_names, type->constants[i].old_name_count);
        json_push(&constants, json);
    }
    return constants;
}

static json_t *describe_type(const Type *type, const Map *indexes)
{
    bool is_enum = type->kind == RH_KIND_ENUM;
    json_t *json = json_object();
    json_put(&json, "name", json_string(type->name));
    json_put(&json, "kind", json_string(is_enum ? "enum" : type_storage_name(type)));
    json_put(&json, "size", json_integer(type->size));
    json_put(&json, "align", json_integer(type->align));
    if (is_enum) {
        json_put(&json, "base", json_string(type_storage_name(type)));
        json_put(&json, "constants", describe_constants(type));
    }
    if (type->item) {
        json_t *item = json_object();
        put_reference(&item, type->item, indexes);
        json_put(&json, "item", item);
    }
    json_t *fields = json_array();
    for (uint32_t i = 0; i < type->field_count; i++)
        json_push(&fields, describe_field(&type->fields[i], type->defaults, indexes));
    json_put(&json, "fields", fields);
    json_put(&json, "holes", describe_holes(type));
    return json;
}

json_t *layout_to_json(const Layout *layout)
{
    Map indexes = {0};
    if (!map_reserve(&indexes, layout->nested_count))
        return NULL;
    json_t *types = json_array();
    for (uint32_t i = 0; i < layout->nested_count; i++) {
        map_put(&indexes, (uintptr_t)layout->nested[i])->number = i;
        json_push(&types, describe_type(layout->nested[i], &indexes));
    }
    json_t *json = describe_type(layout->type, &indexes);
    map_free(&indexes);
    Field whole = field_of_type(layout->type);
    if (layout->type->kind != RH_KIND_STRUCT)
        put_default(&json, &whole, layout->defaults);
    json_put(&json, "hash", hash_to_json(layout->hash));
    json_put(&json, "version", json_integer(layout->version));
    if (layout->type->relation)
        json_put(&json, "relation", json_string(relation_rule_name(layout->type->relation)));
    json_put(&json, "types", types);
    return json;
}
