// Jansson parses. This finds places in the text, of which Jansson keeps none, and words its errors.
#include "json/json_text.h"

#include "types/number.h"

#include "base/array.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct Cursor {
    const char *at;
    const char *end;
} Cursor;

static bool starts_with(Cursor cursor, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(cursor.end - cursor.at) >= length && memcmp(cursor.at, prefix, length) == 0;
}

static Cursor whole_text(const char *bytes, size_t length)
{
    const char *start = length ? bytes : "";
    return (Cursor){start + utf8_mark_length(start, length), start + length};
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

// A string, a mark of punctuation, or a run of anything else. It is empty at the end of the text.
static Cursor next_token(Cursor *cursor)
{
    const char *at = cursor->at;
    while (at < cursor->end && is_one_of(*at, " \t\r\n"))
        at++;
    const char *start = at;
    if (at < cursor->end && *at == '"') {
        for (at++; at < cursor->end && *at != '"'; at++)
            at += *at == '\\' && at + 1 < cursor->end;
        at += at < cursor->end;
    } else if (at < cursor->end && is_one_of(*at, "{}[],:")) {
        at++;
    } else {
        while (at < cursor->end && !is_one_of(*at, " \t\r\n{}[],:\""))
            at++;
    }
    cursor->at = at;
    return (Cursor){start, at};
}

static bool is_mark(Cursor token, const char *marks)
{
    return token.at < token.end && is_one_of(*token.at, marks);
}

static bool is_closed_string(Cursor token)
{
    const char *at = token.at + 1;
    while (at + 1 < token.end)
        at += 1 + (*at == '\\');
    return at < token.end && *at == '"';
}

size_t json_text_token_length(const char *text)
{
    Cursor rest = {text, text + strlen(text)};
    return (size_t)(next_token(&rest).end - text);
}

TextPlace text_place(const char *bytes, size_t offset)
{
    TextPlace place = {1, 1};
    for (size_t i = 0; i < offset; i++) {
        if (bytes[i] == '\n' && i && bytes[i - 1] == '\r')
            continue;
        if (bytes[i] == '\n' || bytes[i] == '\r')
            place = (TextPlace){place.line + 1, 1};
        else if ((bytes[i] & 0xc0) != 0x80)
            place.column++;
    }
    return place;
}

static void prefix_place(const char *origin, Cursor text, const char *at, Diag *diag)
{
    TextPlace place = text_place(text.at, (size_t)(at - text.at));
    if (origin)
        diag_prefix(diag, "%s:%zu:%zu: ", origin, place.line, place.column);
    else if (place.line > 1)
        diag_prefix(diag, "line %zu, column %zu: ", place.line, place.column);
    else
        diag_prefix(diag, "column %zu: ", place.column);
}

// What Jansson's message would leave unsaid of the token that it stopped in, or NULL.
static const char *name_cause(Cursor token, char stopped_at, const json_error_t *error)
{
    enum json_error_code code = json_error_code(error);
    if (code == json_error_stack_overflow)
        return "arrays and objects nest too deep";
    if (code == json_error_null_character || code == json_error_null_byte_in_key)
        return "a string cannot hold \\u0000";
    if (code == json_error_invalid_utf8)
        return "the text is not UTF-8";
    if (is_mark(token, "\""))
        return NULL;
    if (is_one_of(stopped_at, "/#"))
        return "JSON does not allow a comment";
    if (is_mark(token, "'"))
        return "a JSON string takes double quotes";
    if (starts_with(token, "NaN") || starts_with(token, "Infinity") ||
        starts_with(token, "-Infinity"))
        return "NaN and the infinities are strings in JSON: put them in double quotes";
    if (starts_with(token, "\xc2\xa0"))
        return "a no-break space is not white space in JSON";
    return NULL;
}

// Gives the place.
static const char *explain(Cursor text, const json_error_t *error, Diag *diag)
{
    size_t length = (size_t)(text.end - text.at);
    const char *stop =
        text.at + ((size_t)error->position < length ? (size_t)error->position : length);
    Cursor rest = text;
    Cursor before = {text.at, text.at};
    Cursor token = next_token(&rest);
    while (token.end < stop) {
        before = token;
        token = next_token(&rest);
    }
    enum json_error_code code = json_error_code(error);
    const char *cause = name_cause(token, stop > text.at ? stop[-1] : '\0', error);
    if (code == json_error_invalid_syntax && is_mark(before, ",") && is_mark(token, "]}")) {
        diag_set(diag, RH_ERROR_BAD_VALUE, "JSON does not allow a trailing comma");
        return before.at;
    }
    if (code == json_error_duplicate_key)
        diag_set(diag,
                 RH_ERROR_BAD_VALUE,
                 "repeated key %.*s",
                 (int)(token.end - token.at),
                 token.at);
    else if (cause)
        diag_set(diag, RH_ERROR_BAD_VALUE, "%s", cause);
    else
        diag_set(diag, RH_ERROR_BAD_VALUE, "invalid JSON: %s", error->text);
    if (code == json_error_stack_overflow)
        diag->code = RH_ERROR_LIMIT;
    return code == json_error_invalid_utf8 || code == json_error_premature_end_of_input ? stop
                                                                                        : token.at;
}

static bool check_encoding(Cursor text, Diag *diag)
{
    bool has_mark = has_utf16_mark(text.at, (size_t)(text.end - text.at));
    if (has_mark || (text.end - text.at >= 2 && !text.at[0] != !text.at[1]))
        return diag_fail(diag, RH_ERROR_BAD_VALUE, "the text is UTF-16; save it as UTF-8");
    Cursor first = next_token(&text);
    return first.at < first.end ||
           diag_fail(diag, RH_ERROR_BAD_VALUE, "expected JSON, but the text is empty");
}

// Jansson's lexer ignores a failure to grow its buffer for tokens, and then misreads, asserts or
// reads past the end. So it is first fed a string of spaces, which grows the buffer beyond any
// token of the text, and the feed stops within that string if the growth fails.
typedef struct Primer {
    const char *opening; // Ends in the string's first quote.
    const char *joint;   // Starts with its second.
    const char *closing; // Follows the text.
} Primer;

typedef struct Feed {
    Cursor pieces[4];
    size_t piece;
    size_t spaces; // Still to come after the first piece.
} Feed;

static size_t feed_more(void *buffer, size_t capacity, void *user)
{
    Feed *feed = user;
    if (feed->piece == LENGTH(feed->pieces) || (feed->piece == 1 && errno == ENOMEM))
        return 0;
    if (feed->piece == 1 && feed->spaces) {
        size_t count = MIN(feed->spaces, capacity);
        memset(buffer, ' ', count);
        feed->spaces -= count;
        return count;
    }
    Cursor *piece = &feed->pieces[feed->piece];
    size_t count = MIN((size_t)(piece->end - piece->at), capacity);
    memcpy(buffer, piece->at, count);
    piece->at += count;
    feed->piece += piece->at == piece->end;
    return count;
}

static Cursor piece_of(const char *string)
{
    return (Cursor){string, string + strlen(string)};
}

// An error's position counts from `start`, which is at or before the text.
static json_t *
load_primed(Primer primer, const char *start, Cursor text, size_t flags, json_error_t *error)
{
    // The buffer doubles just before a power of two, so not for the string's closing quote.
    size_t spaces = 16;
    Cursor rest = text;
    for (Cursor token = next_token(&rest); token.at < token.end; token = next_token(&rest)) {
        while (spaces < (size_t)(token.end - token.at))
            spaces *= 2;
    }
    Feed feed = {
        .pieces = {piece_of(primer.opening),
                   piece_of(primer.joint),
                   text,
                   piece_of(primer.closing)},
        .spaces = spaces,
    };
    errno = 0;
    json_t *json = json_load_callback(feed_more, &feed, flags, error);
    size_t added = strlen(primer.opening) + spaces + strlen(primer.joint);
    size_t position = MAX((unsigned)error->position, added) - added;
    error->position = (int)(position + (size_t)(text.at - start));
    return json;
}

// The spaces become the first item or key, so that errors and depths are those of the text itself.
static json_t *load_container(Cursor text, size_t flags, json_error_t *error)
{
    static const Primer arrays[] = {{"[\"", "\",", ""}, {"[\"", "\"", ""}};
    static const Primer objects[] = {{"{\"", "\":0,", ""}, {"{\"", "\":0 ", ""}};
    Cursor inside = text;
    bool is_array = is_mark(next_token(&inside), "[");
    Cursor ahead = inside;
    bool is_empty = is_mark(next_token(&ahead), is_array ? "]" : "}");
    json_t *json =
        load_primed((is_array ? arrays : objects)[is_empty], text.at, inside, flags, error);
    if (json && is_array)
        json_array_remove(json, 0);
    else if (json)
        json_object_del(json, json_object_iter_key(json_object_iter(json)));
    return json;
}

static json_t *load_scalar(Cursor text, size_t flags, json_error_t *error)
{
    Cursor rest = text;
    Cursor token = next_token(&rest);
    bool is_open = is_mark(token, "\"") && !is_closed_string(token);
    json_t *pair =
        load_primed((Primer){"[\"", "\",", is_open ? "" : "]"}, text.at, token, flags, error);
    json_t *json = json_incref(json_array_get(pair, 1));
    json_decref(pair);
    if (!json) {
        // Jansson took a run such as 1x for two tokens, and speaks of a bracket that is ours.
        if (starts_with(piece_of(error->text), "']' expected"))
            strcpy(error->text, "invalid token");
        return NULL;
    }
    Cursor ahead = rest;
    if (next_token(&ahead).at == text.end)
        return json;
    json_decref(json);
    // This fails, with Jansson's words for what follows the value.
    return load_primed((Primer){"[\"", "\"]", ""}, text.at, rest, flags, error);
}

static json_t *load(Cursor text, size_t flags, json_error_t *error, bool *starved)
{
    // Jansson asserts on a real if the locale's decimal point is longer than a byte. Any other
    // locale stays, since Jansson asks localeconv, whose answer all threads share.
    locale_t plain = strlen(nl_langinfo(RADIXCHAR)) > 1 ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    locale_t before = uselocale(plain);
    flags |= JSON_REJECT_DUPLICATES;
    Cursor ahead = text;
    json_t *json = is_mark(next_token(&ahead), "[{") ? load_container(text, flags, error)
                                                     : load_scalar(text, flags, error);
    // Jansson reports few of its failed allocations as such.
    *starved = !json && (errno == ENOMEM || !error->text[0] ||
                         json_error_code(error) == json_error_out_of_memory);
    uselocale(before);
    if (plain)
        freelocale(plain);
    return json;
}

static bool is_huge_integer(Cursor token)
{
    for (const char *at = token.at; at < token.end; at++) {
        if (!is_one_of(*at, "-0123456789"))
            return false;
    }
    char digits[INTEGER_TEXT_SIZE] = "";
    size_t length = (size_t)(token.end - token.at);
    memcpy(digits, token.at, length < sizeof digits ? length : sizeof digits - 1);
    Integer integer;
    return integer_parse(digits, &integer) && (integer > INT64_MAX || integer < INT64_MIN);
}

static json_t *load_with_huge_integers(Cursor text, json_error_t *error, bool *starved)
{
    // Any other error must be found in the text as it stands, for its place to be right.
    json_t *json = load(text, JSON_DECODE_INT_AS_REAL, error, starved);
    if (!json)
        return NULL;
    json_decref(json);
    Text quoted = {0};
    for (Cursor token = next_token(&text); token.at < token.end; token = next_token(&text)) {
        const char *quote = is_huge_integer(token) ? "\"" : "";
        text_add(&quoted, quote);
        text_add_bytes(&quoted, token.at, (size_t)(token.end - token.at));
        text_add(&quoted, quote);
    }
    json = quoted.failed ? NULL : load(whole_text(quoted.bytes, quoted.length), 0, error, starved);
    *starved = !json;
    text_free(&quoted);
    return json;
}

// Counts commas and opening brackets, of which one comes before each value but the outermost.
static bool check_value_count(Cursor text, const char **at, Diag *diag)
{
    if (text.end - text.at < MAX_JSON_VALUES)
        return true;
    bool in_string = false;
    uint32_t count = 1;
    for (const char *next = text.at; next < text.end; next++) {
        in_string ^= *next == '"';
        count += !in_string && (*next == ',' || *next == '[' || *next == '{');
        next += *next == '\\' && next + 1 < text.end;
        if (count > MAX_JSON_VALUES) {
            *at = next;
            return diag_fail(diag,
                             RH_ERROR_LIMIT,
                             "there are more than %d values",
                             MAX_JSON_VALUES);
        }
    }
    return true;
}

json_t *json_text_parse(const char *origin, const char *bytes, size_t length, Diag *diag)
{
    Cursor text = whole_text(bytes, length);
    const char *at = text.at;
    if (!check_encoding(text, diag) || !check_value_count(text, &at, diag)) {
        prefix_place(origin, text, at, diag);
        return NULL;
    }
    json_error_t error;
    bool starved;
    json_t *json = load(text, 0, &error, &starved);
    if (!json && !starved && json_error_code(&error) == json_error_numeric_overflow)
        json = load_with_huge_integers(text, &error, &starved);
    if (starved)
        (void)diag_no_memory(diag);
    else if (!json)
        prefix_place(origin, text, explain(text, &error, diag), diag);
    return json;
}

// Skips a value and the comma after it. False if it was the last of its array or object.
static bool skip_value(Cursor *cursor)
{
    size_t depth = 0;
    for (Cursor token = next_token(cursor); token.at < token.end; token = next_token(cursor)) {
        if (!depth && is_mark(token, ",]}"))
            return is_mark(token, ",");
        depth += is_mark(token, "[{");
        depth -= is_mark(token, "]}");
    }
    return false;
}

// `step` is the rest of a JSON Pointer, after a slash.
static bool step_spells(const char *step, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++, step++) {
        if (!*step || *step == '/')
            return false;
        char wanted = *step;
        if (wanted == '~' && is_one_of(step[1], "01"))
            wanted = *++step == '0' ? '~' : '/';
        if (name[i] != wanted)
            return false;
    }
    return !*step || *step == '/';
}

static bool step_names(const char *step, Cursor key)
{
    size_t length = (size_t)(key.end - key.at);
    if (!memchr(key.at, '\\', length))
        return length >= 2 && step_spells(step, key.at + 1, length - 2);
    json_error_t error;
    json_t *name = load_scalar(key, 0, &error);
    bool same = name && step_spells(step, json_string_value(name), json_string_length(name));
    json_decref(name);
    return same;
}

// These leave the cursor before the value, and give the place to blame for it, or NULL.
static const char *enter_member(Cursor *cursor, const char *step)
{
    do {
        Cursor key = next_token(cursor);
        if (!is_mark(key, "\""))
            return NULL;
        next_token(cursor);
        if (step_names(step, key))
            return key.at;
    } while (skip_value(cursor));
    return NULL;
}

static const char *enter_item(Cursor *cursor, const char *step)
{
    if (!is_one_of(*step, "0123456789"))
        return NULL;
    for (unsigned long index = strtoul(step, NULL, 10); index; index--) {
        if (!skip_value(cursor))
            return NULL;
    }
    Cursor ahead = *cursor;
    Cursor item = next_token(&ahead);
    return is_mark(item, "]") ? NULL : item.at;
}

void json_text_blame(const char *origin,
                     const char *bytes,
                     size_t length,
                     const char *pointer,
                     Diag *diag)
{
    Cursor text = whole_text(bytes, length);
    Cursor cursor = text;
    Cursor opening = next_token(&cursor);
    const char *place = opening.at;
    for (const char *slash = strchr(pointer, '/'); slash && is_mark(opening, "{[");
         slash = strchr(slash + 1, '/')) {
        const char *inner = is_mark(opening, "{") ? enter_member(&cursor, slash + 1)
                                                  : enter_item(&cursor, slash + 1);
        if (!inner)
            break;
        place = inner;
        opening = next_token(&cursor);
    }
    prefix_place(origin, text, place, diag);
}
