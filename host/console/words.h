// Splits a console line into words, and joins words into a line.
//
// Spaces and tabs end a word. A word that starts with a quote is a JSON string. One that starts
// with a brace or a bracket runs at least to the matching one, so a JSON value may have spaces. A
// word that starts with '#' ends the line.
#ifndef CONSOLE_WORDS_H
#define CONSOLE_WORDS_H

#include "base/arena.h"
#include "base/diag.h"
#include "base/text.h"

enum {
    MAX_CONSOLE_LINE = 1 << 24, // Bytes.
    MAX_WORDS = 1 << 16,
};

typedef struct Word {
    const char *text; // Without its quotes and escapes, if it had them.
    uint32_t start;   // The bytes of the line that spell it.
    uint32_t end;
    bool quoted;
} Word;

typedef struct Words {
    const Word *items;
    uint32_t count;
} Words;

// From any bytes. A byte-order mark and a final LF or CRLF are skipped. Fails with the column and
// the cause.
bool words_split(Arena *arena, const char *line, size_t length, Words *words, Diag *diag);

// The words of the command that the line runs, past any `in WORLD`. None if it cannot be split.
Words words_of_command(Arena *arena, const char *line, size_t length);
// Whether there is a word number `at`, and it has that text.
bool words_have(Words words, uint32_t at, const char *text);

// Whether the line has only white space and a comment.
bool line_is_blank(const char *line, size_t length);

// A quoted word is never a keyword.
bool word_is(const Word *word, const char *keyword);

// Adds a spelling that reads back as one word with exactly this text.
void word_quote(const char *word, Text *line);

// Adds the line that a program's arguments mean. One argument is the whole line. Of several, each
// is a word, quoted as needed, unless it is JSON already. With several there is never a newline.
void words_join(const char *const *arguments, size_t count, Text *line);

#endif
