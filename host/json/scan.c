#include "json/scan.h"

#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

enum {
    CHUNK_SIZE = 1 << 16,
    SHOWN_BYTES = 20, // Of the text at a mistake.
};

#define SPACE " \t\r\n"
#define DELIMITERS SPACE "{}[],:\""

typedef struct Scan {
    const JsonSource *source;
    TokenHandler *handler;
    void *user;
    Diag *diag;
    yajl_handle parser;
    Arena arena; // All of YAJL's memory.
    jmp_buf out_of_memory;
    Text buffer; // For a chunk of a file.
    const char *chunk;
    size_t chunk_offset;
    size_t chunk_length; // Zero once the text has ended.
    JsonToken token;     // The latest.
    uint32_t depth;
    bool is_complete;
} Scan;

#define bad_text(scan, offset, ...)                           \
    (diag_set((scan)->diag, RH_ERROR_BAD_VALUE, __VA_ARGS__), \
     json_source_blame((scan)->source, offset, (scan)->diag))

size_t token_start(const JsonToken *token)
{
    return json_source_skip(token->source, token->previous_end, SPACE ",:");
}

bool token_blame(const JsonToken *token, Diag *diag)
{
    return json_source_blame(token->source, token_start(token), diag);
}

// ---- YAJL's memory. It takes every allocation for granted, so one that fails ends the scan. ----

static void *reallocate(void *context, void *old, size_t size)
{
    Scan *scan = context;
    size_t *header = arena_take(&scan->arena, sizeof *header + size, alignof(size_t));
    if (!header)
        longjmp(scan->out_of_memory, 1);
    *header = size;
    if (old)
        memcpy(header + 1, old, MIN(size, ((size_t *)old)[-1]));
    return header + 1;
}

static void *allocate(void *context, size_t size)
{
    return reallocate(context, NULL, size);
}

static void keep(void *context, void *memory)
{
    (void)context, (void)memory;
}

// ---- Strings ----

// The code of the escape \uXXXX at `at`, or -1.
static long escaped_code(const char *at)
{
    char digits[5] = "";
    return has_prefix(at, "\\u") ? strtol(memcpy(digits, at + 2, 4), NULL, 16) : -1;
}

static bool check_spelling(Scan *scan, const Text *spelling)
{
    const char *end = spelling->bytes + spelling->length;
    for (const char *at = spelling->bytes; at < end;) {
        size_t length = *at == '\\' ? 2 : utf8_character_length(at, (size_t)(end - at));
        long code = escaped_code(at);
        if (!length)
            return bad_text(scan, scan->token.end - (size_t)(end - at), "the text is not UTF-8");
        if (!code)
            return bad_text(scan, token_start(&scan->token), "a string cannot hold \\u0000");
        if ((code & 0xfc00) == 0xd800 && (escaped_code(at + 6) & 0xfc00) == 0xdc00)
            length = 12;
        else if ((code & 0xf800) == 0xd800)
            return bad_text(scan,
                            token_start(&scan->token),
                            "invalid JSON: %.6s is half of a surrogate pair",
                            at);
        at += length;
    }
    return true;
}

static bool fail_to_read(const Scan *scan)
{
    return diag_fail(scan->diag,
                     RH_ERROR_IO,
                     "cannot read all of %s; was it changed meanwhile?",
                     scan->source->origin);
}

// YAJL would let overlong UTF-8 and \u0000 through, and turn half a surrogate pair into '?'.
NOINLINE static bool check_string(Scan *scan)
{
    const JsonToken *token = &scan->token;
    size_t size = token->end - token->previous_end;
    Text spelling = {0};
    if (!text_reserve(&spelling, size))
        return diag_no_memory(scan->diag);
    spelling.length = json_source_read(scan->source, token->previous_end, spelling.bytes, size);
    spelling.bytes[spelling.length] = '\0';
    bool is_good = spelling.length == size ? check_spelling(scan, &spelling) : fail_to_read(scan);
    text_free(&spelling);
    return is_good;
}

// YAJL points into the chunk unless it had escapes to decode.
static bool is_plain(const Scan *scan, const char *text, size_t length)
{
    unsigned char all = 0;
    for (size_t i = 0; i < length; i++)
        all |= (unsigned char)text[i];
    return (uintptr_t)text - (uintptr_t)scan->chunk < scan->chunk_length &&
           (all < 0x80 || utf8_is_valid(text, length));
}

// ---- Tokens ----

ALWAYS_INLINE int emit(Scan *scan, TokenKind kind, const void *text, size_t length)
{
    JsonToken *token = &scan->token;
    scan->depth -= kind == TOKEN_END;
    token->kind = kind;
    token->depth = scan->depth;
    token->text = text;
    token->length = length;
    token->previous_end = token->end;
    token->end = scan->chunk_offset;
    if (scan->chunk_length)
        token->end += yajl_get_bytes_consumed(scan->parser);
    scan->depth += kind == TOKEN_OBJECT || kind == TOKEN_ARRAY;
    scan->is_complete = !scan->depth;
    if (scan->depth > MAX_JSON_DEPTH)
        return diag_fail(scan->diag, RH_ERROR_LIMIT, "arrays and objects nest too deep") ||
               token_blame(token, scan->diag);
    if ((kind == TOKEN_KEY || kind == TOKEN_STRING) && !is_plain(scan, text, length) &&
        !check_string(scan))
        return false;
    return scan->handler(scan->user, token, scan->diag);
}

static int on_null(void *scan)
{
    return emit(scan, TOKEN_NULL, "null", 4);
}

static int on_boolean(void *scan, int value)
{
    return value ? emit(scan, TOKEN_TRUE, "true", 4) : emit(scan, TOKEN_FALSE, "false", 5);
}

static int on_number(void *scan, const char *text, size_t length)
{
    return emit(scan, TOKEN_NUMBER, text, length);
}

static int on_string(void *scan, const unsigned char *text, size_t length)
{
    return emit(scan, TOKEN_STRING, text, length);
}

static int on_key(void *scan, const unsigned char *text, size_t length)
{
    return emit(scan, TOKEN_KEY, text, length);
}

static int on_object(void *scan)
{
    return emit(scan, TOKEN_OBJECT, "{", 1);
}

static int on_array(void *scan)
{
    return emit(scan, TOKEN_ARRAY, "[", 1);
}

static int on_object_end(void *scan)
{
    return emit(scan, TOKEN_END, "}", 1);
}

static int on_array_end(void *scan)
{
    return emit(scan, TOKEN_END, "]", 1);
}

// ---- Mistakes ----

typedef struct Excerpt {
    char text[SHOWN_BYTES + 1];
} Excerpt;

static Excerpt excerpt_at(const Scan *scan, size_t offset)
{
    Excerpt excerpt = {""};
    json_source_read(scan->source, offset, excerpt.text, SHOWN_BYTES);
    return excerpt;
}

// What people take for JSON, by the text that starts it. NULL for anything else.
static const char *common_mistake(const char *text)
{
    if (!*text)
        return "the text has a NUL byte";
    if (*text == '/' || *text == '#')
        return "JSON does not allow a comment";
    if (*text == '\'')
        return "a JSON string takes double quotes";
    if (has_prefix(text, "NaN") || has_prefix(text, "Infinity") || has_prefix(text, "-Infinity"))
        return "NaN and the infinities are strings in JSON: put them in double quotes";
    if (has_prefix(text, "\xc2\xa0"))
        return "a no-break space is not white space in JSON";
    if (!utf8_character_length(text, strlen(text)))
        return "the text is not UTF-8";
    return NULL;
}

// Reports what stands after the latest token, where `rule` was broken.
static bool fail_after_token(const Scan *scan, const char *rule)
{
    const JsonToken *last = &scan->token;
    size_t separator = json_source_skip(scan->source, last->end, SPACE);
    char mark = excerpt_at(scan, separator).text[0];
    bool is_due = mark == ':' ? last->kind == TOKEN_KEY
                              : mark == ',' && scan->depth && last->kind >= TOKEN_END;
    size_t at = is_due ? json_source_skip(scan->source, separator + 1, SPACE) : separator;
    Excerpt found = excerpt_at(scan, at);
    if (is_due && mark == ',' && strspn(found.text, "]}"))
        return bad_text(scan, separator, "JSON does not allow a trailing comma");
    const char *mistake = common_mistake(found.text);
    // Text such as 0x10 or 1.5f is one mistake, and not a number with a mistake after it.
    if (at == last->end && last->kind >= TOKEN_NUMBER && strcspn(found.text, DELIMITERS)) {
        at = token_start(last);
        found = excerpt_at(scan, at);
    }
    if (mistake)
        return bad_text(scan, at, "%s", mistake);
    size_t shown = found.text[0] ? 1 + strcspn(found.text + 1, SPACE "{}[],:") : 0;
    if (strspn(found.text, "{}[],:"))
        shown = 1;
    return bad_text(scan, at, "invalid JSON: %s near '%.*s'", rule, (int)shown, found.text);
}

static bool fail_to_parse(const Scan *scan)
{
    if (!scan->chunk_length)
        return bad_text(scan, scan->source->length, "invalid JSON: premature end of input");
    // This reads "parse error: RULE.\n", or "lexical error: RULE.\n".
    char *rule = strchr((char *)yajl_get_error(scan->parser, false, NULL, 0), ':') + 2;
    size_t length = strcspn(rule, "\n");
    rule[length - (rule[length - 1] == '.')] = '\0';
    return fail_after_token(scan, rule);
}

// ---- The scan ----

static bool next_chunk(Scan *scan)
{
    const JsonSource *source = scan->source;
    scan->chunk_offset += scan->chunk_length;
    scan->chunk_length = source->length - scan->chunk_offset;
    if (source->bytes) {
        scan->chunk = source->bytes + scan->chunk_offset;
        return true;
    }
    // YAJL reads an unfinished token again with each chunk, so a long token gets longer chunks.
    size_t size = MIN(scan->chunk_length, MAX(CHUNK_SIZE, scan->chunk_offset - scan->token.end));
    if (!text_reserve(&scan->buffer, size))
        return diag_no_memory(scan->diag);
    scan->chunk = scan->buffer.bytes;
    scan->chunk_length = json_source_read(source, scan->chunk_offset, scan->buffer.bytes, size);
    return scan->chunk_length || !size || fail_to_read(scan);
}

static bool feed_parser(Scan *scan)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_array_end,
    };
    if (setjmp(scan->out_of_memory))
        return diag_no_memory(scan->diag);
    yajl_alloc_funcs memory = {allocate, reallocate, keep, scan};
    scan->parser = yajl_alloc(&callbacks, &memory, scan);
    yajl_config(scan->parser, yajl_allow_trailing_garbage, true);
    yajl_config(scan->parser, yajl_dont_validate_strings, true);
    while (!scan->is_complete) {
        if (!next_chunk(scan))
            return false;
        const unsigned char *chunk = (const unsigned char *)scan->chunk;
        yajl_status status = scan->chunk_length
                                 ? yajl_parse(scan->parser, chunk, scan->chunk_length)
                                 : yajl_complete_parse(scan->parser);
        if (status != yajl_status_ok)
            return status == yajl_status_error && fail_to_parse(scan);
    }
    return true;
}

static bool scan_from(Scan *scan, size_t offset)
{
    scan->chunk_offset = offset;
    scan->token = (JsonToken){.source = scan->source, .end = offset};
    bool done = feed_parser(scan);
    arena_free(&scan->arena);
    text_free(&scan->buffer);
    return done;
}

bool json_scan_value(const JsonSource *source,
                     size_t offset,
                     TokenHandler *handler,
                     void *user,
                     Diag *diag)
{
    Scan scan = {.source = source, .handler = handler, .user = user, .diag = diag};
    return scan_from(&scan, offset);
}

bool json_scan(const JsonSource *source, TokenHandler *handler, void *user, Diag *diag)
{
    Scan scan = {.source = source, .handler = handler, .user = user, .diag = diag};
    size_t start = json_source_start(source);
    char first[2];
    if (json_source_read(source, start, first, sizeof first) == sizeof first &&
        (has_utf16_mark(first, sizeof first) || !first[0] != !first[1]))
        return bad_text(&scan, start, "the text is UTF-16; save it as UTF-8");
    if (json_source_skip(source, start, SPACE) == source->length)
        return bad_text(&scan, start, "expected JSON, but the text is empty");
    return scan_from(&scan, start) &&
           (json_source_skip(source, scan.token.end, SPACE) == source->length ||
            fail_after_token(&scan, "end of file expected"));
}
