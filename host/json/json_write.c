// Jansson's own writer gives every real 17 digits, and leaves some control characters bare.
#include "json/json_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REAL_TEXT_SIZE = 40,
    // Outside these powers of ten a real is written with an exponent.
    SMALLEST_PLAIN = -5,
    LARGEST_PLAIN = 15,
};

// Writes as %e does, with as few digits as read back the same. There may be zeroes at their end.
static double round_shortest(double real, bool is_float, char text[REAL_TEXT_SIZE])
{
    // If fewer digits than the type always holds would do, this many are those and zeroes.
    int digits = is_float ? FLT_DIG : DBL_DIG;
    if (fabs(real) < (is_float ? FLT_MIN : DBL_MIN))
        digits = 1;
    for (;; digits++) {
        snprintf(text, REAL_TEXT_SIZE, "%.*e", digits - 1, real);
        double rounded = strtod(text, NULL);
        if ((is_float ? (float)rounded : rounded) == real || digits == DBL_DECIMAL_DIG)
            return rounded;
    }
}

double float_shortest(float real)
{
    if (fabsf(real) < 1e6f && real == truncf(real))
        return real;
    char text[REAL_TEXT_SIZE];
    return round_shortest(real, true, text);
}

// The digits are laid out here because printf's decimal point follows the locale.
static void write_real(double real, Text *text)
{
    static const char zeroes[] = "0000000000000000";
    char scientific[REAL_TEXT_SIZE];
    round_shortest(real, false, scientific);
    char digits[REAL_TEXT_SIZE] = "";
    int count = 0;
    const char *at = scientific;
    for (; *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9')
            digits[count++] = *at;
    }
    while (count > 1 && digits[count - 1] == '0')
        digits[--count] = '\0';
    int power = (int)strtol(at + 1, NULL, 10);
    if (signbit(real))
        text_add(text, "-");
    if (power < SMALLEST_PLAIN || power > LARGEST_PLAIN)
        text_format(text, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, power);
    else if (power < 0)
        text_format(text, "0.%.*s%s", -power - 1, zeroes, digits);
    else if (count <= power + 1)
        text_format(text, "%s%.*s.0", digits, power + 1 - count, zeroes);
    else
        text_format(text, "%.*s.%s", power + 1, digits, digits + power + 1);
}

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

static void write_value(const json_t *json, unsigned indent, unsigned depth, Text *text);

static void start_line(unsigned spaces, Text *text)
{
    text_format(text, "\n%*s", (int)spaces, "");
}

static void start_member(size_t index, unsigned spaces, Text *text)
{
    if (index)
        text_add(text, spaces ? "," : ", ");
    if (spaces)
        start_line(spaces, text);
}

static void write_array(const json_t *array, unsigned indent, unsigned depth, Text *text)
{
    size_t count = json_array_size(array);
    text_add(text, "[");
    for (size_t i = 0; i < count; i++) {
        start_member(i, indent * (depth + 1), text);
        write_value(json_array_get(array, i), indent, depth + 1, text);
    }
    if (indent && count)
        start_line(indent * depth, text);
    text_add(text, "]");
}

static void write_object(const json_t *object, unsigned indent, unsigned depth, Text *text)
{
    size_t count = 0;
    const char *key;
    json_t *member;
    text_add(text, "{");
    json_object_foreach ((json_t *)object, key, member) {
        start_member(count++, indent * (depth + 1), text);
        json_text_quote(key, strlen(key), text);
        text_add(text, ": ");
        write_value(member, indent, depth + 1, text);
    }
    if (indent && count)
        start_line(indent * depth, text);
    text_add(text, "}");
}

static void write_value(const json_t *json, unsigned indent, unsigned depth, Text *text)
{
    if (json_is_object(json))
        write_object(json, indent, depth, text);
    else if (json_is_array(json))
        write_array(json, indent, depth, text);
    else if (json_is_string(json))
        json_text_quote(json_string_value(json), json_string_length(json), text);
    else if (json_is_integer(json))
        text_format(text, "%" JSON_INTEGER_FORMAT, json_integer_value(json));
    else if (json_is_real(json))
        write_real(json_real_value(json), text);
    else
        text_add(text, json_is_true(json) ? "true" : json_is_false(json) ? "false" : "null");
}

void json_text_write(const json_t *json, unsigned indent, Text *text)
{
    text->failed |= !json;
    write_value(json, indent, 0, text);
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
