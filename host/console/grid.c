#include "console/grid.h"

#include "json/write.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_GRID_COLUMNS = 8,
    WIDEST_COLUMN = 40, // A longer cell pushes the rest of its own line along.
};

static bool is_plain_string(const json_t *value)
{
    return json_string_length(value) && !strpbrk(json_string_value(value), "\n\t");
}

void grid_add_cell(const json_t *value, Text *text)
{
    if (!value || json_is_null(value)) {
        text_add(text, "-");
    } else if (json_is_boolean(value)) {
        text_add(text, json_is_true(value) ? "yes" : "no");
    } else if (is_plain_string(value)) {
        text_add_printable(text, json_string_value(value));
    } else if (json_is_string(json_array_get(value, 0))) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            text_add(text, i ? ", " : "");
            grid_add_cell(json_array_get(value, i), text);
        }
    } else {
        json_text_write(value, 0, text);
    }
}

// A NULL row is the headings. Gives the width in characters.
static size_t add_measured(const json_t *row, const char *key, Text *text)
{
    size_t start = text->length;
    if (row)
        grid_add_cell(json_object_get(row, key), text);
    else
        text_add_upper(text, key);
    return utf8_count(text_string(text) + start, text->length - start);
}

static size_t column_width(const json_t *rows, const char *key, bool headed, Text *text)
{
    size_t widest = headed ? strlen(key) : 0;
    Text cell = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        text_clear(&cell);
        size_t width = add_measured(json_array_get(rows, i), key, &cell);
        text->failed |= cell.failed;
        if (width > widest && width <= WIDEST_COLUMN)
            widest = width;
    }
    text_free(&cell);
    return widest;
}

static void add_row(const json_t *row, const char *const *keys, const size_t *widths, Text *text)
{
    for (size_t i = 0; keys[i]; i++) {
        size_t width = add_measured(row, keys[i], text);
        if (keys[i + 1])
            text_format(text, "%*s  ", width < widths[i] ? (int)(widths[i] - width) : 0, "");
    }
    text_add(text, "\n");
}

void grid_add_rows(const json_t *rows, const char *const *keys, bool headed, Text *text)
{
    size_t widths[MAX_GRID_COLUMNS] = {0};
    for (size_t i = 0; keys[i] && keys[i + 1]; i++) {
        assert(i < MAX_GRID_COLUMNS);
        widths[i] = column_width(rows, keys[i], headed, text);
    }
    if (headed && json_array_size(rows))
        add_row(NULL, keys, widths, text);
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_row(json_array_get(rows, i), keys, widths, text);
}
