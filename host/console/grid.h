// JSON as printable text for people: single values, and arrays of objects as tables.
#ifndef CONSOLE_GRID_H
#define CONSOLE_GRID_H

#include "base/text.h"

#include <jansson.h>

// Adds the value on one line, for the eye: a plain string without quotes, "yes" or "no", a list of
// strings with commas, and "-" for null.
void grid_add_cell(const json_t *value, Text *text);

// Adds a line for each object, with the members that `keys` names in aligned columns, under a line
// of headings if `headed`. The keys end in NULL.
void grid_add_rows(const json_t *rows, const char *const *keys, bool headed, Text *text);
#define grid_add(rows, text, ...) \
    grid_add_rows(rows, (const char *const[]){__VA_ARGS__, NULL}, true, text)

#endif
