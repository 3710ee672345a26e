// Reads one field of a value by a path such as "slots[2].count", for a plugin's own conversion.
#include "base/limits.h"
#include "types/migrate.h"
#include "types/number.h"
#include "types/value.h"

#include <stdlib.h>
#include <string.h>

// The part of a field that is left after some indexes.
typedef struct Slice {
    const Field *field;
    uint32_t indexed; // How many of its dimensions.
    const char *bytes;
    uint32_t size;
} Slice;

// Both give the rest of the path, or NULL.
static const char *enter_field(Slice *slice, const char *path)
{
    size_t length = strcspn(path, ".[");
    if (length > MAX_NAME || slice->indexed < slice->field->dimension_count)
        return NULL;
    char name[MAX_NAME + 1];
    memcpy(name, path, length);
    name[length] = '\0';
    const Field *field = type_find_field(slice->field->type, name);
    if (!field)
        return NULL;
    *slice = (Slice){field, 0, slice->bytes + field->offset, field_size(field)};
    return path + length;
}

static const char *enter_item(Slice *slice, const char *path)
{
    size_t length = strspn(path, "0123456789");
    if (!length || path[length] != ']' || slice->indexed == slice->field->dimension_count)
        return NULL;
    unsigned long index = strtoul(path, NULL, 10);
    uint32_t bound = slice->field->dimensions[slice->indexed++];
    if (index >= bound)
        return NULL;
    slice->size /= bound;
    slice->bytes += index * slice->size;
    return path + length + 1;
}

static bool follow(Slice *slice, const char *path)
{
    if (*path)
        path = enter_field(slice, path);
    while (path && (*path == '.' || *path == '['))
        path = *path == '.' ? enter_field(slice, path + 1) : enter_item(slice, path + 1);
    return path && !*path;
}

static bool read_text(const Slice *slice, uint32_t size, char *out)
{
    const Type *type = slice->field->type;
    uint32_t dimensions_left = slice->field->dimension_count - slice->indexed;
    if (type->kind == RH_KIND_CHAR && dimensions_left <= 1) {
        string_carry(slice->bytes, slice->size, out, size);
        return true;
    }
    if (type->kind != RH_KIND_ENUM || dimensions_left)
        return false;
    const Constant *constant = type_constant_of(type, (int64_t)integer_load(type, slice->bytes));
    if (constant)
        string_carry(constant->name, MAX_NAME, out, size);
    return constant != NULL;
}

bool value_read_path(const Layout *layout,
                     const void *value,
                     const char *path,
                     rh_kind kind,
                     uint32_t size,
                     void *out)
{
    Field whole = field_of_type(layout->type);
    Slice slice = {&whole, 0, value, layout->type->size};
    if (!size || !follow(&slice, path))
        return false;
    if (kind == RH_KIND_CHAR)
        return read_text(&slice, size, out);
    const Type *type = slice.field->type;
    const Type wanted = {.kind = kind, .size = size};
    if (slice.indexed < slice.field->dimension_count || !type_is_scalar(&wanted) ||
        !type_storage_name(&wanted))
        return false;
    bool are_entities = type->kind == RH_KIND_ENTITY && kind == RH_KIND_ENTITY;
    if (!are_entities && !(type_is_number(type) && type_is_number(&wanted)))
        return false;
    number_convert(type, slice.bytes, &wanted, out);
    return true;
}
