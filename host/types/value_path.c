// Reads one field of a value by a path such as "slots[2].count", for a plugin's own conversion.
#include "base/limits.h"
#include "types/heap.h"
#include "types/migrate.h"
#include "types/number.h"
#include "types/value.h"

#include <stdlib.h>
#include <string.h>

// The part of a field that is left after some indexes.
typedef struct Slice {
    Heap *heap;
    Field field;
    uint32_t indexed; // How many of its dimensions.
    const char *bytes;
    uint32_t size;
} Slice;

// Both give the rest of the path, or NULL.
static const char *enter_field(Slice *slice, const char *path)
{
    size_t length = strcspn(path, ".[");
    if (length > MAX_NAME || slice->indexed < slice->field.dimension_count)
        return NULL;
    char name[MAX_NAME + 1];
    memcpy(name, path, length);
    name[length] = '\0';
    const Field *field = type_find_field(slice->field.type, name);
    if (!field)
        return NULL;
    *slice = (Slice){slice->heap, *field, 0, slice->bytes + field->offset, field_size(field)};
    return path + length;
}

static bool enter_list(Slice *slice, unsigned long index)
{
    const Type *item = slice->field.type->item;
    Items items =
        item ? heap_items(slice->heap, handle_load(slice->bytes), item->size) : (Items){0};
    if (index >= items.count)
        return false;
    *slice =
        (Slice){slice->heap, field_of_type(item), 0, items.first + index * item->size, item->size};
    return true;
}

static const char *enter_item(Slice *slice, const char *path)
{
    size_t length = strspn(path, "0123456789");
    if (!length || path[length] != ']')
        return NULL;
    unsigned long index = strtoul(path, NULL, 10);
    if (slice->indexed == slice->field.dimension_count)
        return enter_list(slice, index) ? path + length + 1 : NULL;
    uint32_t bound = slice->field.dimensions[slice->indexed++];
    if (index >= bound)
        return NULL;
    slice->size /= bound;
    slice->bytes += index * slice->size;
    return path + length + 1;
}

static bool follow(StoredValue value, const char *path, Slice *slice)
{
    const Type *type = value.layout->type;
    *slice = (Slice){value.heap, field_of_type(type), 0, value.bytes, type->size};
    if (*path)
        path = enter_field(slice, path);
    while (path && (*path == '.' || *path == '['))
        path = *path == '.' ? enter_field(slice, path + 1) : enter_item(slice, path + 1);
    return path && !*path;
}

// The text, the string or the name of the constant that the slice is. Its bytes are NULL if it is
// none of these. They may lack a NUL.
static Contents string_of(const Slice *slice)
{
    const Type *type = slice->field.type;
    uint32_t dimensions_left = slice->field.dimension_count - slice->indexed;
    const char *string = NULL;
    if (type->kind == RH_KIND_CHAR && dimensions_left <= 1)
        return (Contents){(char *)slice->bytes, (uint32_t)strnlen(slice->bytes, slice->size)};
    if (type->kind == RH_KIND_TEXT && !dimensions_left)
        string = heap_chars(slice->heap, handle_load(slice->bytes));
    if (type->kind == RH_KIND_ENUM && !dimensions_left) {
        const Constant *constant =
            type_constant_of(type, (int64_t)integer_load(type, slice->bytes));
        string = constant ? constant->name : NULL;
    }
    return (Contents){(char *)string, string ? (uint32_t)strlen(string) : 0};
}

static bool read_string(const Slice *slice, rh_kind kind, uint32_t size, char *out)
{
    Contents string = string_of(slice);
    if (!string.bytes)
        return false;
    if (kind == RH_KIND_CHAR) {
        string_carry(string.bytes, string.size, out, size);
        return true;
    }
    BufferHandle text;
    if (size != sizeof text || !heap_add_string(slice->heap, string.bytes, string.size, &text))
        return false;
    handle_store(out, text);
    return true;
}

bool value_read_path(StoredValue value, const char *path, rh_kind kind, uint32_t size, void *out)
{
    Slice slice;
    if (!size || !follow(value, path, &slice))
        return false;
    if (kind == RH_KIND_CHAR || kind == RH_KIND_TEXT)
        return read_string(&slice, kind, size, out);
    const Type *type = slice.field.type;
    const Type wanted = {.kind = kind, .size = size};
    if (slice.indexed < slice.field.dimension_count || !type_is_scalar(&wanted) ||
        !type_storage_name(&wanted))
        return false;
    bool are_entities = type->kind == RH_KIND_ENTITY && kind == RH_KIND_ENTITY;
    if (!are_entities && !(type_is_number(type) && type_is_number(&wanted)))
        return false;
    number_convert(type, slice.bytes, &wanted, out);
    return true;
}

bool value_path_length(StoredValue value, const char *path, uint32_t *length)
{
    Slice slice;
    if (!follow(value, path, &slice))
        return false;
    const Type *type = slice.field.type;
    Contents string = string_of(&slice);
    if (string.bytes)
        *length = string.size;
    else if (slice.indexed < slice.field.dimension_count)
        *length = slice.field.dimensions[slice.indexed];
    else if (type->item)
        *length = heap_items(value.heap, handle_load(slice.bytes), type->item->size).count;
    else
        return false;
    return true;
}

bool layout_find_path(const Layout *layout, const char *path, Field *found)
{
    Slice slice;
    // The lists in a layout's defaults are empty, so no path leads into one.
    if (!follow((StoredValue){.layout = layout, .bytes = layout->defaults}, path, &slice))
        return false;
    *found = slice.field;
    found->offset = (uint32_t)(slice.bytes - (const char *)layout->defaults);
    found->count = slice.size / found->type->size;
    found->dimension_count -= slice.indexed;
    for (uint32_t i = 0; i < found->dimension_count; i++)
        found->dimensions[i] = slice.field.dimensions[slice.indexed + i];
    return true;
}
