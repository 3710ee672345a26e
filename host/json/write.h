// Writes JSON text: a piece at a time, or from a tree of Jansson's values.
#ifndef JSON_WRITE_H
#define JSON_WRITE_H

#include "json/scan.h"

#include <jansson.h>

// Start with {.text = text}. A lack of memory shows as text->failed. The caller may empty the text
// between calls, having sent it on.
typedef struct JsonWriter {
    Text *text;
    unsigned indent; // Spaces for each level. With zero, all is on one line.
    unsigned depth;
    bool needs_comma;
    bool after_key;
} JsonWriter;

// The bracket is '{' or '[', and then '}' or ']'.
void json_write_open(JsonWriter *writer, char bracket);
void json_write_close(JsonWriter *writer, char bracket);
void json_write_key(JsonWriter *writer, const char *key);

// UTF-8. NULL is written as null.
void json_write_string(JsonWriter *writer, const char *string);
void json_write_bytes(JsonWriter *writer, const char *bytes, size_t length);
// A value that is spelt already, such as "true" or an integer's digits.
void json_write_literal(JsonWriter *writer, const char *literal);
void json_write_integer(JsonWriter *writer, int64_t integer);
// A finite number, in the fewest digits that read back as the same double, or float: 0.1 for 0.1f.
void json_write_real(JsonWriter *writer, double real, bool is_float);
// What a scan has read, laid out anew.
void json_write_token(JsonWriter *writer, const JsonToken *token);
// NULL, for a value that could not be made, fails the text.
void json_write_tree(JsonWriter *writer, const json_t *json);

// Adds a whole tree to the text.
void json_text_write(const json_t *json, unsigned indent, Text *text);

// Adds UTF-8 as a JSON string, with every control character escaped.
void json_text_quote(const char *bytes, size_t length, Text *text);

// A JSON string of any bytes, made printable first. NULL if out of memory.
json_t *json_printable(const char *string);

// The same of a text, which it frees.
json_t *json_take_text(Text *text);

// Adds the value to the message, cut short after `limit` bytes.
void diag_append_json(Diag *diag, const json_t *json, int limit);

#endif
