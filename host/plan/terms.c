// The grammar of a query:
//
//     choice = list {"|" list}
//     list   = item {item}
//     item   = KEY | JSON-STRING | "!" item | "(" choice ")"
#include "plan/terms.h"

#include "base/array.h"
#include "base/limits.h"
#include "plan/keys.h"
#include "json/parse.h"
#include "json/write.h"

#define SPACES " \t\r\n"
#define KEY_ENDS SPACES "()|"

typedef struct Parser {
    Arena *arena;
    const char *at; // After a failure, where the error is.
    uint32_t depth;
    ARRAY(Term) terms;
    Diag *diag;
} Parser;

#define malformed(diag, ...) diag_fail(diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)

static bool parse_choice(Parser *parser);

static bool too_many(Diag *diag)
{
    return diag_fail(diag, RH_ERROR_LIMIT, "a query may have at most %d terms", MAX_TERMS);
}

static bool too_deep(Diag *diag)
{
    return diag_fail(diag, RH_ERROR_LIMIT, "a query's groups nest at most %d deep", MAX_TERM_DEPTH);
}

static char peek(Parser *parser)
{
    parser->at += strspn(parser->at, SPACES);
    return *parser->at;
}

static bool add(Parser *parser, rh_term_kind kind, const char *key)
{
    if (parser->terms.count == MAX_TERMS)
        return too_many(parser->diag);
    return array_push(&parser->terms, (Term){kind, key}) || diag_no_memory(parser->diag);
}

// Makes a group of the terms from `start` on.
static bool enclose(Parser *parser, uint32_t start, rh_term_kind kind)
{
    if (!add(parser, kind, NULL))
        return false;
    Term *first = &parser->terms.items[start];
    memmove(first + 1, first, (parser->terms.count - 1 - start) * sizeof *first);
    *first = (Term){kind, NULL};
    return add(parser, RH_TERM_END, NULL);
}

static bool read_quoted(Parser *parser, const char **key, size_t *length)
{
    Diag cause;
    json_t *json = json_text_parse_first(parser->at, length, &cause);
    if (!json && cause.code == RH_ERROR_NO_MEMORY)
        return diag_no_memory(parser->diag);
    if (!json)
        return malformed(parser->diag, "a quoted key must be a JSON string");
    *key = arena_string(parser->arena, json_string_value(json));
    json_decref(json);
    return true;
}

static bool parse_key(Parser *parser)
{
    size_t length = strcspn(parser->at, KEY_ENDS);
    if (!length && *parser->at)
        return malformed(parser->diag, "expected a key before '%c'", *parser->at);
    if (!length)
        return malformed(parser->diag, "expected a key, but the query ends");
    const char *key;
    if (*parser->at != '"')
        key = arena_substring(parser->arena, parser->at, length);
    else if (!read_quoted(parser, &key, &length))
        return false;
    if (!key)
        return diag_no_memory(parser->diag);
    if (!key_check(key, parser->diag) || !add(parser, RH_TERM_READ, key))
        return false;
    parser->at += length;
    return true;
}

static bool parse_group(Parser *parser)
{
    const char *opening = parser->at;
    if (++parser->depth > MAX_TERM_DEPTH)
        return too_deep(parser->diag);
    parser->at++;
    if (!parse_choice(parser))
        return false;
    if (peek(parser) != ')') {
        parser->at = opening;
        return malformed(parser->diag, "this '(' is never closed");
    }
    parser->at++;
    parser->depth--;
    return true;
}

// Adds one term or one group.
static bool parse_item(Parser *parser)
{
    bool negated = false;
    for (; peek(parser) == '!'; parser->at++)
        negated = !negated;
    uint32_t start = parser->terms.count;
    if (!(*parser->at == '(' ? parse_group(parser) : parse_key(parser)))
        return false;
    if (!negated)
        return true;
    Term *first = &parser->terms.items[start];
    if (first->kind != RH_TERM_READ && first->kind != RH_TERM_ANY)
        return enclose(parser, start, RH_TERM_NOT);
    first->kind = first->kind == RH_TERM_READ ? RH_TERM_NONE : RH_TERM_NOT;
    return true;
}

static bool parse_choice(Parser *parser)
{
    uint32_t choice_start = parser->terms.count;
    for (bool is_first = true;; is_first = false) {
        uint32_t list_start = parser->terms.count;
        uint32_t items = 0;
        do {
            if (!parse_item(parser))
                return false;
            items++;
        } while (peek(parser) && !strchr("|)", *parser->at));
        bool is_last = *parser->at != '|';
        bool is_whole_query = is_first && is_last && !parser->depth;
        if (items > 1 && !is_whole_query && !enclose(parser, list_start, RH_TERM_ALL))
            return false;
        if (is_last)
            return is_first || enclose(parser, choice_start, RH_TERM_ANY);
        parser->at++;
    }
}

static bool parse_query(Parser *parser, Terms *terms)
{
    if (peek(parser) && !parse_choice(parser))
        return false;
    if (*parser->at)
        return malformed(parser->diag, "this ')' closes nothing");
    uint32_t count = parser->terms.count;
    *terms = (Terms){arena_copy(parser->arena, parser->terms.items, count * sizeof(Term)), count};
    return terms->items ? terms_check(*terms, parser->diag) : diag_no_memory(parser->diag);
}

bool terms_parse(Arena *arena, const char *text, Terms *terms, Diag *diag)
{
    Parser parser = {.arena = arena, .at = text, .diag = diag};
    bool parsed = parse_query(&parser, terms);
    array_free(&parser.terms);
    if (!parsed && diag->code != RH_ERROR_NO_MEMORY)
        diag_prefix(diag, "column %zu: ", 1 + utf8_count(text, (size_t)(parser.at - text)));
    return parsed;
}

static bool is_optional(rh_term_kind kind)
{
    return kind == RH_TERM_OPTIONAL_READ || kind == RH_TERM_OPTIONAL_WRITE;
}

static bool opens_group(rh_term_kind kind)
{
    return kind == RH_TERM_ALL || kind == RH_TERM_ANY || kind == RH_TERM_NOT;
}

static bool check_keyed(const Term *term, uint32_t depth, Diag *diag)
{
    if (term->kind < RH_TERM_READ || term->kind > RH_TERM_OPTIONAL_WRITE)
        return malformed(diag, "a term of kind %u cannot be matched", term->kind);
    if (!term->key)
        return malformed(diag, "a term has no key");
    if (depth && is_optional(term->kind))
        return malformed(diag, "the optional term %s is inside a group; move it out", term->key);
    return key_check(term->key, diag);
}

bool terms_check(Terms terms, Diag *diag)
{
    if (terms.count > MAX_TERMS)
        return too_many(diag);
    uint32_t depth = 0;
    for (uint32_t i = 0; i < terms.count; i++) {
        const Term *term = &terms.items[i];
        if (opens_group(term->kind)) {
            if (++depth > MAX_TERM_DEPTH)
                return too_deep(diag);
        } else if (term->kind == RH_TERM_END) {
            if (!depth--)
                return malformed(diag, "a group of terms ends that never began");
            if (opens_group(term[-1].kind))
                return malformed(diag, "a group of terms is empty");
        } else if (!check_keyed(term, depth, diag)) {
            return false;
        }
    }
    return !depth || malformed(diag, "a group of terms never ends");
}

static void describe_keyed(const Term *term, Text *text)
{
    if (term->kind == RH_TERM_NONE)
        text_add(text, "!");
    if (is_optional(term->kind))
        text_add(text, "?");
    if (strpbrk(term->key, KEY_ENDS))
        json_text_quote(term->key, strlen(term->key), text);
    else
        text_add_printable(text, term->key);
    if (term->kind == RH_TERM_WRITE || term->kind == RH_TERM_OPTIONAL_WRITE)
        text_add(text, "[write]");
}

// Describes terms up to the end of their group, and gives the index of that.
static uint32_t describe_members(Terms terms, uint32_t start, const char *separator, Text *text)
{
    uint32_t at = start;
    for (; at < terms.count && terms.items[at].kind != RH_TERM_END; at++) {
        rh_term_kind kind = terms.items[at].kind;
        if (at > start)
            text_add(text, separator);
        if (!opens_group(kind)) {
            describe_keyed(&terms.items[at], text);
            continue;
        }
        text_add(text, kind == RH_TERM_NOT ? "!(" : "(");
        at = describe_members(terms, at + 1, kind == RH_TERM_ALL ? " " : " | ", text);
        text_add(text, ")");
    }
    return at;
}

void terms_describe(Terms terms, Text *text)
{
    describe_members(terms, 0, " ", text);
}
