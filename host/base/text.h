// Text that grows. A zeroed Text is empty. Once an allocation fails, `failed` stays set and later
// additions do nothing, so a writer need only look at the end.
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/hints.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct Text {
    char *bytes; // NULL, or ended by a NUL.
    size_t length;
    size_t capacity;
    bool failed;
} Text;

// Makes room for `extra` more bytes and a NUL.
bool text_reserve(Text *text, size_t extra);
void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const void *bytes, size_t length);
PRINTF(2) void text_format(Text *text, const char *format, ...);
void text_vformat(Text *text, const char *format, va_list arguments);
// Adds the string with control characters (but for newline and tab) and bytes that are not UTF-8
// written as \xNN, so that it is safe on a terminal and in JSON.
void text_add_printable(Text *text, const char *string);

// Adds the string with its ASCII letters in upper case.
void text_add_upper(Text *text, const char *string);

// Never NULL.
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);

// The length of the UTF-8 character at `bytes`, or zero if there is none.
size_t utf8_character_length(const char *bytes, size_t available);
bool utf8_is_valid(const char *bytes, size_t length);
// Whether it is also free of ASCII control characters, as a name must be.
bool utf8_is_printable(const char *bytes, size_t length);
// In characters.
size_t utf8_count(const char *bytes, size_t length);

// How many bytes at the start are UTF-8's byte-order mark.
size_t utf8_mark_length(const char *bytes, size_t length);
bool has_utf16_mark(const char *bytes, size_t length);

static inline bool has_prefix(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool has_suffix(const char *string, const char *suffix);

// The ending of a regular English noun.
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
