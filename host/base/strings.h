// A list of strings, such as a command line. A zeroed one is empty. Once an allocation fails,
// `failed` stays set, so a writer need only look at the end.
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include "base/arena.h"
#include "base/array.h"

typedef struct Strings {
    ARRAY(const char *) list; // Unless it is empty, a NULL follows its last item.
    bool failed;
    Arena arena;
} Strings;

// These copy the strings.
void strings_add_bytes(Strings *strings, const char *bytes, size_t length);
void strings_add(Strings *strings, const char *string);
PRINTF(2) void strings_format(Strings *strings, const char *format, ...);
// The list ends in NULL, or is NULL.
void strings_add_list(Strings *strings, const char *const *list);
#define strings_add_each(strings, ...) \
    strings_add_list(strings, (const char *const[]){__VA_ARGS__, NULL})
void strings_add_all(Strings *strings, const Strings *more);

// Splits at white space, outside single and double quotes. Nothing is expanded.
void strings_add_split(Strings *strings, const char *line);

// Also removes the repeats.
void strings_sort(Strings *strings);

void strings_free(Strings *strings);

#endif
