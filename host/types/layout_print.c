#include "types/layout_print.h"

#include "types/number.h"
#include "types/value_json.h"
#include "json/write.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_DEFAULT = 60 // Bytes of JSON that are shown.
};

const char *type_label(const Type *type)
{
    return type_is_scalar(type) ? type_storage_name(type) : type->name;
}

void field_print_bounds(const Field *field, Text *text)
{
    for (uint32_t i = 0; i < field->dimension_count; i++)
        text_format(text, "[%u]", field->dimensions[i]);
}

void field_print_type(const Field *field, Text *text)
{
    text_add(text, type_label(field->type));
    field_print_bounds(field, text);
}

static void print_default(const Type *type, const Field *field, Text *text)
{
    json_t *json =
        field_to_json(type->literals, field, (const char *)type->defaults + field->offset);
    Text value = {0};
    json_text_write(json, 0, &value);
    text->failed |= value.failed;
    text_format(text, " = %s", value.length > LONGEST_DEFAULT ? "..." : text_string(&value));
    text_free(&value);
    json_decref(json);
}

static void print_fields(const Type *type, int indent, Text *text)
{
    int width = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        int length = (int)strlen(type->fields[i].name);
        width = length > width ? length : width;
    }
    for (uint32_t i = 0; i <= type->field_count; i++) {
        Hole hole = type_hole(type, i);
        if (hole.size)
            text_format(text,
                        "%*s%6u  (hole of %u byte%s)\n",
                        indent,
                        "",
                        hole.offset,
                        hole.size,
                        plural(hole.size));
        if (i == type->field_count)
            return;
        const Field *field = &type->fields[i];
        text_format(text, "%*s%6u  %-*s  ", indent, "", field->offset, width, field->name);
        field_print_type(field, text);
        if (field->has_default && type->defaults)
            print_default(type, field, text);
        for (uint32_t j = 0; j < field->old_name_count; j++)
            text_format(text, ", was %s", field->old_names[j]);
        text_add(text, "\n");
    }
}

static void print_members(const Type *type, int indent, Text *text)
{
    print_fields(type, indent, text);
    for (uint32_t i = 0; i < type->constant_count; i++) {
        char digits[INTEGER_TEXT_SIZE];
        integer_format(constant_value(type, &type->constants[i]), digits);
        text_format(text, "%*s%6s  %s\n", indent, "", digits, type->constants[i].name);
    }
}

static void print_heading(const Type *type, int indent, Text *text)
{
    text_format(text, "%*s", indent, "");
    if (type->kind == RH_KIND_STRUCT)
        text_format(text, "struct %s: size %u, align %u", type->name, type->size, type->align);
    else if (type->kind == RH_KIND_ENUM)
        text_format(text, "enum %s: %s", type->name, type_storage_name(type));
    else if (type->kind == RH_KIND_LIST)
        text_format(text, "list %s: of %s", type->name, type_label(type->item));
    else
        text_add(text, type_storage_name(type));
}

void layout_print(const Layout *layout, unsigned indent, Text *text)
{
    print_heading(layout->type, (int)indent, text);
    if (layout->type->relation)
        text_format(text, ", relation: %s", relation_rule_name(layout->type->relation));
    if (layout->version)
        text_format(text, ", layout version %u", layout->version);
    text_format(text, ", hash %016" PRIx64 "\n", layout->hash);
    print_members(layout->type, (int)indent, text);
    for (uint32_t i = 0; i < layout->nested_count; i++) {
        print_heading(layout->nested[i], (int)indent, text);
        text_add(text, "\n");
        print_members(layout->nested[i], (int)indent, text);
    }
}
