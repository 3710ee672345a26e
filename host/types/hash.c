#include "types/hash.h"

#include "types/layout_print.h"
#include "types/number.h"

#include <inttypes.h>
#include <xxhash.h>

// How the form of a struct or a list names a type that it holds.
static void add_reference(const Type *type, Text *form)
{
    if (type_is_scalar(type))
        text_add(form, type_storage_name(type));
    else
        text_format(form, "%016" PRIx64, type->hash);
}

static void add_list(const Type *type, Text *form)
{
    text_add(form, "list ");
    add_reference(type->item, form);
    text_add(form, "\n");
}

static void add_struct(const Type *type, Text *form)
{
    text_format(form, "struct %u %u\n", type->size, type->align);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        text_format(form, "%s %u ", field->name, field->offset);
        add_reference(field->type, form);
        field_print_bounds(field, form);
        text_add(form, "\n");
    }
}

static void add_enum(const Type *type, Text *form)
{
    text_format(form, "enum %s\n", type_storage_name(type));
    for (uint32_t i = 0; i < type->constant_count; i++) {
        const Constant *constant = &type->constants[type->by_name[i]];
        char digits[INTEGER_TEXT_SIZE];
        integer_format(constant_value(type, constant), digits);
        text_format(form, "%s %s\n", constant->name, digits);
    }
}

static Text form_of(const Type *type)
{
    Text form = {0};
    if (type->kind == RH_KIND_STRUCT)
        add_struct(type, &form);
    else if (type->kind == RH_KIND_ENUM)
        add_enum(type, &form);
    else if (type->kind == RH_KIND_LIST)
        add_list(type, &form);
    else
        text_format(&form, "%s\n", type_storage_name(type));
    return form;
}

static bool finish(Text *form, uint64_t *hash)
{
    bool whole = !form->failed;
    *hash = XXH3_64bits(text_string(form), form->length);
    text_free(form);
    return whole;
}

bool hash_type(const Type *type, uint64_t *hash)
{
    Text form = form_of(type);
    return finish(&form, hash);
}

bool hash_layout(const Type *type, uint32_t version, uint64_t *hash)
{
    Text form = form_of(type);
    text_format(&form, "version %u\n", version);
    if (type->relation)
        text_format(&form, "relation %s\n", relation_rule_name(type->relation));
    return finish(&form, hash);
}
