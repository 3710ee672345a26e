// Prints layouts and their parts for people to read.
#ifndef TYPES_LAYOUT_PRINT_H
#define TYPES_LAYOUT_PRINT_H

#include "base/text.h"
#include "types/type.h"

// Adds a line with the size, alignment and hash, a line for each field and hole, and then each
// nested struct and enum once. Every line starts with `indent` spaces and ends in a newline.
void layout_print(const Layout *layout, unsigned indent, Text *text);

// "f32", "u8", "bool", "char", "entity", or the name of a struct or an enum.
const char *type_label(const Type *type);

// Adds the field's type with its bounds: "f32[4][4]".
void field_print_type(const Field *field, Text *text);
// Adds the bounds alone.
void field_print_bounds(const Field *field, Text *text);

#endif
