#include "types/value_json.h"
#include "json/json_build.h"
#include "json/json_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void handle_format(rh_entity entity, char text[HANDLE_TEXT_SIZE])
{
    snprintf(text, HANDLE_TEXT_SIZE, "@%u.%u", (uint32_t)entity, (uint32_t)(entity >> 32));
}

json_t *integer_to_json(Integer integer)
{
    if (integer >= -MAX_EXACT_INTEGER && integer <= MAX_EXACT_INTEGER)
        return json_integer((json_int_t)integer);
    char digits[INTEGER_TEXT_SIZE];
    return json_string(integer_format(integer, digits));
}

static json_t *real_to_json(const Type *type, const void *value)
{
    double real = real_load(type, value);
    if (isnan(real))
        return json_string("NaN");
    if (isinf(real))
        return json_string(real < 0 ? "-Infinity" : "Infinity");
    return json_real(type->size == sizeof(float) ? float_shortest((float)real) : real);
}

json_t *handle_to_json(rh_entity entity)
{
    if (!entity)
        return json_null();
    char handle[HANDLE_TEXT_SIZE];
    handle_format(entity, handle);
    return json_string(handle);
}

static json_t *enum_to_json(const Type *type, Integer integer)
{
    const Constant *constant = type_constant_of(type, (int64_t)integer);
    return constant ? json_string(constant->name) : integer_to_json(integer);
}

static json_t *string_to_json(const char *string, uint32_t size)
{
    size_t length = strnlen(string, size);
    if (utf8_is_valid(string, length))
        return json_stringn_nocheck(string, length);
    json_t *bytes = json_array();
    for (size_t i = 0; bytes && i < length; i++)
        json_push(&bytes, json_integer((unsigned char)string[i]));
    return bytes;
}

static json_t *struct_to_json(const Type *type, const char *value)
{
    json_t *object = json_object();
    for (uint32_t i = 0; object && i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        json_put(&object, field->name, field_to_json(field, value + field->offset));
    }
    return object;
}

json_t *value_to_json(const Type *type, const void *value)
{
    switch (type->kind) {
    case RH_KIND_BOOL:
        return json_boolean(integer_load(type, value));
    case RH_KIND_CHAR:
        return string_to_json(value, 1);
    case RH_KIND_INT:
    case RH_KIND_UINT:
        return integer_to_json(integer_load(type, value));
    case RH_KIND_FLOAT:
        return real_to_json(type, value);
    case RH_KIND_ENTITY:
        return handle_to_json((rh_entity)integer_load(type, value));
    case RH_KIND_ENUM:
        return enum_to_json(type, integer_load(type, value));
    default:
        return struct_to_json(type, value);
    }
}

// The part of a field, `size` bytes long, that is left after `dimension` indexes.
static json_t *
slice_to_json(const Field *field, uint32_t dimension, const char *value, uint32_t size)
{
    if (dimension == field->dimension_count)
        return value_to_json(field->type, value);
    if (dimension + 1 == field->dimension_count && field->type->kind == RH_KIND_CHAR)
        return string_to_json(value, size);
    json_t *array = json_array();
    uint32_t stride = size / field->dimensions[dimension];
    for (uint32_t at = 0; array && at < size; at += stride)
        json_push(&array, slice_to_json(field, dimension + 1, value + at, stride));
    return array;
}

json_t *field_to_json(const Field *field, const void *value)
{
    return slice_to_json(field, 0, value, field_size(field));
}
