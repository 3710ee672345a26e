// A list of strings, such as a command line. A zeroed one is empty. Once an allocation fails,
// `failed` stays set, so a writer need only look at the end.
#ifndef PLUGIN_WORDS_H
#define PLUGIN_WORDS_H

#include "base/arena.h"
#include "base/array.h"

typedef struct Words {
    ARRAY(const char *) list; // Unless it is empty, a NULL follows its last item.
    bool failed;
    Arena arena;
} Words;

// These copy the strings.
void words_add_bytes(Words *words, const char *bytes, size_t length);
void words_add(Words *words, const char *word);
PRINTF(2) void words_format(Words *words, const char *format, ...);
// The list ends in NULL, or is NULL.
void words_add_list(Words *words, const char *const *list);
#define words_add_each(words, ...) words_add_list(words, (const char *const[]){__VA_ARGS__, NULL})
void words_add_all(Words *words, const Words *more);

// Splits at white space, outside single and double quotes. Nothing is expanded.
void words_add_split(Words *words, const char *line);

// Also removes the repeats.
void words_sort(Words *words);

void words_free(Words *words);

#endif
