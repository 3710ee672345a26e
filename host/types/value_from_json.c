// The path to a bad value is built while the failure returns through the calls that led to it, so
// reading a good value pays nothing for it.
#include "base/nearest.h"
#include "types/heap.h"
#include "types/value_json.h"
#include "json/write.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_BYTES = 60, // Of a wrong value.
    SHOWN_NAMES = 12, // Of the fields or constants that there are.
};

typedef struct Reading {
    ValueReader *reader;
    char field[JSON_PATH_SIZE]; // The culprit as C spells it: ".slots[2].count".
    Diag *diag;
} Reading;

#define malformed(reading, ...) diag_fail((reading)->diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)

static bool read_field(Reading *reading, const Field *field, const json_t *json, char *value);

static const char *parse_half(const char *text, char end, uint64_t *half)
{
    size_t length = strspn(text, "0123456789");
    if (!length || length > 10 || text[length] != end)
        return NULL;
    *half = strtoull(text, NULL, 10);
    return *half <= UINT32_MAX ? text + length + 1 : NULL;
}

bool handle_parse(const char *text, rh_entity *entity)
{
    uint64_t index;
    uint64_t generation;
    const char *rest = text[0] == '@' ? parse_half(text + 1, '.', &index) : NULL;
    if (!rest || !parse_half(rest, '\0', &generation))
        return false;
    *entity = generation << 32 | index;
    return true;
}

// What does not fit is lost from the end.
static void prepend(char path[JSON_PATH_SIZE], const char *part)
{
    size_t length = strlen(part) < JSON_PATH_SIZE ? strlen(part) : JSON_PATH_SIZE - 1;
    size_t kept = strnlen(path, JSON_PATH_SIZE - 1 - length);
    memmove(path + length, path, kept);
    memcpy(path, part, length);
    path[length + kept] = '\0';
}

static void point_at_member(Reading *reading, const char *name)
{
    for (size_t i = strnlen(name, JSON_PATH_SIZE); i-- > 0;) {
        const char plain[] = {name[i], '\0'};
        prepend(reading->reader->path, name[i] == '~' ? "~0" : name[i] == '/' ? "~1" : plain);
    }
    prepend(reading->reader->path, "/");
}

static bool blame_field(Reading *reading, const char *name)
{
    point_at_member(reading, name);
    prepend(reading->field, name);
    prepend(reading->field, ".");
    return false;
}

static bool blame_item(Reading *reading, size_t index)
{
    char part[INTEGER_TEXT_SIZE];
    snprintf(part, sizeof part, "/%zu", index);
    prepend(reading->reader->path, part);
    snprintf(part, sizeof part, "[%zu]", index);
    prepend(reading->field, part);
    return false;
}

static void append_value(Diag *diag, const json_t *json)
{
    if (json_is_object(json) || json_is_array(json))
        diag_append(diag, json_is_object(json) ? "an object" : "an array");
    else
        diag_append_json(diag, json, SHOWN_BYTES);
}

static bool unexpected(Reading *reading, const char *wanted, const json_t *json)
{
    diag_set(reading->diag, RH_ERROR_BAD_VALUE, "expected %s, got ", wanted);
    append_value(reading->diag, json);
    return false;
}

static bool out_of_range(Reading *reading, const Type *type, const json_t *json)
{
    diag_set(reading->diag, RH_ERROR_BAD_VALUE, "%s", "");
    append_value(reading->diag, json);
    diag_append(reading->diag, " is out of range for %s", type_storage_name(type));
    if (type->kind == RH_KIND_FLOAT)
        return false;
    char low[INTEGER_TEXT_SIZE];
    char high[INTEGER_TEXT_SIZE];
    diag_append(reading->diag,
                " (%s to %s)",
                integer_format(integer_min(type), low),
                integer_format(integer_max(type), high));
    return false;
}

static bool unknown_member(Reading *reading, const Type *type, const char *name)
{
    bool is_enum = type->kind == RH_KIND_ENUM;
    uint32_t count = is_enum ? type->constant_count : type->field_count;
    diag_set(reading->diag,
             RH_ERROR_BAD_VALUE,
             "unknown %s '%.255s'",
             is_enum ? "constant" : "field",
             name);
    Nearest nearest = {.typed = name};
    for (uint32_t i = 0; i < count; i++)
        nearest_offer(&nearest, type_member_name(type, i));
    nearest_suggest(&nearest, reading->diag);
    if (!count)
        diag_append(reading->diag, "; there are none");
    for (uint32_t i = 0; !nearest.best && i < count && i <= SHOWN_NAMES; i++)
        diag_append(reading->diag,
                    "%s%s",
                    i ? ", " : "; expected one of ",
                    i < SHOWN_NAMES ? type_member_name(type, i) : "...");
    return false;
}

// NULL unless it is a string without a NUL inside.
static const char *text_of(const json_t *json)
{
    const char *text = json_string_value(json);
    return text && strlen(text) == json_string_length(json) ? text : NULL;
}

static bool read_integer(Reading *reading, const Type *type, const json_t *json, void *value)
{
    Integer integer = json_integer_value(json);
    double real = json_real_value(json);
    if (json_is_real(json) && real == trunc(real))
        integer = (Integer)fmax(fmin(real, 0x1p64), -0x1p64);
    else if (!json_is_integer(json) && !(text_of(json) && integer_parse(text_of(json), &integer)))
        return unexpected(reading, "a whole number", json);
    if (!integer_fits(type, integer))
        return out_of_range(reading, type, json);
    if (fabs(real) > (double)MAX_EXACT_INTEGER)
        return unexpected(reading, "plain digits for a number beyond 2^53", json);
    integer_store(type, value, integer);
    return true;
}

// Not strcasecmp: in a Turkish locale, I is not the capital of i.
static bool spells(const char *text, const char *small_letters)
{
    for (; *small_letters; text++, small_letters++) {
        if (*text != *small_letters && *text != *small_letters - 'a' + 'A')
            return false;
    }
    return !*text;
}

static bool parse_special_real(const char *text, double *real)
{
    const char *word = text + (*text == '-' || *text == '+');
    if (spells(word, "nan"))
        *real = NAN;
    else if (spells(word, "inf") || spells(word, "infinity"))
        *real = *text == '-' ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

static bool read_real(Reading *reading, const Type *type, const json_t *json, void *value)
{
    const char *text = text_of(json);
    double real = json_number_value(json);
    if (text && parse_special_real(text, &real)) {
        real_store(type, value, real);
        return true;
    }
    Integer integer;
    if (text && integer_parse(text, &integer) &&
        (integer > MAX_EXACT_INTEGER || integer < -MAX_EXACT_INTEGER))
        real = strtod(text, NULL);
    else if (!json_is_number(json))
        return unexpected(reading, "a number", json);
    real_store(type, value, real);
    return isfinite(real_load(type, value)) || out_of_range(reading, type, json);
}

static bool read_enum(Reading *reading, const Type *type, const json_t *json, void *value)
{
    const char *name = text_of(json);
    Integer integer;
    if (json_is_number(json) || (name && integer_parse(name, &integer)))
        return read_integer(reading, type, json, value);
    if (!name)
        return unexpected(reading, "the name of a constant", json);
    for (uint32_t i = 0; i < type->constant_count; i++) {
        if (strcmp(type->constants[i].name, name) == 0) {
            integer_store(type, value, type->constants[i].value);
            return true;
        }
    }
    return unknown_member(reading, type, name);
}

static bool read_entity(Reading *reading, const json_t *json, void *value)
{
    const ValueReader *reader = reading->reader;
    const char *text = text_of(json);
    rh_entity entity = 0;
    if (text && reader->resolve) {
        if (!reader->resolve(reader->user, text, &entity, reading->diag))
            return false;
    } else if (!json_is_null(json) && !(text && handle_parse(text, &entity))) {
        return unexpected(reading,
                          reader->resolve ? "an entity's handle or name, or null"
                                          : "a handle such as \"@1.1\", or null",
                          json);
    }
    memcpy(value, &entity, sizeof entity);
    return true;
}

static bool read_byte(Reading *reading, const json_t *json, char *value)
{
    return read_integer(reading, scalar_named("u8"), json, value);
}

// `room` is how many of its `size` bytes the text may fill.
static bool
read_string(Reading *reading, const json_t *json, char *value, uint32_t size, uint32_t room)
{
    const char *text = text_of(json);
    if (!text && !json_is_array(json))
        return unexpected(reading, "a string", json);
    size_t length = text ? strlen(text) : json_array_size(json);
    if (length > room)
        return malformed(reading,
                         "the string is too long: it has %zu bytes, and there is room for %u",
                         length,
                         room);
    strncpy(value, text ? text : "", size); // It fills the rest with NULs.
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!read_byte(reading, json_array_get(json, i), value + i))
            return blame_item(reading, i);
    }
    return true;
}

static bool read_text(Reading *reading, const json_t *json, char *value)
{
    const char *text = text_of(json);
    if (!text)
        return unexpected(reading, "a string", json);
    Heap *heap = reading->reader->heap;
    BufferHandle handle;
    if (!(reading->reader->for_default ? heap_literal(heap, text, strlen(text), &handle)
                                       : heap_add_text(heap, text, strlen(text), &handle)))
        return heap_diag(heap, reading->diag);
    handle_store(value, handle);
    return true;
}

static bool read_element(Reading *reading, const Type *type, const json_t *json, char *value);

static bool read_list(Reading *reading, const Type *item, const json_t *json, char *value)
{
    if (!json_is_array(json))
        return unexpected(reading, "an array", json);
    uint64_t size = json_array_size(json) * item->size;
    if (size && reading->reader->for_default)
        return malformed(reading, "the default of a list must be empty");
    Heap *heap = reading->reader->heap;
    BufferHandle handle = 0;
    char *items = size ? heap_allocate(heap, item->size, size, size, &handle) : NULL;
    if (size && !items)
        return heap_diag(heap, reading->diag);
    Items old =
        heap_items(heap, reading->reader->merges_items ? handle_load(value) : 0, item->size);
    for (size_t i = 0; items && i < json_array_size(json); i++) {
        const void *start = i < old.count ? old.first + i * item->size : item->defaults;
        char *place = memcpy(items + i * item->size, start, item->size);
        if (!read_element(reading, item, json_array_get(json, i), place))
            return blame_item(reading, i);
    }
    handle_store(value, handle);
    return true;
}

// Looks from *next on, since members mostly come in the order of the fields.
static const Field *find_field(const Type *type, const char *name, uint32_t *next)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        uint32_t index = (*next + i) % type->field_count;
        if (strcmp(type->fields[index].name, name) == 0) {
            *next = index + 1;
            return &type->fields[index];
        }
    }
    return NULL;
}

static bool read_struct(Reading *reading, const Type *type, const json_t *json, char *value)
{
    if (!json_is_object(json))
        return unexpected(reading, type->kind == RH_KIND_TAG ? "{} for a tag" : "an object", json);
    uint32_t next = 0;
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)json, name, member) {
        const Field *field = find_field(type, name, &next);
        if (!field) {
            point_at_member(reading, name);
            return unknown_member(reading, type, name);
        }
        if (!read_field(reading, field, member, value + field->offset))
            return blame_field(reading, name);
    }
    return true;
}

static bool read_element(Reading *reading, const Type *type, const json_t *json, char *value)
{
    switch (type->kind) {
    case RH_KIND_BOOL:
        *value = (char)json_is_true(json);
        return json_is_boolean(json) || unexpected(reading, "true or false", json);
    case RH_KIND_CHAR:
        return json_is_number(json) ? read_byte(reading, json, value)
                                    : read_string(reading, json, value, 1, 1);
    case RH_KIND_INT:
    case RH_KIND_UINT:
        return read_integer(reading, type, json, value);
    case RH_KIND_FLOAT:
        return read_real(reading, type, json, value);
    case RH_KIND_ENTITY:
        return read_entity(reading, json, value);
    case RH_KIND_ENUM:
        return read_enum(reading, type, json, value);
    case RH_KIND_TEXT:
        return read_text(reading, json, value);
    case RH_KIND_LIST:
        return read_list(reading, type->item, json, value);
    default:
        return read_struct(reading, type, json, value);
    }
}

// The part of a field, `size` bytes long, that is left after `dimension` indexes.
static bool read_slice(Reading *reading,
                       const Field *field,
                       uint32_t dimension,
                       const json_t *json,
                       char *value,
                       uint32_t size)
{
    if (dimension == field->dimension_count)
        return read_element(reading, field->type, json, value);
    if (dimension + 1 == field->dimension_count && field_string_size(field))
        return read_string(reading, json, value, size, size - reading->reader->needs_nul);
    if (!json_is_array(json))
        return unexpected(reading, "an array", json);
    size_t count = json_array_size(json);
    uint32_t bound = field->dimensions[dimension];
    if (count > bound)
        return malformed(reading,
                         "the array is too long: it has %zu items, and there is room for %u",
                         count,
                         bound);
    uint32_t stride = size / bound;
    for (size_t i = 0; i < count; i++) {
        if (!read_slice(reading,
                        field,
                        dimension + 1,
                        json_array_get(json, i),
                        value + i * stride,
                        stride))
            return blame_item(reading, i);
    }
    return true;
}

static bool read_field(Reading *reading, const Field *field, const json_t *json, char *value)
{
    return read_slice(reading, field, 0, json, value, field_size(field));
}

bool field_from_json(const Field *field,
                     const json_t *json,
                     void *value,
                     ValueReader *reader,
                     Diag *diag)
{
    if (!reader)
        return field_from_json(field, json, value, &(ValueReader){0}, diag);
    Reading reading;
    reading.reader = reader;
    reading.diag = diag;
    reading.field[0] = reader->path[0] = '\0';
    if (read_field(&reading, field, json, value))
        return true;
    prepend(reading.field, field->name);
    if (reading.field[0] && diag->code != RH_ERROR_NO_MEMORY)
        diag_prefix(diag, "field '%s': ", reading.field + (reading.field[0] == '.'));
    return false;
}

bool value_from_json(const Type *type,
                     const json_t *json,
                     void *value,
                     ValueReader *reader,
                     Diag *diag)
{
    Field whole = field_of_type(type);
    return field_from_json(&whole, json, value, reader, diag);
}
