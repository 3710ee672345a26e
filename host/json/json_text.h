// JSON as people type and save it.
#ifndef JSON_JSON_TEXT_H
#define JSON_JSON_TEXT_H

#include "base/diag.h"
#include "base/text.h"

#include <jansson.h>

enum {
    MAX_JSON_VALUES = 1 << 26 // In one text. Once parsed, each takes from 40 to over 200 bytes.
};

// Parses any JSON value. A UTF-8 byte-order mark is skipped. A failure is RH_ERROR_BAD_VALUE, reads
// "ORIGIN:LINE:COLUMN: cause", and names a comment, a trailing comma, a repeated key or UTF-16 as
// such. With a NULL origin, for a text that is no file, it reads "column N: cause". An integer that
// is too big for Jansson becomes a string of its digits, which is how values spell one anyway.
json_t *json_text_parse(const char *origin, const char *bytes, size_t length, Diag *diag);

// Puts "ORIGIN:LINE:COLUMN: " before the message, for the place of a JSON Pointer in a text that
// json_text_parse accepted. If only a part of the pointer exists, that part's place is given.
void json_text_blame(const char *origin,
                     const char *bytes,
                     size_t length,
                     const char *pointer,
                     Diag *diag);

// The length of the string, mark or other run that starts the text, valid or not.
size_t json_text_token_length(const char *text);

// Adds the value on one line or, with an indent, on several. A real has the fewest digits that
// read back as the same number. NULL, for a value that could not be made, fails the text.
void json_text_write(const json_t *json, unsigned indent, Text *text);

// Adds UTF-8 as a JSON string, with every control character escaped.
void json_text_quote(const char *bytes, size_t length, Text *text);

// The double that has the fewest digits and still rounds to the finite float: 0.1 for 0.1f.
double float_shortest(float real);

// Both count from one, and a column counts characters.
typedef struct TextPlace {
    size_t line;
    size_t column;
} TextPlace;
TextPlace text_place(const char *bytes, size_t offset);

// A JSON string of any bytes, made printable first. NULL if out of memory.
json_t *json_printable(const char *string);

// The same of a text, which it frees.
json_t *json_take_text(Text *text);

// Adds the value to the message, cut short after `limit` bytes.
void diag_append_json(Diag *diag, const json_t *json, int limit);

#endif
