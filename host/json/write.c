// The writers of Jansson and YAJL give a real 17 digits or more, and leave some control characters
// bare, where answers go to terminals.
#include "json/write.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NUMBER_TEXT_SIZE = 40,
    // Outside these powers of ten a real is written with an exponent.
    SMALLEST_PLAIN = -5,
    LARGEST_PLAIN = 15,
};

// ---- Numbers. Digits are laid out here because printf's decimal point follows the locale. ----

// Adds number / 10^decimals.
static void add_digits(uint64_t number, int decimals, Text *text)
{
    char digits[NUMBER_TEXT_SIZE];
    char *at = digits + sizeof digits;
    for (int count = 0; number || count <= decimals; count++, number /= 10) {
        if (count && count == decimals)
            *--at = '.';
        *--at = (char)('0' + number % 10);
    }
    text_add_bytes(text, at, (size_t)(digits + sizeof digits - at));
}

static bool reads_back(double rounded, double real, bool is_float)
{
    return (is_float ? (float)rounded : rounded) == real;
}

// Most reals are below a million and have a few decimals. Those need no printf and strtod, which
// take twenty times as long: the division of two exact numbers rounds just as strtod would.
static bool add_short_real(double real, bool is_float, Text *text)
{
    if (real >= 1e6 || (real && real < 1e-4))
        return false;
    double scale = 10;
    for (int decimals = 1; decimals <= 9; decimals++) {
        double scaled = rint(real * scale);
        if (reads_back(scaled / scale, real, is_float)) {
            add_digits((uint64_t)scaled, decimals, text);
            return true;
        }
        scale *= 10;
    }
    return false;
}

// Writes as %e does, with as few digits as read back the same. There may be zeroes at their end.
static void round_shortest(double real, bool is_float, char text[NUMBER_TEXT_SIZE])
{
    // If fewer digits than the type always holds would do, this many are those and zeroes.
    int digits = is_float ? FLT_DIG : DBL_DIG;
    if (real < (is_float ? FLT_MIN : DBL_MIN))
        digits = 1;
    for (;; digits++) {
        snprintf(text, NUMBER_TEXT_SIZE, "%.*e", digits - 1, real);
        if (reads_back(strtod(text, NULL), real, is_float) || digits == DBL_DECIMAL_DIG)
            return;
    }
}

static void add_any_real(double real, bool is_float, Text *text)
{
    static const char zeroes[] = "0000000000000000";
    char scientific[NUMBER_TEXT_SIZE];
    round_shortest(real, is_float, scientific);
    char digits[NUMBER_TEXT_SIZE] = "";
    int count = 0;
    const char *at = scientific;
    for (; *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9')
            digits[count++] = *at;
    }
    while (count > 1 && digits[count - 1] == '0')
        digits[--count] = '\0';
    int power = (int)strtol(at + 1, NULL, 10);
    if (power < SMALLEST_PLAIN || power > LARGEST_PLAIN)
        text_format(text, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, power);
    else if (power < 0)
        text_format(text, "0.%.*s%s", -power - 1, zeroes, digits);
    else if (count <= power + 1)
        text_format(text, "%s%.*s.0", digits, power + 1 - count, zeroes);
    else
        text_format(text, "%.*s.%s", power + 1, digits, digits + power + 1);
}

// ---- Strings ----

void json_text_quote(const char *bytes, size_t length, Text *text)
{
    static const char specials[] = "\"\\\n\r\t";
    static const char letters[] = "\"\\nrt";
    const unsigned char *string = (const unsigned char *)bytes;
    size_t plain = 0;
    text_add(text, "\"");
    for (size_t at = 0; at < length; at++) {
        unsigned char byte = string[at];
        bool is_high_control = byte == 0xc2 && at + 1 < length && string[at + 1] < 0xa0;
        if (byte >= ' ' && byte != '"' && byte != '\\' && byte != 0x7f && !is_high_control)
            continue;
        text_add_bytes(text, bytes + plain, at - plain);
        const char *special = memchr(specials, byte, sizeof specials - 1);
        at += is_high_control;
        if (special)
            text_format(text, "\\%c", letters[special - specials]);
        else
            text_format(text, "\\u%04x", string[at]);
        plain = at + 1;
    }
    text_add_bytes(text, bytes + plain, length - plain);
    text_add(text, "\"");
}

// ---- The writer ----

static void start_line(const JsonWriter *writer)
{
    static const char spaces[] = "                                ";
    text_add(writer->text, "\n");
    for (size_t left = (size_t)writer->indent * writer->depth; left;) {
        size_t count = left < sizeof spaces - 1 ? left : sizeof spaces - 1;
        text_add_bytes(writer->text, spaces, count);
        left -= count;
    }
}

// Adds what must come before a key or a value, and gives the text to add that to.
static Text *start_piece(JsonWriter *writer)
{
    if (!writer->after_key && writer->needs_comma)
        text_add(writer->text, writer->indent ? "," : ", ");
    if (!writer->after_key && writer->indent && writer->depth)
        start_line(writer);
    writer->after_key = false;
    writer->needs_comma = true;
    return writer->text;
}

void json_write_open(JsonWriter *writer, char bracket)
{
    text_add_bytes(start_piece(writer), &bracket, 1);
    writer->depth++;
    writer->needs_comma = false;
}

void json_write_close(JsonWriter *writer, char bracket)
{
    writer->depth--;
    if (writer->indent && writer->needs_comma)
        start_line(writer);
    text_add_bytes(writer->text, &bracket, 1);
    writer->needs_comma = true;
}

static void write_key(JsonWriter *writer, const char *key, size_t length)
{
    json_write_bytes(writer, key, length);
    text_add(writer->text, ": ");
    writer->after_key = true;
}

void json_write_key(JsonWriter *writer, const char *key)
{
    write_key(writer, key, strlen(key));
}

void json_write_string(JsonWriter *writer, const char *string)
{
    if (string)
        json_write_bytes(writer, string, strlen(string));
    else
        json_write_literal(writer, "null");
}

void json_write_bytes(JsonWriter *writer, const char *bytes, size_t length)
{
    json_text_quote(bytes, length, start_piece(writer));
}

void json_write_literal(JsonWriter *writer, const char *literal)
{
    text_add(start_piece(writer), literal);
}

void json_write_integer(JsonWriter *writer, int64_t integer)
{
    json_write_literal(writer, integer < 0 ? "-" : "");
    add_digits(integer < 0 ? -(uint64_t)integer : (uint64_t)integer, 0, writer->text);
}

void json_write_real(JsonWriter *writer, double real, bool is_float)
{
    json_write_literal(writer, signbit(real) ? "-" : "");
    if (!add_short_real(fabs(real), is_float, writer->text))
        add_any_real(fabs(real), is_float, writer->text);
}

void json_write_token(JsonWriter *writer, const JsonToken *token)
{
    if (token->kind == TOKEN_OBJECT || token->kind == TOKEN_ARRAY)
        json_write_open(writer, token->text[0]);
    else if (token->kind == TOKEN_END)
        json_write_close(writer, token->text[0]);
    else if (token->kind == TOKEN_KEY)
        write_key(writer, token->text, token->length);
    else if (token->kind == TOKEN_STRING)
        json_write_bytes(writer, token->text, token->length);
    else
        text_add_bytes(start_piece(writer), token->text, token->length);
}

// ---- Trees ----

static void write_array(JsonWriter *writer, const json_t *array)
{
    json_write_open(writer, '[');
    for (size_t i = 0; i < json_array_size(array); i++)
        json_write_tree(writer, json_array_get(array, i));
    json_write_close(writer, ']');
}

static void write_object(JsonWriter *writer, const json_t *object)
{
    const char *key;
    json_t *member;
    json_write_open(writer, '{');
    json_object_foreach ((json_t *)object, key, member) {
        json_write_key(writer, key);
        json_write_tree(writer, member);
    }
    json_write_close(writer, '}');
}

void json_write_tree(JsonWriter *writer, const json_t *json)
{
    writer->text->failed |= !json;
    if (json_is_object(json))
        write_object(writer, json);
    else if (json_is_array(json))
        write_array(writer, json);
    else if (json_is_string(json))
        json_write_bytes(writer, json_string_value(json), json_string_length(json));
    else if (json_is_integer(json))
        json_write_integer(writer, json_integer_value(json));
    else if (json_is_real(json))
        json_write_real(writer, json_real_value(json), false);
    else if (json_is_boolean(json))
        json_write_literal(writer, json_is_true(json) ? "true" : "false");
    else
        json_write_literal(writer, "null");
}

void json_text_write(const json_t *json, unsigned indent, Text *text)
{
    json_write_tree(&(JsonWriter){.text = text, .indent = indent}, json);
}

json_t *json_printable(const char *string)
{
    Text text = {0};
    text_add_printable(&text, string);
    json_t *json = text.failed ? NULL : json_string(text_string(&text));
    text_free(&text);
    return json;
}

json_t *json_take_text(Text *text)
{
    json_t *json = text->failed ? NULL : json_printable(text_string(text));
    text_free(text);
    return json;
}

void diag_append_json(Diag *diag, const json_t *json, int limit)
{
    Text text = {0};
    json_text_write(json, 0, &text);
    diag_append(diag,
                "%.*s%s",
                limit,
                text_string(&text),
                text.length > (size_t)limit ? "..." : "");
    text_free(&text);
}
