#include "json/parse.h"

#include <errno.h>
#include <locale.h>
#include <math.h>

// ---- Trees ----

static const char *copy_text(Text *copy, const JsonToken *token)
{
    text_clear(copy);
    text_add_bytes(copy, token->text, token->length);
    return copy->failed ? NULL : text_string(copy);
}

// Reads digits with a point among them, if there are so few that they and the power of ten are
// exact as doubles. Their quotient is then what strtod gives, in a fifth of the time.
static bool read_short_real(const JsonToken *token, double *real)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11};
    if (token->length > LENGTH(powers))
        return false;
    bool is_negative = token->text[0] == '-';
    int64_t digits = 0;
    size_t decimals = 0;
    for (size_t i = is_negative; i < token->length; i++) {
        if (token->text[i] == '.')
            decimals = token->length - i - 1;
        else if (token->text[i] <= '9')
            digits = digits * 10 + (token->text[i] - '0');
        else
            return false;
    }
    *real = (is_negative ? -(double)digits : (double)digits) / powers[decimals];
    return decimals > 0;
}

// The decimal point is '.' whatever the locale of an embedding program.
static bool read_real(const char *text, double *real)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    *real = strtod_l(text, NULL, plain);
    freelocale(plain);
    return true;
}

static json_t *make_number(JsonTree *tree, const JsonToken *token, Diag *diag)
{
    double real;
    if (read_short_real(token, &real))
        return diag_allocated(diag, json_real(real));
    const char *text = copy_text(&tree->number, token);
    if (text && !strpbrk(text, ".eE")) {
        errno = 0;
        long long integer = strtoll(text, NULL, 10);
        return diag_allocated(diag, errno ? json_string_nocheck(text) : json_integer(integer));
    }
    if (!text || !read_real(text, &real))
        return diag_allocated(diag, NULL);
    if (isfinite(real))
        return diag_allocated(diag, json_real(real));
    diag_set(diag, RH_ERROR_BAD_VALUE, "invalid JSON: real number overflow near '%.20s'", text);
    token_blame(token, diag);
    return NULL;
}

static json_t *make_value(JsonTree *tree, const JsonToken *token, Diag *diag)
{
    switch (token->kind) {
    case TOKEN_OBJECT:
        return diag_allocated(diag, json_object());
    case TOKEN_ARRAY:
        return diag_allocated(diag, json_array());
    case TOKEN_STRING:
        return diag_allocated(diag, json_stringn_nocheck(token->text, token->length));
    case TOKEN_NUMBER:
        return make_number(tree, token, diag);
    default:
        return token->kind == TOKEN_NULL ? json_null() : json_boolean(token->kind == TOKEN_TRUE);
    }
}

static bool add_value(JsonTree *tree, json_t *parent, const JsonToken *token, Diag *diag)
{
    if (++tree->value_count > MAX_JSON_VALUES)
        return diag_fail(diag, RH_ERROR_LIMIT, "there are more than %d values", MAX_JSON_VALUES) ||
               token_blame(token, diag);
    json_t *value = make_value(tree, token, diag);
    if (!value)
        return false;
    int failure = 0;
    if (json_is_object(parent))
        failure =
            json_object_setn_new_nocheck(parent, text_string(&tree->key), tree->key.length, value);
    else if (parent)
        failure = json_array_append_new(parent, value);
    else
        tree->root = value;
    bool opens = token->kind == TOKEN_OBJECT || token->kind == TOKEN_ARRAY;
    return (!failure && (!opens || array_push(&tree->open, value))) || diag_no_memory(diag);
}

static bool add_key(JsonTree *tree, const json_t *object, const JsonToken *token, Diag *diag)
{
    const char *key = copy_text(&tree->key, token);
    if (!key)
        return diag_no_memory(diag);
    if (!json_object_size(object) || !json_object_getn(object, key, token->length))
        return true;
    diag_set(diag, RH_ERROR_BAD_VALUE, "repeated key \"%.300s\"", key);
    return token_blame(token, diag);
}

bool json_tree_add(void *user, const JsonToken *token, Diag *diag)
{
    JsonTree *tree = user;
    json_t *parent = tree->open.count ? tree->open.items[tree->open.count - 1] : NULL;
    tree->end = token->end;
    if (token->kind == TOKEN_KEY)
        return add_key(tree, parent, token, diag);
    if (token->kind != TOKEN_END)
        return add_value(tree, parent, token, diag);
    tree->open.count--;
    return true;
}

json_t *json_tree_take(JsonTree *tree)
{
    if (tree->open.count)
        return NULL;
    json_t *root = tree->root;
    tree->root = NULL;
    tree->value_count = 0;
    return root;
}

void json_tree_free(JsonTree *tree)
{
    json_decref(tree->root);
    array_free(&tree->open);
    text_free(&tree->key);
    text_free(&tree->number);
}

json_t *json_text_parse(const char *origin, const char *bytes, size_t length, Diag *diag)
{
    JsonSource source = json_source(origin, bytes, length);
    JsonTree tree = {0};
    json_t *json = json_scan(&source, json_tree_add, &tree, diag) ? json_tree_take(&tree) : NULL;
    json_tree_free(&tree);
    return json;
}

json_t *json_text_parse_first(const char *text, size_t *length, Diag *diag)
{
    JsonSource source = json_source(NULL, text, strlen(text));
    JsonTree tree = {0};
    bool parsed = json_scan_value(&source, 0, json_tree_add, &tree, diag);
    json_t *json = parsed ? json_tree_take(&tree) : NULL;
    *length = tree.end;
    json_tree_free(&tree);
    return json;
}

// ---- Places ----

void json_pointer_add(Text *pointer, const char *key)
{
    text_add(pointer, "/");
    for (const char *at = key; *at; at++) {
        if (*at == '/' || *at == '~')
            text_add(pointer, *at == '/' ? "~1" : "~0");
        else
            text_add_bytes(pointer, at, 1);
    }
}

// Follows a pointer through the tokens, one step for each level.
typedef struct Search {
    const char *rest; // The steps that are yet to be taken.
    uint32_t depth;   // Of the members or items among which the next step is.
    bool in_array;
    uint64_t item_count; // That have passed in that array.
    bool entering;       // The next token starts the value that the latest step chose.
    JsonToken found;     // Where that step led.
} Search;

static bool step_is_key(const char *step, const JsonToken *key)
{
    for (size_t i = 0; i < key->length; i++, step++) {
        if (!*step || *step == '/')
            return false;
        char wanted = *step;
        if (wanted == '~' && (step[1] == '0' || step[1] == '1'))
            wanted = *++step == '0' ? '~' : '/';
        if (key->text[i] != wanted)
            return false;
    }
    return !*step || *step == '/';
}

static bool is_next_step(Search *search, const JsonToken *token)
{
    const char *step = search->rest + 1;
    if (token->depth != search->depth || token->kind == TOKEN_END)
        return false;
    if (!search->in_array)
        return token->kind == TOKEN_KEY && step_is_key(step, token);
    return strspn(step, "0123456789") && strtoull(step, NULL, 10) == search->item_count++;
}

// Stops the scan where the pointer ends, or can be followed no further.
static bool search_token(void *user, const JsonToken *token, Diag *diag)
{
    (void)diag;
    Search *search = user;
    if (!search->entering) {
        if (!is_next_step(search, token))
            return token->depth >= search->depth;
        search->found = *token;
        search->rest = strchrnul(search->rest + 1, '/');
    }
    search->entering = token->kind == TOKEN_KEY;
    search->depth = token->depth + 1;
    search->in_array = token->kind == TOKEN_ARRAY;
    search->item_count = 0;
    return *search->rest && (search->entering || search->in_array || token->kind == TOKEN_OBJECT);
}

bool json_blame(const JsonSource *source, size_t offset, const char *pointer, Diag *diag)
{
    Search search = {
        .rest = pointer,
        .entering = true,
        .found = {.source = source, .previous_end = offset},
    };
    Diag failure = {.code = RH_OK};
    json_scan_value(source, offset, search_token, &search, &failure);
    if (failure.code == RH_ERROR_NO_MEMORY)
        return diag_no_memory(diag);
    return token_blame(&search.found, diag);
}

void json_text_blame(const char *origin,
                     const char *bytes,
                     size_t length,
                     const char *pointer,
                     Diag *diag)
{
    JsonSource source = json_source(origin, bytes, length);
    json_blame(&source, json_source_start(&source), pointer, diag);
}
