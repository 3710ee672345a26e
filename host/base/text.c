#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool text_reserve(Text *text, size_t extra)
{
    if (text->failed)
        return false;
    if (extra < text->capacity - text->length)
        return true;
    size_t capacity = text->length * 2 + extra + 64;
    char *bytes = extra < SIZE_MAX / 4 ? realloc(text->bytes, capacity) : NULL;
    if (!bytes) {
        text->failed = true;
        return false;
    }
    bytes[text->length] = '\0';
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_bytes(Text *text, const void *bytes, size_t length)
{
    if (!length || !text_reserve(text, length))
        return;
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_vformat(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length > 0 && text_reserve(text, (size_t)length))
        text->length +=
            (size_t)vsnprintf(text->bytes + text->length, (size_t)length + 1, format, arguments);
}

static bool is_control(const unsigned char *character)
{
    if (character[0] == 0xc2)
        return character[1] < 0xa0;
    return character[0] == 0x7f ||
           (character[0] < ' ' && character[0] != '\n' && character[0] != '\t');
}

void text_add_printable(Text *text, const char *string)
{
    const char *end = string + strlen(string);
    const char *plain = string;
    for (const char *at = string; at < end;) {
        size_t length = utf8_character_length(at, (size_t)(end - at));
        if (length && !is_control((const unsigned char *)at)) {
            at += length;
            continue;
        }
        text_add_bytes(text, plain, (size_t)(at - plain));
        text_format(text, "\\x%02x", (unsigned char)*at);
        plain = ++at;
    }
    text_add_bytes(text, plain, (size_t)(end - plain));
}

void text_add_upper(Text *text, const char *string)
{
    for (const char *at = string; *at; at++)
        text_format(text, "%c", *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
}

const char *text_string(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

void text_clear(Text *text)
{
    text->length = 0;
    text->failed = false;
    if (text->bytes)
        text->bytes[0] = '\0';
}

void text_free(Text *text)
{
    free(text->bytes);
    *text = (Text){0};
}

size_t utf8_character_length(const char *bytes, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes;
    if (!available)
        return 0;
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] >= 0xf8 || length > available)
        return 0;
    uint32_t point = at[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (at[i] & 0x3fu);
    }
    bool is_surrogate = point >= 0xd800 && point < 0xe000;
    return point < smallest[length] || point > 0x10ffff || is_surrogate ? 0 : length;
}

bool utf8_is_valid(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t step = utf8_character_length(bytes + at, length - at);
        if (!step)
            return false;
        at += step;
    }
    return true;
}

bool utf8_is_printable(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        if ((unsigned char)bytes[at] < ' ' || bytes[at] == 0x7f)
            return false;
    }
    return utf8_is_valid(bytes, length);
}

size_t utf8_count(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        count += (bytes[at] & 0xc0) != 0x80;
    return count;
}

size_t utf8_mark_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool has_utf16_mark(const char *bytes, size_t length)
{
    return length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

bool has_suffix(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    return length >= strlen(suffix) && strcmp(string + length - strlen(suffix), suffix) == 0;
}
