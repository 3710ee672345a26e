// This checks only what it needs to build a Type safely. layout_create checks the rest.
#include "manifest/manifest_types.h"

#include "base/limits.h"
#include "manifest/manifest_bounds.h"
#include "plan/keys.h"

#include <stdio.h>

enum {
    MAX_OLD_NAMES = 64, // Of one field.
    MEMBER_WEIGHT = 64,
};

typedef struct OldNames {
    const char *names[MAX_OLD_NAMES]; // Sorted, each once.
    uint32_t count;
} OldNames;

// A struct's name, a newline and a field's name. It identifies the field in every translation unit.
typedef struct FieldPath {
    char text[MAX_MANIFEST_TEXT + MAX_NAME + 2];
} FieldPath;

static void name_field(FieldPath *path, const TypeCopy *copy, const char *field)
{
    const char *type = copy->key ? copy->key : copy->type.name;
    snprintf(path->text, sizeof path->text, "%s\n%s", type, field);
}

static bool read_head(Reading *reading, const rh_type *pointer, rh_type *record, TypeCopy *copy)
{
    if (!pointer)
        return reading_fail(reading, "a type is missing");
    if (!reading_record(reading, ADDRESS(pointer), RH_RECORD_TYPE, record, sizeof *record))
        return false;
    *copy = (TypeCopy){
        .type = {.kind = record->kind,
                 .size = record->size,
                 .align = record->align,
                 .literals = &reading->literals},
        .role = record->role,
        .slot = ADDRESS(record->id),
    };
    if (!(copy->type.name = reading_name(reading, record->name, "a type's name")))
        return false;
    return !record->key || (copy->key = reading_text(reading, record->key, "a key"));
}

static OldNames *old_names_at(Reading *reading, const FieldPath *path)
{
    OldNames *old = string_map_get(&reading->renames, path->text);
    if (old || !(old = reading_new(reading, &reading->scratch, OldNames, 1)))
        return old;
    const char *text = arena_string(&reading->scratch, path->text);
    if (text && string_map_set(&reading->renames, text, old))
        return old;
    (void)diag_no_memory(reading->diag);
    return NULL;
}

static bool add_old_name(Reading *reading, OldNames *old, const char *name)
{
    uint32_t at = 0;
    while (at < old->count && strcmp(old->names[at], name) < 0)
        at++;
    if (at < old->count && strcmp(old->names[at], name) == 0)
        return true;
    if (old->count == MAX_OLD_NAMES)
        return reading_fail(reading, "a field has more than %d old names", MAX_OLD_NAMES);
    memmove(&old->names[at + 1], &old->names[at], (old->count++ - at) * sizeof name);
    old->names[at] = name;
    return true;
}

bool types_note_rename(Reading *reading, const rh_option *option)
{
    rh_type record;
    TypeCopy copy;
    if (!read_head(reading, option->type, &record, &copy))
        return false;
    const char *from = reading_name(reading, option->old_name, "RH_RENAMED's old name");
    const char *to = from ? reading_name(reading, option->new_name, "RH_RENAMED's new name") : NULL;
    if (!to)
        return false;
    if (copy.key && !key_is_owned_by(copy.key, reading->plugin->name))
        return true;
    FieldPath path;
    name_field(&path, &copy, to);
    OldNames *old = old_names_at(reading, &path);
    return old && add_old_name(reading, old, from);
}

// Of a field or a constant.
static NOINLINE const char *const *
find_old_names(const Reading *reading, TypeCopy *copy, const char *member, uint32_t *count)
{
    if (!reading->renames.count)
        return NULL;
    FieldPath path;
    name_field(&path, copy, member);
    const OldNames *old = string_map_get(&reading->renames, path.text);
    if (!old)
        return NULL;
    *count = old->count;
    for (uint32_t i = 0; i < old->count; i++)
        copy->weight += strlen(old->names[i]);
    return old->names;
}

static TypeCopy *read_type(Reading *reading, const rh_type *pointer, unsigned depth);

// In the manifest, the default of a text is a pointer to a C string. It becomes a literal.
static bool read_default_handle(Reading *reading, const Type *type, void *field)
{
    uint64_t address = handle_load(field);
    if (!address)
        return true;
    if (type->kind == RH_KIND_LIST)
        return reading_fail(reading, "a list cannot have a default; it starts empty");
    const char *text = reading_text(reading, (const char *)(uintptr_t)address, "its default");
    BufferHandle literal;
    if (!text)
        return false;
    if (!heap_literal(&reading->literals, text, strlen(text), &literal))
        return heap_diag(&reading->literals, reading->diag);
    handle_store(field, literal);
    return true;
}

static bool read_default_handles(Reading *reading, const Type *type, uint32_t count, char *values)
{
    if (!type_has_buffers(type))
        return true;
    for (char *value = values; value < values + (size_t)count * type->size; value += type->size) {
        if (type->kind != RH_KIND_STRUCT && !read_default_handle(reading, type, value))
            return false;
        if (!reading_charge(reading, type->field_count))
            return false;
        for (const Field *field = type->fields; field && field < type->fields + type->field_count;
             field++) {
            if (!read_default_handles(reading, field->type, field->count, value + field->offset))
                return false;
        }
    }
    return true;
}

static bool
read_default(Reading *reading, TypeCopy *copy, const rh_field *record, const Field *field)
{
    const Type *element = field->type;
    if (!record->default_value && !element->defaults)
        return true;
    if (!copy->type.defaults)
        copy->type.defaults = reading_allocate(reading, &reading->scratch, 1, copy->type.size);
    if (!copy->type.defaults)
        return false;
    char *place = (char *)copy->type.defaults + field->offset;
    if (record->default_value)
        return reading_bytes(reading, ADDRESS(record->default_value), place, record->size) &&
               read_default_handles(reading, element, field->count, place);
    for (uint32_t i = 0; i < field->count; i++)
        memcpy(place + (size_t)i * element->size, element->defaults, element->size);
    return reading_charge(reading, record->size);
}

static bool describe_field(Reading *reading,
                           TypeCopy *copy,
                           const rh_field *record,
                           Field *field,
                           unsigned depth)
{
    const TypeCopy *element = read_type(reading, record->type, depth + 1);
    if (!element)
        return false;
    if (!element->type.size || !record->size || record->size % element->type.size)
        return reading_fail(reading,
                            "its %u bytes are not a whole number of %s",
                            record->size,
                            element->type.name);
    if ((uint64_t)record->offset + record->size > copy->type.size)
        return reading_fail(reading, "it lies outside its struct");
    copy->type.span_kinds |= element->type.span_kinds;
    field->type = &element->type;
    field->offset = record->offset;
    field->count = record->size / element->type.size;
    field->has_default = record->default_value != NULL;
    copy->weight += element->weight + MEMBER_WEIGHT + strlen(field->name);
    field->old_names = find_old_names(reading, copy, field->name, &field->old_name_count);
    return read_default(reading, copy, record, field);
}

static bool
read_field(Reading *reading, TypeCopy *copy, const rh_field *record, Field *field, unsigned depth)
{
    const char *declarator = reading_text(reading, record->declarator, "a field's name");
    if (!declarator)
        return false;
    size_t length = strcspn(declarator, "[ ");
    if (length > MAX_NAME)
        return reading_fail(reading, "a field's name has more than %d bytes", MAX_NAME);
    if (!(field->name = arena_substring(&reading->scratch, declarator, length)))
        return diag_no_memory(reading->diag);
    if (describe_field(reading, copy, record, field, depth) &&
        bounds_read(declarator, field, reading->diag))
        return true;
    diag_prefix(reading->diag, "%s.%s: ", copy->type.name, field->name);
    return false;
}

static bool read_fields(Reading *reading, TypeCopy *copy, const rh_type *record, unsigned depth)
{
    if (record->member_count > record->size)
        return reading_fail(reading, "%s has more fields than bytes", copy->type.name);
    Field *fields = reading_new(reading, &reading->scratch, Field, record->member_count);
    if (!fields)
        return false;
    copy->type.fields = fields;
    copy->type.field_count = record->member_count;
    for (uint32_t i = 0; i < record->member_count; i++) {
        rh_field field;
        if (!reading_element(reading,
                             record->members,
                             record->member_stride,
                             i,
                             &field,
                             sizeof field) ||
            !read_field(reading, copy, &field, &fields[i], depth))
            return false;
    }
    return true;
}

static bool read_enum_base(Reading *reading, TypeCopy *copy, const rh_type *record)
{
    rh_type base;
    TypeCopy unused;
    if (!read_head(reading, record->base, &base, &unused))
        return false;
    if ((base.kind != RH_KIND_INT && base.kind != RH_KIND_UINT) || base.size != record->size)
        return reading_fail(reading,
                            "enum %s must be stored in an integer type of its size",
                            copy->type.name);
    copy->type.is_signed = base.kind == RH_KIND_INT;
    return true;
}

static bool read_constants(Reading *reading, TypeCopy *copy, const rh_type *record)
{
    Constant *constants = reading_new(reading, &reading->scratch, Constant, record->member_count);
    if (!constants)
        return false;
    copy->type.constants = constants;
    copy->type.constant_count = record->member_count;
    for (uint32_t i = 0; i < record->member_count; i++) {
        rh_constant constant;
        if (!reading_element(reading,
                             record->members,
                             record->member_stride,
                             i,
                             &constant,
                             sizeof constant))
            return false;
        constants[i].value = constant.value;
        if (!(constants[i].name = reading_name(reading, constant.name, "a constant's name")))
            return false;
        copy->weight += MEMBER_WEIGHT + strlen(constants[i].name);
        constants[i].old_names =
            find_old_names(reading, copy, constants[i].name, &constants[i].old_name_count);
    }
    return true;
}

static bool read_item(Reading *reading, TypeCopy *copy, const rh_type *record, unsigned depth)
{
    const TypeCopy *item = read_type(reading, record->base, depth + 1);
    if (!item)
        return false;
    copy->type.item = &item->type;
    copy->weight += item->weight + MEMBER_WEIGHT;
    return true;
}

static bool read_body(Reading *reading, TypeCopy *copy, const rh_type *record, unsigned depth)
{
    if (!type_kind_is_known(&copy->type))
        return reading_fail_unknown(reading, "kind of type", record->kind);
    if (record->role > RH_ROLE_SERVICE)
        return reading_fail_unknown(reading, "role", record->role);
    if (!record->role != !copy->key)
        return reading_fail(reading, "%s needs both a key and a role, or neither", copy->type.name);
    if (record->size > MAX_TYPE_SIZE)
        return reading_fail(reading,
                            "%s has %u bytes, and the limit is %d",
                            copy->type.name,
                            record->size,
                            MAX_TYPE_SIZE);
    if (record->kind == RH_KIND_TEXT || record->kind == RH_KIND_LIST) {
        if (record->size != sizeof(BufferHandle))
            return reading_fail(reading, "%s must be a handle of 8 bytes", copy->type.name);
        copy->type.span_kinds = type_span_kind(&copy->type);
    }
    if (record->kind == RH_KIND_LIST)
        return read_item(reading, copy, record, depth);
    if (record->kind == RH_KIND_ENUM)
        return read_enum_base(reading, copy, record) && read_constants(reading, copy, record);
    return record->kind != RH_KIND_STRUCT || read_fields(reading, copy, record, depth);
}

// A type is cached only once it is complete. One that contains itself therefore fails the depth
// limit.
static TypeCopy *read_type(Reading *reading, const rh_type *pointer, unsigned depth)
{
    const MapEntry *known = pointer ? map_find(&reading->types, ADDRESS(pointer)) : NULL;
    if (known)
        return known->pointer;
    if (depth > MAX_TYPE_DEPTH) {
        (void)reading_fail(reading, "types nest more than %d deep", MAX_TYPE_DEPTH);
        return NULL;
    }
    rh_type record;
    TypeCopy *copy = reading_new(reading, &reading->scratch, TypeCopy, 1);
    if (!copy || !read_head(reading, pointer, &record, copy) ||
        !read_body(reading, copy, &record, depth))
        return NULL;
    copy->weight += copy->type.size + strlen(copy->type.name);
    if (copy->weight > MAX_MANIFEST_BYTES)
        copy->weight = MAX_MANIFEST_BYTES;
    MapEntry *entry = diag_allocated(reading->diag, map_put(&reading->types, ADDRESS(pointer)));
    if (!entry)
        return NULL;
    entry->pointer = copy;
    return copy;
}

TypeCopy *types_read(Reading *reading, const rh_type *pointer)
{
    return read_type(reading, pointer, 0);
}

static bool refuse_payload(Reading *reading, const char *name)
{
    return reading_fail(reading,
                        "its payload, %s, holds a text or a list, and those cannot pass between "
                        "threads; use a char array or a fixed array",
                        name);
}

bool types_check_payload(Reading *reading, const char *name, uint32_t size)
{
    if (strcmp(name, "rh_text") == 0)
        return refuse_payload(reading, name);
    Records records = reading_records(reading, RH_RECORD_TYPE);
    for (uint32_t i = 0; i < records.count; i++) {
        const rh_type *pointer = (const rh_type *)(uintptr_t)records.items[i].address;
        rh_type record;
        TypeCopy head;
        if (!read_head(reading, pointer, &record, &head))
            return false;
        if (record.size != size || strcmp(head.type.name, name) != 0)
            continue;
        const TypeCopy *copy = types_read(reading, pointer);
        if (!copy || type_has_buffers(&copy->type))
            return copy && refuse_payload(reading, name);
    }
    return true;
}

Layout *types_make_layout(Reading *reading,
                          const TypeCopy *copy,
                          uint32_t version,
                          rh_relation_rule relation)
{
    // Even the smallest layout is charged, so that the number of layouts is bounded too.
    if (!reading_charge(reading, copy->weight + 8 * (uint64_t)MEMBER_WEIGHT))
        return NULL;
    Type type = copy->type;
    type.relation = relation;
    return layout_create(&type, version, reading->diag);
}

Layout *types_read_struct(Reading *reading, const rh_type *pointer, const char *what)
{
    const TypeCopy *copy = types_read(reading, pointer);
    if (!copy)
        return NULL;
    if (copy->type.kind == RH_KIND_STRUCT)
        return types_make_layout(reading, copy, 0, 0);
    (void)reading_fail(reading, "%s must be a struct, which %s is not", what, copy->type.name);
    return NULL;
}
