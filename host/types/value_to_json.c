// Values are written as JSON text. Whoever wants a tree gets that text parsed.
#include "types/heap.h"
#include "types/value_json.h"
#include "json/parse.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void
write_field(JsonWriter *writer, const Heap *heap, const Field *field, const char *value);

void handle_format(rh_entity entity, char text[HANDLE_TEXT_SIZE])
{
    snprintf(text, HANDLE_TEXT_SIZE, "@%u.%u", (uint32_t)entity, (uint32_t)(entity >> 32));
}

void handle_write_json(JsonWriter *writer, rh_entity entity)
{
    char handle[HANDLE_TEXT_SIZE];
    handle_format(entity, handle);
    json_write_string(writer, entity ? handle : NULL);
}

json_t *handle_to_json(rh_entity entity)
{
    char handle[HANDLE_TEXT_SIZE];
    handle_format(entity, handle);
    return entity ? json_string(handle) : json_null();
}

static bool is_exact(Integer integer)
{
    return integer >= -MAX_EXACT_INTEGER && integer <= MAX_EXACT_INTEGER;
}

json_t *integer_to_json(Integer integer)
{
    char digits[INTEGER_TEXT_SIZE];
    return is_exact(integer) ? json_integer((json_int_t)integer)
                             : json_string(integer_format(integer, digits));
}

static void write_integer(JsonWriter *writer, Integer integer)
{
    char digits[INTEGER_TEXT_SIZE];
    if (is_exact(integer))
        json_write_integer(writer, (int64_t)integer);
    else
        json_write_string(writer, integer_format(integer, digits));
}

static void write_real(JsonWriter *writer, const Type *type, const void *value)
{
    double real = real_load(type, value);
    if (isnan(real))
        json_write_string(writer, "NaN");
    else if (isinf(real))
        json_write_string(writer, real < 0 ? "-Infinity" : "Infinity");
    else
        json_write_real(writer, real, type->size == sizeof(float));
}

static void write_enum(JsonWriter *writer, const Type *type, Integer integer)
{
    const Constant *constant = type_constant_of(type, (int64_t)integer);
    if (constant)
        json_write_string(writer, constant->name);
    else
        write_integer(writer, integer);
}

static void write_string(JsonWriter *writer, const char *string, uint32_t size)
{
    size_t length = strnlen(string, size);
    if (utf8_is_valid(string, length)) {
        json_write_bytes(writer, string, length);
        return;
    }
    json_write_open(writer, '[');
    for (size_t i = 0; i < length; i++)
        json_write_integer(writer, (unsigned char)string[i]);
    json_write_close(writer, ']');
}

static void write_struct(JsonWriter *writer, const Heap *heap, const Type *type, const char *value)
{
    json_write_open(writer, '{');
    // A relation's order is the host's own.
    uint32_t count = type->relation ? 1 : type->field_count;
    for (uint32_t i = 0; i < count; i++) {
        const Field *field = &type->fields[i];
        json_write_key(writer, field->name);
        write_field(writer, heap, field, value + field->offset);
    }
    json_write_close(writer, '}');
}

static void write_list(JsonWriter *writer, const Heap *heap, const Type *item, BufferHandle list)
{
    Items items = heap_items(heap, list, item->size);
    json_write_open(writer, '[');
    for (size_t i = 0; i < items.count && !writer->text->failed; i++)
        value_write_json(writer, heap, item, items.first + i * item->size);
    json_write_close(writer, ']');
}

void value_write_json(JsonWriter *writer, const Heap *heap, const Type *type, const void *value)
{
    switch (type->kind) {
    case RH_KIND_BOOL:
        json_write_literal(writer, integer_load(type, value) ? "true" : "false");
        break;
    case RH_KIND_CHAR:
        write_string(writer, value, 1);
        break;
    case RH_KIND_INT:
    case RH_KIND_UINT:
        write_integer(writer, integer_load(type, value));
        break;
    case RH_KIND_FLOAT:
        write_real(writer, type, value);
        break;
    case RH_KIND_ENTITY:
        handle_write_json(writer, (rh_entity)integer_load(type, value));
        break;
    case RH_KIND_ENUM:
        write_enum(writer, type, integer_load(type, value));
        break;
    case RH_KIND_TEXT:
        write_string(writer, heap_chars(heap, handle_load(value)), MAX_BUFFER);
        break;
    case RH_KIND_LIST:
        write_list(writer, heap, type->item, handle_load(value));
        break;
    default:
        write_struct(writer, heap, type, value);
    }
}

// The part of a field, `size` bytes long, that is left after `dimension` indexes.
static void write_slice(JsonWriter *writer,
                        const Heap *heap,
                        const Field *field,
                        uint32_t dimension,
                        const char *value,
                        uint32_t size)
{
    if (dimension == field->dimension_count) {
        value_write_json(writer, heap, field->type, value);
    } else if (dimension + 1 == field->dimension_count && field->type->kind == RH_KIND_CHAR) {
        write_string(writer, value, size);
    } else {
        uint32_t stride = size / field->dimensions[dimension];
        json_write_open(writer, '[');
        for (uint32_t at = 0; at < size; at += stride)
            write_slice(writer, heap, field, dimension + 1, value + at, stride);
        json_write_close(writer, ']');
    }
}

static void write_field(JsonWriter *writer, const Heap *heap, const Field *field, const char *value)
{
    write_slice(writer, heap, field, 0, value, field_size(field));
}

json_t *field_to_json(const Heap *heap, const Field *field, const void *value)
{
    Text text = {0};
    write_field(&(JsonWriter){.text = &text}, heap, field, value);
    Diag diag;
    json_t *json = text.failed ? NULL : json_text_parse(NULL, text.bytes, text.length, &diag);
    text_free(&text);
    return json;
}

json_t *value_to_json(const Heap *heap, const Type *type, const void *value)
{
    Field whole = field_of_type(type);
    return field_to_json(heap, &whole, value);
}
