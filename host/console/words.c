#include "console/words.h"

#include "base/array.h"
#include "json/parse.h"
#include "json/write.h"

typedef struct Scanner {
    const char *line;
    size_t at;
    size_t end;
} Scanner;

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static Scanner scanner_make(const char *line, size_t length)
{
    Scanner scanner = {line, utf8_mark_length(line, length), length};
    if (length && line[length - 1] == '\n')
        scanner.end--;
    return scanner;
}

static bool find_word(Scanner *scanner)
{
    while (scanner->at < scanner->end && is_space(scanner->line[scanner->at]))
        scanner->at++;
    return scanner->at < scanner->end && scanner->line[scanner->at] != '#';
}

// From an opening quote. False if the line ends first.
static bool skip_string(Scanner *scanner)
{
    for (scanner->at++; scanner->at < scanner->end;) {
        char byte = scanner->line[scanner->at++];
        if (byte == '"')
            return true;
        if (byte == '\\' && scanner->at < scanner->end)
            scanner->at++;
    }
    return false;
}

// Only finds where a value ends. Whoever wants it as JSON parses it, and says what is wrong.
static void skip_brackets(Scanner *scanner)
{
    size_t depth = 0;
    do {
        char byte = scanner->line[scanner->at];
        if (byte == '"') {
            skip_string(scanner);
            continue;
        }
        depth += byte == '{' || byte == '[';
        depth -= byte == '}' || byte == ']';
        scanner->at++;
    } while (depth && scanner->at < scanner->end);
}

static bool at_word_end(const Scanner *scanner)
{
    return scanner->at == scanner->end || is_space(scanner->line[scanner->at]);
}

static bool at_comment(const Scanner *scanner)
{
    return scanner->at < scanner->end && scanner->line[scanner->at] == '#';
}

static bool read_quoted(Scanner *scanner, Arena *arena, Word *word, Diag *diag)
{
    size_t start = scanner->at;
    if (!skip_string(scanner))
        return diag_fail(diag, RH_ERROR_USAGE, "column %zu: the quote is never closed", start + 1);
    if (!at_word_end(scanner) && !at_comment(scanner))
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "column %zu: a space must follow a closing quote",
                         scanner->at + 1);
    json_t *string = json_text_parse(NULL, scanner->line + start, scanner->at - start, diag);
    if (!string) {
        diag_prefix(diag, "in the quoted word at column %zu: ", start + 1);
        return false;
    }
    bool has_nul = strlen(json_string_value(string)) != json_string_length(string);
    word->text = arena_string(arena, json_string_value(string));
    word->quoted = true;
    json_decref(string);
    if (has_nul)
        return diag_fail(diag, RH_ERROR_USAGE, "column %zu: a word cannot hold a NUL", start + 1);
    return word->text || diag_no_memory(diag);
}

static bool read_bare(Scanner *scanner, Arena *arena, Word *word, Diag *diag)
{
    size_t start = scanner->at;
    bool is_json = scanner->line[start] == '{' || scanner->line[start] == '[';
    if (is_json)
        skip_brackets(scanner);
    if (!is_json || !at_comment(scanner)) {
        while (!at_word_end(scanner))
            scanner->at++;
    }
    word->text = arena_substring(arena, scanner->line + start, scanner->at - start);
    return word->text || diag_no_memory(diag);
}

static bool check_bytes(const Scanner *scanner, Diag *diag)
{
    if (scanner->end > MAX_CONSOLE_LINE)
        return diag_fail(diag,
                         RH_ERROR_LIMIT,
                         "the line is longer than %d bytes",
                         MAX_CONSOLE_LINE);
    for (size_t at = 0; at < scanner->end; at++) {
        if (!scanner->line[at])
            return diag_fail(diag,
                             RH_ERROR_USAGE,
                             "column %zu: the line has a NUL byte; is it UTF-16 rather than UTF-8?",
                             at + 1);
        if (scanner->line[at] == '\n')
            return diag_fail(diag,
                             RH_ERROR_USAGE,
                             "column %zu: a command must be on one line",
                             at + 1);
    }
    return true;
}

typedef ARRAY(Word) WordList;

static bool read_words(Scanner *scanner, Arena *arena, WordList *list, Diag *diag)
{
    while (find_word(scanner)) {
        if (list->count == MAX_WORDS)
            return diag_fail(diag, RH_ERROR_LIMIT, "the line has more than %d words", MAX_WORDS);
        Word word = {.start = (uint32_t)scanner->at};
        bool quoted = scanner->line[scanner->at] == '"';
        if (!(quoted ? read_quoted : read_bare)(scanner, arena, &word, diag))
            return false;
        word.end = (uint32_t)scanner->at;
        if (!array_push(list, word))
            return diag_no_memory(diag);
    }
    return true;
}

bool words_split(Arena *arena, const char *line, size_t length, Words *words, Diag *diag)
{
    *words = (Words){0};
    Scanner scanner = scanner_make(line, length);
    WordList list = {0};
    bool done = check_bytes(&scanner, diag) && read_words(&scanner, arena, &list, diag);
    if (done && list.count) {
        words->items = arena_copy(arena, list.items, list.count * sizeof(Word));
        words->count = words->items ? list.count : 0;
        done = words->items || diag_no_memory(diag);
    }
    array_free(&list);
    return done;
}

Words words_of_command(Arena *arena, const char *line, size_t length)
{
    Words words;
    Diag ignored;
    words_split(arena, line, length, &words, &ignored);
    while (words.count > 2 && words_have(words, 0, "in"))
        words = (Words){words.items + 2, words.count - 2};
    return words;
}

bool words_have(Words words, uint32_t at, const char *text)
{
    return at < words.count && strcmp(words.items[at].text, text) == 0;
}

bool line_is_blank(const char *line, size_t length)
{
    Scanner scanner = scanner_make(line, length);
    return !find_word(&scanner);
}

bool word_is(const Word *word, const char *keyword)
{
    return !word->quoted && !strcmp(word->text, keyword);
}

static bool needs_quotes(const char *word)
{
    if (!*word || strchr("\"{[#", *word) || utf8_mark_length(word, strlen(word)))
        return true;
    for (const char *at = word; *at; at++) {
        if ((unsigned char)*at <= ' ')
            return true;
    }
    return false;
}

void word_quote(const char *word, Text *line)
{
    if (needs_quotes(word))
        json_text_quote(word, strlen(word), line);
    else
        text_add(line, word);
}

// A broken object counts too, so that its error is about JSON and not about a string.
static bool is_meant_as_json(const char *argument)
{
    argument += strspn(argument, " \t\r\n");
    if (*argument != '"' && *argument != '[')
        return *argument == '{';
    json_t *json = json_loads(argument, JSON_DECODE_ANY, NULL);
    bool is_json = json != NULL;
    json_decref(json);
    return is_json;
}

static void add_json(const char *argument, Text *line)
{
    // In JSON a tab is allowed in just the places where a newline is.
    for (const char *at = argument; *at; at++)
        text_add_bytes(line, *at == '\n' ? "\t" : at, 1);
}

void words_join(const char *const *arguments, size_t count, Text *line)
{
    if (count == 1) {
        text_add(line, arguments[0]);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        text_add(line, i ? " " : "");
        if (is_meant_as_json(arguments[i]))
            add_json(arguments[i], line);
        else
            word_quote(arguments[i], line);
    }
}
