#include "compile/source_scan.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <xxhash.h>

enum {
    MAX_RAW_DELIMITER = 16 // As the C++ standard has it.
};

typedef struct Scanner {
    const char *at;
    const char *end;
} Scanner;

// A word, a literal, a newline or one other character. Empty at the end of the text.
typedef struct Token {
    const char *start;
    size_t length;
} Token;

static bool is(Token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

static bool take(Scanner *scanner, const char *text)
{
    size_t length = strlen(text);
    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, text, length) != 0)
        return false;
    scanner->at += length;
    return true;
}

static bool take_splice(Scanner *scanner)
{
    return take(scanner, "\\\n") || take(scanner, "\\\r\n");
}

static void skip_past(Scanner *scanner, const char *text, size_t length)
{
    const char *found = memmem(scanner->at, (size_t)(scanner->end - scanner->at), text, length);
    scanner->at = found ? found + length : scanner->end;
}

static bool within_line(const Scanner *scanner)
{
    return scanner->at < scanner->end && *scanner->at != '\n';
}

static void skip_line_comment(Scanner *scanner)
{
    while (within_line(scanner))
        if (!take_splice(scanner))
            scanner->at++;
}

static void skip_blanks(Scanner *scanner)
{
    while (within_line(scanner)) {
        if (isspace((unsigned char)*scanner->at))
            scanner->at++;
        else if (take(scanner, "/*"))
            skip_past(scanner, "*/", 2);
        else if (take(scanner, "//"))
            skip_line_comment(scanner);
        else if (!take_splice(scanner))
            return;
    }
}

// One that is never closed ends with its line.
static void skip_quoted(Scanner *scanner, char quote)
{
    while (within_line(scanner)) {
        if (take_splice(scanner))
            continue;
        char character = *scanner->at++;
        if (character == quote)
            return;
        if (character == '\\' && within_line(scanner))
            scanner->at++;
    }
}

// After R", skips DELIMITER( ... )DELIMITER".
static void skip_raw_string(Scanner *scanner)
{
    char closing[MAX_RAW_DELIMITER + 2] = ")";
    size_t length = 1;
    while (within_line(scanner) && *scanner->at != '(' && length <= MAX_RAW_DELIMITER)
        closing[length++] = *scanner->at++;
    closing[length++] = '"';
    if (take(scanner, "("))
        skip_past(scanner, closing, length);
}

static bool continues_word(char character, bool is_number)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           (is_number && (character == '\'' || character == '.'));
}

static void skip_word(Scanner *scanner, const char *start)
{
    bool is_number = isdigit((unsigned char)*start);
    while (scanner->at < scanner->end && continues_word(*scanner->at, is_number))
        scanner->at++;
    Token word = {start, (size_t)(scanner->at - start)};
    bool is_raw =
        is(word, "R") || is(word, "LR") || is(word, "uR") || is(word, "UR") || is(word, "u8R");
    if (is_raw && take(scanner, "\""))
        skip_raw_string(scanner);
}

static Token next_token(Scanner *scanner)
{
    skip_blanks(scanner);
    const char *start = scanner->at;
    if (start == scanner->end)
        return (Token){start, 0};
    scanner->at++;
    if (*start == '"' || *start == '\'')
        skip_quoted(scanner, *start);
    else if (continues_word(*start, false))
        skip_word(scanner, start);
    return (Token){start, (size_t)(scanner->at - start)};
}

static Token next_on_any_line(Scanner *scanner)
{
    Token token = next_token(scanner);
    while (is(token, "\n"))
        token = next_token(scanner);
    return token;
}

// Reads a directive, after its '#'. `disabled` counts the conditionals from the outermost `#if 0`.
static void read_directive(Scanner *scanner, size_t *disabled)
{
    Token words[3] = {{"", 0}, {"", 0}, {"", 0}};
    size_t count = 0;
    for (Token token; (token = next_token(scanner)).length && !is(token, "\n"); count++)
        words[count < 2 ? count : 2] = token;
    bool opens = is(words[0], "if") || is(words[0], "ifdef") || is(words[0], "ifndef");
    bool alternates = is(words[0], "else") || is(words[0], "elif");
    if (!*disabled)
        *disabled = is(words[0], "if") && is(words[1], "0") && count == 2;
    else if (opens)
        ++*disabled;
    else if (is(words[0], "endif") || (alternates && *disabled == 1))
        --*disabled;
}

uint64_t source_scan(const char *text, size_t length)
{
    static const char statement[] = "RH_PLUGIN";
    if (!memmem(text, length, statement, strlen(statement)))
        return 0;
    Scanner scanner = {text, text + length};
    size_t disabled = 0;
    for (Token token; (token = next_token(&scanner)).length;) {
        if (is(token, "#"))
            read_directive(&scanner, &disabled);
        if (disabled || !is(token, statement))
            continue;
        Scanner ahead = scanner;
        if (is(next_on_any_line(&ahead), "(")) {
            Token name = next_on_any_line(&ahead);
            return XXH3_64bits(name.start, name.length) | 1;
        }
    }
    return 0;
}
